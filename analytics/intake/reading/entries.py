"""Delayed entry: when each patient came under observation, on the time scale of the study."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.follow_up import TIME_UNITS
from analytics.cohort.model import AGE
from analytics.errors import UserError
from analytics.intake.questions import Choice, Question, flag
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.dates import read_days, settle_day_first
from analytics.intake.reading.names import says, time_unit_in
from analytics.intake.reading.outcomes import FollowUp, convert_time, read_times
from analytics.intake.reading.table import Table
from analytics.intake.settings import CohortSettings

_OLDEST = 125
_AGE = r"ages?|age(?:in|out|entry|exit|start|end|bl|base\w*|[01])|(?:entry|exit|start|end)age"


def _ask_about_ages(table: Table, found: FollowUp) -> None:
    if found.start is None and (name := found.start_column) and says(table.title(name), _AGE):
        key = (*found.key, "time_as_age")
        raise Question(
            f'Follow-up starts at "{name}", which looks like an age. Time can be counted as age or '
            "from each patient's start, and the two can give very different results.",
            "Count time as age?",
            f"For age, give {flag(key, name)}. For time in the study, give {flag(key, '')}.",
            key=key,
            choices=[Choice("Yes, count time as age", name), Choice("No, time in the study", "")],
        )


def _as_age(table: Table, settings: CohortSettings, found: FollowUp, name: str) -> FollowUp:
    # The study's unit of time is that of the follow-up, and says nothing of the age.
    age, own, _ = read_times(table, name, settings.model_copy(update={"time_unit": None}))
    unit = found.unit or (own or "years") * (name == found.start_column)
    if not unit:
        raise Question(
            "To count time as age, the unit of the follow-up must be known.",
            "Which is it?",
            "Give it with --time-unit.",
            key=("time_unit",),
            choices=[Choice(each.capitalize(), each) for each in TIME_UNITS],
        )
    entry = convert_time(age, own, AGE)
    last = entry + convert_time(found.time, unit, AGE)
    return replace(found, unit=unit, entry=entry, last=last, scale=AGE)


def _entry_times(table: Table, settings: CohortSettings, found: FollowUp, name: str) -> Floats:
    """In the outcome's unit. Where the outcome has a start, the entry is a date like it."""
    cells, start = Cells(table, name), found.start_column
    if found.start is not None:
        day_first = settle_day_first([cells, Cells(table, start or "")], settings.day_first)
        days = read_days(cells, day_first, settings.column(name).missing)
        return convert_time(days - found.start, "days", found.unit)
    if cells.is_date:
        raise UserError(f'Column "{name}" holds dates, but an entry is on the scale of the time.')
    entry, own, _ = read_times(table, name, settings)
    if start:
        return entry - read_times(table, start, settings)[0]
    return convert_time(entry, own, found.unit)


def _entering(table: Table, settings: CohortSettings, found: FollowUp, name: str) -> FollowUp:
    entry, start = _entry_times(table, settings, found, name), found.start_column
    # An age at entry and at exit, or dates that count from birth.
    is_age = says(table.title(start or name), "birth|birthdate|dob|born" if start else _AGE)
    unit = found.unit or time_unit_in(name) or "years" * is_age
    scale = AGE if is_age else unit
    time = np.where(np.isclose(found.time, entry, rtol=1e-7), 0.0, found.time - entry)
    entry, last = (convert_time(each, unit, scale) for each in (entry, found.time))
    return replace(found, time=time, unit=unit, entry=entry, last=last, scale=scale)


def with_entries(table: Table, settings: CohortSettings, found: list[FollowUp]) -> list[FollowUp]:
    """Every outcome has the time scale of the first."""
    entry, age = found[0].settings.entry, found[0].settings.time_as_age
    for other in (each.settings for each in found[1:]):
        if (other.entry or entry, other.time_as_age or age) != (entry, age):
            raise UserError("All outcomes share one time scale: give the entry with the first.")
    if not (entry or age):
        if age is None:
            _ask_about_ages(table, found[0])
        return found
    name = entry or age or ""
    if name in (*found[0].settings.times, found[0].settings.event):
        raise UserError(f'Column "{name}" cannot be both the entry and the time or the event.')
    found = [(_entering if entry else _as_age)(table, settings, each, name) for each in found]
    for each in found:
        if each.scale == AGE and each.last is not None and (old := each.last > _OLDEST).any():
            raise UserError(
                f'With the entry in "{name}", follow-up ends at an age above {_OLDEST} years in '
                f"{table.where(old)}. Check the unit of time, and any codes for missing."
            )
    return found
