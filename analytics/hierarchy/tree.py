"""The node table, and sending patients down it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.candidates import Candidates
from analytics.kernels import kernel

LEFT: Final = 0
RIGHT: Final = 1
GUESSED: Final = 2
"""Added to a side for a bin that the node did not see in training."""
_BLOCK = 512


@dataclass(frozen=True)
class Tree:
    """One entry a node; the index is its id, and node 0 is everyone. Counts are training patients.

    Splits are numbered from 0 by falling height, parents first, then id, and split j makes nodes
    2j + 1 (left) and 2j + 2. So the cut with k clusters uses the first k - 1 splits. `child` is the
    left child, or -1 for a leaf. Bin b of a node's `factor` goes to `sides[side_start + b]`.
    `missing` counts those who came to a node for lack of the factor that split its parent.
    """

    parent: Ints
    child: Ints
    factor: Ints
    side_start: Ints
    patients: Ints
    events: Ints
    missing: Ints
    height: Floats
    sides: Ints

    @property
    def leaves(self) -> int:
        return (len(self.parent) + 1) // 2

    @property
    def splits(self) -> Ints:
        """The nodes that are split, in order."""
        return self.parent[1::2]

    @cached_property
    def spans(self) -> Ints:
        """[node, 2]: with leaves numbered from the left, a node's first and one past its last."""
        return _spans(self.child)

    def lineage(self, node: int) -> list[int]:
        """From the root down to `node`."""
        nodes = [int(node)]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def bins_to(self, node: int, candidates: Candidates) -> Bools:
        """For each bin of the factor that splits the node's parent, whether it leads to the node.

        The last two are missing and an unseen level. What the parent did not see leads to neither.
        """
        parent = self.parent[node]
        start, bins = self.side_start[parent], candidates.missing_bin(self.factor[parent]) + 2
        return self.sides[start : start + bins] == node - self.child[parent]

    def owner(self, clusters: Ints | list[int]) -> Ints:
        """For every node, the index in `clusters` of the one that contains it, or -1."""
        return _owner(self.parent, np.asarray(clusters, dtype=np.int64))

    def means(self, values: Floats) -> Floats:
        """For every node, the mean over its training patients of their leaf's value."""
        leaves = np.flatnonzero(self.child < 0)
        return node_sums(self.parent, leaves, (self.patients * values)[leaves]) / self.patients

    def descend(self, bins: Ints, stop_at: Ints | None = None) -> tuple[Ints, Bools]:
        """Each patient's leaf, or node among `stop_at`, and whether any side was guessed."""
        child = self.child.copy()
        if stop_at is not None:
            child[stop_at] = -1
        return _descend(bins, child, self.factor, self.side_start, self.sides)


@kernel
def _spans(child: Ints) -> Ints:
    width = np.ones(len(child), np.int64)
    for node in range(len(child) - 1, -1, -1):
        if child[node] >= 0:
            width[node] = width[child[node]] + width[child[node] + 1]
    spans = np.zeros((len(child), 2), np.int64)
    for node in range(len(child)):
        spans[node, 1] = spans[node, 0] + width[node]
        if child[node] >= 0:
            spans[child[node], 0] = spans[node, 0]
            spans[child[node] + 1, 0] = spans[node, 0] + width[child[node]]
    return spans


@kernel
def _owner(parent: Ints, clusters: Ints) -> Ints:
    owner = np.full(len(parent), -1, np.int32)
    for index in range(len(clusters)):
        owner[clusters[index]] = index
    for node in range(1, len(parent)):
        if owner[parent[node]] >= 0:
            owner[node] = owner[parent[node]]
    return owner


@kernel
def _add_upwards(parent: Ints, sums: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        sums[parent[node]] += sums[node]


def node_sums(parent: Ints, leaf: Ints, values: Floats | Bools) -> Floats:
    """For every node, the sum of the values whose `leaf` lies in it."""
    sums = np.bincount(leaf, values, len(parent)).astype(np.float64, copy=False)
    _add_upwards(parent, sums)
    return sums


@kernel
def _descend(
    bins: Ints, child: Ints, factor: Ints, side_start: Ints, sides: Ints
) -> tuple[Ints, Bools]:
    """A block of patients goes down a step at a time, so that no step waits for the one before."""
    reached, guessed = np.zeros(len(bins), np.int32), np.zeros(len(bins), np.bool_)
    for first in range(0, len(bins) if child[0] >= 0 else 0, _BLOCK):
        going = np.arange(first, min(first + _BLOCK, len(bins))).astype(np.uint32)
        still = len(going)
        while still:
            kept = 0
            for i in going[:still]:
                node = np.uint32(reached[i])
                side = sides[np.uint64(side_start[node] + bins[i, np.uint64(factor[node])])]
                guessed[i] |= side >= GUESSED
                reached[i] = below = child[node] + (side & RIGHT)
                going[np.uint64(kept)] = i
                kept += child[np.uint64(below)] >= 0
            still = kept
    return reached, guessed
