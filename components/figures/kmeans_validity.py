"""The evidence for and against clusters: valley, elbow, silhouette, gap, Hopkins and accuracy."""

from typing import Any

import numpy as np

from analytics.kmeans.model import Clustering
from analytics.kmeans.prediction import OutcomeAccuracy
from analytics.kmeans.verdict import Valley
from components.figures.forest import forest_figure
from components.figures.lettering import note
from components.figures.parts import dashed_line
from components.figures.style import ACCENT, NEUTRAL, Figure, Trace, axis, figure, points
from components.text.kmeans import CLEAR_SILHOUETTE, WEAK_SILHOUETTE, model_name

_OWN, _CLOUD = "This cohort", "One simulated cloud"


def _line(values: Any, name: str, shown: str, colour: str = ACCENT, dash: str = "solid") -> Trace:
    return {
        "x": list(range(1, len(values) + 1)),
        "y": points(values),
        "name": name,
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 2},
        "hovertemplate": f"{name}, k = %{{x}}: {shown}<extra></extra>",
    }


def _by_k(traces: list[Trace], y: dict[str, Any], **layout: Any) -> Figure:
    x = axis("Clusters (k)", dtick=1, showgrid=False, range=[0.6, len(traces[0]["x"]) + 0.4])
    return figure(traces, xaxis=x, yaxis=y, **layout)


def valley_figure(valley: Valley) -> Figure:
    bars = {
        "type": "bar",
        "x": points((valley.edges[:-1] + valley.edges[1:]) / 2),
        "y": valley.counts.tolist(),
        "marker": {"color": ACCENT},
        "hovertemplate": "%{y:,} patients<extra></extra>",
    }
    ticks = {"tickvals": [0, 0.5, 1], "ticktext": ["One centre", "Border", "The other centre"]}
    return figure(
        [bars],
        xaxis=axis("Position on the line between two clusters", showgrid=False, **ticks),
        yaxis=axis("Patients tested"),
        bargap=0.08,
        shapes=[dashed_line(0.5)],
    )


def elbow_figure(found: Clustering) -> Figure:
    measures = found.measures
    traces = [
        _line(100 * measures.within, _OWN, "%{y:.1f}%"),
        _line(100 * measures.within_one_cloud, _CLOUD, "%{y:.1f}%", NEUTRAL, "dot"),
    ]
    return _by_k(traces, axis("Sum of squares left (%)", range=[0, 115]), showlegend=True)


def silhouette_figure(found: Clustering) -> Figure:
    widths = np.array([solution.silhouette for solution in found.solutions], dtype=float)
    marks = {WEAK_SILHOUETTE: "Weak structure", CLEAR_SILHOUETTE: "Clear clusters"}
    span = [min(0, np.nanmin(widths) - 0.02), max(0.6, np.nanmax(widths) + 0.05)]
    return _by_k(
        [_line(widths, _OWN, "%{y:.3f}")],
        axis("Mean silhouette width", range=points(span)),
        shapes=[dashed_line(y, "y") for y in marks],
        annotations=[note(text, 1, y, "right", "bottom", yref="y") for y, text in marks.items()],
    )


def gap_figure(found: Clustering) -> Figure:
    gap = found.measures.gap
    errors = {"array": points(gap.se), "color": ACCENT, "thickness": 1.2, "width": 3}
    return _by_k([{**_line(gap.gap, _OWN, "%{y:.3f}"), "error_y": errors}], axis("Gap, ± 1 SE"))


def hopkins_figure(found: Clustering) -> Figure:
    values = [found.measures.hopkins, found.measures.hopkins_one_cloud]
    bars = {
        "type": "bar",
        "x": [_OWN, _CLOUD],
        "y": points(values),
        "width": 0.45,
        "text": [f"{value:.2f}" for value in values],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [ACCENT, NEUTRAL]},
        "hoverinfo": "skip",
    }
    return figure(
        [bars], xaxis=axis("Data", showgrid=False), yaxis=axis("Hopkins statistic", range=[0, 1])
    )


def accuracy_figure(found: Clustering, accuracy: OutcomeAccuracy) -> Figure:
    rows = [(model_name(m.model), m) for m in accuracy.models]
    return forest_figure(rows, accuracy.of("cox"), found.judged_on, "Model − Cox")
