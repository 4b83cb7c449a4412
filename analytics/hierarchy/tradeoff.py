"""Concordance at every cut, built up split by split.

For groups A and B, let lead(A, B) be the pairs in which A's patient has the event first, minus
those in which B's does. Concordance is 1/2 + sum of sign(risk_A - risk_B) lead(A, B) / (2 pairs). A
split moves each child from its parent's risk to its own, which changes only the terms between it
and the patients whom it passes.

lead is a sum over event times: d_A y_B - y_A d_B, with d events at that time and y patients who
outlast them. So the patients passed need only be added up, which a Fenwick tree over the risks does.
"""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel

_TIMES = 64
"""Event times taken at once. A group's counts are then d for each of them, followed by y."""


@kernel(inline="always")
def _add(to: Ints, row: int, counts: Ints, own: int, times: int) -> None:
    for k in range(2 * _TIMES):
        to[np.uint64(row), k] += np.int32(times * counts[np.uint64(own), k])


@kernel
def _gains(parent: Ints, rank: Ints, counts: Ints, at: Ints, sums: Ints, gain: Ints) -> None:
    """Add to each node's `gain` what its move does to the sum of sign(risk_A - risk_B) lead(A, B).

    `counts` is [node, d and y]. Ranks count from 1, and the root comes in from rank 0. `at` is
    room for the counts at each rank, and `sums` for their Fenwick tree.
    """
    size, passed = len(at), np.zeros((1, 2 * _TIMES), np.int32)
    at.fill(0)
    sums.fill(0)
    for node in range(len(parent)):
        old, new = rank[parent[node]] if node else 0, rank[node]
        # Twice those up to the new rank, less those at it; and the opposite for the old rank.
        passed.fill(0)
        _add(passed, 0, at, new, -1)
        _add(passed, 0, at, old, 1)
        up, down = new, old
        while up != down:
            if up > down:
                _add(passed, 0, sums, up, 2)
                up &= up - 1
            else:
                _add(passed, 0, sums, down, -2)
                down &= down - 1
        lead = 0
        for k in range(_TIMES):
            lead += (
                counts[node, k] * passed[0, _TIMES + k] - counts[node, _TIMES + k] * passed[0, k]
            )
        gain[node] += lead
        _add(at, new, counts, node, 1)
        _add(at, old, counts, node, -1)
        up, down = new, old or size
        while up != down and min(up, down) < size:
            if up < down:
                _add(sums, up, counts, node, 1)
                up += up & -up
            else:
                _add(sums, down, counts, node, -1)
                down += down & -down


@kernel
def _along_cuts(
    parent: Ints, child: Ints, rank: Ints, steps: Ints, event: Bools, leaf: Ints
) -> Floats:
    gain, pairs = np.zeros(len(parent), np.int64), 0
    counts = np.empty((len(parent), 2 * _TIMES), np.int32)
    at = np.empty((rank.max() + 1, 2 * _TIMES), np.int32)
    sums = np.empty_like(at)
    later, row = np.zeros(len(parent), np.int32), len(steps) - 1
    while row >= 0:
        counts.fill(0)
        # Backwards in time. At first y counts only those without the event since the last time.
        for k in range(_TIMES):
            while row >= 0 and not event[row]:
                counts[leaf[row], _TIMES + k] += 1
                row -= 1
            last = row
            while row >= 0 and steps[row] == steps[last]:
                counts[leaf[row], k] += 1
                row -= 1
            pairs += (last - row) * (len(steps) - 1 - last)
        for node in range(len(parent) - 1, -1, -1):
            if child[node] < 0:
                y = later[node]
                for k in range(_TIMES):
                    y += counts[node, _TIMES + k]
                    counts[node, _TIMES + k] = y
                    y += counts[node, k]
                later[node] = y
            if node:
                _add(counts, parent[node], counts, node, 1)
        _gains(parent, rank, counts, at, sums, gain)
    return 0.5 + np.cumsum(gain)[::2] / (2 * pairs) if pairs else np.empty(0)


def concordance_by_cut(
    tree: Tree, predicted: Floats, patients: Patients, rows: Ints, leaf: Ints
) -> Floats:
    """For 1, 2, ... clusters, among `rows`, whose leaves are `leaf`. Empty if no pair compares."""
    rank = np.unique(predicted, return_inverse=True)[1] + 1
    steps, event = patients.step[rows], patients.outcome.event[rows]
    return _along_cuts(tree.parent, tree.child, rank, steps, event, leaf)
