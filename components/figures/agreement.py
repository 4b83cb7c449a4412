"""Expected against observed risk, in percent: on the diagonal they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics.arrays import Floats
from components.figures.style import INK, NEUTRAL, Figure, axis, figure, points, translucent

_MOST_LABELS = 14
_SKEWED = 10
"""Where the highest risk is this many times the lowest, most lie near 0, and roots are plotted."""


@dataclass(frozen=True)
class Dot:
    """A group: what was expected of it, and what was seen with its 95% limits."""

    tag: str
    colour: str
    expected: float
    seen: tuple[float, float, float]
    marked: bool
    hover: str


def _root_ticks(top: float) -> dict[str, Any]:
    round_ones = [float(f"{m}e{power}") for power in range(2, -6, -1) for m in (5, 2, 1)]
    ticks: list[float] = []
    for value in round_ones:
        apart = np.sqrt(ticks[-1]) - np.sqrt(value) if ticks else np.inf
        if value <= top and min(apart, np.sqrt(value)) > 0.07 * np.sqrt(top):
            ticks.append(value)
    ticks.append(0)
    return {"tickvals": points(np.sqrt(ticks)), "ticktext": [f"{tick:g}" for tick in ticks]}


def _labels(dots: Sequence[Dot], places: Floats) -> list[str]:
    """Tags where there is room, the marked groups first. `places` are shares of the axes."""
    placed: list[int] = []
    for i in sorted(range(len(dots)), key=lambda i: (not dots[i].marked, -dots[i].expected)):
        clear = (np.abs(places[placed] - places[i]) > (0.045, 0.035)).any(axis=1).all()
        if clear and len(placed) < _MOST_LABELS:
            placed.append(i)
    return [dot.tag if i in placed else "" for i, dot in enumerate(dots)]


def agreement_figure(dots: Sequence[Dot], across: str, up: str) -> Figure:
    """Both axes span the risks that there are, and as much of their intervals as is near."""
    values = np.reshape([(dot.expected, *dot.seen) for dot in dots], (-1, 4))
    roots = bool(len(dots)) and values[:, 0].max() > _SKEWED * values[:, 0].min()
    x, y, low, high = (np.sqrt(values) if roots else values).T
    least, most = (min(x.min(), y.min()), max(x.max(), y.max())) if len(dots) else (0.0, 1.0)
    reach = max(most - least, most / 2) / 2
    least, most = (
        max(low.min(initial=least), least - reach),
        min(high.max(initial=most), most + reach),
    )
    span = most - least or 1.0
    ends = points([least - 0.03 * span, most + 0.05 * span])
    bars = {"color": translucent(NEUTRAL, 0.5), "thickness": 1.2, "width": 0}
    groups = {
        "mode": "markers+text",
        "x": points(x),
        "y": points(y),
        "error_y": {"array": points(high - y), "arrayminus": points(y - low), **bars},
        "marker": {
            "color": [dot.colour for dot in dots],
            "symbol": ["diamond" if dot.marked else "circle" for dot in dots],
            "size": [11 if dot.marked else 9 for dot in dots],
            "line": {"color": INK, "width": [1.5 * dot.marked for dot in dots]},
            "opacity": 1,
        },
        "text": _labels(dots, np.column_stack([x, y]) / span),
        "textposition": "middle right",
        "customdata": [dot.hover for dot in dots],
        "hovertemplate": "%{customdata}<extra></extra>",
    }
    dashes = {"color": NEUTRAL, "width": 1, "dash": "4px,3px"}
    diagonal = {"mode": "lines", "x": ends, "y": ends, "line": dashes, "hoverinfo": "skip"}
    ticks = _root_ticks((most + 0.05 * span) ** 2) if roots else {}
    return figure(
        [diagonal, groups],
        xaxis=axis(f"{across} (%{', √ scale' * bool(roots)})", range=ends, **ticks),
        yaxis=axis(f"{up} (%)", range=ends, **ticks),
    )
