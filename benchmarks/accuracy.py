"""Ranking, calibration and repeatability on real cohorts, beside release 0.2.0 and a Cox model.

`python -m benchmarks.accuracy` writes them to docs/results.md, and exits with 1 if a target is
missed.
"""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import spearmanr

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import default_horizon
from analytics.cohort.imputation import fit_imputation
from analytics.cohort.model import Cohort, Outcome, Split
from analytics.cohort.parts import hold_out
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.model import Hierarchies
from analytics.hierarchy.prediction import factors_needed
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from analytics.survival.cox_risk import fit_risk_model
from analytics.survival.curves import outcome_curves
from benchmarks.cohorts import COHORTS, DESIGN, KEPT_APART, real_cohort
from benchmarks.earlier import earlier_release
from benchmarks.measuring import HERE
from benchmarks.results import publish, table

COLUMNS = (
    *("8 clusters", "30", "Suggested", "4 classes", "Individual risk", "Spline Cox"),
    *("0.2.0: 8", "30", "Suggested", "Halves agree"),
)


def fit(cohort: Cohort, seed: int = 1, horizon: float | None = None) -> Hierarchies:
    return fit_hierarchy(cohort, HierarchySettings(), horizon, seed)


def whole(cohort: Cohort, split: Split = Split.GIVEN) -> Cohort:
    return replace(cohort, held_out=np.zeros(len(cohort), bool), split=split)


def risks(stage: Hierarchies, patients: Cohort, **view: int) -> Floats:
    cut = stage.settle(View(**view))
    bins = stage.candidates.bins(patients.values, len(patients))
    return cut.risks[cut.hierarchy.tree.descend(bins, cut.nodes)]


def ranked(patients: Cohort, score: Floats) -> float:
    return concordance(patients.outcome, score).estimate


def earlier(cohort: Cohort, splits: Sequence[Cohort]) -> Floats:
    folder = earlier_release()
    # That release has no such enum to unpickle.
    given = pickle.dumps((replace(cohort, split=None), [split.held_out for split in splits]))
    command = [sys.executable, HERE / "earlier_accuracy.py"]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    return np.array(json.loads(subprocess.check_output(command, input=given, env=environment)))


def spline_cox(training: Cohort, patients: Cohort) -> float:
    imputation = fit_imputation(training.factors, training.values, 1)
    own, new = (imputation.fill(each.values, each.rows) for each in (training, patients))
    model = fit_risk_model(training.factors, own, training.outcome, splines=True)
    return ranked(patients, model.score(new))


def halves_agree(cohort: Cohort, seed: int) -> float:
    half = hold_out(cohort.outcome.status, 0.5, seed)
    first, second = (risks(fit(whole(cohort.take(h))), cohort, clusters=30) for h in (half, ~half))
    return float(spearmanr(first, second).statistic)


@dataclass(frozen=True)
class Measured:
    """Means over the splits by `COLUMNS`, and observed over predicted for each of four classes."""

    means: Floats
    calibration: Floats


def observed_over_predicted(
    outcome: Outcome, rows: Ints, rank: Ints, risk: Floats, horizon: float
) -> Floats:
    seen = outcome_curves(outcome.take(rows), rank, 4, np.array([horizon])).risk.estimate[:, 0]
    return seen * np.bincount(rank, minlength=4) / np.bincount(rank, risk, 4)


