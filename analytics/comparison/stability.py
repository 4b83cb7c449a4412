"""Would the clusters appear again? Regrow the hierarchy on bootstrap samples of training patients.

A cluster comes back when any node of the regrown hierarchy holds nearly the same patients. That
does not depend on the cut, so it is worked out once for every node, and a view only looks it up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.fitting import Learner
from analytics.hierarchy.model import Cut, Hierarchy
from analytics.hierarchy.paths import last_step, path_text, paths
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel
from analytics.work import repeat

SAME_PATIENTS = 0.75
"""The Jaccard overlap (patients in both over those in either) that counts as coming back."""
FRAGILE = 0.5
"""A cluster is fragile when it comes back in a smaller share of the samples than this."""

_TOP_SPLITS = 10
_WEIGHED_SPLITS = 1000


@dataclass(frozen=True)
class Regrown:
    """What one rule's bootstrap hierarchies showed.

    `came_back` is the share of samples for each node. The rest are [sample, split]. For the study's
    first splits, `same_factor` is 1 where much the same patients were split on the same factor, and
    `threshold` says where. For the sample's own splits in order: `factor`, or -1, and `gain`.
    """

    criterion: Criterion
    came_back: Floats
    same_factor: Ints
    threshold: Floats
    factor: Ints
    gain: Floats


@kernel
def _best_matches(
    members: Ints, place: Ints, other_child: Ints, other_spans: Ints, other_size: Ints
) -> tuple[Ints, Floats]:
    """For each node, the other tree's node with the highest Jaccard overlap, if that tops 1/2.

    A node's patients are place[members[node, 0]:members[node, 1]], as the other tree's leaves in
    order. An overlap above a half needs most of them, so it lies on the path that most follow.
    """
    match, overlap = np.zeros(len(members), np.int64), np.zeros(len(members))
    before = np.empty(other_spans[0, 1] + 1, np.int64)
    for node in range(len(members)):
        size = members[node, 1] - members[node, 0]
        before[:] = 0
        for i in range(members[node, 0], members[node, 1]):
            before[place[i] + 1] += 1
        for i in range(1, len(before)):
            before[i] += before[i - 1]
        other, shared = 0, size
        while 2 * shared > size:
            jaccard = shared / (size + other_size[other] - shared)
            if jaccard > overlap[node]:
                match[node], overlap[node] = other, jaccard
            left = other_child[other]
            if left < 0:
                break
            on_left = before[other_spans[left, 1]] - before[other_spans[left, 0]]
            other, shared = left + (2 * on_left < shared), max(on_left, shared - on_left)
    return match, overlap


def _node_totals(tree: Tree, leaf: Ints, weights: Floats | None = None) -> Floats:
    """Running totals over the leaves, read at each node's two ends: [node, 2]."""
    by_place = np.bincount(tree.spans[leaf, 0], weights, tree.leaves)
    return np.concatenate(([0], np.cumsum(by_place)))[tree.spans]


def best_matches(tree: Tree, leaf: Ints, other: Tree, other_leaf: Ints) -> tuple[Ints, Floats]:
    """The leaves are the same patients' in each tree. An overlap below 1/2 may read lower."""
    place = other.spans[other_leaf[np.argsort(tree.spans[leaf, 0], kind="stable")], 0]
    sizes = np.diff(_node_totals(other, other_leaf))[:, 0]
    return _best_matches(
        _node_totals(tree, leaf), place.astype(np.int32), other.child, other.spans, sizes
    )


def _gains(tree: Tree, leaf: Ints, event: Floats) -> Floats:
    """Each split's fall in Poisson deviance, against the sample's own cumulative hazard."""
    hazard = np.cumsum(event / np.arange(len(event), 0, -1))
    expected = np.maximum(np.diff(_node_totals(tree, leaf, hazard))[:, 0], 1e-12)
    fit = tree.events * np.log(np.maximum(tree.events, 1) / expected)
    return np.maximum(2 * (fit[1::2] + fit[2::2] - fit[tree.splits]), 0)


def _threshold(tree: Tree, candidates: Candidates, node: int) -> float:
    index = tree.factor[node]
    if candidates.factors[index].kind is not Kind.NUMBER:
        return np.nan
    turns = np.flatnonzero(np.diff(tree.bins_to(tree.child[node], candidates)[:-2]))
    return candidates.thresholds[index][turns[0]].value if len(turns) else np.nan


