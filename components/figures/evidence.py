"""Figures for the evidence: models side by side, predicted against observed, and stability."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.follow_up import describe_time
from analytics.comparison.accuracy import Accuracies
from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from analytics.comparison.stability import FRAGILE, Stability
from analytics.survival.curves import Curves
from components.figures.curves import Line, Scale, curves_figure
from components.figures.forest import Model, dashed_line, forest_figure, named_rows
from components.figures.style import (
    ACCENT,
    INK,
    NEUTRAL,
    Figure,
    axis,
    figure,
    plain,
    points,
    risk_colour,
    translucent,
)
from components.text.numbers import percent, risk_text

MOST_CURVES = 32
MOST_FACTORS = 12
_MOST_LABELS = 14


def models_figure(accuracies: Accuracies, on: str) -> Figure:
    rows = [Model(m.label, m.concordance, m.difference) for m in accuracies.models]
    return forest_figure(rows, rows[0], on, "Model − hierarchy")


@dataclass(frozen=True)
class _Dot:
    """A cluster: what was expected of it, and what was seen with its 95% limits."""

    id: int
    colour: str
    expected: float
    seen: tuple[float, float, float]
    marked: bool
    hover: str


def _root_axis(title: str, top: float) -> dict[str, Any]:
    """Most clusters lie near zero, so positions are square roots."""
    round_ones = [float(f"{m}e{power}") for power in range(3, -6, -1) for m in (5, 2, 1)]
    ticks: list[float] = []
    for value in round_ones:
        apart = np.sqrt(ticks[-1]) - np.sqrt(value) if ticks else np.inf
        if value <= 1.05 * top and min(apart, np.sqrt(value)) > 0.07 * np.sqrt(top):
            ticks.append(value)
    ticks.append(0)
    labels = {"tickvals": points(np.sqrt(ticks)), "ticktext": [f"{tick:g}" for tick in ticks]}
    return axis(title, range=points(np.sqrt(top) * np.array([-0.02, 1.05])), **labels)


def _labels(dots: Sequence[_Dot], top: float) -> list[str]:
    """Ids where there is room, the marked clusters first."""
    placed: dict[int, Floats] = {}
    for dot in sorted(dots, key=lambda dot: not dot.marked):
        at = np.sqrt(np.array([dot.expected, dot.seen[0]]) / top)
        clear = all((np.abs(at - other) > (0.045, 0.035)).any() for other in placed.values())
        if clear and len(placed) < _MOST_LABELS:
            placed[dot.id] = at
    return [str(dot.id) if dot.id in placed else "" for dot in dots]


def _agreement(dots: Sequence[_Dot], across: str, up: str) -> Figure:
    """On the diagonal, what was seen is what was expected."""
    middle = max((max(dot.expected, dot.seen[0]) for dot in dots), default=0.0)
    top = min(max((dot.seen[2] for dot in dots), default=0.0), 1.5 * middle)
    top = max(top, middle) or 1.0
    ends = points([0, 1.05 * np.sqrt(top)])
    dashes = {"color": NEUTRAL, "width": 1, "dash": "4px,3px"}
    y, low, high = np.sqrt(np.reshape([dot.seen for dot in dots], (-1, 3))).T
    bars = {"color": translucent(NEUTRAL, 0.5), "thickness": 1.2, "width": 0}
    clusters = {
        "mode": "markers+text",
        "x": points(np.sqrt([dot.expected for dot in dots])),
        "y": points(y),
        "error_y": {"array": points(high - y), "arrayminus": points(y - low), **bars},
        "marker": {
            "color": [dot.colour for dot in dots],
            "symbol": ["diamond" if dot.marked else "circle" for dot in dots],
            "size": [11 if dot.marked else 8 for dot in dots],
            "line": {"color": INK, "width": [1.5 * dot.marked for dot in dots]},
            "opacity": 1,
        },
        "text": _labels(dots, top),
        "textposition": "middle right",
        "customdata": [dot.hover for dot in dots],
        "hovertemplate": "%{customdata}<extra></extra>",
    }
    diagonal = {"mode": "lines", "x": ends, "y": ends, "line": dashes, "hoverinfo": "skip"}
    return figure([diagonal, clusters], xaxis=_root_axis(across, top), yaxis=_root_axis(up, top))


def _about(node: int, path: str) -> str:
    return f"<b>Cluster {node}</b><br>{plain(path).replace('; ', '<br>')}<br>"


def calibration_figure(calibration: Calibration, time_unit: str, on: str) -> Figure:
    """The 300 largest clusters at most. A diamond's interval misses its prediction."""
    dots = [
        _Dot(
            c.id,
            risk_colour(c.relative_risk),
            100 * c.predicted,
            (100 * (seen.estimate or 0), 100 * (seen.lower or 0), 100 * (seen.upper or 0)),
            not c.agrees,
            f"{_about(c.id, c.path)}Predicted {percent(c.predicted)}, observed {risk_text(seen)}",
        )
        for c in sorted(calibration.estimable, key=lambda c: -c.patients)[:300]
        for seen in [c.observed]
    ]
    dots.sort(key=lambda dot: -dot.expected)
    at = describe_time(calibration.horizon, time_unit)
    return _agreement(dots, f"Predicted risk at {at} (%, √ scale)", f"Observed risk, {on} (%)")