def measure(cohort: Cohort) -> Measured:
    seeds = range(1, 6 if len(cohort) > 100_000 else 21)
    # A small cohort would otherwise be judged by its folds, and not on those held out.
    splits = [
        replace(whole(cohort), held_out=hold_out(cohort.outcome.status, 0.3, s)) for s in seeds
    ]
    horizon, figures, pooled = default_horizon(cohort.outcome, cohort.time_unit), [], []
    for split in splits:
        stage, judged = fit(split, horizon=horizon), split.take(split.held_out)
        assert stage.folds is None
        hierarchy = stage.rule(None)
        classes = groups_of(stage.settle(View(classes=4)))
        by_cut = hierarchy.judged_concordance.take([7, 29, hierarchy.suggested - 1], mode="clip")
        individual = ranked(judged, stage.smooth.risk(judged.values, horizon))
        cox = spline_cox(split.training(), judged)
        figures.append([*by_cut, classes.concordance.estimate, individual, cox])
        if classes.classes == 4:
            own = [classes.groups[index] for index in classes.membership()[split.held_out]]
            pooled += zip(
                np.flatnonzero(split.held_out), ((g.id - 1, g.risk) for g in own), strict=True
            )
    rows, (rank, risk) = np.array([r for r, _ in pooled]), np.array([g for _, g in pooled]).T
    halves = np.mean([halves_agree(cohort, seed) for seed in seeds[: len(seeds) // 4]])
    return Measured(
        np.array([*np.mean(figures, axis=0), *earlier(cohort, splits).mean(axis=0), halves]),
        observed_over_predicted(cohort.outcome, rows, rank.astype(int), risk, horizon),
    )


def one_class_on_noise(cohorts: Sequence[Cohort]) -> int:
    """Of 100 runs with the outcomes shuffled."""
    found = 0
    for run in range(100):
        cohort = cohorts[run % len(cohorts)]
        outcome = cohort.outcome.take(np.random.default_rng(5000 + run).permutation(len(cohort)))
        found += fit(whole(replace(cohort, outcomes=(outcome,))), run).rule(None).classes == 1
    return found


def over_seeds(lung: Cohort) -> tuple[int, float]:
    """Of 20 seeds: how many use ECOG or sex, and the range of the concordance."""
    cuts = [fit(whole(lung, Split.FOLDS), seed).settle(View()) for seed in range(1, 21)]
    using = sum(any(f.name in ("ph.ecog", "sex") for f in factors_needed(cut)) for cut in cuts)
    return using, float(np.ptp([groups_of(cut).concordance.estimate for cut in cuts]))


def optimism(cohort: Cohort, patients: int, seed: int) -> float:
    """A sample's cross-validated concordance, less that on the patients who were not sampled."""
    sampled = np.random.default_rng(seed).permutation(len(cohort)) < patients
    stage, rest = fit(whole(cohort.take(sampled), Split.FOLDS), seed), cohort.take(~sampled)
    return groups_of(stage.settle(View())).concordance.estimate - ranked(rest, risks(stage, rest))


def targets(means: Floats, ratios: Floats) -> list[tuple[str, str, bool]]:
    eight, thirty, suggested, classes, individual, cox, *old, halves = means
    gains = {
        "8 clusters less 0.2.0's: 0.008 or more": (eight - old[0], 0.008),
        "30 clusters less 0.2.0's: 0.008 or more": (thirty - old[1], 0.008),
        "Suggested cut less 0.2.0's: 0.008 or more": (suggested - old[2], 0.008),
        "30 clusters less spline Cox: −0.010 or more": (thirty - cox, -0.01),
        "Four classes less 0.2.0's 8 clusters: above 0": (classes - old[0], 0),
        "Individual risk less spline Cox: 0.005 or more": (individual - cox, 0.005),
    }
    within = int((np.abs(ratios - 1) <= 0.15).sum())
    return [
        *((name, f"{gain:+.4f}", gain >= least) for name, (gain, least) in gains.items()),
        ("Halves agree: 0.82 or more", f"{halves:.3f}", halves >= 0.82),
        ("Classes from 0.85 to 1.15: all", f"{within} of {ratios.size}", within == ratios.size),
    ]


def ranking(cohorts: dict[str, Cohort]) -> bool:
    found = {name: measure(cohort) for name, cohort in cohorts.items()}
    rows, verdicts = [], []
    for title, names in (("design", DESIGN), ("kept apart", KEPT_APART), ("all", COHORTS)):
        means = np.mean([found[name].means for name in names], axis=0)
        for name in names if names is not COHORTS else ():
            size = f"{len(cohorts[name]):,}; {cohorts[name].outcome.event.sum():,}"
            ratios = ", ".join(f"{ratio:.2f}" for ratio in found[name].calibration)
            rows.append([name, size, *(f"{x:.3f}" for x in found[name].means), ratios])
        rows.append([f"**Mean, {title}**", "", *(f"**{x:.3f}**" for x in means), ""])
        verdicts.append(targets(means, np.array([found[name].calibration for name in names])))
    publish(
        "Ranking and calibration",
        "python -m benchmarks.accuracy",
        "Mean held-out concordance over 20 random splits of 70% and 30% (5 for China), with\n"
        "every model fitted by default to the same 70%. Halves agree is the rank correlation of\n"
        "the risks at 30 clusters from two disjoint halves. The last column is for four classes,\n"
        "lowest first, pooled over the splits. The methods were tried out on the design cohorts,\n"
        "which flatter them; the others had no part in that.",
        table(("Cohort", "Patients; events", *COLUMNS, "Observed over predicted"), rows),
        table(
            ("Target", "Design", "Kept apart", "All"),
            (
                [row[0][0], *(figure + ", missed" * (not met) for _, figure, met in row)]
                for row in zip(*verdicts, strict=True)
            ),
        ),
    )
    return all(met for _, _, met in verdicts[-1])


def small_cohorts(cohorts: dict[str, Cohort]) -> bool:
    noise = one_class_on_noise([cohorts[name] for name in ("lung", "gbsg", "WHAS500", "mgus2")])
    using, spread = over_seeds(cohorts["lung"])
    sizes = {"NHANES diabetes": 400, "flchain": 400, "nwtco": 800, "Olmsted": 2000}
    gaps = {n: [optimism(cohorts[n], size, s) for s in range(15)] for n, size in sizes.items()}
    every = np.array(list(gaps.values()))
    gap, error = every.mean(), every.std() / np.sqrt(every.size)
    rows = [
        ("Shuffled outcomes: one class in 95 of 100 runs or more", noise, noise >= 95),
        ("`lung`: ECOG or sex is used under all of 20 seeds", using, using == 20),
        ("`lung`: concordance varies by under 0.02", f"{spread:.3f}", spread < 0.02),
        ("Samples: within 0.01 of the rest", f"{gap:+.3f} (SE {error:.3f})", abs(gap) <= 0.01),
    ]
    each = "; ".join(f"{sizes[n]:,} of {n}, {np.mean(own):+.3f}" for n, own in gaps.items())
    publish(
        "Small cohorts",
        "python -m benchmarks.accuracy",
        table(("Target", "Found"), ((a, f"{b}{', missed' * (not met)}") for a, b, met in rows)),
        "Outcomes are shuffled in `lung`, `gbsg`, WHAS500 and `mgus2`. The last row is a sample's\n"
        "cross-validated concordance less that on the patients not sampled, over 15 samples each:\n"
        f"{each}.",
    )
    return all(met for _, _, met in rows)


if __name__ == "__main__":
    parts = [
        part
        for part in (ranking, small_cohorts)
        if part.__name__ in (sys.argv[1:] or [part.__name__])
    ]
    loaded = {name: real_cohort(name) for name in COHORTS}
    raise SystemExit(not all([part(loaded) for part in parts]))  # noqa: C419
