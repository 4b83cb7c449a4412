"""Cutline's server with the same curves made the usual way: by lifelines and `go.Figure`."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from lifelines import KaplanMeierFitter

import app
from analytics.arrays import Floats
from analytics.cohort.model import Outcome
from analytics.survival.curves import Band, Curves, time_grid
from components.figures.curves import Line, curves_figure, population_line
from components.figures.style import risk_colour
from components.pages.hierarchy.screen import Screen
from components.server.routes import curves


def _kaplan_meier(outcome: Outcome, grid: Floats) -> Curves:
    """Only what the risk scale draws is filled in."""
    fitted = KaplanMeierFitter().fit(outcome.time, outcome.event, timeline=grid)
    at_risk = fitted.event_table.at_risk.reindex(grid, method="bfill", fill_value=0).to_numpy()
    known = np.where(at_risk > 0, 1.0, np.nan)
    free = (fitted.survival_function_.to_numpy().T, *fitted.confidence_interval_.to_numpy().T[::-1])
    risk, unused = Band(*(np.atleast_2d(1 - each) * known for each in free)), np.zeros(1, int)
    patients = np.array([len(outcome.time)])
    return Curves(
        grid, at_risk[None], risk, risk, patients, unused, np.zeros(1), np.zeros(1), False
    )


def cluster_curves(screen: Screen) -> Any:
    stage, cut = screen.address.hierarchies, screen.address.cut
    outcome, grid = screen.address.study.cohort().outcome, time_grid(stage.last_time)
    membership, predicted, lines = cut.membership(), cut.hierarchy.predicted, []
    for index, node in enumerate(cut.nodes.tolist()):
        own = _kaplan_meier(outcome.take(membership == index), grid)
        colour, selected = risk_colour(predicted[node] / predicted[0]), node in screen.selected
        lines.append(Line(own, 0, screen.title(node), colour, str(node), node, selected, True))
    everyone = population_line(_kaplan_meier(outcome, grid))
    figure = curves_figure(lines, screen.scale, stage.time_unit, everyone, cut.horizon)
    figure["layout"]["template"] = "none"
    return go.Figure(figure).to_plotly_json()


if __name__ == "__main__":
    curves.cluster_curves = cluster_curves
    app.main()
