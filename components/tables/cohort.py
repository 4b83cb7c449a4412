"""The cohort in words and tables, the same on its page and in the report."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analytics.cohort.model import Kind, RiskFactor
from analytics.intake.decisions import Reason
from analytics.intake.reading.outcome_names import is_death
from analytics.intake.record import Intake
from analytics.intake.summary import BaselineRow, FollowUpSummary, Spread
from analytics.wording import counted, listed
from components.figures.curves import shown_time
from components.text.numbers import figure_text, percent

_GROUPS = ("all", "with_event", "without_event")


def duration(time: float | None, follow_up: FollowUpSummary, time_unit: str) -> str:
    """In the unit of the curve's axis."""
    if time is None:
        return "not reached"
    divisor, unit = shown_time(float(follow_up.curve.time[-1]), time_unit)
    number = f"{time / divisor:.1f}" if unit == "years" else figure_text(time)
    return f"{number} {unit}".strip()


def cohort_sentence(intake: Intake) -> str:
    first = intake.follow_up[0]
    followed = ""
    if first.median_follow_up is not None:
        median = duration(first.median_follow_up, first, intake.recipe.time_unit)
        followed = f" over a median follow-up of {median}"
    which = "" if first.name == "Event" else f" ({first.name})"
    died = first.is_death and is_death(first.name)
    return (
        f"{counted(intake.patients, 'patient')}, of whom {first.events:,} "
        f"{'died' if died else f'had the event{which}'}{followed}"
    )


def cohort_detail(intake: Intake) -> str:
    left_out = intake.flow[0].remaining - intake.patients
    factors = sum(row.is_factor for row in intake.baseline)
    who = f"{left_out:,} of the file's {intake.flow[0].remaining:,} patients were left out"
    complete = "no value is missing"
    if intake.complete < intake.patients:
        complete = f"{intake.complete:,} patients have a value for every one"
    return (
        f"{who if left_out else 'Nobody in the file was left out'}. "
        f"The study uses {counted(factors, 'risk factor')}, and {complete}."
    )


def flow_frame(intake: Intake) -> pd.DataFrame:
    rows = [(step.label, step.removed, step.remaining, step.remark) for step in intake.flow]
    return pd.DataFrame(rows, columns=["Step", "Left out", "Remaining", "Note"])


def _spreads(row: BaselineRow) -> tuple[Spread, Spread, Spread]:
    return row.everyone, row.with_event, row.without_event


def baseline_rows(intake: Intake) -> list[BaselineRow]:
    """Less a column that only repeats the factor made from it."""
    made = {(row.levels, _spreads(row)) for row in intake.baseline if row.is_factor}

    def repeats(row: BaselineRow) -> bool:
        levels = tuple(level.removesuffix(" (as recorded)") for level in row.levels)
        return not row.is_factor and (levels, _spreads(row)) in made

    return [row for row in intake.baseline if not repeats(row)]


def as_listed(variable: RiskFactor) -> RiskFactor:
    """Two bare codes, such as a sex's 0 and 1, get one row as yes and no do, with both codes."""
    codes = variable.levels
    if variable.kind is not Kind.CATEGORY or len(codes) != 2 or not "".join(codes).isdigit():
        return variable
    label = f"{variable.label}, coded {codes[1]} (not {codes[0]})"
    return replace(variable, kind=Kind.YES_NO, label=label, levels=())


def _decimals(groups: Sequence[tuple[float, ...]]) -> int:
    """The same for a whole row: three figures at most, and none that the data lack."""
    values = np.array([value for quartiles in groups for value in quartiles])
    typical = np.median(np.abs(values[values != 0])) if values.any() else 100
    most = max(0, 2 - int(np.floor(np.log10(typical))))
    return next((d for d in range(most) if (values.round(d) == values.round(most)).all()), most)


def quartile_texts(groups: Sequence[tuple[float, ...]]) -> list[str]:
    """Each group's median, with its quartiles."""
    decimals = _decimals(groups)

    def text(quartiles: tuple[float, ...]) -> str:
        lower, median, upper = (f"{value:,.{decimals}f}" for value in quartiles)
        return f"{median} ({lower}{' to ' if min(quartiles) < 0 else '–'}{upper})"

    return [text(quartiles) if quartiles else "–" for quartiles in groups]


def _count_text(patients: int, spread: Spread) -> str:
    return f"{patients:,} ({percent(patients / spread.known)})" if spread.known else "–"


def is_lopsided(row: BaselineRow, intake: Intake) -> bool:
    """One sign settles such a factor, but its absence takes them all, so the known are no fair
    sample: those with the factor are known more often."""
    combined = len(intake.recipe.variables[row.variable.name].columns) > 1
    return combined and row.variable.kind is Kind.YES_NO and row.missing > 0.01 * intake.patients


