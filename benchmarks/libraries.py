"""The statistics that are written here, beside the library that would otherwise do each.

Each side runs in a process of its own. Imports are left out, and have a row of their own.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from analytics.cohort.model import Outcome
from analytics.survival.cox import fit_cox
from analytics.survival.curves import outcome_curves
from analytics.survival.grouped_hazards import proportional_hazards
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import risk_sets
from analytics.survival.tally import tally
from benchmarks.cohorts import real_cohort
from benchmarks.kernels import cloud
from benchmarks.measuring import compare, fastest, row, self_timed, whole_process

GROUPS = 26
Sides = tuple[Callable[[], object], Callable[[], object]]
"""Cutline's way, and the library's."""


def _nagala() -> tuple[Outcome, pd.DataFrame, np.ndarray]:
    """With its complete measurements, and groups by the first of them."""
    cohort = real_cohort("NAGALA")
    x = pd.DataFrame({f.name: cohort.values[f.name] for f in cohort.factors if f.cutoffs})
    x = x.dropna(axis=1)
    return cohort.outcome, x, pd.qcut(x.iloc[:, 0].rank(method="first"), GROUPS, False).to_numpy()


def _lifelines_cox(outcome: Outcome, x: pd.DataFrame) -> tuple[object, pd.DataFrame]:
    from lifelines import CoxPHFitter

    frame = x.assign(time=outcome.time, event=outcome.event)
    return CoxPHFitter().fit(frame, "time", "event"), frame


def cox() -> Sides:
    outcome, x, _ = _nagala()
    return (
        lambda: fit_cox(x.to_numpy(), outcome.time, outcome.event, list(x)),
        lambda: _lifelines_cox(outcome, x),
    )


def curves() -> Sides:
    from lifelines import KaplanMeierFitter

    outcome, _, group = _nagala()
    parts = [outcome.take(group == each) for each in range(GROUPS)]
    return (
        lambda: outcome_curves(outcome, group, GROUPS),
        lambda: [KaplanMeierFitter().fit(part.time, part.event) for part in parts],
    )


def difference() -> Sides:
    from lifelines.statistics import multivariate_logrank_test

    outcome, _, group = _nagala()
    return (
        lambda: log_rank(risk_sets(tally(outcome, group), GROUPS)),
        lambda: multivariate_logrank_test(outcome.time, group, outcome.event),
    )


def proportionality() -> Sides:
    from lifelines.statistics import proportional_hazard_test

    outcome, _, group = _nagala()
    indicators = pd.get_dummies(group, prefix="group", drop_first=True, dtype=float)
    return (
        lambda: proportional_hazards(risk_sets(tally(outcome, group), GROUPS)),
        lambda: proportional_hazard_test(*_lifelines_cox(outcome, indicators), "km"),
    )


def kmeans() -> Sides:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    from analytics.kmeans.lloyd import MOST_CLUSTERS, STARTS, fit_centres

    threadpool_limits(1)  # On two cores scikit-learn takes over twice as long with its threads.
    z = cloud()
    fits = [KMeans(k, n_init=STARTS, random_state=1) for k in range(1, MOST_CLUSTERS + 1)]
    return lambda: fit_centres(z, MOST_CLUSTERS, 1), lambda: [each.fit(z.T) for each in fits]


def run(folder: Path) -> None:
    for work, title, library in (
        (cox, "A Cox model, NAGALA", "lifelines"),
        (curves, f"Curves of {GROUPS} groups, NAGALA", "lifelines"),
        (difference, "Their log-rank test", "lifelines"),
        (proportionality, "Their test of proportional hazards", "lifelines"),
        (kmeans, "K-means, k = 1 to 10, 20,000 × 9 simulated", "scikit-learn"),
    ):
        ours, theirs = (
            self_timed(sys.executable, "-m", __name__, work.__name__, side) for side in (0, 1)
        )
        compare(title, ours, library, theirs, 2)
    for module in ("pandas", "lifelines", "sklearn.cluster", "sklearn.model_selection"):
        cost = whole_process(sys.executable, "-c", f"import {module}", runs=3)
        row(f"Starting Python and importing `{module}`", "", cost, "", "")


if __name__ == "__main__":
    side = int(sys.argv[2])  # Cutline's first runs are plain Python, until compiling pays.
    print(fastest(globals()[sys.argv[1]]()[side], (10, 3)[side]))
