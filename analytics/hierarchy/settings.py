"""The `[hierarchy]` table of a spec."""

from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field


class Criterion(StrEnum):
    """The split rule."""

    MARTINGALE = "martingale"
    LOGRANK = "logrank"


class HierarchySettings(BaseModel, frozen=True, extra="forbid"):
    criterion: Literal["auto", "martingale", "logrank"] = "auto"
    min_size: int = Field(default=50, ge=1)
