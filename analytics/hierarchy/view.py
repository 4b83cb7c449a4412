"""What is on screen, and the nodes that it stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.errors import UserError
from analytics.hierarchy.tree import Tree


@dataclass(frozen=True)
class View:
    """A hierarchy's name, a cut, nodes opened or closed by hand, and the displayed horizon.

    The cut is `clusters`, else the SSR `cut`, else the best one if `best`, else the suggested one.
    Whatever is None is the study's own choice; `Hierarchies.settle` fills it in. With
    `classes` the clusters are merged. `moved` then puts a cluster into another class, by its
    number, and `class_names` run from the lowest class. A risk factor is shown in the first of
    `units` that fits it, or else in the study's. With delayed entry, risks run from `origin`.
    `risks` is the key of an `Update`.
    """

    criterion: str | None = None
    clusters: int | None = None
    cut: float | None = None
    best: bool = False
    opened: tuple[int, ...] = ()
    closed: tuple[int, ...] = ()
    horizon: float | None = None
    classes: int | Literal["auto"] | None = None
    moved: tuple[tuple[int, int], ...] = ()
    class_names: tuple[str, ...] = ()
    origin: float | None = None
    units: tuple[str, ...] = ()
    risks: str | None = None


def clusters_at(tree: Tree, cut: float) -> int:
    """How many clusters a cut at this height gives: every node above it is split."""
    return 1 + int(np.count_nonzero(tree.height[tree.splits] > cut))


def cut_heights(tree: Tree) -> Floats:
    """For 1, 2, ... clusters, a short height near the middle of those that give that many.

    Where heights tie, some numbers of clusters have none of their own, and get the tied one.
    """
    heights = tree.height[tree.splits]
    above = np.concatenate(([tree.height[0] * 1.06], heights))
    below = np.concatenate((heights, [0.0 if len(heights) else tree.height[0]]))
    gap = above - below
    decimals = np.ceil(-np.log10(np.maximum(gap / 4, 1e-300))).astype(int).tolist()
    middles = (below + gap / 2).tolist()
    return np.where(
        gap > 1e-9, [round(m, d) for m, d in zip(middles, decimals, strict=True)], below
    )


def nodes_at(
    tree: Tree, clusters: int, opened: Iterable[int] = (), closed: Iterable[int] = ()
) -> Ints:
    """The clusters' ids, ascending. Opening a node opens those above it; closing overrules it."""
    is_open = np.zeros(len(tree.parent), dtype=bool)
    is_open[tree.splits[: clusters - 1]] = True
    opened, closed = list(opened), list(closed)
    for node in opened + closed:
        if not 0 <= node < len(is_open):
            raise UserError(f"There is no cluster {node}: ids run from 0 to {len(is_open) - 1}.")
    for node in opened:
        if tree.child[node] < 0:
            raise UserError(f"Cluster {node} is a leaf of the hierarchy, and cannot be split.")
        is_open[tree.lineage(node)] = True
    is_open[tree.owner(np.array(closed, dtype=np.int64)) >= 0] = False
    reached = np.concatenate(([True], is_open[tree.parent[1:]]))
    return np.flatnonzero(reached & ~is_open)


def edits_for(tree: Tree, clusters: int, nodes: Iterable[int]) -> tuple[list[int], list[int]]:
    """The fewest nodes to open and to close, on top of a cut, so that `nodes` are the clusters."""
    wanted, split = set(nodes), set(tree.splits[: clusters - 1].tolist())
    lowest = {int(tree.parent[node]) for node in wanted if node % 2 and node + 1 in wanted}
    return sorted(lowest - split), sorted(wanted & split)
