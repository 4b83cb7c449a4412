"""The tables of docs/evidence.md.

python -m benchmarks.evidence simulated [--seeds 100]
CUTLINE_TEST_DATA=FOLDER python -m benchmarks.evidence real
"""

import argparse
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analytics.apply.second_cohort import read_second_cohort, validate_on
from analytics.cohort.follow_up import hold_out
from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.comparison.evidence import Evidence, gather_evidence
from analytics.comparison.settings import ComparisonSettings
from analytics.comparison.stage import fit_comparison
from analytics.errors import NotEstimable
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.intake.formats import read_table
from analytics.studies.comparison import evidence_for
from analytics.studies.creation import create_study
from analytics.studies.spec import Spec, make_spec
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
from analytics.studies.views import settle
from analytics.survival.significance import LEVEL
from benchmarks.cohorts import COHORTS, cohort_file
from components.tables import evidence as evidence_tables
from components.text import evidence as evidence_words
from components.text.numbers import concordance_text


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


def print_table(frame: pd.DataFrame) -> None:
    for row in (frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def simulated(seeds: int) -> None:
    runs = pd.DataFrame(row for case in CASES for s in range(seeds) for row in one_run(case, s))
    print(f"Runs out of {seeds}:\n")
    print_table(runs.groupby(["Simulated truth", "Cut"], sort=False).sum().reset_index())


NINE = ["age", "bmi", "hba1c_pct", "sbp", "dbp", "hdl_mmol", "ldl_mmol", "tg_mmol", "egfr"]
KNOWN: dict[str, dict[str, Any]] = {
    "NAGALA": {"columns": {"Sex, 1:Men, 2:Women": {"men": 1}}},
    "China": {"columns": {"Gender": {"men": 1}}},
    "Olmsted": {"name": "Diabetes", "event": "outcome", "event_value": 1, "competing_value": 2}
    | {"exclude": ["diabetes", "case.id", "dbp", "chol"]},
    "NHANES diabetes": {"features": NINE},
}
"""What a user who knows each file would add to its spec."""
IN_BOTH = ["Age", "Gender", "BMI", "SBP", "DBP", "FPG", "Cholesterol", "Triglyceride", "HDL"]


def spec_of(name: str, **more: Any) -> Spec:
    return make_spec(COHORTS[name][1] | KNOWN[name] | more)


def fit(folder: Path, name: str, **more: Any) -> Study:
    study = create_study(folder, name, read_table(cohort_file(name)), spec_of(name, **more))
    run_stages(study, ("hierarchy", "kmeans", "comparison"))
    return study


def column(study: Study) -> dict[str, str]:
    evidence = evidence_for(settle(study, View()))
    found, stability, rules = evidence.accuracies, evidence.stability, evidence.rules
    print(f"{study.name}: {evidence.verdict.headline} {evidence.verdict.advice}\n", flush=True)
    differences = evidence_tables.models_table(found).set_index("Model").iloc[:, 1]
    agreeing = [bool(cluster.agrees) for cluster in evidence.calibration.estimable]
    return {
        "Held-out patients, events": f"{found.patients:,}; {found.events:,}",
        "Clusters (fragile)": f"{evidence.clusters} ({len(getattr(stability, 'fragile', ()))})",
        "Number of association rules": str(len(getattr(rules, "rules", ()))),
        **{
            f"`{m.model}`": concordance_text(m.concordance) + ", partial" * ("partial" in m.label)
            for m in found.models
        },
        "Cox − hierarchy": differences["Cox model"],
        "Brier: hierarchy; Cox": "; ".join(
            f"{m.brier.estimate:.4f}" for m in (found["hierarchy"], found["cox"]) if m.brier
        ),
        "Predictions inside the observed interval": f"{sum(agreeing)} of {len(agreeing)}",
    }


def real() -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = {name: column(fit(Path(folder, name), name)) for name in COHORTS}
        print_table(pd.DataFrame(columns).rename_axis("").reset_index())
        study = fit(Path(folder, "shared"), "China", features=IN_BOTH, comparison={"bootstraps": 0})
        cut = settle(study, View())
        second = read_second_cohort(cut, read_table(cohort_file("NAGALA")), spec_of("NAGALA"), {})
        found, own = validate_on(cut, second), evidence_for(cut).accuracies
        print(f"China on NAGALA: {found.verdict.headline} {found.verdict.advice}\n")
        table = evidence_tables.models_table(found.accuracies)
        at_home = [concordance_text(own[m.model].concordance) for m in found.accuracies.models]
        table.insert(1, "Held out in China", at_home)
        print_table(table)
        print(evidence_words.calibration_sentence(found.calibration, found.time_unit))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("simulated").add_argument("--seeds", type=int, default=100)
    parts.add_parser("real")
    arguments = parser.parse_args()
    simulated(arguments.seeds) if arguments.part == "simulated" else real()