def interactions_figure(evidence: Evidence) -> Figure:
    """A diamond departs from the additive model."""
    about = {cluster.id: cluster for cluster in evidence.calibration.clusters}
    dots = [
        _Dot(
            c.id,
            risk_colour(about[c.id].relative_risk),
            c.additive,
            (c.observed.estimate, c.observed.lower, c.observed.upper),
            c.departs,
            f"{_about(c.id, about[c.id].path)}Additive {c.additive:.3g}, "
            f"observed {c.observed.estimate:.3g}",
        )
        for c in evidence.interactions.clusters
        if c.observed and c.additive is not None
    ]
    at = describe_time(evidence.calibration.horizon, evidence.time_unit)
    hazard = f"cumulative {'cause-specific ' * evidence.competing}hazard"
    return _agreement(
        dots, f"Additive model's {hazard} at {at} (√ scale)", f"Observed, {evidence.on}"
    )


def cluster_curves_figure(
    curves: Curves, calibration: Calibration, scale: Scale, time_unit: str
) -> Figure:
    """`curves` follow the clusters of `calibration`. Of many, those with the most events show."""
    there = np.flatnonzero(curves.patients)
    shown = np.sort(there[np.argsort(-curves.events[there], kind="stable")[:MOST_CURVES]])
    lines = [
        Line(curves, int(i), f"Cluster {c.id}", risk_colour(c.relative_risk), str(c.id))
        for i in shown
        for c in [calibration.clusters[i]]
    ]
    horizon = calibration.horizon if scale is Scale.RISK else None
    return curves_figure(lines, scale, time_unit, horizon=horizon)


def validation_curves_figure(validation: Validation) -> Figure:
    return cluster_curves_figure(
        validation.curves, validation.calibration, Scale.RISK, validation.time_unit
    )


def stability_figure(stability: Stability, calibration: Calibration) -> Figure:
    """A bar for each cluster, by falling predicted risk."""
    clusters = calibration.clusters
    bars = {
        "type": "bar",
        "x": [str(c.id) for c in clusters],
        "y": points([100 * stability.came_back[c.id] for c in clusters], 1),
        "marker": {"color": [risk_colour(c.relative_risk) for c in clusters]},
        "customdata": [_about(c.id, c.path) if len(clusters) <= 300 else "" for c in clusters],
        "hovertemplate": "%{customdata}Came back in %{y:.0f}%<extra></extra>",
    }
    label = {"text": "fragile<br>below", "xref": "paper", "x": 1, "y": 100 * FRAGILE}
    return figure(
        [bars],
        xaxis=axis("Cluster, from highest to lowest predicted risk", type="category"),
        yaxis=axis("Came back (% of samples)", range=[0, 101]),
        shapes=[dashed_line(100 * FRAGILE, "y", INK)],
        annotations=[label | {"showarrow": False, "xanchor": "left"}],
        margin={"l": 56, "r": 56, "t": 24, "b": 44},
    )


def factors_figure(stability: Stability) -> Figure:
    uses = stability.factors[:MOST_FACTORS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": points([100 * use.weight for use in uses], 1),
        "y": list(range(len(uses))),
        "width": min(0.7, 0.1 * len(uses)),
        "marker": {"color": ACCENT},
        "text": [f"used in {percent(use.used)}" for use in uses],
        "textposition": "auto",
        "constraintext": "none",
        "textangle": 0,
        "customdata": [plain(use.factor) for use in uses],
        "hovertemplate": "%{customdata}<br>%{x:.1f}% of the separation<extra></extra>",
    }
    return figure(
        [bars],
        xaxis=axis("Share of the separation in risk (%)", rangemode="tozero"),
        yaxis=named_rows([use.factor for use in uses]) | {"showgrid": False},
    )
