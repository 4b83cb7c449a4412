"""The smooth model: its hazard ratios, and the shape of each number's effect."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.comparison.explanation import Explanation
from analytics.comparison.hazards import Ratio
from components.figures.forest import dashed_line, named_rows
from components.figures.style import (
    ACCENT,
    NEUTRAL,
    Figure,
    Trace,
    axis,
    figure,
    pane_title,
    plain,
    points,
    translucent,
)
from components.text.evidence import ratio_text

MOST_RATIOS, MOST_SHAPES = 12, 6
_PANES_A_ROW = 3


def _limits(ratios: Sequence[Ratio]) -> Any:
    return np.reshape([(r.estimate, r.lower, r.upper) for r in ratios], (-1, 3)).T


def _ratio_axis(title: str, ratios: Sequence[Ratio], **settings: Any) -> dict[str, Any]:
    logs = np.log2(np.append(_limits(ratios), (0.8, 1.25)))
    span = np.ptp(logs)
    step = int(span // 6) + 1
    ticks = (
        2.0 ** np.arange(-12 * step, 12 * step, step)
        if span > 2.5
        else np.array([0.25, 0.5, 0.7, 1, 1.5, 2, 3])
    )
    ends = points(np.array([logs.min() - span / 25, logs.max() + span / 25]) * np.log10(2))
    labels = {
        "tickvals": points(ticks),
        "ticktext": [f"{tick:.{6 if tick > 0.1 else 1}g}" for tick in ticks],
    }
    return axis(title, type="log", range=ends, **labels, **settings)


def hazard_ratios_figure(smooth: Explanation) -> Figure:
    """A forest plot of the clearest, with their figures on the right."""
    rows = [row for row in smooth.hazard_ratios if row.value != "missing"][:MOST_RATIOS]
    ratios = [row.hazard_ratio for row in rows]
    estimate, lower, upper = _limits(ratios)
    labels = [f"{row.label}: {row.value} vs {row.against}" for row in rows]
    errors = {"array": points(upper - estimate), "arrayminus": points(estimate - lower)}
    squares = {
        "mode": "markers",
        "x": points(estimate),
        "y": list(range(len(rows))),
        "marker": {"color": ACCENT, "size": 8, "symbol": "square"},
        "error_x": errors | {"color": ACCENT, "width": 0},
        "customdata": list(map(plain, labels)),
        "hovertemplate": "%{customdata}<br>%{x:.2f}<extra></extra>",
    }
    beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False}
    return figure(
        [squares],
        xaxis=_ratio_axis("Hazard ratio (95% CI)", ratios),
        yaxis=named_rows(labels, longest=44),
        shapes=[dashed_line(1)],
        annotations=[beside | {"y": i, "text": ratio_text(r)} for i, r in enumerate(ratios)],
        margin={"l": 56, "r": 112, "t": 8, "b": 44},
    )


def shapes_height(smooth: Explanation) -> int:
    return 40 + 170 * -(-len(smooth.shapes[:MOST_SHAPES]) // _PANES_A_ROW)


def shapes_figure(smooth: Explanation) -> Figure:
    """A pane for each of the clearest numbers, all on one scale."""
    shapes = smooth.shapes[:MOST_SHAPES]
    columns, rows = min(len(shapes), _PANES_A_ROW), -(-len(shapes) // _PANES_A_ROW)
    every = [ratio for shape in shapes for ratio in shape.hazard_ratios]
    traces: list[Trace] = []
    axes = {}
    for i, shape in enumerate(shapes):
        n, (row, column) = str(i + 1) * (i > 0), divmod(i, columns)
        x, (estimate, lower, upper) = points(shape.values), _limits(shape.hazard_ratios)
        pane = {"mode": "lines", "xaxis": f"x{n}", "yaxis": f"y{n}", "hoverinfo": "skip"}
        band = {"fill": "toself", "fillcolor": translucent(ACCENT, 0.18), "line": {"width": 0}}
        hover = {"hoverinfo": "all", "hovertemplate": "%{y:.2f} at %{x:.4g}<extra></extra>"}
        traces += [
            pane | band | {"x": x + x[::-1], "y": points(np.append(lower, upper[::-1]))},
            pane | {"x": [x[0], x[-1]], "y": [1, 1], "line": {"color": NEUTRAL, "width": 1}},
            pane | hover | {"x": x, "y": points(estimate), "line": {"color": ACCENT}},
        ]
        across = [column / columns, (column + 0.86) / columns]
        up = 1 - np.array([row + 0.7, row]) / (rows - 0.3)
        axes[f"xaxis{n}"] = axis("", domain=across, anchor=f"y{n}", nticks=5, tickangle=0)
        axes[f"xaxis{n}"]["title"] |= {"text": pane_title(shape.label), "font": {"size": 11}}
        axes[f"yaxis{n}"] = _ratio_axis(
            "Hazard ratio" * (column == 0),
            every,
            domain=points(np.clip(up, 0, 1)),
            anchor=f"x{n}",
            showticklabels=column == 0,
        )
    return figure(traces, margin={"l": 56, "r": 8, "t": 8, "b": 44}, **axes)