def baseline_key(intake: Intake) -> str:
    key = "Median (quartiles), or patients (% of those whose value is known)."
    if any(is_lopsided(row, intake) for row in intake.baseline):
        key += ' "≥" marks a share of all patients, where missing tests leave many undecided.'
    return key


def _lines(row: BaselineRow, intake: Intake) -> Iterator[tuple[str, ...]]:
    """A category has a line of its own, and one for each level, which starts with an em space."""
    variable, spreads = as_listed(row.variable), _spreads(row)
    missing = f"{row.missing:,}" if row.missing else ""
    if variable.kind is Kind.NUMBER:
        yield variable.title, *quartile_texts([s.quartiles for s in spreads]), missing
    elif is_lopsided(row, intake):
        events = intake.follow_up[0].events
        groups = zip(spreads, (intake.patients, events, intake.patients - events), strict=True)
        shares = (f"{s.counts[0]:,} (≥ {percent(s.counts[0] / max(n, 1))})" for s, n in groups)
        yield row.levels[0], *shares, missing
    elif variable.kind is Kind.YES_NO:
        name = (variable.levels or [variable.label])[-1]
        yield name, *(_count_text(s.counts[-1], s) for s in spreads), missing
    else:
        yield variable.label, "", "", "", missing
        for i, level in enumerate(row.levels):
            yield f"\u2003{level}", *(_count_text(s.counts[i], s) for s in spreads), ""
        if rest := len(variable.levels) - len(row.levels):
            others = (_count_text(s.known - sum(s.counts), s) for s in spreads)
            yield f"\u2003{counted(rest, 'rarer level')}", *others, ""


def baseline_text(intake: Intake, *, factors: bool = True) -> pd.DataFrame:
    """Median (quartiles) or patients (%), of the risk factors or of the further variables."""
    events = intake.follow_up[0].events
    columns = [
        "Risk factor" if factors else "Variable",
        f"All ({intake.patients:,})",
        f"With the event ({events:,})",
        f"Without ({intake.patients - events:,})",
        "Missing",
    ]
    rows = (row for row in baseline_rows(intake) if row.is_factor == factors)
    return pd.DataFrame([line for row in rows for line in _lines(row, intake)], columns=columns)


def baseline_frame(intake: Intake) -> pd.DataFrame:
    """At full precision, with a row for each variable, level and group."""
    records = []
    for row in baseline_rows(intake):
        about = {"variable": row.variable.label, "unit": row.variable.unit}
        for group, spread in zip(_GROUPS, _spreads(row), strict=True):
            known = about | {"risk_factor": row.is_factor, "group": group, "known": spread.known}
            quartiles = zip(("q1", "median", "q3"), spread.quartiles, strict=False)
            levels = zip(row.levels, spread.counts, strict=True)
            counts = [known | {"level": level, "patients": n} for level, n in levels]
            records += counts or [known | dict(quartiles)]
    names = "variable unit risk_factor group known level patients q1 median q3"
    return pd.DataFrame(records, columns=names.split()).astype({"patients": "Int64"})


def missing_rows(intake: Intake) -> list[BaselineRow]:
    rows = (row for row in baseline_rows(intake) if row.missing)
    return sorted(rows, key=lambda row: -row.missing)


def missing_frame(intake: Intake) -> pd.DataFrame:
    rows = [
        (row.variable.title, row.missing, intake.impossible.get(row.variable.name, 0))
        for row in missing_rows(intake)
    ]
    return pd.DataFrame(rows, columns=["Variable", "Missing", "Of which impossible"])


def left_out_frame(intake: Intake) -> pd.DataFrame:
    """Columns with the same reason share a row. Leaks come first."""
    by_reason = defaultdict(list)
    for each in sorted(intake.left_out, key=lambda each: each.reason is not Reason.LEAK):
        by_reason[each.why].append(each.column)
    rows = []
    for why, names in by_reason.items():
        more = f"; and {len(names) - 30:,} more" * (len(names) > 30)
        rows.append(("; ".join(names[:30]) + more, why[0].upper() + why[1:]))
    return pd.DataFrame(rows, columns=["Column", "Why"])


def not_available_frame(intake: Intake) -> pd.DataFrame:
    by_need = defaultdict(list)
    for absent in intake.not_available:
        by_need[absent.needs].append(absent.label)
    rows = [(listed(labels, 20), needs) for needs, labels in by_need.items()]
    return pd.DataFrame(rows, columns=["Not available", "Needs"])


def competing_sentence(follow_up: FollowUpSummary) -> str:
    if follow_up.competing_events is not None:
        return (
            f"{counted(follow_up.competing_events, 'patient')} had a competing event first, which "
            "the curve allows for (Aalen-Johansen)."
        )
    if follow_up.is_death:
        return ""
    return "No competing events were given, so risks assume that nobody died of other causes."
