"""The page's figures of the groups, as far as they are released.

Whatever a figure is given ends up in the file's source, seen or not.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.comparison.calibration import Names
from analytics.disclosure.counts import REDACTED_UP_TO, SMALLEST_GROUP
from analytics.disclosure.model import Release
from analytics.disclosure.outline import describable
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.settings import Criterion
from analytics.survival.curves import Curves
from components.figures.curves import MOST_BANDS, Scale, curves_figure, population_line
from components.figures.dendrogram import dendrogram_figure
from components.figures.evidence import group_lines
from components.figures.flow_chart import Box, flow_boxes, flow_chart, flow_key
from components.figures.style import Pixels
from components.report.blocks import HEIGHT, WIDTH, Block, Plot
from components.report.cohort import few
from components.text.risks import risk_phrase

LEGIBLE = 0.62
"""The least scale at which a flow chart's type can be read on paper."""
MOST_BOXES, _TOP_SPLITS = 120, 11


def boxes_of(release: Release, grouping: Grouping | None = None) -> list[Box]:
    """Without predicted risks, a last box has its group's observed risk, and none has counts."""
    boxes = flow_boxes(grouping or release.grouping, release.view.study.cohort())
    if release.predicted:
        return boxes
    risk = [*(group.risk and group.risk.estimate for group in release.seen), None]
    of_node = release.grouping.of_node
    return [replace(box, patients=None, events=None, risk=risk[of_node[box.node]]) for box in boxes]


def chart_plot(release: Release, title: str, boxes: Sequence[Box], room: Pixels) -> Plot:
    """At the width that lets it be largest in `room`."""
    key = flow_key(release.grouping, boxes[0].events is not None)
    if not release.predicted:
        key = (
            f"Percentages are the observed {risk_phrase(release.view)}. Where no arrow fits, as "
            f"for a missing value, there is no {release.grouping.noun}."
        )
    drawings = (flow_chart(boxes, width=round(room[0] * n)) for n in np.arange(1, 2.1, 0.1))
    plots = (Plot(title, d, d["layout"]["height"], key, d["layout"]["width"]) for d in drawings)
    return max(plots, key=lambda plot: plot.scale(*room))


def flow_chart_plot(release: Release) -> Plot:
    """All of it, or its first splits where that could not be read."""
    boxes, room, top = boxes_of(release), (WIDTH, HEIGHT), 2 * _TOP_SPLITS + 1
    if len(boxes) <= MOST_BOXES:
        whole = chart_plot(release, f"The way to each {release.grouping.noun}", boxes, room)
        if whole.scale() >= LEGIBLE or len(boxes) <= top:
            return whole
    title = f"The first {_TOP_SPLITS} of {len(boxes) // 2:,} splits"
    plot = chart_plot(release, title, boxes[:top], room)
    return replace(plot, note=f"{plot.note} The table of risks has every rule.")


def curves_plots(
    release: Release, curves: Curves | None, pixels: Pixels, scale: Scale = Scale.RISK
) -> list[Plot]:
    """One, unless there is nothing to draw. `curves` are released, and follow the groups."""
    if curves is None or np.isnan(curves.risk.estimate).all():
        return []
    grouping, reference = release.grouping, None
    if release.population and curves is release.curves and len(grouping.groups) > MOST_BANDS:
        # With no tag it has no numbers at risk, which can be withheld though they are large.
        reference = replace(population_line(release.population), tag="")
    note = f"Bands are 95% intervals. A curve ends at fewer than {SMALLEST_GROUP} at risk."
    if release.rounded:
        note = f"From rounded counts at a few times. A point needs over {REDACTED_UP_TO} events."
    title, note = "Risk over time", note + " The dotted curve is everyone's." * bool(reference)
    if scale is Scale.LOGLOG:
        title, note = "LOGLOGS plot", "Lines are parallel where hazards are proportional."
    drawn = curves_figure(
        group_lines(curves, Names.of(grouping), grouping.groups, scale),
        scale,
        release.view.stage.time_unit,
        reference,
        release.view.horizon,
        at_risk=not release.rounded,
        pixels=pixels,
        few=few(release),
        title="Risk, from rounded counts (%)" * release.rounded,
    )
    return [Plot(title, drawn, pixels[1], f"{note} The upright line is the horizon.", pixels[0])]


def dendrogram_block(release: Release) -> Block:
    if not release.heights:
        return "The dendrogram is left out: its heights would give withheld counts away."
    hierarchy = release.view.hierarchy
    shown = describable(hierarchy.tree, SMALLEST_GROUP)
    drawn = dendrogram_figure(release.grouping, pixels=(WIDTH, 380), shown=shown)
    height = "sum of squared martingale residuals (SSR)"
    if hierarchy.criterion is Criterion.GUIDED:
        height = "Poisson deviance of the smooth model's predicted risks"
    note = f"Height is the {height} in training patients, and the line is the cut."
    return Plot("The hierarchy", drawn, 380, note)
