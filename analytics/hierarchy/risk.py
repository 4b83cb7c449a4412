"""Predicted risk: hazard ratios for each leaf, on one baseline, so that no risk ever falls."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.tree import PLAIN_NODES, Tree, node_sums
from analytics.kernels import kernel_in_place
from analytics.survival.baseline import Baseline

CHANCE = 8.0
"""The chi-squared at which a split's own events are half believed. The best of a node's many
candidate splits reaches about this much by chance alone. Once it is chosen, half serves."""


@dataclass(frozen=True)
class Hazards:
    """`ratio` is [baseline's period, node], and `competing_ratio` by node. Leaves' are read."""

    ratio: Floats
    competing_ratio: Floats
    baseline: Baseline

    def risks(self, tree: Tree, horizon: float) -> Floats:
        """Every node's risk. A higher node has the mean of its training patients' leaves.

        With delayed entry those patients are not the ones who were there at the origin. A node then
        has its own ratios, in which a leaf counts for as much as it was at risk in the period.
        """
        own = self.baseline.risk(self.ratio, self.competing_ratio, horizon)
        return tree.means(own) if self.baseline.origin is None else own


@kernel_in_place(plain=PLAIN_NODES)
def _share_out(
    parent: Ints,
    observed: Floats,
    prior: Floats,
    exposure: Floats,
    chance: float,
    events: Floats,
    ratio: Floats,
) -> None:
    ratio[0] = observed[0] / exposure[0]
    for left in range(1, len(parent), 2):
        up, deviance = parent[left], 0.0
        for node in range(left, left + 2):
            if observed[node] > 0 and prior[node] > 0:
                due = observed[up] * prior[node] / prior[up]
                deviance += 2 * observed[node] * math.log(observed[node] / due)
        belief = deviance * deviance / (deviance * deviance + chance * chance)
        for node in range(left, left + 2):
            seen = observed[node] / observed[up] if observed[up] else 0.0
            events[node] = events[up] * (belief * seen + (1 - belief) * prior[node] / prior[up])
            ratio[node] = events[node] / exposure[node] if prior[node] > 0 else ratio[up]


def hazard_ratios(
    tree: Tree,
    leaf: Ints,
    event: Bools,
    exposure: Floats,
    expected: Floats | None = None,
    chance: float = CHANCE,
) -> Floats:
    """Each node's events over its exposure, with the events shared out from the root down.

    A split first shares its node's events as `expected` does, or else by exposure. It then moves
    to the observed shares by the weight G^2 / (G^2 + chance^2), G being the deviance between the
    two. So a clear difference stays whole, a doubtful one fades, and no event is lost.
    """
    observed, exposed = (node_sums(tree.parent, leaf, each) for each in (event, exposure))
    prior = exposed if expected is None else node_sums(tree.parent, leaf, expected)
    ratio = np.ones(len(observed))
    if observed[0]:
        _share_out(tree.parent, observed, prior, exposed, chance, observed.copy(), ratio)
    return ratio
