"""The report's cohort: who is in, and what they were like at baseline."""

from collections.abc import Iterator

from analytics.cohort.model import Kind
from analytics.disclosure.counts import SMALLEST_GROUP
from analytics.disclosure.model import Release, RoundedRelease
from analytics.disclosure.population import (
    BASELINE_ROUNDED_TO,
    SMALLEST_BASELINE_COUNT,
    Characteristic,
    Level,
    characteristic,
    exact_flow,
    rounded_flow,
)
from analytics.intake.record import Intake
from components.report.blocks import FlowChart, Grid, Row, Section
from components.tables.cohort import baseline_rows
from components.text.numbers import figure_text, percent

WITHHELD = "–"
_FEW = f"<{SMALLEST_BASELINE_COUNT}"


def few(release: Release) -> str:
    """What stands for a withheld number of patients."""
    return _FEW if isinstance(release, RoundedRelease) else f"<{SMALLEST_GROUP}"


def total(release: Release, count: int) -> str:
    return f"{'about ' * isinstance(release, RoundedRelease)}{count:,}"


def at_least(release: Release, counts: list[int | None]) -> str:
    """To go before a sum of rounded counts, which lacks those that are redacted."""
    return "at least " * (isinstance(release, RoundedRelease) and None in counts)


def events_text(release: Release) -> str:
    events = release.everyone.events
    if events is None:
        return "too few events to show"
    short = at_least(release, [cluster.everyone.events for cluster in release.clusters])
    return f"{short}{total(release, events)} event{'s' * (events != 1)}"


def _parts(release: Release, patients: int) -> list[tuple[str, str]]:
    if release.held_out is None:
        return [("Some", "held out, too few to show")]
    if not release.held_out:
        return []
    if short := at_least(release, [c.held_out.patients for c in release.clusters if c.held_out]):
        return [(short + total(release, release.held_out), "held out; the rest for training")]
    return [
        (total(release, patients - release.held_out), "for training"),
        (total(release, release.held_out), "held out"),
    ]


def _flow(intake: Intake, release: Release, patients: int) -> FlowChart:
    is_rounded = isinstance(release, RoundedRelease)
    flow = rounded_flow(intake.flow, patients) if is_rounded else exact_flow(intake.flow)
    start = ("", "Patients in the file: the number is withheld")
    return FlowChart(
        start if flow.in_file is None else (total(release, flow.in_file), "patients in the file"),
        [
            (few(release) if e.patients is None else f"{e.patients:,}", "; ".join(e.reasons))
            for e in flow.exclusions
        ],
        (total(release, patients), f"patients in the cohort, with {events_text(release)}"),
        _parts(release, patients),
    )


def _level_text(level: Level, known: int) -> str:
    if level.patients is None:
        return f"all but {_FEW}" if level.nearly_all else _FEW
    return f"{level.patients:,} ({percent(min(level.patients / max(known, 1), 1))})"


def _rows(found: Characteristic, patients: int) -> Iterator[Row]:
    variable, known = found.variable, patients - (found.missing or 0)
    missing = "" if found.missing is None else f"{found.missing:,}"
    if found.quartiles:
        lower, median, upper = map(figure_text, found.quartiles)
        yield Row((variable.title, f"{median} ({lower} to {upper})", missing))
    elif not found.levels:
        yield Row((variable.title, WITHHELD, missing))
    elif variable.kind is Kind.YES_NO:
        yield Row((found.levels[0].name, _level_text(found.levels[0], known), missing))
    else:
        yield Row((variable.label, "", missing))
        for level in found.levels:
            yield Row((f"\u2003{level.name}", _level_text(level, known), ""))


def _baseline(intake: Intake, release: Release, patients: int) -> Grid:
    exact = not isinstance(release, RoundedRelease)
    found = [characteristic(row, quartiles=exact) for row in baseline_rows(intake)]
    shown = [each for each in found if exact or each.levels or each.missing]
    return Grid(
        "Patients at baseline",
        ("Characteristic", "All patients", "Missing"),
        [row for each in shown for row in _rows(each, patients)],
        ("Median (quartiles), or patients" if exact else "Medians are left out. Patients")
        + f" (% of those known). Counts are rounded to {BASELINE_ROUNDED_TO}, so that no row less "
        f"another gives a small group. An empty cell is {_FEW} missing, or none.",
    )


def cohort_sections(intake: Intake, release: Release) -> tuple[Section, Section | None]:
    """The flow, and the baseline table, which is long enough to go at the back."""
    patients = release.everyone.patients or 0
    flow, baseline = _flow(intake, release, patients), _baseline(intake, release, patients)
    at_baseline = Section("At baseline", [baseline]) if baseline.rows else None
    return Section("The cohort", [flow]), at_baseline
