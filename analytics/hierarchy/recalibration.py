"""Correcting the shrunk risks by what happened to patients whom a hierarchy had not seen.

Splits are chosen for their contrast, so even shrunk risks spread too far, and by an amount that
differs along the ranking. Cross-validation measures it.
"""

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import EVENT
from analytics.hierarchy.tree import Tree
from analytics.survival.curves import FEW_AT_RISK, curves
from analytics.survival.tally import Tally

TENTHS = 10
_SMOOTHING = 30
"""In events: a tenth with far fewer than this takes most of its correction from its neighbours."""
_OWN_SHARE = 0.1
"""This much of the shrunk risk is kept, so that leaves never change order or become tied."""
_ALMOST_ALL = 1 - 1e-9


def tenths(risk: Floats, leaf: Ints, rng: np.random.Generator) -> Ints:
    """Each patient's tenth by their leaf's risk. A leaf on a border is shared out at random."""
    rank = np.unique(risk, return_inverse=True)[1][leaf]
    size = np.bincount(rank)
    place = np.cumsum(size)[rank] - size[rank] * (1 - rng.random(len(leaf)))
    return (TENTHS * place / len(leaf)).astype(np.int8)


def _mean_by_tenth(risk: Floats, patients: Ints) -> Floats:
    order = np.argsort(risk)
    share = patients[order] / patients.sum()
    below, total = (np.cumsum(np.append(0, part)) for part in (share, share * risk[order]))
    return TENTHS * np.diff(np.interp(np.linspace(0, 1, TENTHS + 1), below, total))


def _smoothed_ratios(seen: Floats, expected: Floats, events: int) -> Floats:
    """The r that minimises sum of m (r - seen/expected)^2 + smoothing x sum of (step in r)^2.

    m is a tenth's expected share of the events.
    """
    steps, scale = np.diff(np.eye(TENTHS), axis=0), events / expected.sum()
    return np.linalg.solve(np.diag(scale * expected) + _SMOOTHING * steps.T @ steps, scale * seen)


def _with_mean(risk: Floats, patients: Ints, mean: float) -> Floats:
    """Every hazard times one factor, which keeps the risks in order and below 1."""
    log_free = np.log1p(-np.minimum(risk, _ALMOST_ALL))
    for _ in range(20):
        log_free *= np.log1p(-mean) / np.log1p(np.average(np.expm1(log_free), weights=patients))
    return -np.expm1(log_free)


def recalibrated(tree: Tree, shrunk: Floats, out_of_fold: Tally, horizon: float) -> Floats:
    """Every node's predicted risk. The groups of `out_of_fold` are the folds' `tenths`.

    Each tenth's mean shrunk risk is moved towards the risk observed in that tenth out of fold, and
    a leaf's is interpolated between the tenths, 0 and 1. A higher node has the mean of its leaves,
    but the root keeps its own risk, which no split has flattered.
    """
    if shrunk[0] >= _ALMOST_ALL:
        return np.minimum(shrunk, 1)
    leaves = np.flatnonzero(tree.child < 0)
    own, patients = shrunk[leaves], tree.patients[leaves]
    expected = _mean_by_tenth(own, patients)
    found = curves(out_of_fold, TENTHS, np.array([horizon]))
    seen = np.where(np.isnan(found.risk.estimate[:, 0]), expected, found.risk.estimate[:, 0])
    events = out_of_fold.count[(out_of_fold.status == EVENT) & (out_of_fold.time <= horizon)].sum()
    target = expected * _smoothed_ratios(seen, expected, events)
    # Tenths that lie within one large leaf are one point.
    expected, point = np.unique(expected.round(12), return_inverse=True)
    target = np.maximum.accumulate(np.bincount(point, target) / np.bincount(point)).clip(max=1)
    moved = np.interp(own, np.r_[0, expected, 1], np.r_[0, target, 1])
    # Unlike the root's risk, the tenths' mean holds where follow-up is shorter at some risks.
    # But it needs patients left in every tenth.
    fewest, overall = found.at_risk.min(), np.average(seen, weights=found.patients)
    mean = shrunk[0] + (overall - shrunk[0]) * fewest / (fewest + FEW_AT_RISK)
    risk = shrunk.copy()
    risk[leaves] = _with_mean(moved + _OWN_SHARE * (own - moved), patients, mean)
    risk = tree.means(risk)
    risk[0] = shrunk[0]
    return risk
