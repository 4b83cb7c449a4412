"""Cross-validation inside the training part: how to temper risks, and where to cut."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.hierarchy.growing import grow
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.recalibration import tenths
from analytics.hierarchy.risk import observed_risks, shrunk_risks
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tradeoff import concordance_by_cut
from analytics.hierarchy.tree import Tree
from analytics.hierarchy.view import nodes_at
from analytics.survival.censoring import known_at
from analytics.survival.concordance import group_concordance
from analytics.survival.tally import Tally

FOLDS = 5
_SHRINKAGES = (20.0, 40.0, 10.0, 80.0, 5.0, 160.0, 320.0, 640.0)
"""The first of equals wins, so the usual values lead."""


@dataclass(frozen=True)
class Fold:
    """A hierarchy grown without `rows`, their leaves in it, and their loss under each shrinkage."""

    tree: Tree
    observed: Floats
    rows: Ints
    leaf: Ints
    loss: Floats


def fit_fold(
    patients: Patients,
    fold: Ints,
    left_out: int,
    criterion: Criterion,
    min_size: int,
    horizon: float,
) -> Fold:
    """The loss is the log score at the horizon: unlike Brier's, it sees errors in low risks."""
    fitting, rows = (
        np.flatnonzero((fold >= 0) & (fold != left_out)),
        np.flatnonzero(fold == left_out),
    )
    # In proportion to the patients, or a group just above the minimum could never be found again.
    min_size = max(min_size * (FOLDS - 1) // FOLDS, 1)
    tree, leaf = grow(patients, fitting, criterion, min_size, also=rows)
    observed = observed_risks(tree, patients.tally(fitting, leaf[fitting]), horizon)
    observed[0] = np.nan_to_num(observed[0])
    leaf = leaf[rows]
    had_event, weight = known_at(patients.outcome.take(rows), horizon)
    with_event = np.bincount(leaf, weight * had_event, len(observed))
    without = np.bincount(leaf, weight * ~had_event, len(observed))
    risks = np.clip([shrunk_risks(tree, observed, s) for s in _SHRINKAGES], 1e-9, 1 - 1e-9)
    loss = -(np.log(risks) * with_event + np.log1p(-risks) * without).sum(axis=1)
    return Fold(tree, observed, rows, leaf, loss)


def choose_shrinkage(folds: Sequence[Fold]) -> float:
    return _SHRINKAGES[int(np.argmin(sum(fold.loss for fold in folds)))]


def out_of_fold(patients: Patients, folds: Sequence[Fold], shrinkage: float) -> Tally:
    """Counts of the training patients by their tenth of risk in the fold that left them out.

    The draws only share out ties, and the folds already follow the study's seed.
    """
    tenth, rng = np.full(len(patients.step), -1, np.int8), np.random.default_rng(0)
    for fold in folds:
        tenth[fold.rows] = tenths(shrunk_risks(fold.tree, fold.observed, shrinkage), fold.leaf, rng)
    return patients.counts(tenth)


def fold_concordance(patients: Patients, fold: Fold, shrinkage: float) -> Floats:
    predicted = shrunk_risks(fold.tree, fold.observed, shrinkage)
    return concordance_by_cut(fold.tree, predicted, patients, fold.rows, fold.leaf)


def mean_concordance(by_fold: Sequence[Floats], leaves: int) -> Floats:
    """For 1 to `leaves` clusters. A fold with fewer leaves stays at its last value."""
    cuts = np.arange(leaves)
    curves = [curve.take(cuts, mode="clip") for curve in by_fold if len(curve)]
    return np.mean(curves, axis=0) if curves else np.full(leaves, 0.5)


def choose_cuts(
    patients: Patients, folds: Sequence[Fold], shrinkage: float, concordance: Floats
) -> tuple[int, int]:
    """The most accurate number of clusters, and the fewest within one standard error of it.

    The error pools the folds' own jackknife errors: the spread of five numbers is too unsteady.
    """
    best = int(np.argmax(concordance)) + 1
    errors = []
    for fold in folds:
        clusters = nodes_at(fold.tree, best)
        counts = patients.tally(fold.rows, fold.tree.owner(clusters)[fold.leaf])
        predicted = shrunk_risks(fold.tree, fold.observed, shrinkage)
        if estimate := group_concordance(counts, predicted[clusters]):
            errors.append(estimate.se)
    error = float(np.linalg.norm(errors)) / max(len(errors), 1)
    return best, int(np.argmax(concordance >= concordance[best - 1] - error)) + 1
