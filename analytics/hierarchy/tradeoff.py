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
from analytics.kernels import kernel_in_place, kernel_part

_TIMES = 64
"""Event times taken at once: enough for vector instructions, few enough to stay in the cache."""
_BLOCK = 8
"""Ranks to an entry of the Fenwick tree."""


@kernel_part(forceinline=True)
def _add(to: Ints, counts: Ints, weight: int) -> None:
    for k in range(_TIMES):
        to[k] += np.int32(weight * counts[k])


@kernel_in_place
def _passing(
    parent: Ints,
    rank: Ints,
    by_rank: Ints,
    block_start: Ints,
    mine: Ints,
    any_mine: Bools,
    theirs: Ints,
    any_theirs: Bools,
    sums: Ints,
    is_cluster: Bools,
    total: Ints,
) -> None:
    """Add to each node's `total` the sum over times of `mine` x `theirs` of the groups it passes.

    A group counts twice, or once if tied with either end; and negatively on the way down. Counts
    are [node, time], and `any_` marks the nodes that have some. Whole blocks of ranks come from the
    Fenwick tree, `sums`, and the clusters in the two end blocks are added one by one.
    """
    size, passed = len(block_start), sums[0]  # The tree has no use for its first row.
    for node in range(len(parent)):
        old, new = rank[parent[node]] if node else rank[0], rank[node]
        if node and node % 2 == 0:  # With its right child, the last of the parent leaves.
            is_cluster[parent[node]] = False
        if any_mine[node]:
            for k in range(_TIMES):
                passed[k] = 0
            for sign in range(-1, 2, 2):
                end = new if sign > 0 else old
                for i in range(block_start[end // _BLOCK], block_start[end // _BLOCK + 1]):
                    other = by_rank[i]
                    if rank[other] > end:
                        break
                    if is_cluster[other]:
                        _add(passed, theirs[other], sign * (1 + (rank[other] < end)))
            up, down = new // _BLOCK, old // _BLOCK
            while up != down:
                _add(passed, sums[up if up > down else down], np.int64(2 if up > down else -2))
                up, down = (up & (up - 1), down) if up > down else (up, down & (down - 1))
            own = 0
            for k in range(_TIMES):
                own += mine[node, k] * passed[k]
            total[node] += own
        if any_theirs[node]:
            is_cluster[node] = True
            up, down = new // _BLOCK + 1, old // _BLOCK + 1 if node else size
            while up != down and (up < size or down < size):
                _add(
                    sums[up if up < down else down], theirs[node], np.int64(1 if up < down else -1)
                )
                up, down = (up + (up & -up), down) if up < down else (up, down + (down & -down))


@kernel_in_place
def _tabulate(
    parent: Ints,
    child: Ints,
    steps: Ints,
    stays: Ints,
    leaf: Ints,
    row: int,
    later: Ints,
    counts: Ints,
    some: Bools,
) -> int:
    """Fill in d and y at the event times from `row` backwards. Returns the next row to be read.

    `later` carries each leaf's patients who were read before, and `some` marks d and y by node.
    """
    d, y = counts[0], counts[1]
    # At first y counts only those without the event since the last time.
    for k in range(_TIMES):
        while row >= 0 and stays[row]:
            y[leaf[row], k] += stays[row]
            row -= 1
        last = row
        while row >= 0 and steps[row] == steps[last]:
            d[leaf[row], k] += 1
            some[0, leaf[row]] = True
            row -= 1
    for node in range(len(parent) - 1, -1, -1):
        if child[node] < 0:
            total, seen = later[node], 0
            for k in range(_TIMES):
                total += y[node, k]
                y[node, k] = total
                total += d[node, k]
                seen |= total
            later[node], some[1, node] = total, seen > 0
        for kind in range(2):
            if node and some[kind, node]:
                _add(counts[kind, parent[node]], counts[kind, node], np.int64(1))
                some[kind, parent[node]] = True
    return row


def _along_cuts(tree: Tree, rank: Ints, steps: Ints, stays: Ints, leaf: Ints) -> Floats:
    """Nodes move in the order of their ids, so each even id completes a cut.

    `stays` is 0 for an event, 1 for any other exit, and -1 for a delayed entry.
    """
    nodes, by_rank, row, pairs = len(rank), np.argsort(rank), len(steps) - 1, 0
    block_start = np.searchsorted(rank[by_rank], np.arange(rank.max() // _BLOCK + 2) * _BLOCK)
    moves = tree.parent, rank, by_rank, block_start
    leads, later = np.zeros((2, nodes), np.int64), np.zeros(nodes, np.int32)
    while row >= 0:
        counts, some = np.zeros((2, nodes, _TIMES), np.int32), np.zeros((2, nodes), bool)
        row = _tabulate(tree.parent, tree.child, steps, stays, leaf, row, later, counts, some)
        pairs += int(counts[0, 0].astype(np.int64) @ counts[1, 0])
        for own, other in ((0, 1), (1, 0)):
            room = np.zeros((len(block_start), _TIMES), np.int32), np.zeros(nodes, bool)
            _passing(*moves, counts[own], some[own], counts[other], some[other], *room, leads[own])
    return 0.5 + np.cumsum(leads[0] - leads[1])[::2] / (2 * pairs) if pairs else np.empty(0)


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
    return _along_cuts(tree, rank, steps, stays, leaf)
