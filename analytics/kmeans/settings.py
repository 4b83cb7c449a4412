"""The `[kmeans]` table of a spec."""

from pydantic import BaseModel, Field


class KMeansSettings(BaseModel, frozen=True, extra="forbid"):
    """Without `diabetes_cohort`, the data decide whether the ANDIS subtypes apply."""

    variables: tuple[str, ...] = ()
    diabetes_cohort: bool | None = None
    gap_references: int = Field(default=50, ge=2, le=1000)
    bootstraps: int = Field(default=50, ge=1, le=1000)
