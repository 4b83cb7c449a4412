"""Expected against observed risk, in percent: on the diagonal they agree."""

from collections.abc import Collection, Sequence

import numpy as np

from analytics.arrays import Floats
from analytics.comparison.calibration import Calibrated, Calibration, Names
from components.figures.parts import ticks_apart
from components.figures.style import (
    INK,
    NEUTRAL,
    Figure,
    axis,
    figure,
    group_colours,
    plain,
    points,
    translucent,
)
from components.text.numbers import percent, risk_text

_MOST_LABELS = 14
_SKEWED = 10
"""Where the highest risk is this many times the lowest, most lie near 0, and roots are plotted."""


def _hover(group: Calibrated, names: Names) -> str:
    path = plain(group.path).replace("; ", "<br>") + "<br>" if names.noun == "cluster" else ""
    risks = f"Predicted {percent(group.predicted)}, observed {risk_text(group.observed)}"
    return f"<b>{names.noun.capitalize()} {names.tags[group.id]}</b><br>{path}{risks}"


def _with_room(places: Floats, marked: list[bool]) -> list[int]:
    """The dots that get a label, the marked ones first. `places` are shares of the axes."""
    placed: list[int] = []
    for i in sorted(range(len(places)), key=lambda i: (not marked[i], -places[i, 0])):
        if (np.abs(places[placed] - places[i]) > (0.045, 0.035)).any(axis=1).all():
            placed.append(i)
    return placed[:_MOST_LABELS]


def agreement_figure(
    found: Calibration, dots: Sequence[Calibrated], diamonds: Collection[int], across: str, up: str
) -> Figure:
    """Both axes span the risks that there are, and as much of their intervals as is near."""
    names, colours = found.names, group_colours([g.relative_risk for g in found.groups])
    colour = {group.id: own for group, own in zip(found.groups, colours, strict=True)}
    risks = [(g.predicted, g.observed.estimate, g.observed.lower, g.observed.upper) for g in dots]
    values, marked = 100 * np.array(risks, float).reshape(-1, 4), [g.id in diamonds for g in dots]
    roots = bool(len(dots)) and values[:, 0].max() > _SKEWED * values[:, 0].min()
    x, y, low, high = (np.sqrt(values) if roots else values).T
    least, most = (min(x.min(), y.min()), max(x.max(), y.max())) if len(dots) else (0.0, 1.0)
    reach = max(most - least, most / 2) / 2
    least = max(low.min(initial=least), least - reach)
    most = min(high.max(initial=most), most + reach)
    span = most - least or 1.0
    ends = points([least - 0.03 * span, most + 0.05 * span])
    bars = {"color": translucent(NEUTRAL, 0.5), "thickness": 1.2, "width": 0}
    labelled = _with_room(np.column_stack([x, y]) / span, marked)
    groups = {
        "mode": "markers+text",
        "x": points(x),
        "y": points(y),
        "error_y": {"array": points(high - y), "arrayminus": points(y - low), **bars},
        "marker": {
            "color": [colour[dot.id] for dot in dots],
            "symbol": ["diamond" if own else "circle" for own in marked],
            "size": [11 if own else 9 for own in marked],
            "line": {"color": INK, "width": [1.5 * own for own in marked]},
            "opacity": 1,
        },
        "text": [names.tags[dot.id] * (i in labelled) for i, dot in enumerate(dots)],
        "textposition": "middle right",
        "customdata": [_hover(dot, names) for dot in dots],
        "hovertemplate": "%{customdata}<extra></extra>",
    }
    dashes = {"color": NEUTRAL, "width": 1, "dash": "4px,3px"}
    diagonal = {"mode": "lines", "x": ends, "y": ends, "line": dashes, "hoverinfo": "skip"}
    shown = ticks_apart(np.sqrt, (most + 0.05 * span) ** 2, 0.07 * (most + 0.05 * span))
    ticks = {"tickvals": points(np.sqrt(shown)), "ticktext": [f"{tick:g}" for tick in shown]}
    ticks = ticks if roots else {}
    return figure(
        [diagonal, groups],
        xaxis=axis(f"{across} (%{', √ scale' * bool(roots)})", range=ends, **ticks),
        yaxis=axis(f"{up} (%)", range=ends, **ticks),
    )
