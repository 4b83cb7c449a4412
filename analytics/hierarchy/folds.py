"""Fitting every rule without a fold of the patients, and trying it on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.parts import FOLDS
from analytics.hierarchy import cross_validation as cv
from analytics.hierarchy.fitting import Grown, Learner
from analytics.hierarchy.model import Hierarchy, OutOfFold
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.refits import Refits
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tradeoff import concordance_by_cut


@dataclass(frozen=True)
class FoldFit:
    """Only a nested fit has its `risks`, and the `cuts` and `rule` that it chose for itself."""

    trials: dict[Criterion, cv.Trial]
    risks: dict[Criterion, Floats] = field(default_factory=dict)
    cuts: dict[Criterion, cv.Cuts] = field(default_factory=dict)
    rule: Criterion = Criterion.GUIDED


def _without(
    patients: Patients, fold: Ints, left_out: Sequence[int], min_size: int
) -> tuple[Learner, list[Grown]]:
    unseen = np.isin(fold, left_out)
    learner = Learner(patients, np.flatnonzero((fold >= 0) & ~unseen))
    # In proportion to the patients, or a group just above the minimum could never be found again.
    least = max(min_size * (FOLDS - len(left_out)) // FOLDS, 1)
    return learner, [learner.grow(rule, least, np.flatnonzero(unseen)) for rule in patients.rules]


def _tried(patients: Patients, grown: list[Grown], fold: Ints, own: int) -> FoldFit:
    rows = np.flatnonzero(fold == own)
    return FoldFit({each.criterion: cv.Trial.of(each, patients, rows) for each in grown})


def plain(patients: Patients, fold: Ints, left_out: int, min_size: int) -> list[FoldFit]:
    """`fold` is each patient's, or -1 if held out. A fold that is all of them teaches nothing."""
    if not ((fold >= 0) & (fold != left_out)).any():
        return []
    return [_tried(patients, _without(patients, fold, [left_out], min_size)[1], fold, left_out)]


def nested(patients: Patients, fold: Ints, min_size: int, horizon: float) -> list[FoldFit]:
    """One repeat, in which each fit chooses its rule and cuts by the other four folds alone.

    The fit without folds a and b is tried on b for a's choice, and on a for b's: that halves them.
    """
    inner: list[list[FoldFit]] = [[] for _ in range(FOLDS)]
    for pair in combinations(range(FOLDS), 2):
        grown = _without(patients, fold, pair, min_size)[1]
        for outer, tried_on in (pair, pair[::-1]):
            inner[outer].append(_tried(patients, grown, fold, tried_on))
    fits = []
    for outer, own in enumerate(inner):
        learner, grown = _without(patients, fold, [outer], min_size)
        trials = {rule: [fit.trials[rule] for fit in own] for rule in patients.rules}
        fits.append(
            FoldFit(
                _tried(patients, grown, fold, outer).trials,
                {g.criterion: learner.hazards(g, horizon).risks(g.tree, horizon) for g in grown},
                {g.criterion: cv.choose_cuts(trials[g.criterion], g.tree.leaves) for g in grown},
                cv.choose_rule(trials),
            )
        )
    return fits


def judged(patients: Patients, hierarchy: Hierarchy, fits: Sequence[FoldFit]) -> Hierarchy:
    """With its rule's nested fits, by which any view of it can be judged."""
    rule = hierarchy.criterion
    trials, risks = [fit.trials[rule] for fit in fits], [fit.risks[rule] for fit in fits]
    leaf, by_fold = np.empty((len(fits) // FOLDS, len(patients.step)), np.int32), []
    for index, (trial, risk) in enumerate(zip(trials, risks, strict=True)):
        leaf[index // FOLDS, patients.position[trial.rows]] = trial.leaf
        by_fold.append(concordance_by_cut(trial.tree, risk, patients, trial.rows, trial.leaf))
    best, suggested = np.array([(fit.cuts[rule].best, fit.cuts[rule].suggested) for fit in fits]).T
    return replace(
        hierarchy,
        held_out_concordance=cv.mean_concordance(by_fold, hierarchy.tree.leaves),
        out_of_fold=OutOfFold(Refits.of([t.tree for t in trials], risks), leaf, best, suggested),
    )
