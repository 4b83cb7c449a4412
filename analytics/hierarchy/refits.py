"""Hierarchies fitted again, on folds or bootstrap samples, on which any view is replayed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.hierarchy.classes import hazard_of, merge_into_classes
from analytics.hierarchy.tree import Tree


def clusters_of_nodes(parent: Ints, nodes: Ints, clusters: int) -> Ints:
    """The cluster that holds each of `nodes`. A cut into k has only ids below 2k - 1."""
    above = np.arange(len(parent))
    above[2 * clusters - 1 :] = parent[2 * clusters - 1 :]
    while above.max() >= 2 * clusters - 1:
        above = above[above]
    return above[nodes]


def cut_nodes(parent: Ints, clusters: int) -> Ints:
    within = parent[: 2 * clusters - 1]
    return np.setdiff1d(np.arange(len(within)), within)


@dataclass(frozen=True)
class Refits:
    """The node tables of all fits, end to end: fit f has rows `start[f]` to `start[f + 1]`.

    `risk` is at the fitted horizon, and `patients` are those that the fit learned from.
    """

    start: Ints
    parent: Ints
    patients: Ints
    risk: Floats

    @classmethod
    def of(
        cls, trees: Sequence[Tree], risks: Sequence[Floats], most: int | None = None
    ) -> "Refits":
        """With `most`, each is kept only down to that many clusters."""
        kept = slice(None if most is None else 2 * most - 1)
        return cls(
            np.cumsum([0, *(len(tree.parent[kept]) for tree in trees)]),
            np.concatenate([tree.parent[kept] for tree in trees]),
            np.concatenate([tree.patients[kept] for tree in trees]),
            np.concatenate([risk[kept] for risk in risks]),
        )

    def place(
        self, fit: int, nodes: Ints, clusters: int, classes: int | None = None
    ) -> tuple[Ints, Floats]:
        """For patients at `nodes` of one fit: their cluster or class, from 0, and its risk."""
        own = slice(*self.start[fit : fit + 2])
        parent, patients, risk = self.parent[own], self.patients[own], self.risk[own]
        reached = clusters_of_nodes(parent, nodes, clusters)
        if classes is None:
            return reached, risk[reached]
        cut = cut_nodes(parent, clusters)
        rank = merge_into_classes(hazard_of(risk[cut]), patients[cut], classes)
        mean = np.bincount(rank, (patients * risk)[cut]) / np.bincount(rank, patients[cut])
        own_rank = rank[np.searchsorted(cut, reached)]
        # A fit with too few clusters still has a lowest and a highest class.
        spread = (classes - 1) / rank.max() * own_rank if rank.max() else own_rank + classes // 2
        return spread.round().astype(np.int64), mean[own_rank]
