"""A view's patients in groups: its clusters, or the classes that they are merged into.

Curves, tables, evidence, SQL and reports take a `Grouping`, and never ask which kind it is.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.errors import UserError
from analytics.hierarchy.classes import NUMERALS, hazard_of, merge_into_classes, with_hazard_times
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.paths import Path, paths
from analytics.hierarchy.replay import Replay, replay
from analytics.hierarchy.short_rules import short_rules
from analytics.survival.concordance import Estimate, group_concordance
from analytics.survival.curves import Curves, curves, time_grid
from analytics.survival.tally import Tally


@dataclass(frozen=True)
class Group:
    """`id` is a cluster's node, or a class's number from 1 for the lowest. `tag` is how it reads.

    `name` is one that a person gave, or "". `risk` is predicted at the view's horizon, and
    `fitted_risk` at the study's. `relative_risk` is that over the population's, and gives the
    group its colour whatever the horizon.
    """

    id: int
    tag: str
    name: str
    nodes: tuple[int, ...]
    risk: float
    fitted_risk: float
    relative_risk: float


@dataclass(frozen=True)
class Grouping:
    """Groups that do not overlap. Those of a view go by falling risk.

    `classes` is their number if they are classes. Other arrays and counts index `groups`.
    """

    cut: Cut
    groups: tuple[Group, ...]
    classes: int | None = None

    @property
    def noun(self) -> str:
        return "class" if self.classes else "cluster"

    @property
    def plural(self) -> str:
        return "classes" if self.classes else "clusters"

    @cached_property
    def of_node(self) -> Ints:
        """Every node's group, or -1. A node above the cut has one if all below it share it."""
        tree = self.cut.hierarchy.tree
        nodes = np.array([node for group in self.groups for node in group.nodes])
        index = np.repeat(np.arange(len(self.groups)), [len(group.nodes) for group in self.groups])
        found = np.append(index, -1)[tree.owner(nodes)]
        for node in tree.splits[found[tree.splits] < 0][::-1] if self.classes else ():
            left, right = found[tree.child[node] :][:2]
            found[node] = left if left == right else -1
        return found

    @cached_property
    def rules(self) -> list[tuple[Path, ...]]:
        """For each group, the paths that lead to it: any one will do. A cluster has one."""
        tree, candidates = self.cut.hierarchy.tree, self.cut.stage.candidates
        if not self.classes:
            return [(path,) for path in paths(tree, candidates, (g.id for g in self.groups))]
        return short_rules(tree, candidates, self.of_node)

    def membership(self) -> Ints:
        """Each patient's group."""
        return self.of_node[self.cut.hierarchy.leaf]

    @cached_property
    def replay(self) -> Replay | None:
        """What the folds make of this view, where the study is judged by folds and they can."""
        return replay(self.cut, self.classes)

    @property
    def judged_on(self) -> str:
        """As `Hierarchies.judged_on`. No fold can follow an edit by hand: that is apparent."""
        stage = self.cut.stage
        return "apparent" if stage.folds and not self.replay else stage.judged_on

    @cached_property
    def unseen(self) -> Tally | None:
        """Counts of patients who had no part in making their group: held out, or out of fold.

        Each fold has clusters of its own, so only classes have out-of-fold counts.
        """
        if self.cut.stage.held_out:
            return self.cut.hierarchy.grouped(self.of_node, Part.HELD_OUT)
        if self.replay and self.classes:
            return self.replay.counts().regrouped(np.argsort([group.id for group in self.groups]))
        return None

    def predicted_for_unseen(self, group: Group) -> float:
        """A fold's class is not quite the study's, so out of fold it is the mean of their own.

        Folds keep risks for the fitted horizon, which move to another as the class's hazard does.
        """
        own = self.replay.predicted(group.id - 1) if self.replay and self.classes else np.empty(0)
        if not len(own):
            return group.risk
        now, fitted = hazard_of(np.array([group.risk, group.fitted_risk]))
        return float(with_hazard_times(own, now / max(fitted, 1e-300)).mean())

    def counts(self, part: Part = Part.ALL) -> Tally:
        if part is Part.HELD_OUT and self.unseen:
            return self.unseen
        return self.cut.hierarchy.grouped(self.of_node, part)

    def curves(self, part: Part = Part.ALL, grid: Floats | None = None) -> Curves:
        stage = self.cut.stage
        grid = time_grid(stage.last_time, self.cut.origin) if grid is None else grid
        return curves(self.counts(part), len(self.groups), grid, stage.competing)

    @cached_property
    def concordance(self) -> Estimate | None:
        """Of a view's groups, as `judged_on` says. None where no pair can be compared."""
        if self.replay:
            return self.replay.ranking.with_error if self.replay.ranking else None
        counts = self.cut.hierarchy.judged.regrouped(self.of_node)
        return group_concordance(counts, np.array([group.fitted_risk for group in self.groups]))


def _group(cut: Cut, id: int, tag: str, name: str, nodes: list[int]) -> Group:
    weights, fitted = cut.hierarchy.tree.patients[nodes], cut.hierarchy.predicted
    share = weights / weights.sum()
    risk = float(cut.updated(cut.own_risks[nodes] @ share))
    fitted_risk = float(fitted[nodes] @ share)
    return Group(id, tag, name, tuple(nodes), risk, fitted_risk, fitted_risk / float(fitted[0]))


def clusters_of(
    cut: Cut, names: Mapping[int, str] | None = None, nodes: Iterable[int] | None = None
) -> Grouping:
    """The view's clusters, or other `nodes` in the order given. `[0]` is the whole population."""
    ids = map(int, cut.nodes if nodes is None else nodes)
    return Grouping(cut, tuple(_group(cut, n, str(n), (names or {}).get(n, ""), [n]) for n in ids))


def _moved(cut: Cut, number: dict[int, int]) -> dict[int, int]:
    for node, to in cut.moved:
        if node not in number:
            raise UserError(f"Cluster {node} cannot be moved: this view has no such cluster.")
        if to not in number.values():
            raise UserError(f"There is no class {to}: they run from 1 to {max(number.values())}.")
    moved = number | dict(cut.moved)
    if set(moved.values()) != set(number.values()):
        raise UserError("That would leave a class with no patients. Choose fewer classes instead.")
    return moved


def classes_of(cut: Cut) -> Grouping:
    """For a view with classes. They are made at the fitted horizon, and stay so at any other."""
    nodes, hierarchy = np.sort(cut.nodes), cut.hierarchy
    hazard, patients = hazard_of(hierarchy.predicted[nodes]), hierarchy.tree.patients[nodes]
    rank = merge_into_classes(hazard, patients, cut.classes or 1)
    number = _moved(cut, dict(zip(nodes.tolist(), (rank + 1).tolist(), strict=True)))
    names = dict(enumerate(cut.class_names, 1))
    groups = [
        _group(
            cut, own, tag, names.get(own, ""), [n for n in cut.nodes.tolist() if number[n] == own]
        )
        for own, tag in enumerate(NUMERALS[: rank.max() + 1], 1)
    ]
    if cut.moved and (np.diff([group.fitted_risk for group in groups]) < 0).any():
        raise UserError("That would give a class a lower risk than the class below it.")
    return Grouping(cut, tuple(sorted(groups, key=lambda g: (-g.risk, -g.id))), len(groups))


def groups_of(cut: Cut, names: Mapping[int, str] | None = None) -> Grouping:
    """The view's classes if it has them, and else its clusters."""
    return classes_of(cut) if cut.classes else clusters_of(cut, names)
