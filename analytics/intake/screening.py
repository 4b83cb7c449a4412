"""Columns that only look like risk factors, since they were not known at baseline."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Kind
from analytics.errors import UserError
from analytics.intake.catalogue import Catalogue
from analytics.intake.copies import correlation
from analytics.intake.decisions import Reason, Suspicion
from analytics.intake.flow import Selection
from analytics.intake.leak_signs import FEW_VALUES, Signs
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.dates import read_days, settle_day_first
from analytics.intake.reading.meaning import WAY_OF_LEAVING, is_time
from analytics.intake.reading.names import says, time_unit_in, words
from analytics.intake.reading.outcomes import convert_time
from analytics.intake.reading.values import Column

_RESTATES_EVENT, _NEAR_EVENT, _TELLS_EVENT = 0.05, 0.3, 0.6
_RESTATES_TIME, _NEAR_TIME = 0.98, 0.9
_FEWEST_TO_DOUBT, _OLDEST, _MOST_AGES = 30, 120, 20
_AFTER = (
    r"final|follow ?up|(?<!5 )fu|fup|exit|(?<!nipple )(?<!vaginal )(?!^discharge$)discharge|"
    r"endpoint|at (?:end|death|event|censoring)|cause of death|ucod|end of \w+|age death|"
    r"(?:time|days|months|years) to (?!treat|surg|diagn|admi|random|present|needle|balloon)\w+"
)
_LATER_OUTCOME = (
    r"deaths?|died|dead|deceased|mortality|mortstat|vital status|censor\w*|incident|futime|"
    r"survival|^(?:outcome|event)$|(?:os|[pdre]f[si]|dss) (?:time|days|months|years|status|event)"
)
_ACCRUED = (
    r"s?los|length of stay|charges|duration of treatment|treatment duration|off study|"
    r"discontinu\w+|withdr[ae]w(?:al|n)?$|drop ?out"
)
_KNOWN_BEFORE = (
    r"family|father|mother|parent\w*|spouse|sibling|child|history|prior|previous|baseline|risk|"
    r"score|predicted|expected|probability|rate"
)
_PERHAPS_AFTER = (
    r"^\w?stat(?:us)?$|last|post ?op\w*|after|change|visits|^\w{0,2}time\d?$|time to \w+|"
    r"relapsed?|recur(?:rence|red)?|progression|^discharge$"
)
# "HPV status" is a finding at baseline, where "status" alone is an outcome.
_OUTCOME = (
    r"\w*(?:death|dead|died|mort)\w*|(?:^|vital |last |end )\w?stat(?:us)?|event|outcome|cens\w*|"
    r"relapse|cause"
)
_TIME_OR_STATUS = (
    r"time|stat(?:us)?\b|\b(?:days?|weeks?|months?|years?|date|dt|to|of|event|flag|cens\w*)\b|\s"
)

Finding = tuple[str, bool]
"""Why, as it reads after the column's name, and whether it is certain."""


def _stem(name: str) -> str:
    """What "ptime" shares with "pstat", and "days to relapse" with "relapse"."""
    return re.sub(_TIME_OR_STATUS, "", words(name))


def _by_name(column: Column, heading: str) -> Iterator[Finding]:
    if says(heading, _AFTER):
        yield "was, by its name, measured after baseline", True
    levels = column.source.factor.levels
    leaving = [level for level in levels[:FEW_VALUES] if says(level, WAY_OF_LEAVING)]
    if says(heading, _KNOWN_BEFORE):
        return
    if says(heading, _LATER_OUTCOME):
        yield "is, by its name, another outcome", True
    if says(heading, _ACCRUED):
        yield "is, by its name, known only after baseline", True
    if column.source.factor.kind is Kind.CATEGORY and len(leaving) >= max(2, len(levels) / 2):
        yield "says how follow-up ended", True
    if says(heading, _PERHAPS_AFTER):
        yield "may, by its name, come after baseline", False


def _by_event(signs: Signs, column: Column, heading: str) -> Iterator[Finding]:
    """However well a column tells the event, it stays if it acts as a true risk factor does."""
    values = column.values[signs.rows]
    known = ~np.isnan(values)
    events, others, position = signs.by_value(values)
    measured = column.source.factor.kind is Kind.NUMBER and len(events) > FEW_VALUES
    guess, error = signs.best_guess(events, others, measured)
    # With a rare event, a faulty copy makes more mistakes than there are events.
    even_guess, even_error = signs.best_guess(
        events / events.sum(), others / others.sum(), measured
    )
    marked = (guess if error <= _TELLS_EVENT else even_guess)[position]
    near = error <= _NEAR_EVENT or even_error <= 2 * _RESTATES_EVENT
    acts = near and (
        signs.hastens(marked) or (measured and signs.grades_time(values, marked & known))
    )
    if error <= _RESTATES_EVENT and not (acts and known.mean() > 0.9):
        yield "all but restates the event", True
    only = None if measured else signs.only_with_event(events, others)
    # Every patient with the event has one value, as all who died of a cause are dead.
    implied = len(events) <= 4 and events.max() == events.sum() >= 30 and others[events.argmax()]
    outcome_named = says(heading, _OUTCOME) and not says(heading, _KNOWN_BEFORE)
    if (only is not None or implied) and outcome_named:
        yield "is part of the outcome", True
    if only is not None and signs.marks_early_events(position == only, known):
        yield "marks those who had the event early", True
    if len(values) < _FEWEST_TO_DOUBT:  # Too few for a true risk factor to show that it acts.
        return
    if near and not acts:
        yield "tells who had the event remarkably well, but not when", False
    if only is not None and not signs.hastens(position == only):
        yield "has a value that only patients with the event have", False
    tells = error <= _TELLS_EVENT and not (measured or signs.hastens(marked))
    if tells and signs.takes_the_place_of_censoring(marked):
        yield "tells how follow-up ended, but not when, as a reason for leaving does", False
    # What patients collect is a value at all, a yes, or one of two levels.
    pair = range(column.source.factor.kind is Kind.YES_NO, 2) if len(events) == 3 else ()
    flags = [known, *(position == code for code in pair)]
    if not column.source.factor.role and (
        signs.outlasts(known) or any(map(signs.is_collected, flags))
    ):
        yield "marks those who were followed for long, as something that happens later does", False


