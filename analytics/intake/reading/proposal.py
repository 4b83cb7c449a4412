"""A guess at the columns that hold the outcome, for the user to confirm."""

from collections.abc import Callable, Sequence

import numpy as np

from analytics.intake.reading.cells import Cells
from analytics.intake.reading.dates import looks_like_dates
from analytics.intake.reading.meaning import PERSONAL
from analytics.intake.reading.names import says
from analytics.intake.reading.table import Table
from analytics.intake.settings import OutcomeSettings

# In each list an earlier pattern wins.
_TIMES = (
    r"follow ?up|fu ?time|lenfol|surv(?:ival)? ?(?:time|days|months|years)|"
    r"time to|time in study|tte",
    r"^\w?time(?: \w+)?$|^\w+ time$|aval|"
    r"(?:os|pfs|dfs|rfs|fu) (?:days|months|years)|permth exm|person (?:years|time)",
    r"(?<!age )(?:days|weeks|months|years|yr f)$|permth|pyrs?|duration|^t$",
)
_EVENTS = (
    r"incident|events?|failure(?= \d)|fstat|mortstat|cnsr|vital status",
    r"^(?:status|death|dead|died|deceased|diabetes|relapse|recurrence|mortality|os|d)$",
    r"outcome|\w*cens\w*|status|death|died|dead",
)
_NOT_OUTCOMES = r"age|baseline|prior|history|smoking|marital|fasting|education|stay"
_STARTS = (r"start\w*|entry|baseline|index|enrol\w*|randomi\w*|doe", r"admi\w*|diagnos\w*|dx|dstr")
_EVENT_DATES = (r"event|death|died|dod|onset|relapse",)
_ENDS = (r"end\w*|last|exit|stop|follow ?up|fu|censor\w*|dox|fdate",)


def _first(
    columns: Sequence[Cells], patterns: Sequence[str], suits: Callable[[Cells], bool]
) -> Cells | None:
    named = (cells for pattern in patterns for cells in columns if cells.is_called(pattern))
    return next(filter(suits, named), None)


def _is_time(cells: Cells) -> bool:
    if says(cells.name, _NOT_OUTCOMES) or looks_like_dates(cells):
        return False
    return bool(np.count_nonzero(cells.numeral) > max(2, cells.stray.sum()))


def _is_event(cells: Cells) -> bool:
    few = 1 <= np.count_nonzero(~cells.blank) <= 8
    return bool(few) and not says(cells.name, _NOT_OUTCOMES) and not looks_like_dates(cells)


def _is_date(cells: Cells) -> bool:
    return looks_like_dates(cells) and not says(cells.name, PERSONAL)


def propose_outcome(table: Table) -> OutcomeSettings | None:
    columns = [Cells(table, name) for name in table.columns]
    event = _first(columns, _EVENTS, _is_event)
    columns = [cells for cells in columns if cells is not event]
    time = _first(columns, _TIMES, _is_time)
    if time and event:
        return OutcomeSettings(time=time.name, event=event.name)
    start = _first(columns, _STARTS, _is_date)
    columns = [cells for cells in columns if cells is not start]
    end = _first(columns, _ENDS, _is_date)
    event_date = _first([cells for cells in columns if cells is not end], _EVENT_DATES, _is_date)
    if start and event_date:
        last = end.name if end else None
        return OutcomeSettings(start=start.name, end=last, event_date=event_date.name)
    if start and end and event:
        return OutcomeSettings(start=start.name, end=end.name, event=event.name)
    return None
