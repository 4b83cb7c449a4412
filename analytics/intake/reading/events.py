"""Who had the event, who a competing one, and of whom it is not known."""

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import CENSORED, COMPETING, EVENT
from analytics.errors import UserError
from analytics.intake.questions import Choice, Key, Question, flag
from analytics.intake.reading.cells import Cells, heading_of
from analytics.intake.reading.codes import SHAPE
from analytics.intake.reading.meaning import WAY_OF_LEAVING
from analytics.intake.reading.names import says
from analytics.intake.reading.table import Table
from analytics.intake.settings import CohortSettings, OutcomeSettings, Value
from analytics.intake.spelling import UNKNOWN, YES_NO, is_missing, key_of
from analytics.wording import counted, quoted

_INVERTED = r"\w*cens\w*|cnsr|alive|surviv(?:ed|or)|living|free|zensiert"
_MOST_VALUES = 30


def is_inverted(cells: Cells) -> bool:
    """Whether 1 could well mean that there was no event."""
    label = cells.table.labels.get(cells.name, "")
    ones = cells.value_labels.get("1", "") or heading_of(cells).levels.get("1", "")
    return says(f"{cells.name} {ones or label}", _INVERTED) or says(ones, "no|none")


def meanings(cells: Cells) -> dict[str, str]:
    """The words for each value: its label, or else itself."""
    labels = cells.value_labels or heading_of(cells).levels
    return {key: labels.get(key, key) for key in cells.levels}


def _ask(cells: Cells, key: Key, problem: str = "") -> Question:
    what = "event" if key[-1] == "event_value" else "competing event"
    return Question(
        f"{cells.holds()} {problem}".strip(),
        f"Which is the {what}?",
        f"Say which one is the {what}, with {flag(key)}.",
        key=key,
        choices=cells.choices()[:_MOST_VALUES],
        several=True,
    )


def _marked(cells: Cells, values: tuple[Value, ...], key: Key) -> Bools:
    """The distinct values that are among those given, or that say yes when none is given."""
    distinct = int((~cells.blank).sum())
    if not distinct:
        raise UserError(f'There are no events: column "{cells.name}" is empty.')
    if not values and distinct > _MOST_VALUES:
        raise UserError(
            f'Column "{cells.name}" has {distinct:,} different values, so it cannot say who had '
            "the event. Choose a column with values such as 0 and 1."
        )
    if not values and (not cells.is_yes_no or is_inverted(cells)):
        raise _ask(cells, key, "By its name, 1 may mean no event." if cells.is_yes_no else "")
    for value in values:
        if not cells.among([value]).any() and not (cells.is_yes_no and key_of(value) in YES_NO):
            none = "There are no events: " if key[-1] == "event_value" and len(values) == 1 else ""
            raise _ask(cells, key, f'{none}{"n" if none else "N"}o row has "{value}".')
    return cells.among(values or [1])


def _without_event(cells: Cells, rest: Bools, given: OutcomeSettings, key: Key) -> Bools:
    """Those of the remaining values that mean no event. The others say that it is not known."""
    if named := [value for value in given.censored_value if value != ""]:
        return rest & cells.among(named)
    keys = {k for k, is_left in zip(cells.keys, rest, strict=True) if is_left}
    left = {k: word for k, word in meanings(cells).items() if k in keys}
    left = {k: word for k, word in left.items() if not is_missing(word, UNKNOWN)}
    odd = [
        k
        for k, word in left.items()
        # Among so many causes, 7 and 8 are just the next ones.
        if (SHAPE.fullmatch(word) and not (word in ("7", "8") and len(cells.levels) >= 7))
        or not (word.isdigit() or word in YES_NO or says(word, WAY_OF_LEAVING))
    ]
    if not any(word in YES_NO or says(word, _INVERTED) for word in left.values()):
        # With no plain "alive" or 0 among them, the commonest is taken for it.
        odd = [k for k in odd if k != max(left, key=lambda k: cells.levels[k][1])]
    if odd and len(left) > 1:
        doubtful = quoted(cells.levels[k][0] for k in odd)
        plain = [cells.levels[k][0] for k in left if k not in odd]
        raise Question(
            f"{cells.holds()} {doubtful} could mean no event, or that it is not known.",
            "Which is it?",
            f"Give each value that means no event with {flag(key)}, such as {quoted(plain[:1])}. "
            "Patients with any other are left out.",
            key=key,
            choices=[
                Choice("Not known: leave them out", plain),
                Choice("No event", [cells.levels[k][0] for k in left]),
            ],
        )
    return rest & cells.among(left)


def check_competes(name: str, marked: Bools, event: Bools) -> None:
    if marked.any() and (marked == event).all():
        patients = counted(int(event.sum()), "patient")
        raise UserError(
            f'Column "{name}" marks the same {patients} as the event, so it '
            "cannot compete with it. A competing event is another one, which prevents the event."
        )


def read_status(
    table: Table, settings: CohortSettings, given: OutcomeSettings, key: Key
) -> tuple[Floats, tuple[str, ...]]:
    """From the event's column and the competing event's, with notes. NaN where it is not known."""
    status, notes = np.zeros(len(table)), []
    competing = (*key, "competing_value")
    if given.event:
        cells = Cells(table, given.event)
        event = _marked(cells, given.event_value, (*key, "event_value"))
        ended = np.zeros_like(event)
        if given.competing_value and not given.competing_event:
            ended = _marked(cells, given.competing_value, competing)
        if (ended & event).any():
            raise UserError(f'One value of "{cells.name}" cannot be the event and compete with it.')
        missing = cells.blank | cells.among(settings.column(cells.name).missing or ())
        free = _without_event(cells, ~(event | ended | missing), given, (*key, "censored_value"))
        status = cells.spread(np.select([event, ended, free], [EVENT, COMPETING, CENSORED], np.nan))
        if "" in given.censored_value:
            status = np.where(cells.rows(~cells.blank), status, CENSORED)
        if len(others := dict.fromkeys(np.array(cells.keys)[free])) > 1 and given.event_value:
            notes.append(f'In column "{given.event}", {quoted(others)} all count as no event.')
    if given.competing_event:
        other = Cells(table, given.competing_event)
        marked = other.rows(_marked(other, given.competing_value, competing))
        check_competes(other.name, marked, status == EVENT)
        status = np.where(marked & (status == CENSORED), COMPETING, status)
    return status, tuple(notes)
