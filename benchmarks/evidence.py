"""What the evidence finds in simulated cohorts: `python -m benchmarks.evidence [--seeds 20]`."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.cohort.parts import hold_out
from analytics.comparison.evidence import Evidence, gather_evidence
from analytics.comparison.settings import ComparisonSettings
from analytics.comparison.stage import fit_comparison
from analytics.errors import NotEstimable
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.significance import LEVEL
from benchmarks.results import publish, table


@dataclass(frozen=True)
class Case:
    """`a` and `b` are yes/no; `x` and `y` are standard normal, with a correlation of 0.5."""

    name: str
    log_hazard: Callable[..., Any]
    shape: Callable[..., Any] = lambda **_: 1.0
    mean_time: float = 30.0


CASES = (
    Case("Pure noise", lambda **_: 0.0),
    Case("Pure noise, rare events", lambda **_: 0.0, mean_time=250.0),
    Case("Additive yes/no factors", lambda a, b, **_: 0.8 * a + 0.6 * b),
    Case("Additive measurements", lambda x, y, **_: 1.0 * x + 0.6 * y),
    Case("Planted interaction", lambda a, b, **_: 0.5 * a + 0.3 * b + 1.0 * a * b),
    Case("Planted crossing", lambda a, **_: 0.7 * a, lambda a, **_: np.where(a, 1.8, 0.8)),
)
PATIENTS = 6000


def simulate(case: Case, seed: int) -> Cohort:
    rng = np.random.default_rng(seed)
    a, b = (rng.random((2, PATIENTS)) < 0.4).astype(float)
    x, y = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], PATIENTS).T.copy()
    values = {"a": a, "b": b, "x": x, "y": y}
    hazard = rng.exponential(case.mean_time / 8, PATIENTS) * np.exp(-case.log_hazard(**values))
    event, censor = 8 * hazard ** (1 / case.shape(**values)), rng.uniform(4, 16, PATIENTS)
    outcome = Outcome("event", np.minimum(event, censor), (event < censor).astype(np.int8))
    factors = tuple(RiskFactor(n, n, Kind.YES_NO if n in "ab" else Kind.NUMBER) for n in values)
    held_out = hold_out(outcome.status, 0.3, seed)
    return Cohort(factors, values, (outcome,), held_out, np.arange(PATIENTS), "years")


def findings(evidence: Evidence) -> dict[str, bool]:
    contrasts, drift = evidence.contrasts, evidence.proportionality
    clusters = evidence.interactions.clusters
    return {
        "Useful subgroups": bool(evidence.verdict.useful),
        "Clusters differ": not isinstance(contrasts, NotEstimable) and contrasts.log_rank.p < LEVEL,
        "Interaction marked": any(c.departs for c in clusters),
        "By conditions alone": any(c.departs or c.explained for c in clusters),
        "Not proportional": not isinstance(drift, NotEstimable) and drift.test.p < LEVEL,
    }


def one_run(case: Case, seed: int) -> Iterable[dict[str, Any]]:
    cohort = simulate(case, seed)
    stage = fit_hierarchy(cohort, HierarchySettings(), seed=seed)
    comparison = fit_comparison(cohort, stage, ComparisonSettings(bootstraps=0), seed)
    for name, view in (("suggested", View()), ("12 clusters", View(clusters=12))):
        evidence = gather_evidence(comparison, groups_of(stage.settle(view)), lambda: cohort)
        yield {"Simulated truth": case.name, "Cut": name, **findings(evidence)}


def simulated(seeds: int) -> None:
    runs = pd.DataFrame(row for case in CASES for s in range(seeds) for row in one_run(case, s))
    found = runs.groupby(["Simulated truth", "Cut"], sort=False).sum().reset_index()
    publish(
        "Evidence in simulated cohorts",
        f"python -m benchmarks.evidence --seeds {seeds}",
        f"The runs, out of {seeds}, with each finding.",
        table(list(found.columns), found.to_numpy().tolist()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    simulated(parser.parse_args().seeds)
