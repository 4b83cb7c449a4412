"""Concordance at every cut, built up split by split.

For groups A and B, let lead(A, B) be the pairs in which A's patient has the event first, minus
those in which B's does. Concordance is 1/2 + sum of sign(risk_A - risk_B) lead(A, B) / (2 pairs). A
split moves each child from its parent's risk to its own, which changes only the terms between it
and the patients whom it passes.

lead is a sum over event times: d_A y_B - y_A d_B, with d events at that time and y patients who
outlast them. So the patients passed need only be added up, by a Fenwick tree over the risks.
"""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel

_TIMES = 64
"""Event times taken at once: enough for vector instructions, few enough to stay in the cache."""
_BLOCK = 8
"""Ranks to an entry of the Fenwick tree."""


@kernel(inline="always")
def _add(to: Ints, row: int, counts: Ints, own: int, weight: int) -> None:
    for k in range(_TIMES):
        to[np.uint64(row), k] += np.int32(weight * counts[np.uint64(own), k])


@kernel
def _passing(
    parent: Ints,
    rank: Ints,
    by_rank: Ints,
    block_start: Ints,
    mine: Ints,
    any_mine: Bools,
    theirs: Ints,
    any_theirs: Bools,
) -> Ints:
    """For each node, the sum over times of `mine` x `theirs` of the groups that its move passes.

    A group counts twice, or once if tied with either end; and negatively on the way down. Counts
    are [node, time], and `any_` marks the nodes that have some. Whole blocks of ranks come from the
    Fenwick tree, and the clusters in the two end blocks are added one by one.
    """
    total, is_cluster = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.bool_)
    size = len(block_start)
    sums, passed = np.zeros((size, _TIMES), np.int32), np.zeros((1, _TIMES), np.int32)
    for node in range(len(parent)):
        old, new = rank[parent[node]] if node else rank[0], rank[node]
        if node and node % 2 == 0:  # With its right child, the last of the parent leaves.
            is_cluster[parent[node]] = False
        if any_mine[node]:
            passed.fill(0)
            for end, sign in ((new, 1), (old, -1)):
                for i in range(block_start[end // _BLOCK], block_start[end // _BLOCK + 1]):
                    other = by_rank[i]
                    if rank[other] > end:
                        break
                    if is_cluster[other]:
                        _add(passed, 0, theirs, other, sign * (1 + (rank[other] < end)))
            up, down = new // _BLOCK, old // _BLOCK
            while up != down:
                if up > down:
                    _add(passed, 0, sums, up, 2)
                    up &= up - 1
                else:
                    _add(passed, 0, sums, down, -2)
                    down &= down - 1
            own = 0
            for k in range(_TIMES):
                own += mine[node, k] * passed[0, k]
            total[node] = own
        if any_theirs[node]:
            is_cluster[node] = True
            up, down = new // _BLOCK + 1, old // _BLOCK + 1 if node else size
            while up != down and min(up, down) < size:
                if up < down:
                    _add(sums, up, theirs, node, 1)
                    up += up & -up
                else:
                    _add(sums, down, theirs, node, -1)
                    down += down & -down
    return total


@kernel
def _along_cuts(
    parent: Ints, child: Ints, rank: Ints, steps: Ints, stays: Ints, leaf: Ints
) -> Floats:
    """Nodes move in the order of their ids, so each even id completes a cut.

    `stays` is 0 for an event, 1 for any other exit, and -1 for a delayed entry.
    """
    gain, pairs, outlasting = np.zeros(len(parent), np.int64), 0, 0
    d, y = np.empty((len(parent), _TIMES), np.int32), np.empty((len(parent), _TIMES), np.int32)
    by_rank = np.argsort(rank)
    block_start = np.searchsorted(rank[by_rank], np.arange(rank.max() // _BLOCK + 2) * _BLOCK)
    later, row = np.zeros(len(parent), np.int32), len(steps) - 1
    while row >= 0:
        d.fill(0)
        y.fill(0)
        any_d, any_y = np.zeros(len(parent), np.bool_), np.zeros(len(parent), np.bool_)
        # Backwards in time. At first y counts only those without the event since the last time.
        for k in range(_TIMES):
            while row >= 0 and stays[row]:
                y[leaf[row], k] += stays[row]
                outlasting += stays[row]
                row -= 1
            last = row
            while row >= 0 and steps[row] == steps[last]:
                d[leaf[row], k] += 1
                any_d[leaf[row]] = True
                row -= 1
            pairs += (last - row) * outlasting
            outlasting += last - row
        for node in range(len(parent) - 1, -1, -1):
            if child[node] < 0:
                total, some = later[node], 0
                for k in range(_TIMES):
                    total += y[node, k]
                    y[node, k] = total
                    total += d[node, k]
                    some |= total
                later[node], any_y[node] = total, some > 0
            if node and any_y[node]:
                _add(y, parent[node], y, node, 1)
                any_y[parent[node]] = True
            if node and any_d[node]:
                _add(d, parent[node], d, node, 1)
                any_d[parent[node]] = True
        gain += _passing(parent, rank, by_rank, block_start, d, any_d, y, any_y)
        gain -= _passing(parent, rank, by_rank, block_start, y, any_y, d, any_d)
    return 0.5 + np.cumsum(gain)[::2] / (2 * pairs) if pairs else np.empty(0)


def concordance_by_cut(
    tree: Tree, predicted: Floats, patients: Patients, rows: Ints, leaf: Ints
) -> Floats:
    """For 1, 2, ... clusters, among `rows`, whose leaves are `leaf`. Empty if no pair compares."""
    rank = np.unique(predicted, return_inverse=True)[1]
    steps, stays = patients.step[rows], (~patients.outcome.event[rows]).view(np.int8)
    if (entered := patients.entered_by(rows)) is not None:
        steps = np.append(steps, 3 * entered + 2).astype(steps.dtype)
        order = np.argsort(steps, kind="stable")
        stays = np.append(stays, np.full_like(stays, -1))
        steps, stays, leaf = steps[order], stays[order], np.tile(leaf, 2)[order]
    return _along_cuts(tree.parent, tree.child, rank, steps, stays, leaf)
