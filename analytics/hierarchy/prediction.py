"""How far new patients go down a view: to a cluster, or to a split that cannot judge them."""

from collections.abc import Mapping

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort, RiskFactor
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Cut

Ways = dict[int, Bools]
"""For each node from below the root to the clusters, parents first, the bins that lead to it."""


def _splits(cut: Cut) -> Ints:
    tree = cut.hierarchy.tree
    return tree.splits[tree.owner(cut.nodes)[tree.splits] < 0]


def factors_needed(cut: Cut, grouping: Grouping | None = None) -> list[RiskFactor]:
    """The risk factors that the view's paths ask about, in the order of the splits.

    With a `grouping`, only those that decide a patient's group.
    """
    splits = _splits(cut)
    splits = splits[grouping.of_node[splits] < 0] if grouping else splits
    indices = dict.fromkeys(cut.hierarchy.tree.factor[splits].tolist())
    return [cut.stage.candidates.factors[index] for index in indices]


def node_risks(grouping: Grouping) -> Floats:
    """The risk of a patient who gets as far as each node: their group's, or else the node's."""
    by_group = np.array([group.risk for group in grouping.groups])
    return np.where(grouping.of_node < 0, grouping.cut.risks, by_group[grouping.of_node])


def learned_ways(cut: Cut, cohort: Cohort) -> Ways:
    """Missing leads on only where `min_size` of the node's training patients lacked the factor."""
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    place = tree.spans[cut.hierarchy.leaf, 0]
    lacking = {
        factor.name: np.sort(place[np.isnan(cohort.values[factor.name]) & ~cohort.held_out])
        for factor in factors_needed(cut)
    }
    ways = {}
    for node in _splits(cut).tolist():
        name = candidates.factors[tree.factor[node]].name
        first, last = np.searchsorted(lacking[name], tree.spans[node])
        for child in (int(tree.child[node]), int(tree.child[node]) + 1):
            ways[child] = tree.bins_to(child, candidates)
            ways[child][-2] &= last - first >= cut.stage.min_size
    return ways


def reach(
    cut: Cut, ways: Ways, values: Mapping[str, Floats], rows: int, doubtful: Mapping[str, Bools]
) -> Ints:
    """The last node of each row. A `doubtful` value of a factor leads nowhere."""
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    bins = candidates.columns(values, rows)
    for index, factor in enumerate(candidates.factors):
        if factor.name in doubtful:
            bins[index, doubtful[factor.name]] = candidates.missing_bin(index) + 1
    reached, members = np.zeros(rows, np.int32), {0: np.arange(rows)}
    for node, leads in ways.items():
        parent = int(tree.parent[node])
        above = members[parent] if node == tree.child[parent] else members.pop(parent)
        members[node] = above[leads[bins[tree.factor[parent], above]]]
        reached[members[node]] = node
    return reached
