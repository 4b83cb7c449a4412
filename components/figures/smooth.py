"""The smooth model: its hazard ratios, and the shape of each number's effect."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.comparison.explanation import Explanation
from analytics.comparison.hazards import Ratio
from components.figures.forest import interval
from components.figures.lettering import note
from components.figures.parts import PANES_A_ROW, Pane, dashed_line, named_rows, panes_figure
from components.figures.style import ACCENT, NEUTRAL, Figure, axis, figure, points, translucent
from components.text.evidence import ratio_text

MOST_RATIOS, MOST_SHAPES = 12, 6


def _limits(ratios: Sequence[Ratio]) -> Any:
    return np.reshape([(r.estimate, r.lower, r.upper) for r in ratios], (-1, 3)).T


def _ratio_axis(title: str, ratios: Sequence[Ratio]) -> dict[str, Any]:
    logs = np.log2(np.append(_limits(ratios), (0.8, 1.25)))
    span = np.ptp(logs)
    step = int(span // 6) + 1
    doubling = 2.0 ** np.arange(-12 * step, 12 * step, step)
    ticks = doubling if span > 2.5 else np.array([0.25, 0.5, 0.7, 1, 1.5, 2, 3])
    ends = points(np.array([logs.min() - span / 25, logs.max() + span / 25]) * np.log10(2))
    texts = [f"{tick:.{6 if tick > 0.1 else 1}g}" for tick in ticks]
    return axis(title, type="log", range=ends, tickvals=points(ticks), ticktext=texts)


def hazard_ratios_figure(smooth: Explanation) -> Figure:
    """A forest plot of the clearest, with their figures on the right."""
    rows = [row for row in smooth.hazard_ratios if row.value != "missing"][:MOST_RATIOS]
    ratios = [row.hazard_ratio for row in rows]
    # "Heart failure: Heart failure vs No heart failure" would be cut short.
    versus = ["yes vs no" if r.value == r.label else f"{r.value} vs {r.against}" for r in rows]
    labels = [f"{row.label}: {words}" for row, words in zip(rows, versus, strict=True)]
    texts = [note(ratio_text(r), 1, i, "left", "middle", 2, yref="y") for i, r in enumerate(ratios)]
    return figure(
        list(map(interval, range(len(rows)), labels, ratios)),
        xaxis=_ratio_axis("Hazard ratio (95% CI)", ratios),
        yaxis=named_rows(labels, longest=44),
        shapes=[dashed_line(1)],
        annotations=texts,
        margin={"l": 56, "r": 112, "t": 8, "b": 44},
    )


def shapes_height(smooth: Explanation) -> int:
    return 40 + 170 * -(-len(smooth.shapes[:MOST_SHAPES]) // PANES_A_ROW)


def shapes_figure(smooth: Explanation) -> Figure:
    """A pane for each of the clearest numbers, all on one scale."""
    shapes, panes = smooth.shapes[:MOST_SHAPES], list[Pane]()
    every = [ratio for shape in shapes for ratio in shape.hazard_ratios]
    line = {"mode": "lines", "hoverinfo": "skip"}
    band = {"fill": "toself", "fillcolor": translucent(ACCENT, 0.18), "line": {"width": 0}}
    hover = {"hoverinfo": "all", "hovertemplate": "%{y:.2f} at %{x:.4g}<extra></extra>"}
    for i, shape in enumerate(shapes):
        x, (estimate, lower, upper) = points(shape.values), _limits(shape.hazard_ratios)
        traces = [
            {**line, **band, "x": x + x[::-1], "y": points(np.append(lower, upper[::-1]))},
            {**line, "x": [x[0], x[-1]], "y": [1, 1], "line": {"color": NEUTRAL, "width": 1}},
            {**line, **hover, "x": x, "y": points(estimate), "line": {"color": ACCENT}},
        ]
        up = _ratio_axis("Hazard ratio" * (i % PANES_A_ROW == 0), every)
        panes.append((shape.label, traces, axis("", nticks=5, tickangle=0), up))
    return panes_figure(panes)
