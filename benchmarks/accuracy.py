"""Held-out concordance at the best cut beside R's survival trees, and calibration by fifths.

Run with `python -m benchmarks.accuracy`. It needs R with rpart and partykit, and exits with 1 if
Cutline is more than 0.005 behind on a cohort, behind on average, or off in a fifth.
"""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analytics.arrays import Floats
from analytics.cohort.follow_up import hold_out
from analytics.cohort.model import Cohort, Kind, Outcome
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from analytics.survival.curves import outcome_curves
from benchmarks.cohorts import COHORTS, real_cohort

SPLITS = 5
MANY_SPLITS = 50
"""Shown beside the check, since the luck of five draws can move a fifth by a quarter."""


def splits_of(cohort: Cohort, splits: int) -> list[Cohort]:
    status = cohort.outcome.status
    return [replace(cohort, held_out=hold_out(status, 0.3, seed)) for seed in range(1, splits + 1)]


def peers(splits: Sequence[Cohort]) -> Floats:
    """[split, 2]: rpart and ctree, on the same patients and risk factors."""
    cohort = splits[0]
    columns = {"time": cohort.outcome.time, "event": cohort.outcome.event * 1}
    for i, factor in enumerate(cohort.factors):
        kind = "category" if factor.kind is Kind.CATEGORY else "number"
        columns[f"{kind}{i}"] = cohort.values[factor.name]
    columns |= {f"held{i}": split.held_out * 1 for i, split in enumerate(splits)}
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(columns).to_csv(Path(folder, "patients.csv"), index=False)
        script = Path(__file__).resolve().with_suffix(".R")
        subprocess.run(["Rscript", script], cwd=folder, check=True)
        return pd.read_csv(Path(folder, "peers.csv")).to_numpy()


def held_out_risks(split: Cohort, horizon: float | None) -> tuple[Outcome, Floats, float]:
    stage = fit_hierarchy(split, HierarchySettings(), horizon)
    cut = stage.settle(View(best=True))
    risk = cut.hierarchy.predicted[cut.nodes][cut.membership()]
    return split.outcome.take(split.held_out), risk[split.held_out], stage.horizon


def fifths(outcomes: Sequence[Outcome], risks: Sequence[Floats], horizon: float) -> pd.DataFrame:
    """Pooled over the splits. Patients with equal risks are shared out at random."""
    time, status = (np.concatenate([getattr(o, n) for o in outcomes]) for n in ("time", "status"))
    risk = np.concatenate(risks)
    shuffled = np.random.default_rng(0).permutation(len(risk))
    fifth = np.empty(len(risk), dtype=int)
    fifth[shuffled[np.argsort(risk[shuffled], kind="stable")]] = (
        np.arange(len(risk)) * 5 // len(risk)
    )
    pooled = replace(outcomes[0], time=time, status=status)
    seen = outcome_curves(pooled, fifth, 5, np.array([horizon])).risk
    table = pd.DataFrame(
        {
            "predicted": np.bincount(fifth, risk) / np.bincount(fifth),
            "observed": seen.estimate[:, 0],
            "lower": seen.lower[:, 0],
            "upper": seen.upper[:, 0],
        }
    )
    near = (table.predicted - table.observed).abs() <= table.observed / 4
    return table.assign(holds=near | table.predicted.between(table.lower, table.upper))


def ours(splits: Sequence[Cohort]) -> tuple[Floats, pd.DataFrame]:
    """Each split's concordance, and the calibration at the first split's default horizon."""
    first = held_out_risks(splits[0], None)
    outcomes, risks, _ = zip(first, *(held_out_risks(s, first[2]) for s in splits[1:]), strict=True)
    scores = [concordance(outcome, risk) for outcome, risk in zip(outcomes, risks, strict=True)]
    return np.array([score.estimate for score in scores if score]), fifths(
        outcomes, risks, first[2]
    )


def main() -> None:
    leads, calibrated = [], True
    for name in COHORTS:
        many = splits_of(real_cohort(name), MANY_SPLITS)
        splits = many[:SPLITS]
        (scores, calibration), (rpart, ctree) = ours(splits), peers(splits).mean(axis=0)
        leads.append(scores.mean() - max(rpart, ctree))
        calibrated &= calibration.holds.all()
        print(
            f"\n{name}, mean of {SPLITS} splits: Cutline {scores.mean():.3f}, rpart {rpart:.3f}, "
            f"ctree {ctree:.3f}, lead {leads[-1]:+.3f}"
        )
        print(calibration.to_string(index=False, float_format="{:.2%}".format))
        pooled = ours(many)[1]
        ratios = ", ".join(f"{ratio:.2f}" for ratio in pooled.predicted / pooled.observed)
        print(f"Predicted over observed, {MANY_SPLITS} splits: {ratios}", flush=True)
    print(f"\nMean lead {np.mean(leads):+.3f}")
    raise SystemExit(int(min(leads) < -0.005 or np.mean(leads) <= 0 or not calibrated))


if __name__ == "__main__":
    main()
