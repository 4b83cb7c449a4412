"""Predicted against observed risk, cluster by cluster."""

from dataclasses import dataclass

import numpy as np

from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import path_text, paths
from analytics.survival.curves import Risk, curves
from analytics.survival.tally import Tally


@dataclass(frozen=True)
class Calibrated:
    """`relative_risk` gives the cluster its colour."""

    id: int
    path: str
    relative_risk: float
    patients: int
    events: int
    predicted: float
    observed: Risk

    @property
    def agrees(self) -> bool | None:
        """Whether the prediction lies in the 95% interval of the observed risk, if there is one."""
        lower, upper = self.observed.lower, self.observed.upper
        return None if lower is None or upper is None else lower <= self.predicted <= upper


@dataclass(frozen=True)
class Calibration:
    """At the view's horizon. `predicted` and `observed` are for all the patients together."""

    horizon: float
    clusters: tuple[Calibrated, ...]
    predicted: float
    observed: Risk

    @property
    def estimable(self) -> tuple[Calibrated, ...]:
        return tuple(cluster for cluster in self.clusters if cluster.agrees is not None)


def calibrate(cut: Cut, counts: Tally, competing: bool) -> Calibration:
    """The groups of `counts` index the view's clusters."""
    at, fitted = np.array([cut.horizon]), cut.hierarchy.predicted
    predicted = cut.risks[cut.nodes]
    each = curves(counts, len(cut.nodes), at, competing)
    everyone = curves(counts.regrouped(np.zeros(len(cut.nodes), int)), 1, at, competing)
    ways = paths(cut.hierarchy.tree, cut.stage.candidates, cut.nodes)
    clusters = tuple(
        Calibrated(
            id=int(node),
            path=path_text(ways[i], short=True),
            relative_risk=float(fitted[node] / fitted[0]),
            patients=int(each.patients[i]),
            events=int(each.events[i]),
            predicted=float(predicted[i]),
            observed=each.risk_at(i),
        )
        for i, node in enumerate(cut.nodes)
    )
    mean = float(np.average(predicted, weights=each.patients))
    return Calibration(cut.horizon, clusters, mean, everyone.risk_at(0))
