"""Follow-up from a time and an event, from dates, or from a second table of dated codes."""

import re
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import CENSORED, COMPETING, EVENT, Kind, RiskFactor
from analytics.errors import UserError
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import heading_of
from analytics.intake.reading.dates import day_number, is_day_count, read_days, settle_day_first
from analytics.intake.reading.diagnoses import first_code_after
from analytics.intake.reading.names import read_heading, says, time_unit_in, words
from analytics.intake.reading.numbers import read_numbers
from analytics.intake.reading.table import Table
from analytics.intake.settings import CohortSettings, OutcomeSettings, Value
from analytics.intake.source import Source
from analytics.intake.spelling import YES_NO, key_of
from analytics.wording import listed, quoted

_INVERTED = r"\w*cens\w*|cnsr|alive|surviv(?:ed|or)|living|free|zensiert"
_DEATH = (
    r"(?:(?:all cause|any|overall|total|vital|is|date|of|os) )*"
    r"(?:deaths?|died|dead|deceased|mortality|mortstat|vital|os)"
    r"(?: (?:status|event|flag|date|any))*"
)
_MOST_VALUES = 30


@dataclass(frozen=True)
class FollowUp:
    """One outcome, with an entry for each row. `settings` has every guess written out."""

    settings: OutcomeSettings
    time: Floats
    status: Ints
    known: Bools
    unit: str
    notes: tuple[str, ...] = ()

    @property
    def competing(self) -> bool:
        given = self.settings
        return bool(given.competing_value or given.competing_event or given.death_date)


def is_inverted(cells: Cells) -> bool:
    """Whether 1 could well mean that there was no event."""
    label = cells.table.labels.get(cells.name, "")
    ones = cells.value_labels.get("1", "") or heading_of(cells).levels.get("1", "")
    return says(f"{cells.name} {ones or label}", _INVERTED) or says(ones, "no|none")


def _ask(cells: Cells, key: tuple[str | int, ...], problem: str = "") -> Question:
    what = "event" if key[-1] == "event_value" else "competing event"
    flag = f"--{str(key[-1]).replace('_', '-')}" if key[1] == 0 else f"{key[-1]} in the spec"
    return Question(
        f"{cells.holds()} {problem}".strip(),
        f"Which is the {what}?",
        f"Say which one is the {what}, with {flag}.",
        column=cells.name,
        key=key,
        choices=cells.choices()[:_MOST_VALUES],
        several=True,
    )


def _marked(cells: Cells, values: tuple[Value, ...], key: tuple[str | int, ...]) -> Floats:
    """1 where the column has one of the values, or says yes when none is given."""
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
    return cells.spread(np.where(cells.blank, np.nan, cells.among(values or [1])))


def _status(table: Table, given: OutcomeSettings, index: int) -> Floats:
    """From the event's column and the competing event's. NaN where the first is missing."""
    status = np.zeros(len(table))
    if given.event:
        cells = Cells(table, given.event)
        status = _marked(cells, given.event_value, ("outcomes", index, "event_value"))
    if not (given.competing_event or given.competing_value):
        return status
    other = Cells(table, given.competing_event) if given.competing_event else cells
    ended = _marked(other, given.competing_value, ("outcomes", index, "competing_value")) == 1
    if other.name == given.event and (ended & (status == EVENT)).any():
        raise UserError(f'One value of "{other.name}" cannot be the event and compete with it too.')
    return np.where(ended & (status == CENSORED), COMPETING, status)


def _times(table: Table, name: str, settings: CohortSettings) -> tuple[Floats, str]:
    cells, given = Cells(table, name), settings.column(name)
    if cells.is_date or not cells.numeral.any():
        raise UserError(
            f'Column "{name}" does not hold lengths of follow-up. '
            "If it holds dates, give the start and the end of follow-up instead."
        )
    source = Source(
        RiskFactor(name, name, Kind.NUMBER),
        missing=tuple(map(key_of, given.missing or ())),
        replace={key_of(word): number for word, number in given.replace.items()},
        stray=given.stray,
    )
    unit = time_unit_in(given.unit or "") or settings.time_unit
    guess = (
        time_unit_in(cells.unit) or time_unit_in(name) or time_unit_in(table.labels.get(name, ""))
    )
    return read_numbers(cells, source, fitting=False), unit or guess


def _from_dates(
    table: Table, given: OutcomeSettings, status: Floats, dates: dict[str, Floats], coded: Floats
) -> tuple[Floats, Floats]:
    """Follow-up ends at the event; else at death, the last contact or the study's end."""
    nothing = np.full(len(table), np.nan)
    start, end, event, death = (
        dates.get(name or "", nothing)
        for name in (given.start, given.end, given.event_date, given.death_date)
    )
    closing = day_number(given.study_end) if given.study_end else np.nan
    if given.codes:
        event = np.where(coded > np.fmin(end, death), np.nan, coded)
    if given.event:
        event = np.where(status == EVENT, event if given.event_date else end, np.nan)
    else:
        status = np.where(np.isnan(event), status, EVENT)
    dead = (status != EVENT) & ~np.isnan(death) & ~np.isnan(status)
    # Someone last seen alive long before dying was not watched for the event in between.
    dead &= ~(death > end)
    status = np.where(dead, COMPETING, status)
    last = np.select([status == EVENT, dead], [event, death], end)
    last = np.where(np.isnan(last) & (status == CENSORED), closing, last)
    late = last > closing
    status = np.where(late & ~np.isnan(status), CENSORED, status)
    return np.where(late, closing, last) - start, status