def _regrow(
    patients: Patients,
    tree: Tree,
    leaf: Ints,
    criterion: Criterion,
    min_size: int,
    seed: tuple[int, int],
) -> Regrown:
    n = len(leaf)
    draws = np.bincount(np.random.default_rng(seed).integers(n, size=n), minlength=n)
    rows = np.repeat(np.arange(n), draws)
    grown = Learner(patients, rows).grow(criterion, min_size, np.flatnonzero(draws == 0))
    other, other_leaf = grown.tree, grown.leaf
    match, overlap = best_matches(tree, leaf, other, other_leaf)
    top = tree.splits[:_TOP_SPLITS]
    same = (overlap[top] > 0.5) & (other.factor[match[top]] == tree.factor[top])
    thresholds = [
        _threshold(other, patients.candidates, node) if alike else np.nan
        for node, alike in zip(match[top], same, strict=True)
    ]
    factor, gain = np.full(_WEIGHED_SPLITS, -1, np.int32), np.zeros(_WEIGHED_SPLITS)
    own = other.splits[:_WEIGHED_SPLITS]
    factor[: len(own)] = other.factor[own]
    event = patients.outcome.event[rows].astype(float)
    gain[: len(own)] = _gains(other, other_leaf[rows], event)[: len(own)]
    came_back = (overlap >= SAME_PATIENTS).astype(float)
    return Regrown(criterion, came_back, same.astype(np.int8), np.array(thresholds), factor, gain)


def regrow(
    hierarchy: Hierarchy,
    patients: Patients,
    min_size: int,
    samples: int,
    seed: int,
    finished: Callable[[float], None] | None = None,
) -> Regrown:
    """`patients` are training patients only."""
    tree = hierarchy.tree
    leaf = tree.descend(patients.bins)[0]
    work = partial(_regrow, patients, tree, leaf, hierarchy.criterion, min_size)
    each = repeat(work, [(seed, sample) for sample in range(samples)], finished)
    return Regrown(
        criterion=hierarchy.criterion,
        came_back=np.mean([one.came_back for one in each], axis=0),
        same_factor=np.array([one.same_factor for one in each]),
        threshold=np.array([one.threshold for one in each]),
        factor=np.array([one.factor for one in each]),
        gain=np.array([one.gain for one in each]),
    )


@dataclass(frozen=True)
class SplitStability:
    """`thresholds` spans the middle 80% of the samples that split on the same number."""

    node: int
    among: str
    split: str
    same_factor: float
    thresholds: tuple[float, float] | None


@dataclass(frozen=True)
class FactorUse:
    """With as many clusters as the view has: how often it is used, and its share of the gain."""

    factor: str
    used: float
    weight: float


@dataclass(frozen=True)
class Stability:
    samples: int
    came_back: dict[int, float]
    splits: tuple[SplitStability, ...]
    factors: tuple[FactorUse, ...]

    @property
    def fragile(self) -> dict[int, float]:
        return fragile_among(self.came_back)


def came_back(regrown: Regrown, cut: Cut) -> dict[int, float]:
    return dict(zip(cut.nodes.tolist(), regrown.came_back[cut.nodes].tolist(), strict=True))


def fragile_among(shares: dict[int, float]) -> dict[int, float]:
    return {node: share for node, share in shares.items() if share < FRAGILE}


def _top_splits(regrown: Regrown, cut: Cut, candidates: Candidates) -> list[SplitStability]:
    tree = cut.hierarchy.tree
    above, top = tree.owner(cut.nodes) < 0, tree.splits[: regrown.same_factor.shape[1]]
    found = []
    for j, (node, path) in enumerate(zip(top, paths(tree, candidates, top), strict=True)):
        seen = regrown.threshold[:, j][~np.isnan(regrown.threshold[:, j])]
        span = np.quantile(seen, [0.1, 0.9], method="nearest").tolist() if len(seen) else None
        if above[node]:
            found.append(
                SplitStability(
                    node=int(node),
                    among=path_text(path, short=True),
                    split=last_step(tree, candidates, 2 * j + 2).short,
                    same_factor=float(regrown.same_factor[:, j].mean()),
                    thresholds=(span[0], span[1]) if span else None,
                )
            )
    return found


def _factor_uses(regrown: Regrown, splits: int, candidates: Candidates) -> list[FactorUse]:
    factor, gain = regrown.factor[:, :splits], regrown.gain[:, :splits]
    share = gain / np.maximum(gain.sum(axis=1, keepdims=True), 1e-12)
    uses = [
        FactorUse(
            candidates.factors[index].title,
            float((factor == index).any(axis=1).mean()),
            float(share[factor == index].sum() / len(factor)),
        )
        for index in np.unique(factor[factor >= 0])
    ]
    return sorted(uses, key=lambda use: -use.weight)


def view_stability(regrown: Regrown, cut: Cut, candidates: Candidates) -> Stability:
    return Stability(
        samples=len(regrown.factor),
        came_back=came_back(regrown, cut),
        splits=tuple(_top_splits(regrown, cut, candidates)),
        factors=tuple(_factor_uses(regrown, len(cut.nodes) - 1, candidates)),
    )
