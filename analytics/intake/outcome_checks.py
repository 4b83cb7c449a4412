"""Questions about an outcome that could be read in two ways, asked of the patients in the study."""

import numpy as np

from analytics.arrays import Bools
from analytics.cohort.model import CENSORED, EVENT
from analytics.intake.questions import Choice, Question, flag
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.meaning import is_time
from analytics.intake.reading.outcomes import FollowUp
from analytics.intake.reading.table import Table
from analytics.wording import counted, quoted

_FEWEST_LOST, _SHARE_LOST = 5, 0.02
_ODDS_RATIO, _STANDARD_ERRORS = 4, 3.5


def _check_late(table: Table, follow_up: FollowUp, kept: Bools) -> None:
    given, key = follow_up.settings, (*follow_up.key, "late_event")
    late = kept & follow_up.late & ~follow_up.after_study
    if given.late_event or not late.any():
        return
    problem = (
        f"One event ({quoted(p.columns[-1] for p in given.first_of)}) comes after follow-up for "
        "another ended"
        if given.first_of
        else f'The event ("{given.event_date}") is dated after the last contact ("{given.end}")'
    )
    raise Question(
        f"{problem} in {table.where(late)}. Counting such events overstates the risk, unless "
        "they would have been found for every patient.",
        "Should they count?",
        f"End follow-up at the last contact with {flag(key, 'censor')}, or count them with "
        f"{flag(key, 'count')}.",
        key=key,
        choices=[Choice("No, censor them", "censor"), Choice("Yes, count them", "count")],
    )


def _check_negative(table: Table, follow_up: FollowUp, kept: Bools) -> None:
    given, negative = follow_up.settings, kept & follow_up.negative
    if given.negative_time == "exclude" or not negative.any():
        return
    ends = [*map('"{}"'.format, given.dates[1:]), *["the study's end"] * bool(given.study_end)]
    problem = (
        f'Follow-up ends ({" or ".join(ends)}) before it starts ("{given.start}")'
        if given.start
        else f"Column {quoted(given.times or given.columns)} has a negative time"
    )
    if follow_up.entry is not None:
        early = (negative & (follow_up.entry < 0)).any()
        problem = "The entry is before time 0" if early else "Follow-up ends before the entry"
        negative &= (follow_up.entry < 0) == early
    raise Question(
        f"{problem} in {table.where(negative)}.",
        "Correct the file, or leave these patients out?",
        "Correct them, or leave those patients out with --exclude-negative-times.",
        key=(*follow_up.key, "negative_time"),
        choices=[Choice("Leave these patients out", "exclude")],
    )


def _leaving_out(follow_up: FollowUp) -> tuple[Choice, str]:
    key = (*follow_up.key, "missing_outcome")
    remedy = f"leave those patients out with {flag(key, 'exclude')}."
    return Choice("Leave these patients out", "exclude", key), remedy


def _check_empty_events(table: Table, whole: FollowUp, part: FollowUp, kept: Bools) -> None:
    """More patients with no status than without the event: only the events may be ticked."""
    given, status = part.settings, part.status[kept]
    if not given.event or np.isnan(status).sum() <= (status == CENSORED).sum():
        return
    cells, key = Cells(table, given.event), (*part.key, "censored_value")
    choice, remedy = _leaving_out(whole)
    choices, empty = [choice], kept & np.isnan(part.status) & ~cells.rows(~cells.blank)
    if empty.any():
        choices.insert(0, Choice("Empty means no event", [*given.censored_value, ""]))
        remedy = f"if empty means no event, give {flag(key, '')}. Or {remedy}"
    raise Question(
        f"{cells.holds()} It does not say whether the event happened in "
        f"{table.where(kept & np.isnan(part.status))}. Leaving those out would overstate the risk "
        "if they had none.",
        "What should become of them?",
        remedy[0].upper() + remedy[1:],
        key=key,
        choices=choices,
    )


def _differ_sharply(lost: Bools, stay: Bools, event: Bools) -> bool:
    """In the share with the event: by a large odds ratio, beyond chance, and enough to matter."""
    (a, b), (c, d) = (((rows & event).sum(), (rows & ~event).sum()) for rows in (lost, stay))
    if a + b < _FEWEST_LOST or not (c + d and a + c and b + d):
        return False
    share = (a + c) / (a + b + c + d)
    error = np.sqrt(share * (1 - share) * (1 / (a + b) + 1 / (c + d)))
    return bool(
        abs(a / (a + b) - c / (c + d)) >= _STANDARD_ERRORS * error
        and max(a * d, b * c) >= _ODDS_RATIO * min(a * d, b * c)
        and max(a / (a + c), b / (b + d)) >= _SHARE_LOST
    )


def _other_time(table: Table, follow_up: FollowUp, lost: Bools, stay: Bools) -> str | None:
    """A column of numbers that has what the time column lacks."""
    likeness = {}
    for name in table.columns:
        cells = Cells(table, name)
        if name not in follow_up.settings.columns and not cells.is_date and cells.numeral.sum() > 2:
            filled = cells.rows(cells.numeral)
            gain = filled[lost].mean() - filled[stay].mean()
            if filled[lost].mean() > 0.5:
                likeness[name] = gain + 0.5 * is_time(name)
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] > 0.3 else None


def _check_missing_times(table: Table, follow_up: FollowUp, kept: Bools) -> None:
    given, event = follow_up.settings, follow_up.status == EVENT
    known = kept & ~np.isnan(follow_up.status)
    lost, stay = known & np.isnan(follow_up.time), known & ~np.isnan(follow_up.time)
    if not _differ_sharply(lost, stay, event):
        return
    choice, remedy = _leaving_out(follow_up)
    choices, key = [choice], (*follow_up.key, "time")
    problem = (
        f"Follow-up time ({quoted(given.times or given.dates or given.columns)}) is missing for "
        f"{counted(int(lost.sum()), 'patient')}, of whom {int((lost & event).sum()):,} had the "
        f"event, against {int((stay & event).sum()):,} of the other {int(stay.sum()):,}. Leaving "
        "them out would distort every risk."
    )
    if other := given.time and _other_time(table, follow_up, lost, stay):
        # Where a patient has both, the time of the event is the one that counts.
        has_events = event[lost].mean() > event[stay].mean()
        both = [other, *given.times] if has_events else [*given.times, other]
        problem += f' Column "{other}" has a value for them.'
        choices.insert(0, Choice(f'Take their time from "{other}"', both))
        flags = " ".join(f'--time "{name}"' for name in both)
        remedy = f"Use both with {flags if flag(key) == '--time' else flag(key)}, or {remedy}"
    else:
        remedy = f"Fill in their follow-up, or {remedy}"
    raise Question(problem, "What should become of them?", remedy, key=key, choices=choices)


def check_follow_up(table: Table, follow_up: FollowUp, kept: Bools) -> None:
    """Raise the first question that the spec leaves open."""
    if follow_up.settings.missing_outcome != "exclude":
        for part in follow_up.parts or (follow_up,):
            _check_empty_events(table, follow_up, part, kept)
        _check_missing_times(table, follow_up, kept)
    _check_late(table, follow_up, kept)
    _check_negative(table, follow_up, kept)
