"""The record of what was left out of a cohort, and why."""

from dataclasses import dataclass
from enum import StrEnum


class Reason(StrEnum):
    """Why a column is not a risk factor."""

    OUTCOME = "outcome"
    ID = "id"
    PERSONAL = "personal"
    DATE = "date"
    TEXT = "text"
    CONSTANT = "constant"
    DESIGN = "design"
    CALENDAR = "calendar"
    COPY = "copy"
    LEAK = "leak"
    CHOICE = "choice"


@dataclass(frozen=True)
class LeftOut:
    """`why` reads after the column's name, and quotes none of its values."""

    column: str
    reason: Reason
    why: str


@dataclass(frozen=True)
class Suspicion:
    """`why` reads after the column's name. A `certain` leak is left out by default."""

    column: str
    why: str
    certain: bool = False


@dataclass(frozen=True)
class NotAvailable:
    """A factor or an exclusion that the file cannot give. It is never taken as false."""

    label: str
    needs: str


@dataclass(frozen=True)
class Step:
    """`removed` counts those whom no earlier step had removed. The first step is the file."""

    label: str
    removed: int
    remaining: int
