"""The record of what was left out of a cohort, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from analytics.wording import counted

CROSS_VALIDATED = (
    "There are too few events to hold patients out. The study is fitted on everyone, and judged by "
    "cross-validation: the whole analysis is repeated many times, and each time tested on a fifth "
    "of the patients that it has not seen."
)


class Reason(StrEnum):
    """Why a column is not a risk factor."""

    OUTCOME = "outcome"
    ENTRY = "entry"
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
    """`why` reads after the column's name. Only older studies store `certain`."""

    column: str
    why: str
    certain: bool = False


@dataclass(frozen=True)
class NotAvailable:
    """A factor or an exclusion that the file cannot give. It is never taken as false."""

    label: str
    needs: str


@dataclass(frozen=True)
class FlowStep:
    """`removed` counts those whom no earlier step had removed. The first step is the file.

    `remark` is a sentence on patients whom the step kept. Its counts can be small.
    """

    label: str
    removed: int
    remaining: int
    remark: str = ""


def flow_sentences(flow: Sequence[FlowStep]) -> list[str]:
    steps = (f"Left out {counted(s.removed, 'patient')}: {s.label}. {s.remark}" for s in flow[1:])
    return [text.strip() for text in (*steps, flow[0].remark) if text]
