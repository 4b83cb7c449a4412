"""Would the groups appear again? Refit on bootstrap samples of the training patients.

What matters most is whether patients keep their class, so each refit is stored with the nodes of
some patients, and any view is replayed on it. A cluster comes back when any node of a refit holds
nearly the same patients. That does not depend on the cut, so it is worked out once for every node.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.fitting import Learner
from analytics.hierarchy.grouping import Grouping, groups_of
from analytics.hierarchy.model import Hierarchies, Hierarchy
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.refits import Refits, clusters_of_nodes
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tree import Tree, node_sums
from analytics.hierarchy.view import View
from analytics.kernels import kernel
from analytics.work import repeat

SAME_PATIENTS = 0.75
"""The Jaccard overlap (patients in both over those in either) that counts as coming back."""

_TOP_SPLITS = 10
_WEIGHED_SPLITS = 1000
_FOLLOWED, _MOST_REPLAYED = 2_000, 200
"""The patients who are followed through the refits, and the clusters that a refit keeps."""
_BATCH, _MOST_SAMPLES = 10, 50
_SETTLED = 0.015
"""The standard error of the share who keep their class. Twice it serves for the other rules."""


@dataclass(frozen=True)
class Regrown:
    """What one rule's bootstrap hierarchies showed.

    `came_back` is the share of samples for each node. The rest are [sample, split]. For the study's
    first splits, `same_factor` is 1 where much the same patients were split on the same factor, and
    `threshold` says where. For the sample's own splits in order: `factor`, or -1, and `gain`.
    `followed` are some patients' leaves, and `nodes` theirs in each of the `refits`, which an older
    study lacks.
    """

    criterion: Criterion
    came_back: Floats
    same_factor: Ints
    threshold: Floats
    factor: Ints
    gain: Floats
    refits: Refits | None = None
    followed: Ints | None = None
    nodes: Ints | None = None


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


def best_matches(tree: Tree, leaf: Ints, other: Tree, other_leaf: Ints) -> tuple[Ints, Floats]:
    """The leaves are the same patients' in each tree. An overlap below 1/2 may read lower."""
    own = tree.spans[leaf, 0]
    place = other.spans[other_leaf[np.argsort(own, kind="stable")], 0].astype(np.int32)
    members = np.append(0, np.cumsum(np.bincount(own, minlength=tree.leaves)))[tree.spans]
    sizes = node_sums(other.parent, other_leaf, None).astype(np.int64)
    return _best_matches(members, place, other.child, other.spans, sizes)


def _gains(tree: Tree, leaf: Ints, event: Floats) -> Floats:
    """Each split's fall in Poisson deviance, against the sample's own cumulative hazard."""
    hazard = np.cumsum(event / np.arange(len(event), 0, -1))
    expected = np.maximum(node_sums(tree.parent, leaf, hazard), 1e-12)
    fit = tree.events * np.log(np.maximum(tree.events, 1) / expected)
    return np.maximum(2 * (fit[1::2] + fit[2::2] - fit[tree.splits]), 0)


def _threshold(tree: Tree, candidates: Candidates, node: int) -> float:
    index = tree.factor[node]
    if candidates.factors[index].kind is not Kind.NUMBER:
        return np.nan
    turns = np.flatnonzero(np.diff(tree.bins_to(tree.child[node], candidates)[:-2]))
    return candidates.thresholds[index][turns[0]].value if len(turns) else np.nan


_Refit: TypeAlias = tuple[Regrown, Tree, Floats, Ints]
"""What one sample showed, with its tree, that tree's risks and the followed patients' nodes."""


def _followed(leaf: Ints) -> Ints:
    return leaf[:: -(-len(leaf) // _FOLLOWED)]


def _regrow(
    patients: Patients,
    tree: Tree,
    leaf: Ints,
    criterion: Criterion,
    min_size: int,
    horizon: float,
    seed: tuple[int, int],
) -> _Refit:
    n = len(leaf)
    draws = np.bincount(np.random.default_rng(seed).integers(n, size=n), minlength=n)
    rows = np.repeat(np.arange(n), draws)
    learner = Learner(patients, rows)
    grown = learner.grow(criterion, min_size, np.flatnonzero(draws == 0))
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
    return (
        Regrown(criterion, came_back, same.astype(np.int8), np.array(thresholds), factor, gain),
        other,
        learner.hazards(grown, horizon).risks(other, horizon),
        clusters_of_nodes(other.parent, _followed(other_leaf), _MOST_REPLAYED).astype(np.int16),
    )


def _together(done: Sequence[_Refit], leaf: Ints) -> Regrown:
    each, trees, risks, nodes = zip(*done, strict=True)
    return Regrown(
        criterion=each[0].criterion,
        came_back=np.mean([one.came_back for one in each], axis=0),
        same_factor=np.array([one.same_factor for one in each]),
        threshold=np.array([one.threshold for one in each]),
        factor=np.array([one.factor for one in each]),
        gain=np.array([one.gain for one in each]),
        refits=Refits.of(trees, risks, _MOST_REPLAYED),
        followed=_followed(leaf),
        nodes=np.array(nodes),
    )


def regrow(
    stage: Hierarchies, hierarchy: Hierarchy, patients: Patients, samples: int | None, seed: int
) -> Regrown:
    """`patients` are training patients only. Without `samples`, until the answer is settled."""
    tree, name = hierarchy.tree, hierarchy.name
    leaf = tree.descend(patients.bins)
    work = partial(
        _regrow, patients, tree, leaf, hierarchy.criterion, stage.min_size, stage.horizon
    )
    classes = groups_of(stage.settle(View(name, classes=hierarchy.classes or 1)))
    done: list[_Refit] = []
    settled = _SETTLED * (1 + (name != stage.opens_on))
    for total in [samples] if samples else range(_BATCH, _MOST_SAMPLES + 1, _BATCH):
        done += repeat(work, [(seed, sample) for sample in range(len(done), total)])
        regrown = _together(done, leaf)
        if (moves(regrown, classes)[1] == 0).mean(axis=1).std() <= settled * (total - 1) ** 0.5:
            break
    return regrown


def moves(regrown: Regrown, classes: Grouping) -> tuple[Ints, Ints]:
    """Each followed patient's class, and by how many classes each refit moves them."""
    refits, followed, nodes = regrown.refits, regrown.followed, regrown.nodes
    if refits is None or followed is None or nodes is None:
        return np.empty(0, int), np.empty((0, 0), int)
    own = np.array([group.id for group in classes.groups])[classes.of_node[followed]]
    view = len(classes.cut.nodes), classes.classes
    again = [refits.place(fit, each, *view)[0] + 1 for fit, each in enumerate(nodes)]
    return own, np.abs(again - own)
