"""The spec: everything besides the data that decides a study."""

from pydantic import BaseModel, Field

from analytics.comparison.settings import ComparisonSettings
from analytics.hierarchy.settings import HierarchySettings
from analytics.kmeans.settings import KMeansSettings


class Spec(BaseModel, frozen=True, extra="forbid"):
    seed: int = Field(default=1, ge=0, lt=2**31)
    horizon: float | None = Field(default=None, gt=0)
    simulated: bool = False
    hierarchy: HierarchySettings = HierarchySettings()
    kmeans: KMeansSettings = KMeansSettings()
    comparison: ComparisonSettings = ComparisonSettings()
