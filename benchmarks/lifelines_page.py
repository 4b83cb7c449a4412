"""Cutline's server with the same curves made the usual way: by lifelines and `go.Figure`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from lifelines import KaplanMeierFitter

import app
from analytics.arrays import Floats
from analytics.cohort.model import Outcome
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Part
from analytics.survival.curves import Band, Curves
from components.figures.groups import groups_figure
from components.pages.hierarchy import drawings
from components.pages.hierarchy.screen import Screen


def _kaplan_meier(outcome: Outcome, grid: Floats) -> Floats:
    """At risk, and the risk with its limits, as four rows."""
    fitted = KaplanMeierFitter().fit(outcome.time, outcome.event, timeline=grid)
    at_risk = fitted.event_table.at_risk.reindex(grid, method="bfill", fill_value=0).to_numpy()
    free = (
        *fitted.survival_function_.to_numpy().T,
        *fitted.confidence_interval_.to_numpy().T[::-1],
    )
    return np.array([at_risk, *(np.where(at_risk > 0, 1 - each, np.nan) for each in free)])


@dataclass(frozen=True)
class _ByLifelines(Grouping):
    outcome: Any = None

    def curves(self, part: Part = Part.ALL, grid: Any = None) -> Curves:
        """Only what the risk scale draws is filled in."""
        group = self.membership()
        rows = [_kaplan_meier(self.outcome.take(group == i), grid) for i in range(len(self.groups))]
        at_risk, *risk = np.stack(rows, axis=1)
        band, patients, unused = Band(*risk), np.bincount(group), np.zeros(len(rows))
        counts = (patients, 0 * patients)
        return Curves(grid, at_risk.astype(int), band, band, *counts, unused, unused, False)


def curves(screen: Screen) -> Any:
    cut, outcome = screen.address.cut, screen.address.study.cohort().outcome
    grouping, clusters = (
        _ByLifelines(cut, each.groups, each.classes, outcome)
        for each in (screen.grouping, cut.by_cluster)
    )
    figure = groups_figure(grouping, clusters=clusters, pixels=(660, 560))
    figure["layout"]["template"] = "none"
    return go.Figure(figure).to_plotly_json()


if __name__ == "__main__":
    drawings.curves = curves
    drawings.frames = lambda screen: b'{"frames": [], "traces": []}'
    app.main()
