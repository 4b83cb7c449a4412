"""The `[kmeans]` table of a spec."""

from pydantic import BaseModel, Field


class KMeansSettings(BaseModel, frozen=True, extra="forbid"):
    """Without `diabetes_cohort`, the data decide whether the ANDIS subtypes apply.

    Without a number of references or bootstraps, they are drawn until the answer is settled.
    """

    variables: tuple[str, ...] = ()
    diabetes_cohort: bool | None = None
    gap_references: int | None = Field(default=None, ge=2, le=1000)
    bootstraps: int | None = Field(default=None, ge=1, le=1000)
