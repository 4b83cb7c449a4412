"""The node table, and sending patients down it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Final

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.candidates import Candidates
from analytics.kernels import kernel_in_place

LEFT: Final = 0
RIGHT: Final = 1
GUESSED: Final = 2
"""Added to a side for a bin that the node did not see in training."""
PLAIN_NODES: Final = 60_000
"""Plain Python passes over this many nodes in less time than numba takes to start."""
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
        spans = np.zeros((len(self.child), 2), np.int64)
        leaves = np.flatnonzero(self.child < 0)
        _lay_out(self.child, node_sums(self.parent, leaves, None).astype(np.int64), spans)
        return spans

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
        owner = np.full(len(self.parent), -1, np.int32)
        owner[np.asarray(clusters, dtype=np.int64)] = np.arange(len(clusters))
        _hand_down(self.parent, owner)
        return owner

    def means(self, values: Floats) -> Floats:
        """For every node, the mean over its training patients of their leaf's value."""
        leaves = np.flatnonzero(self.child < 0)
        return node_sums(self.parent, leaves, (self.patients * values)[leaves]) / self.patients

    def descend(self, bins: Ints, stop_at: Ints | None = None) -> Ints:
        """Each patient's leaf, or node among `stop_at`, with guessed sides taken too."""
        child = self.child.copy()
        if stop_at is not None:
            child[stop_at] = -1
        reached = np.zeros(len(bins), np.int32)
        if child[0] >= 0:
            splits = child, self.factor, self.side_start, self.sides
            _descend(reached, bins, *splits, np.empty(_BLOCK, np.uint32))
        return reached


@kernel_in_place(plain=PLAIN_NODES)
def _lay_out(child: Ints, width: Ints, spans: Ints) -> None:
    for node in range(len(child)):
        spans[node, 1] = spans[node, 0] + width[node]
        if child[node] >= 0:
            spans[child[node], 0] = spans[node, 0]
            spans[child[node] + 1, 0] = spans[node, 0] + width[child[node]]


@kernel_in_place(plain=PLAIN_NODES)
def _hand_down(parent: Ints, owner: Ints) -> None:
    for node in range(1, len(parent)):
        if owner[parent[node]] >= 0:
            owner[node] = owner[parent[node]]


@kernel_in_place(plain=PLAIN_NODES)
def _add_upwards(parent: Ints, sums: Floats) -> None:
    for node in range(len(parent) - 1, 0, -1):
        sums[parent[node]] += sums[node]


def node_sums(parent: Ints, leaf: Ints, values: Floats | Ints | Bools | None) -> Floats:
    """For every node, the sum of the values whose `leaf` lies in it; without values, the count."""
    sums = np.bincount(leaf, values, len(parent)).astype(np.float64, copy=False)
    _add_upwards(parent, sums)
    return sums


@kernel_in_place(plain=60_000)
def _descend(
    reached: Ints, bins: Ints, child: Ints, factor: Ints, side_start: Ints, sides: Ints, going: Ints
) -> None:
    """A block of patients goes down a step at a time, so that no step waits for the one before."""
    for first in range(0, len(bins), _BLOCK):
        still = _BLOCK if first + _BLOCK < len(bins) else len(bins) - first
        for place in range(still):
            going[place] = first + place
        while still:
            kept = 0
            for place in range(still):
                i = going[place]
                node = np.uint32(reached[i])
                side = sides[np.uint64(side_start[node] + bins[i, np.uint64(factor[node])])]
                reached[i] = below = child[node] + (side & RIGHT)
                going[np.uint64(kept)] = i
                kept += child[np.uint64(below)] >= 0
            still = kept