def _candidates(catalogue: Catalogue, selection: Selection) -> Iterator[tuple[str, Floats]]:
    """What could be a time since baseline, in the outcome's unit. Excluded columns count too."""
    table, settings = catalogue.table, catalogue.settings
    for name in table.columns:
        reason = catalogue.left_out[name].reason if name in catalogue.left_out else None
        with suppress(UserError):
            if reason is Reason.DATE and selection.start is not None:
                cells = Cells(table, name)
                days = read_days(cells, settle_day_first([cells], settings.day_first))
                yield name, convert_time(days - selection.start, "days", selection.time_unit)
            elif name in catalogue.columns or (name in settings.exclude and is_time(name)):
                column = catalogue.column(name)
                if column.source.factor.kind is Kind.NUMBER:
                    unit = time_unit_in(name) if is_time(name) else ""
                    yield name, convert_time(column.values, unit, selection.time_unit)


def _findings(catalogue: Catalogue, selection: Selection, signs: Signs) -> dict[str, list[Finding]]:
    table, role = catalogue.table, catalogue.roles().get("age")
    # An age may go by a name in any language.
    numbers = (c.values for c in catalogue.columns.values() if c.source.factor.kind is Kind.NUMBER)
    likely = [catalogue.values(role.expression)] if role else []
    likely += islice((v for v in numbers if np.fmax.reduce(v) <= _OLDEST), _MOST_AGES)
    ages = np.reshape([age[signs.rows] for age in likely], (-1, len(signs.rows)))
    found: dict[str, list[Finding]] = {name: [] for name in table.columns}
    decided = {*catalogue.settings.features, *catalogue.settings.include}
    judged = {name: column for name, column in catalogue.columns.items() if name not in decided}
    for name, column in judged.items() if signs.enough else ():
        found[name] += _by_event(signs, column, table.title(name))
    times = {}
    for name, column_values in _candidates(catalogue, selection):
        values, timed = column_values[signs.rows], is_time(table.title(name))
        likeness, values = signs.time_likeness(values, ages), signs.as_time(values)
        within = not says(table.title(name), "age") and signs.within_follow_up(
            values, named_as_time=timed
        )
        restates, equals = likeness >= _RESTATES_TIME, signs.often_equals_time(values)
        if restates:
            found[name].append(("all but restates the follow-up time", True))
        elif equals:
            found[name].append(("often equals the follow-up time, as another outcome's does", True))
        elif within:
            found[name].append(("is a time during follow-up", True))
        elif likeness >= _NEAR_TIME or signs.grows_with_time(values):
            found[name].append(("follows the length of follow-up closely", False))
        if within or restates or equals or (timed and says(name, _AFTER)):
            times[name] = values
    for name, column in judged.items():
        found[name] += _by_name(column, table.title(name))
        for other, later in times.items() if name not in times else ():
            namesake = _stem(name) == _stem(other) != "" and not column.source.factor.role
            if namesake or signs.goes_with(column.values[signs.rows], later):
                found[name].append((f'goes with "{other}", a time after baseline', True))
    return found


def _by_entry(
    catalogue: Catalogue, selection: Selection, entry: Floats, signs: Signs
) -> Iterator[tuple[str, Finding]]:
    """A column may restate the entry, or be a time during follow-up on the entry's scale."""
    entered = entry[np.cumsum(selection.kept)[signs.rows] - 1]
    for name, column in catalogue.columns.items():
        values, factor = column.values[signs.rows], column.source.factor
        since = values - entered
        if (is_time(name) or says(name, "age")) and signs.within_follow_up(
            since, named_as_time=True
        ):
            yield name, ("is a time during follow-up", True)
        elif not factor.role and abs(correlation(values, entered)) >= _NEAR_TIME:
            yield name, ("all but restates the time of entry", True)


def screen_leaks(catalogue: Catalogue, selection: Selection, held_out: Bools) -> list[Suspicion]:
    """Leave out what is certain, and give the doubts. What the user chose to use is not judged."""
    entry, selection = selection.outcomes[0].entry, selection.in_study or selection
    signs = Signs(selection.outcomes[0], ~held_out, np.flatnonzero(selection.kept))
    decided, doubts = (*catalogue.settings.features, *catalogue.settings.include), []
    found = _findings(catalogue, selection, signs)
    for name, finding in () if entry is None else _by_entry(catalogue, selection, entry, signs):
        found[name].insert(0, finding)
    found.pop(catalogue.settings.outcomes[0].entry_column or "", None)
    for name, findings in found.items():
        if not findings or name in decided or name not in catalogue.columns:
            continue
        why, certain = max(findings, key=lambda finding: finding[1])
        if certain:
            catalogue.leave_out(name, Reason.LEAK, why)
        else:
            doubts.append(Suspicion(name, why))
    return doubts
