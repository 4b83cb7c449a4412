"""Single computations beside their peers. Each side runs in a process of its own."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from analytics.arrays import Floats
from analytics.cohort.model import Cohort
from benchmarks.cohorts import real_cohort
from benchmarks.measuring import HERE, Cost, compare, fastest, self_timed
from benchmarks.registers import VARIABLES, china_csv

SMALL = 36_500


def _training(rows: int | None = None) -> Cohort:
    training = real_cohort("China", features=VARIABLES).training()
    return training.take(np.random.default_rng(1).permutation(len(training))[:rows])


def cloud() -> Floats:
    """Simulated: 20,000 patients in one correlated cloud, as [variable, patient]."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(9, 20_000)) + 0.5 * rng.normal(size=20_000)
    return (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)


def grow(criterion: str, rows: str = "") -> float:
    from analytics.hierarchy import growing
    from analytics.hierarchy.candidates import find_candidates
    from analytics.hierarchy.patients import order_patients
    from analytics.hierarchy.settings import Criterion

    cohort = _training(int(rows) if rows else None)

    def work() -> None:
        patients = order_patients(cohort, find_candidates(cohort))
        growing.grow(patients, np.arange(len(cohort)), Criterion(criterion), 50)

    return fastest(work, 5)


def survival_tree() -> float:
    from sksurv.tree import SurvivalTree
    from sksurv.util import Surv

    cohort = _training(SMALL)
    x = np.column_stack([cohort.values[factor.name] for factor in cohort.factors])
    y = Surv.from_arrays(cohort.outcome.event, cohort.outcome.time)
    return fastest(lambda: SurvivalTree(min_samples_leaf=50).fit(x, y), 2)


def concordance(side: str) -> float:
    cohort = _training()
    outcome = cohort.outcome
    score = np.nan_to_num(cohort.values["FPG"] + cohort.values["Age"] / 47.3, nan=5)
    if side == "peer":
        from lifelines.utils import concordance_index

        return fastest(lambda: concordance_index(outcome.time, -score, outcome.event), 3)
    from analytics.survival import concordance as ours

    return fastest(lambda: ours.concordance(outcome, score), 5)


def silhouettes(side: str) -> float:
    from analytics.kmeans import silhouette
    from analytics.kmeans.lloyd import fit_centres, nearest

    z = cloud()
    partitions = [nearest(z, centres)[0] for centres in fit_centres(z, 10, 1)[1:]]
    if side == "peer":
        from sklearn.metrics import silhouette_score

        return fastest(lambda: [silhouette_score(z.T, labels) for labels in partitions], 1)
    return fastest(lambda: silhouette.silhouettes(z, partitions), 3)


def gap() -> float:
    from analytics.kmeans.lloyd import fit_centres
    from analytics.kmeans.validity import gap_statistic

    z = cloud()
    return fastest(lambda: gap_statistic(z, fit_centres(z, 10, 1), 50, 1), 2)


def _side(work: Callable[..., float], *arguments: object) -> Cost:
    return self_timed(sys.executable, "-m", "benchmarks.kernels", work.__name__, *arguments)


def run(folder: Path) -> None:
    rpart = self_timed("Rscript", HERE / "peers.R", "grow", china_csv(folder))
    tree = _side(survival_tree)
    for rule in ("martingale", "logrank"):
        compare(f"Grow, 148,000 × 11, {rule}", _side(grow, rule), "rpart", rpart, 5)
        compare(f"Grow, 36,500 × 11, {rule}", _side(grow, rule, SMALL), "SurvivalTree", tree, 50)
    for work, title, peer, target in (
        (concordance, "Concordance with its error, 148,000", "lifelines, no error", 10),
        (silhouettes, "Silhouettes, k = 2 to 10, 20,000 × 9", "scikit-learn", 40),
    ):
        compare(title, _side(work, "ours"), peer, _side(work, "peer"), target)
    pd.DataFrame(cloud().T).to_csv(folder / "cloud.csv", index=False)
    in_r = self_timed("Rscript", HERE / "peers.R", "gap", folder / "cloud.csv")
    compare("Gap statistic, 50 references", _side(gap), "clusGap, scaled up from 2", in_r, 20)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
