"""The `[comparison]` table of a spec."""

from pydantic import BaseModel, Field


class ComparisonSettings(BaseModel, frozen=True, extra="forbid"):
    """What is None is decided from the cohort.

    `bootstraps` then stop when the answer is settled. `incident_diabetes` says whether the
    Framingham score applies, and is otherwise read from the outcome's name.
    """

    bootstraps: int | None = Field(default=None, ge=0, le=10_000)
    incident_diabetes: bool | None = None
