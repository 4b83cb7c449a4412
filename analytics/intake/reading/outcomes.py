"""Follow-up from a time and an event, from dates or dated codes, or as the first of several."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import CENSORED, COMPETING, EVENT, Kind, RiskFactor
from analytics.errors import UserError
from analytics.intake.questions import Key, Question, flag
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.columns import FEW_VALUES
from analytics.intake.reading.dates import day_number, is_day_count, read_days, settle_day_first
from analytics.intake.reading.diagnoses import first_code_after
from analytics.intake.reading.events import check_competes, read_status
from analytics.intake.reading.names import says, time_unit_in
from analytics.intake.reading.numbers import time_codes
from analytics.intake.reading.outcome_names import either, includes_death, outcome_name
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import read_column
from analytics.intake.settings import CohortSettings, OutcomeSettings
from analytics.intake.source import Source
from analytics.intake.spelling import key_of
from analytics.wording import counted

_FAR = 20 * PER_YEAR["days"]


@dataclass(frozen=True)
class FollowUp:
    """One outcome, with an entry for each row and NaN for what is not known.

    `settings`, at `key` in the spec, has every guess written out. `late` marks events after the
    last contact, and `after_study` those that the study's end censors. `start` is in days.
    `time` is always a length of follow-up. With delayed entry it runs from `entry` to `last`,
    which are in the unit `scale`.
    """

    settings: OutcomeSettings
    key: Key
    time: Floats
    status: Floats
    late: Bools
    after_study: Bools
    unit: str = ""
    notes: tuple[str, ...] = ()
    start: Floats | None = None
    parts: tuple["FollowUp", ...] = ()
    entry: Floats | None = None
    last: Floats | None = None
    scale: str = ""

    @property
    def start_column(self) -> str | None:
        return (self.parts or (self,))[0].settings.start

    @property
    def negative(self) -> Bools:
        return (self.time < 0) | (self.entry is not None and self.entry < 0)

    @property
    def competing(self) -> bool:
        given = self.settings
        own = given.competing_value or given.competing_event or given.death_date
        return bool(own or (self.status == COMPETING).any())


def convert_time(time: Floats, source: str, target: str) -> Floats:
    if source == target or not (source and target):
        return time
    return time / PER_YEAR[source] * PER_YEAR[target]


def read_times(table: Table, name: str, settings: CohortSettings) -> tuple[Floats, str, list[str]]:
    """A column of times, its unit, and a note on any codes for missing that were guessed."""
    cells, given = Cells(table, name), settings.column(name)
    if cells.is_date or not cells.numeral.any():
        raise UserError(
            f'Column "{name}" does not hold lengths of follow-up. '
            "If it holds dates, give the start and the end of follow-up instead."
        )
    source = Source(
        RiskFactor(name, name, Kind.NUMBER),
        missing=time_codes(cells, given),
        replace={key_of(word): number for word, number in given.replace.items()},
        stray=given.stray,
    )
    column = read_column(cells, source, fitting=False)
    stated = (given.unit, settings.time_unit, cells.unit, name, table.labels.get(name))
    unit = next(filter(None, (time_unit_in(text or "") for text in stated)), "")
    return column.values, unit, column.codes_note(given)


def _timed(table: Table, settings: CohortSettings, found: FollowUp) -> FollowUp:
    """The first of the time columns that has a value."""
    time, unit, notes = found.time, "", found.notes
    for name in found.settings.times:
        values, own, note = read_times(table, name, settings)
        unit, notes = unit or own, (*notes, *note)
        time = np.where(np.isnan(time), convert_time(values, own, unit), time)
    return replace(found, time=time, unit=unit, notes=notes)


def _from_dates(found: FollowUp, dates: dict[str, Floats], coded: Floats) -> FollowUp:
    """Follow-up ends at the event; else at death, the last contact or the study's end."""
    given, status = found.settings, found.status
    start, end, event, death = (
        dates.get(name or "", np.full(len(status), np.nan))
        for name in (given.start, given.end, given.event_date, given.death_date)
    )
    closing = day_number(given.study_end) if given.study_end else np.nan
    if given.codes:
        event = np.where(coded > np.fmin(end, death), np.nan, coded)
    if given.event:
        event = np.where(status == EVENT, event if given.event_date else end, np.nan)
    else:
        status = np.where(np.isnan(event), status, EVENT)
    check_competes(given.death_date or "", ~np.isnan(death), status == EVENT)
    late = event > end
    if given.late_event != "count":
        status = np.where(late, CENSORED, status)
    dead = (status != EVENT) & ~np.isnan(death) & ~np.isnan(status)
    # Someone last seen alive long before dying was not watched for the event in between.
    dead &= ~(death > end)
    status = np.where(dead, COMPETING, status)
    last = np.select([status == EVENT, dead], [event, death], end)
    last = np.where(np.isnan(last) & (status == CENSORED), closing, last)
    status = np.where((last > closing) & ~np.isnan(status), CENSORED, status)
    time = np.where(last > closing, closing, last) - start
    return replace(found, time=time, status=status, late=late, after_study=event > closing)


def _never(days: Floats, beside: Floats) -> Bools:
    """The rows with a date that stands for "never": one date, decades from any that could be."""
    never = np.zeros(len(days), dtype=bool)
    for day in (np.fmin.reduce(days), np.fmax.reduce(days)):
        rows = days == day
        others = np.concatenate([days[~rows], beside])
        future = day > day_number(date.today()) and day > np.fmax.reduce(others) + _FAR
        if rows.sum() > 1 and (future or day < np.fmin.reduce(others) - _FAR):
            never |= rows
    return never


