"""The `[hierarchy]` table of a spec."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field


class Criterion(StrEnum):
    """The split rule."""

    MARTINGALE = "martingale"
    LOGRANK = "logrank"
    GUIDED = "guided"


ONLY_GUIDED = (
    "The martingale and log-rank rules are not available with delayed entry, since their sums take "
    "every patient to be at risk from the start. The guided rule allows for it."
)


class HierarchySettings(BaseModel, frozen=True, extra="forbid"):
    criterion: Literal["auto", "martingale", "logrank", "guided"] = "auto"
    min_size: int | None = Field(default=None, ge=1)

    def smallest_cluster(self, training: int) -> int:
        """By default a fiftieth of the training patients, from 15 up to paper A's 50."""
        return self.min_size or min(max(training // 50, 15), 50)
