"""A document's clusters or classes: their tables, and the page's figures of what is released.

Whatever a figure is given ends up in the file's source, seen or not.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_GROUP
from analytics.disclosure.model import ExactRelease, Release, RoundedRelease, Seen
from analytics.disclosure.outline import describable
from analytics.hierarchy.classes import MOST_CLASSES
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.paths import path_text
from analytics.hierarchy.settings import Criterion
from analytics.survival.curves import Curves
from components.figures.curves import (
    Line,
    Scale,
    curves_figure,
    population_line,
    shown_time,
    time_title,
)
from components.figures.dendrogram import dendrogram_figure
from components.figures.flow_chart import Box, flow_boxes, flow_chart, flow_key
from components.figures.groups import colours_of, group_title
from components.figures.style import Pixels
from components.report.blocks import HEIGHT, WIDTH, Block, Grid, Plot, Row
from components.report.cohort import WITHHELD, few, is_rounded
from components.tables.clusters import headings, seen_cells
from components.text.numbers import figure_text, percent
from components.text.risks import briefly, deaths_note, few_note, risk_phrase, within

SEEN = ("Patients", "Events", "Risk (95% CI)")
LEGIBLE = 0.62
"""The least scale at which a flow chart's type can be read on paper."""
_MOST_BOXES, _TOP_SPLITS = 120, 11


def seen_texts(seen: Seen) -> list[str]:
    cells = {key: cell.text for key, cell in seen_cells(seen, WITHHELD).items()}
    if seen.patients is not None and seen.events is None:
        cells["events"] = f"≤{REDACTED_UP_TO}"
    return list(cells.values())


def group_rows(grouping: Grouping, cells: Sequence[Sequence[str]]) -> list[Row]:
    coloured = zip(grouping.groups, cells, colours_of(grouping), strict=True)
    return [Row((group.tag, *own), colour) for group, own, colour in coloured]


def rule_lines(grouping: Grouping, index: int) -> list[str]:
    first, *rest = map(path_text, grouping.rules[index])
    named = ": ".join(filter(None, (grouping.groups[index].name, first)))
    return [named, *(f"or {line}" for line in rest)]


def unseen_name(release: Release) -> str:
    return "in held-out patients" if release.view.stage.held_out else "out of fold"


def marks_note(release: Release, rows: Sequence[Row]) -> str:
    """What the marks in these rows of risks mean."""
    when = "at" if release.view.origin is None else "at some time up to"
    why = f"under {SMALLEST_GROUP} patients, in all, {when} the horizon, or left by subtraction"
    if is_rounded(release):
        why = "too few patients, or too few events by the horizon"
    cells = [cell for row in rows for cell in row.cells]
    notes = {
        f"{WITHHELD} Withheld: {why}.": WITHHELD in cells,
        few_note(release.view.origin): any(")*" in c for c in cells),
        "Intervals do not allow for the rounding.": is_rounded(release),
    }
    return " ".join(note for note, applies in notes.items() if applies)


def risk_grid(release: Release) -> Grid:
    grouping, predicted = release.grouping, release.groups[0].predicted_risk is not None
    first = (grouping.noun.capitalize(), "Predicted risk")[: 1 + predicted]
    parts = ["Observed in all patients"]
    parts += [f"Observed {unseen_name(release)}"] * bool(grouping.unseen)
    cells = [
        (
            *(() if group.predicted_risk is None else (percent(group.predicted_risk),)),
            *seen_texts(group.everyone),
            *(seen_texts(group.unseen) if group.unseen else ()),
        )
        for group in release.groups
    ]
    rows = group_rows(grouping, cells)
    notes = (
        f"Any one line leads to its {grouping.noun}." * any(rule[1:] for rule in grouping.rules),
        "Events are over the whole follow-up. Training patients chose the splits, so risks in all "
        "patients overstate the extremes.",
        deaths_note(release.view.stage),
        marks_note(release, rows),
    )
    return Grid(
        f"Risk {within(release.view)}, by {grouping.noun}",
        (*first, *SEEN * len(parts)),
        [replace(row, below=rule_lines(grouping, i)) for i, row in enumerate(rows)],
        " ".join(filter(None, notes)),
        (("", len(first)), *((part, len(SEEN)) for part in parts)),
    )


def boxes_of(release: Release, grouping: Grouping | None = None) -> list[Box]:
    """Without predicted risks, a last box has its group's observed risk, and none has counts."""
    boxes = flow_boxes(grouping or release.grouping, release.view.study.cohort())
    if release.groups[0].predicted_risk is not None:
        return boxes
    risks = [group.everyone.risk and group.everyone.risk.estimate for group in release.groups]
    risk = [*risks, None]
    of_node = release.grouping.of_node
    return [replace(box, patients=None, events=None, risk=risk[of_node[box.node]]) for box in boxes]


def chart_key(release: Release) -> str:
    if release.groups[0].predicted_risk is not None:
        return flow_key(release.grouping)
    return (
        f"Percentages are the observed {risk_phrase(release.view)}. Where no arrow fits, as for a "
        f"missing value, there is no {release.grouping.noun}."
    )


def chart_plot(title: str, boxes: Sequence[Box], note: str, room: Pixels = (WIDTH, HEIGHT)) -> Plot:
    """At the width that lets it be largest in `room`."""
    drawings = (flow_chart(boxes, width=round(room[0] * n)) for n in np.arange(1, 2.1, 0.1))
    plots = (Plot(title, d, d["layout"]["height"], note, d["layout"]["width"]) for d in drawings)
    return max(plots, key=lambda plot: plot.scale(*room))


