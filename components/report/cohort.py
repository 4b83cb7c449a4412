"""A document's cohort: who is in, and what they were like at baseline."""

from collections.abc import Iterator, Sequence

import numpy as np

from analytics.cohort.model import Kind
from analytics.cohort.units import in_unit, shown_unit
from analytics.disclosure.baseline import (
    ROUNDED_TO,
    SMALLEST_ROUNDED,
    Characteristic,
    characteristics,
)
from analytics.disclosure.counts import SMALLEST_GROUP
from analytics.disclosure.flow import exact_flow, rounded_flow
from analytics.disclosure.model import Release
from analytics.disclosure.outline import deciding_nodes
from analytics.hierarchy.classes import MOST_CLASSES
from components.figures.participants import participants_figure
from components.report.blocks import Grid, Plot, Row
from components.tables.cohort import as_listed, baseline_rows, duration, quartile_texts
from components.text.numbers import percent

WITHHELD = "–"
_FOLDED = "All used for fitting, and judged by cross-validation"


def few(release: Release) -> str:
    """What stands for a withheld number of patients."""
    return f"<{SMALLEST_ROUNDED if release.rounded else SMALLEST_GROUP}"


def total(release: Release, count: int, parts: Sequence[int | None] = ()) -> str:
    """A sum of rounded `parts` lacks those that are redacted."""
    return f"{'at least ' * (None in parts)}about {count:,}" if release.rounded else f"{count:,}"


def size_text(release: Release) -> str:
    """Such as "500 patients, with 40 events"."""
    events, parts = release.everyone.events, [group.events for group in release.seen]
    happened = "too few events to show"
    if events is not None:
        happened = f"{total(release, events, parts)} event{'s' * (events != 1)}"
    return f"{total(release, release.everyone.patients or 0)} patients, with {happened}"


def follow_up_sentence(release: Release) -> str:
    first = release.view.study.intake().follow_up[0]
    if release.rounded or first.median_follow_up is None:
        return ""
    median = duration(first.median_follow_up, first, release.view.stage.time_unit)
    return f"The median follow-up was {median}."


def _parts(release: Release) -> list[str]:
    held_out, patients = release.held_out, release.everyone.patients or 0
    if held_out is None:
        return ["Some held out, too few to show"]
    sizes = [group.patients for group in release.unseen]
    if not held_out:
        return [_FOLDED] if release.view.stage.folds else []
    if release.rounded and None in sizes:
        return [f"{total(release, held_out, sizes)} held out; the rest for training"]
    training = total(release, patients - held_out)
    return [f"{training} for training", f"{total(release, held_out)} held out"]


def flow_plot(release: Release, width: int = 600) -> Plot:
    steps, patients = release.view.study.intake().flow, release.everyone.patients or 0
    flow = rounded_flow(steps, patients) if release.rounded else exact_flow(steps)
    first = "Patients in the file: the number is withheld"
    if flow.in_file is not None:
        first = f"{total(release, flow.in_file)} patients in the file"
    left_out = [
        f"{f'{each.patients:,}' if each.patients is not None else few(release)} left out: "
        + "; ".join(each.reasons)
        for each in flow.exclusions
    ]
    last = f"The cohort: {size_text(release)}"
    drawn = participants_figure(first, left_out, last, _parts(release), width)
    return Plot("Flow of patients", drawn, drawn["layout"]["height"], width=width)


def _columns(release: Release) -> list[int]:
    """The groups that get a column, from the lowest risk: all, or none where there are many."""
    count = len(release.seen)
    return list(range(count))[::-1] if 1 < count <= MOST_CLASSES else []


def at_baseline(release: Release) -> list[Characteristic]:
    """Of all patients, and then of each of `_columns`."""
    view, grouping, nodes = release.view, release.grouping, deciding_nodes(release.grouping)
    box, columns = view.hierarchy.tree.owner(nodes)[view.hierarchy.leaf], _columns(release)
    column = np.array(columns)[grouping.of_node[nodes]] if columns else 0 * nodes
    variables = [as_listed(row.variable) for row in baseline_rows(view.study.intake())]
    cohort = view.study.cohort()
    return list(characteristics(cohort, variables, box, column, rounded=release.rounded))


def spread_texts(found: Characteristic, unit: str) -> list[str]:
    """For each column: the median, with the quartiles where it has them."""
    groups = [tuple(in_unit(found.variable, x, unit) for x in each) for each in found.quartiles]
    texts = quartile_texts([each * 3 if len(each) == 1 else each for each in groups])
    return [t if own[1:] else t.split()[0] for t, own in zip(texts, groups, strict=True)]


def _rows(release: Release, found: Characteristic, sizes: list[int]) -> Iterator[Row]:
    variable, unit = found.variable, shown_unit(found.variable, release.view.units)
    missing = WITHHELD if found.missing is None else f"{found.missing:,}"
    if variable.kind is Kind.NUMBER:
        cells = spread_texts(found, unit)[: len(sizes)]
        if found.missing or not release.rounded:
            yield Row((f"{variable.label} ({unit})" if unit else variable.label, *cells, missing))
    if nested := variable.kind is Kind.CATEGORY:
        yield Row((variable.label, *[""] * (len(sizes) + 1)))
    for name, patients in found.levels:
        cells = [
            WITHHELD if n is None else f"{n:,} ({percent(min(n / size, 1))})"
            for n, size in zip(patients, sizes, strict=False)
        ]
        yield Row(("\u2003" * nested + name, *cells, "" if nested else missing))


def baseline_grid(release: Release) -> Grid:
    grouping, columns = release.grouping, _columns(release)
    seen = [release.everyone, *(release.seen[i] for i in columns)]
    sizes = [each.patients or 0 for each in seen]
    names = [f"{grouping.noun.capitalize()} {grouping.groups[i].tag}" for i in columns]
    note = (
        f"Median (quartiles), or patients (% of the column). {WITHHELD} Withheld: fewer than "
        f"{SMALLEST_GROUP} patients, or a count that would give so few by subtraction."
    )
    if release.rounded:
        note = (
            f"Patients (% of the column), rounded to {ROUNDED_TO}. Medians are left out. "
            f"{WITHHELD} Withheld: {few(release)} patients have it, or lack it."
        )
    rows = [row for each in at_baseline(release) for row in _rows(release, each, sizes)]
    return Grid(
        f"Patients at baseline{f', by {grouping.noun}' * bool(columns)}",
        ("Characteristic", "All patients", *names, "Missing"),
        [Row(("Patients", *(f"{size:,}" for size in sizes), "")), *rows],
        note,
    )
