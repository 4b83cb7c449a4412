"""The stored hierarchy stage: one hierarchy for each split rule."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import check_horizon
from analytics.errors import UserError
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.profile import Profiles
from analytics.hierarchy.recalibration import recalibrated
from analytics.hierarchy.risk import observed_risks, shrunk_risks
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tree import Tree
from analytics.hierarchy.view import View, clusters_at, cut_heights, nodes_at
from analytics.survival.tally import Tally
from analytics.wording import quoted


class Part(StrEnum):
    ALL = "all"
    TRAINING = "training"
    HELD_OUT = "held-out"


@dataclass(frozen=True)
class Hierarchy:
    """One rule's hierarchy.

    `predicted` is each node's risk at the fitted horizon, and `leaf` each patient's leaf. The
    groups of `counts` are 2 x leaf, plus 1 for held-out patients. Concordances are for 1, 2, ...
    clusters, and empty where no pair of patients can be compared. `out_of_fold` recalibrates
    the risks at any horizon; a study of release 0.1 has none, and keeps its shrunk risks.
    """

    name: str
    criterion: Criterion
    tree: Tree
    shrinkage: float
    predicted: Floats
    leaf: Ints
    counts: Tally
    profiles: Profiles
    training_concordance: Floats
    held_out_concordance: Floats
    validated_concordance: Floats
    best: int
    suggested: int
    out_of_fold: Tally | None = None

    @cached_property
    def heights(self) -> Floats:
        """The SSR at which the cut-line rests for 1, 2, ... clusters."""
        return cut_heights(self.tree)

    @cached_property
    def sizes(self) -> Ints:
        """Each node's patients, held-out ones included."""
        spans = self.tree.spans
        by_leaf = np.bincount(spans[self.counts.group // 2, 0], self.counts.count, self.tree.leaves)
        return np.diff(np.append(0, np.cumsum(by_leaf)).astype(np.int64)[spans])[:, 0]

    @cached_property
    def judged_concordance(self) -> Floats:
        """For each cut: on the held-out patients, or on all where none is held out."""
        held_out = (self.counts.group % 2).any()
        return self.held_out_concordance if held_out else self.training_concordance

    @cached_property
    def judged(self) -> Tally:
        """Counts by leaf of the held-out patients, or of all where none is held out."""
        held_out = self.counts.group % 2 == 1
        counts = self.counts.take(held_out) if held_out.any() else self.counts
        return counts.regrouped(np.arange(2 * len(self.predicted)) // 2)

    def grouped(self, group_of_node: Ints, part: Part) -> Tally:
        """The counts of one part, with each leaf put into its group."""
        groups = np.repeat(group_of_node, 2)
        if part is not Part.ALL:
            groups[int(part is Part.TRAINING) :: 2] = -1
        return self.counts.regrouped(groups)


@dataclass(frozen=True)
class Cut:
    """A view with every choice made, and its clusters' ids by falling predicted risk."""

    stage: "Hierarchies"
    hierarchy: Hierarchy
    clusters: int
    height: float
    horizon: float
    nodes: Ints

    @cached_property
    def risks(self) -> Floats:
        """Every node's predicted risk at the view's horizon."""
        hierarchy = self.hierarchy
        if self.horizon == self.stage.horizon:
            return hierarchy.predicted
        training = hierarchy.grouped(np.arange(len(hierarchy.predicted)), Part.TRAINING)
        observed = observed_risks(hierarchy.tree, training, self.horizon)
        shrunk = shrunk_risks(hierarchy.tree, observed, hierarchy.shrinkage)
        if hierarchy.out_of_fold is None:
            return shrunk
        return recalibrated(hierarchy.tree, shrunk, hierarchy.out_of_fold, self.horizon)

    @property
    def standing(self) -> str:
        """Whether cross-validation chose these clusters: "suggested", "best" or "exploratory"."""
        hierarchy = self.hierarchy
        for name, count in (("suggested", hierarchy.suggested), ("best", hierarchy.best)):
            if np.array_equal(np.sort(self.nodes), nodes_at(hierarchy.tree, count)):
                return name
        return "exploratory"

    @property
    def key(self) -> tuple[str, float, tuple[int, ...]]:
        """Equal for views that show the same clusters at the same horizon. For caches."""
        return self.hierarchy.name, self.horizon, tuple(self.nodes.tolist())

    def membership(self) -> Ints:
        """For each patient of the cohort, the index in `nodes` of their cluster."""
        return self.hierarchy.tree.owner(self.nodes)[self.hierarchy.leaf]


@dataclass(frozen=True)
class Hierarchies:
    """`first_event` and `last_training_time` bound the horizon; `last_time` ends all follow-up."""

    candidates: Candidates
    by_rule: tuple[Hierarchy, ...]
    opens_on: str
    min_size: int
    outcome: str
    competing: bool
    is_death: bool
    time_unit: str
    horizon: float
    first_event: float
    last_training_time: float
    last_time: float
    patients: int
    held_out: int

    @property
    def judged_on(self) -> str:
        """What a concordance is: "held-out", or "apparent" where nobody is held out."""
        return "held-out" if self.held_out else "apparent"

    @property
    def why_unsplit(self) -> str:
        """Why there is only one cluster, or "" if there can be more."""
        if self.rule(None).tree.leaves > 1:
            return ""
        training = self.patients - self.held_out
        if training < 2 * self.min_size:
            return (
                f"Too few patients to split: {training:,} are used for training, and each side of "
                f"a split needs at least {self.min_size:,} (the minimum cluster size)."
            )
        return f"No risk factor parts the patients into two groups of at least {self.min_size:,}."

    def rule(self, name: str | None) -> Hierarchy:
        by_name = {hierarchy.name: hierarchy for hierarchy in self.by_rule}
        if name and name not in by_name:
            raise UserError(f'This study has no hierarchy "{name}": it has {quoted(by_name)}.')
        return by_name[name or self.opens_on]

    def settle(self, view: View) -> Cut:
        """Make the study's own choices where the view leaves them open."""
        hierarchy = self.rule(view.criterion)
        tree = hierarchy.tree
        if view.clusters is not None and view.clusters < 1:
            raise UserError("The number of clusters must be at least 1.")
        if view.cut is not None and not 0 <= view.cut < np.inf:
            raise UserError("The SSR cut must be a number, 0 or more.")
        if view.clusters is None and view.cut is not None:
            clusters, ssr = clusters_at(tree, view.cut), view.cut
        else:
            chosen = hierarchy.best if view.best else hierarchy.suggested
            clusters = min(view.clusters or chosen, tree.leaves)
            ssr = float(hierarchy.heights[clusters - 1])
        horizon = self.horizon if view.horizon is None else view.horizon
        check_horizon(horizon, self.first_event, self.last_training_time, self.time_unit)
        nodes = nodes_at(tree, clusters, view.opened, view.closed)
        by_risk = np.argsort(-hierarchy.predicted[nodes], kind="stable")
        return Cut(self, hierarchy, clusters, ssr, horizon, nodes[by_risk])
