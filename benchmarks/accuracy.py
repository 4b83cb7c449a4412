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

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import hold_out
from analytics.cohort.model import Cohort, Kind, Outcome
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from analytics.survival.curves import outcome_curves
from benchmarks.cohorts import COHORTS, real_cohort

BESIDE_PEERS = 5
SPLITS = 50
"""For calibration. Over five splits, the luck of the draw alone often puts some fifth out."""


def splits_of(cohort: Cohort) -> list[Cohort]:
    status = cohort.outcome.status
    return [replace(cohort, held_out=hold_out(status, 0.3, seed)) for seed in range(1, SPLITS + 1)]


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


def fifth_of(risk: Floats) -> Ints:
    """Patients with equal risks are shared out at random."""
    shuffled = np.random.default_rng(0).permutation(len(risk))
    rank = np.argsort(shuffled[np.argsort(risk[shuffled], kind="stable")])
    return rank * 5 // len(risk)


def calibration(
    outcomes: Sequence[Outcome], risk: Floats, fifth: Ints, horizon: float
) -> pd.DataFrame:
    """`risk` and `fifth` are for the patients of all the splits, one split after another."""
    time, status = (np.concatenate([getattr(o, n) for o in outcomes]) for n in ("time", "status"))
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
    ratio = table.predicted / table.observed
    holds = ratio.between(0.75, 1.25) | table.predicted.between(table.lower, table.upper)
    return table.assign(ratio=ratio, holds=holds)


def ours(splits: Sequence[Cohort]) -> tuple[Floats, pd.DataFrame]:
    """Each split's concordance, and the calibration of each split's own fifths, pooled.

    `ranked_together` is the ratio when fifths are formed across the splits instead. That gathers
    the splits whose training patients were lucky, and so whose held-out ones were not.
    """
    first = held_out_risks(splits[0], None)
    horizon = first[2]
    outcomes, risks, _ = zip(first, *(held_out_risks(s, horizon) for s in splits[1:]), strict=True)
    scores = [concordance(outcome, risk) for outcome, risk in zip(outcomes, risks, strict=True)]
    risk = np.concatenate(risks)
    table = calibration(outcomes, risk, np.concatenate([fifth_of(r) for r in risks]), horizon)
    together = calibration(outcomes, risk, fifth_of(risk), horizon)
    table = table.assign(ranked_together=together.ratio)
    return np.array([score.estimate for score in scores if score]), table


def main() -> None:
    leads, calibrated = [], True
    for name in COHORTS:
        splits = splits_of(real_cohort(name))
        scores, fifths = ours(splits)
        own, (rpart, ctree) = (
            scores[:BESIDE_PEERS].mean(),
            peers(splits[:BESIDE_PEERS]).mean(axis=0),
        )
        leads.append(own - max(rpart, ctree))
        calibrated &= fifths.holds.all()
        print(
            f"\n{name}, mean of {BESIDE_PEERS} splits: Cutline {own:.3f}, rpart {rpart:.3f}, "
            f"ctree {ctree:.3f}, lead {leads[-1]:+.3f}\nFifths, pooled over {SPLITS} splits:"
        )
        percents = dict.fromkeys(("predicted", "observed", "lower", "upper"), "{:.2%}".format)
        print(
            fifths.round({"ratio": 2, "ranked_together": 2}).to_string(formatters=percents),
            flush=True,
        )
    print(f"\nMean lead {np.mean(leads):+.3f}")
    raise SystemExit(int(min(leads) < -0.005 or np.mean(leads) <= 0 or not calibrated))


if __name__ == "__main__":
    main()