def _dated(
    table: Table, settings: CohortSettings, index: int, status: Floats, codes: Table | None
) -> tuple[Floats, Floats, str]:
    given = settings.outcomes[index]
    if not (given.end or given.study_end):
        raise Question(
            "Patients without the event have no date on which their follow-up ended.",
            "When did the study end?",
            "Give the last day of the study with --study-end, such as 2020-12-31, or a column "
            "of last contacts with --end.",
            key=("outcomes", index, "study_end"),
        )
    columns = [Cells(table, name) for name in given.dates]
    filled = [cells for cells in columns if not cells.blank.all()]
    coded = np.full(len(table), np.nan)
    if all(map(is_day_count, filled)) and not (given.study_end or given.codes):
        dates = {cells.name: cells.spread(cells.numbers) for cells in columns}
        named = " ".join(f"{c.name} {table.labels.get(c.name, '')}" for c in columns)
        unit = settings.time_unit or time_unit_in(named) or ("days" if says(named, "date") else "")
        return *_from_dates(table, given, status, dates, coded), unit
    day_first = settle_day_first(columns, settings.day_first)
    dates = {cells.name: read_days(cells, day_first) for cells in columns}
    if given.codes:
        coded = first_code_after(table, settings, given.codes, codes, dates[columns[0].name])
    days, status = _from_dates(table, given, status, dates, coded)
    unit = settings.time_unit or "days"
    return days if unit == "days" else days / PER_YEAR["days"] * PER_YEAR[unit], status, unit


def _name(table: Table, given: OutcomeSettings) -> str:
    if given.codes:
        return "Cardiovascular disease" if given.codes.preset else "Diagnosis"
    cells = Cells(table, given.event or given.event_date or "")
    keys = [key_of(value) for value in given.event_value]
    named = [(cells.value_labels or heading_of(cells).levels).get(key, key) for key in keys]
    if named and all(re.search(r"[^\W\d]{3}", key) and key not in YES_NO for key in named):
        return listed(named).replace(" and ", " or ").capitalize()
    label = re.sub(r"(?i)^date of | date$|: .*", "", heading_of(cells).label)
    if says(label, "^failure$"):
        label = read_heading(cells.name).label
    if re.fullmatch(_DEATH, words(label)) and not says(label, "status|vital"):
        return "Death"
    vague = is_inverted(cells) or re.fullmatch(r"\w?stat(?:us)?|outcome|\w", words(label))
    return "Event" if vague else label[0].upper() + label[1:]


def read_follow_up(
    table: Table, settings: CohortSettings, index: int, codes: Table | None = None
) -> FollowUp:
    given = settings.outcomes[index]
    for name in given.columns:
        table.column(name)
    if given.time and given.time == given.event:
        raise UserError(f'Column "{given.time}" cannot be both the time and the event.')
    status = _status(table, given, index)
    if given.time:
        time, unit = _times(table, given.time, settings)
    else:
        time, status, unit = _dated(table, settings, index, status, codes)
    name = given.name or _name(table, given)
    is_death = given.is_death
    if is_death is None:
        is_death = re.fullmatch(_DEATH, words(name)) is not None and not (status == COMPETING).any()
    notes: tuple[str, ...] = ()
    if given.event and given.event_value:
        cells = Cells(table, given.event)
        rest = ~cells.among(given.event_value + given.competing_value) & ~cells.blank
        if len(others := dict.fromkeys(np.array(cells.keys)[rest])) > 1:
            notes = (f'In column "{given.event}", {quoted(others)} all count as no event.',)
    settled = given.model_copy(update={"name": name, "is_death": is_death})
    known = ~np.isnan(time + status)
    return FollowUp(settled, time, np.nan_to_num(status).astype(np.int8), known, unit, notes)


def check_not_negative(table: Table, follow_up: FollowUp, index: int, kept: Bools) -> None:
    given, negative = follow_up.settings, kept & (follow_up.time < 0)
    if given.negative_time == "exclude" or not negative.any():
        return
    ends = [*map('"{}"'.format, given.dates[1:]), *["the study's end"] * bool(given.study_end)]
    problem = (
        f'Column "{given.time}" has a negative time'
        if given.time
        else f'Follow-up ends ({" or ".join(ends)}) before it starts ("{given.start}")'
    )
    raise Question(
        f"{problem} in {table.where(negative)}.",
        "Correct the file, or leave these patients out?",
        "Correct them, or leave those patients out with --exclude-negative-times.",
        column=given.time or given.start or "",
        key=("outcomes", index, "negative_time"),
        choices=[Choice("Leave these patients out", "exclude")],
    )
