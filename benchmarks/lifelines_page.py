"""Cutline's server with the curves drawn the usual way: lifelines on patients, and `go.Figure`."""

from typing import Any

import plotly.graph_objects as go
from lifelines import KaplanMeierFitter

import app
from components.figures.style import risk_colour
from components.pages.hierarchy.screen import Screen
from components.routes import curves


def cluster_curves(screen: Screen) -> Any:
    cut, outcome = screen.address.cut, screen.address.study.cohort().outcome
    membership, predicted = cut.membership(), cut.hierarchy.predicted
    figure = go.Figure(layout={"showlegend": False})
    for index, node in [*enumerate(cut.nodes.tolist()), (-1, 0)]:
        own = (membership == index) | (index < 0)
        fitted = KaplanMeierFitter().fit(outcome.time[own], outcome.event[own])
        line = {"shape": "hv", "color": risk_colour(predicted[node] / predicted[0])}
        time = fitted.timeline
        figure.add_scatter(x=time, y=1 - fitted.survival_function_.iloc[:, 0], line=line)
        if node in screen.selected:
            for side, fill in enumerate((None, "tonexty")):
                limit = 1 - fitted.confidence_interval_.iloc[:, side]
                figure.add_scatter(x=time, y=limit, line={**line, "width": 0}, fill=fill)
    return figure.to_plotly_json()


if __name__ == "__main__":
    curves.cluster_curves = cluster_curves
    app.main()