def top_splits(boxes: Sequence[Box], splits: int) -> list[Box]:
    return list(boxes[: 2 * splits + 1])


def flow_chart_plot(release: Release, room: Pixels = (WIDTH, HEIGHT)) -> Plot:
    """All of it, or its first splits where that could not be read."""
    boxes, title = boxes_of(release), f"The way to each {release.grouping.noun}"
    if len(boxes) <= _MOST_BOXES:
        whole = chart_plot(title, boxes, chart_key(release), room)
        if whole.scale(*room) >= LEGIBLE or len(boxes) <= 2 * _TOP_SPLITS + 1:
            return whole
    title = f"The first {_TOP_SPLITS} of {len(boxes) // 2:,} splits"
    note = f"{chart_key(release)} The table of risks has every rule."
    return chart_plot(title, top_splits(boxes, _TOP_SPLITS), note, room)


def curves_plot(
    release: Release,
    title: str,
    curves: Curves,
    scale: Scale = Scale.RISK,
    pixels: Pixels = (WIDTH, 440),
) -> Plot:
    """`curves` are released, and follow the release's groups."""
    grouping, count = release.grouping, len(release.groups)
    banded = range(count) if count <= MOST_CLASSES else (0, count - 1)
    lines = [
        Line(
            curves,
            index,
            group_title(grouping, group),
            colour,
            group.tag,
            band=scale is Scale.RISK and index in banded,
            who=group.name,
        )
        for index, (group, colour) in enumerate(
            zip(grouping.groups, colours_of(grouping), strict=True)
        )
    ]
    reference = None
    if isinstance(release, ExactRelease) and curves is release.curves and count > MOST_CLASSES:
        # With no tag it has no numbers at risk, which can be withheld though they are large.
        reference = replace(population_line(release.population), tag="")
    note = f"Bands are 95% intervals. A curve ends at fewer than {SMALLEST_GROUP} at risk."
    if is_rounded(release):
        note = (
            f"From rounded counts at a few times. A point needs more than {REDACTED_UP_TO} events."
        )
    note += " The dotted curve is everyone's." * bool(reference)
    drawn = curves_figure(
        [line for line in lines if curves.at_risk[line.group].any()],
        scale,
        release.view.stage.time_unit,
        reference,
        release.view.horizon,
        at_risk=not is_rounded(release),
        pixels=pixels,
        few=few(release),
        title="Risk, from rounded counts (%)" * is_rounded(release),
    )
    if scale is Scale.LOGLOG:
        note = "Lines are parallel where hazards are proportional."
    return Plot(title, drawn, pixels[1], f"{note} The upright line is the horizon.", pixels[0])


def has_curves(curves: Curves) -> bool:
    return not np.isnan(curves.risk.estimate).all()


def curves_blocks(release: Release) -> list[Block]:
    blocks: list[Block] = []
    if has_curves(release.curves):
        blocks.append(curves_plot(release, "Risk over time", release.curves))
    if isinstance(release, RoundedRelease):
        divisor, unit = shown_time(float(release.times[-1]), release.view.stage.time_unit)
        cells = [[f"{n:,}" if n else few(release) for n in row] for row in release.at_risk.tolist()]
        times = (f"{time / divisor:.4g}" for time in release.times)
        title = (
            f"Patients at risk, by {time_title(release.view.stage.time_unit, unit, None).lower()}"
        )
        noun = release.grouping.noun.capitalize()
        blocks.append(Grid(title, (noun, *times), group_rows(release.grouping, cells)))
    return blocks


def _dendrogram(release: ExactRelease) -> Plot:
    hierarchy = release.view.hierarchy
    shown = describable(hierarchy.tree, SMALLEST_GROUP)
    drawn = dendrogram_figure(release.grouping, pixels=(WIDTH, 380), shown=shown)
    height = "sum of squared martingale residuals (SSR)"
    if hierarchy.criterion is Criterion.GUIDED:
        height = "Poisson deviance of the smooth model's predicted risks"
    note = f"Height is the {height} in training patients, and the line is the cut."
    return Plot("The hierarchy", drawn, 380, note)


def hazards_blocks(release: ExactRelease) -> list[Block]:
    """Paper A's figures and table."""
    view, names = release.view, headings(release.grouping)
    heights = view.hierarchy.tree.height
    columns: dict[str, list[float | None]] = {}
    if "ssr" in names and release.heights:
        columns[f"{names['ssr']} (training)"] = [heights[g.id] for g in release.grouping.groups]
    at = briefly("at", view.horizon, view.stage.time_unit, view.origin)
    columns[f"{names['hazard']} {at}"] = [group.hazard for group in release.groups]
    if any(group.rate for group in release.groups):
        columns[names["rate"]] = [group.rate for group in release.groups]
    rows = zip(*columns.values(), strict=True)
    cells = [[WITHHELD if x is None else figure_text(x) for x in row] for row in rows]
    blocks: list[Block] = [
        Grid("Hazards", (names["id"], *columns), group_rows(release.grouping, cells))
    ]
    if len(release.groups) > 1:
        blocks.append(
            curves_plot(release, "LOGLOGS plot", release.curves, Scale.LOGLOG, (WIDTH, 340))
        )
        hidden = "The dendrogram is left out: its heights would give withheld counts away."
        blocks.append(_dendrogram(release) if release.heights else hidden)
    return blocks