def _ask_study_end(key: Key, problem: str, otherwise: str = "") -> Question:
    key = (*key, "study_end")
    remedy = f"Give the last day of the study with {flag(key)}, such as 2020-12-31{otherwise}."
    return Question(problem, "When did the study end?", remedy, key=key)


def _dated(
    table: Table, settings: CohortSettings, found: FollowUp, codes: Table | None
) -> FollowUp:
    given = found.settings
    if not (given.end or given.study_end):
        raise _ask_study_end(
            found.key,
            "Patients without the event have no date on which their follow-up ended.",
            f", or a column of last contacts with {flag((*found.key, 'end'))}",
        )
    columns = [Cells(table, name) for name in given.dates]
    filled = [cells for cells in columns if not cells.blank.all()]
    coded = np.full(len(table), np.nan)
    if all(map(is_day_count, filled)) and not (given.study_end or given.codes):
        times = {cells.name: read_times(table, cells.name, settings) for cells in filled}
        dates = {name: values for name, (values, _, _) in times.items()}
        notes = (*found.notes, *(note for *_, own in times.values() for note in own))
        named = " ".join(map(table.title, given.dates))
        unit = settings.time_unit or time_unit_in(named) or ("days" if says(named, "date") else "")
        return replace(_from_dates(found, dates, coded), unit=unit, notes=notes)
    day_first = settle_day_first(columns, settings.day_first)
    dates = {c.name: read_days(c, day_first, settings.column(c.name).missing) for c in columns}
    start, notes, today = dates[columns[0].name], found.notes, date.today()
    # Dates that were shifted to hide identities can all lie in the future.
    if given.study_end and given.study_end > today and not (start > day_number(today)).any():
        raise _ask_study_end(
            found.key,
            f"The study's end, {given.study_end}, is in the future: patients would count as free "
            "of the event on days that have not yet come.",
        )
    # A few starts, as of birth cohorts, can truly lie decades apart.
    few_starts = len(np.unique(start)) <= FEW_VALUES
    for name in [*dates][few_starts:]:
        beside = np.ravel([*dates.values()][1:]) if name == given.start else start
        if (never := _never(dates[name], beside)).any():
            dates[name] = np.where(never, np.nan, dates[name])
            rows = counted(int(never.sum()), "row")
            notes += (f'In column "{name}", a date decades from any other is no date in {rows}.',)
    start = dates[columns[0].name]
    if given.codes:
        coded = first_code_after(table, settings, given.codes, codes, start)
    found, unit = _from_dates(found, dates, coded), settings.time_unit or "days"
    time = convert_time(found.time, "days", unit)
    return replace(found, time=time, unit=unit, notes=notes, start=start)


def _first_of(found: FollowUp, parts: list[FollowUp]) -> FollowUp:
    """A patient is free of all the parts only for as long as each of them was watched for."""
    unit = next((part.unit for part in parts if part.unit), "")
    times = np.array([convert_time(part.time, part.unit, unit) for part in parts])
    statuses = np.array([part.status for part in parts])
    event, competing, watched = (
        np.fmin.reduce(np.where(statuses == status, times, np.nan))
        for status in (EVENT, COMPETING, CENSORED)
    )
    # Parts in different units agree only to within rounding.
    late = (event > watched) & ~np.isclose(event, watched) & ~(event > competing)
    had = (statuses == EVENT).any(axis=0) & ~(event > competing)
    had &= ~late | (found.settings.late_event == "count")
    time = np.where(had, event, np.fmin(competing, watched))
    status = np.select([had, time == competing], [EVENT, COMPETING], CENSORED)
    undated = (np.isnan(times) & (statuses == EVENT)).any(axis=0)
    return replace(
        found,
        time=np.where(undated, np.nan, time),
        status=np.where(np.isnan(statuses).any(axis=0), np.nan, status),
        late=late | np.any([part.late for part in parts], axis=0),
        after_study=~had & np.any([part.after_study for part in parts], axis=0),
        unit=unit,
        notes=tuple(note for part in parts for note in part.notes),
        start=parts[0].start,
        parts=tuple(parts),
    )


def read_follow_up(
    table: Table, settings: CohortSettings, given: OutcomeSettings, key: Key, codes: Table | None
) -> FollowUp:
    """`given` stands at `key` in `settings`."""
    for column in given.columns:
        table.column(column)
    if given.event in given.times:
        raise UserError(f'Column "{given.event}" cannot be both the time and the event.')
    status, notes = read_status(table, settings, given, key)
    nobody = np.zeros(len(table), dtype=bool)
    found = FollowUp(given, key, np.full(len(table), np.nan), status, nobody, nobody, notes=notes)
    if given.first_of:
        answer = given.model_dump(include={"late_event"})
        parts = [
            read_follow_up(
                table, settings, part.model_copy(update=answer), (*key, "first_of", index), codes
            )
            for index, part in enumerate(given.first_of)
        ]
        found = _first_of(found, parts)
    elif given.time:
        found = _timed(table, settings, found)
    else:
        found = _dated(table, settings, found, codes)
    names = [part.settings.name or "" for part in found.parts]
    name = given.name or (either(names) if names else outcome_name(table, given))
    is_death = given.is_death
    if is_death is None:
        headings = [*given.columns, *(str(v) for each in settings.where for v in each.value)]
        named = includes_death(name, headings) or any(p.settings.is_death for p in found.parts)
        is_death = named and not (found.status == COMPETING).any()
    return replace(found, settings=given.model_copy(update={"name": name, "is_death": is_death}))
