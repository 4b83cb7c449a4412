"""The stored hierarchy stage: its hierarchies by name, and a view of one, settled."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import NO_ORIGIN, check_horizon, check_origin, span_columns
from analytics.cohort.model import Outcome
from analytics.cohort.parts import left_out
from analytics.cohort.units import checked_units
from analytics.errors import UserError
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.classes import MOST_CLASSES, hazard_of, with_hazard_times
from analytics.hierarchy.profile import Profiles
from analytics.hierarchy.refits import Refits
from analytics.hierarchy.risk import Hazards
from analytics.hierarchy.settings import ONLY_GUIDED, Criterion
from analytics.hierarchy.tree import Tree, node_sums
from analytics.hierarchy.update import Update
from analytics.hierarchy.view import View, clusters_at, cut_heights, nodes_at
from analytics.survival.smooth import SmoothModel
from analytics.survival.tally import Tally
from analytics.wording import quoted


class Part(StrEnum):
    ALL = "all"
    TRAINING = "training"
    HELD_OUT = "held-out"


@dataclass(frozen=True)
class OutOfFold:
    """A rule's fits to the `Folds`, repeat by repeat. `leaf` is [repeat, patient].

    `best` and `suggested` are the cuts that each fit chose by a cross-validation of its own.
    """

    fits: Refits
    leaf: Ints
    best: Ints
    suggested: Ints


@dataclass(frozen=True)
class Folds:
    """How a study with nobody held out is judged. `fold` is [repeat, patient].

    `rule` is, for each fit, the hierarchy in `by_rule` that it would have opened on.
    """

    outcome: Outcome
    fold: Ints
    rule: Ints

    def left_out(self) -> Iterator[tuple[int, Ints]]:
        return left_out(self.fold)


@dataclass(frozen=True)
class Steered:
    """The view in which a person chose a split, and the `nodes` so split, the latest last.

    `candidates` are the study's, with any thresholds that they added.
    """

    origin: View
    nodes: tuple[int, ...]
    candidates: Candidates


@dataclass(frozen=True)
class Hierarchy:
    """`predicted` is each node's risk at the fitted horizon, and `leaf` each patient's leaf.

    The groups of `counts` are 2 x leaf, plus 1 for held-out patients. Concordances are for 1, 2,
    ... clusters, and empty where no pair of patients can be compared. The validated one chose the
    cuts, and the held-out one is out of fold where the study is judged by folds. `classes` is the
    number that cross-validation supports, or None in a study from before there were classes.
    """

    name: str
    criterion: Criterion
    tree: Tree
    hazards: Hazards
    predicted: Floats
    leaf: Ints
    counts: Tally
    profiles: Profiles
    training_concordance: Floats
    held_out_concordance: Floats
    validated_concordance: Floats
    best: int
    suggested: int
    classes: int | None = None
    out_of_fold: OutOfFold | None = None
    steered: Steered | None = None

    def risks(self, horizon: float, fitted_horizon: float) -> Floats:
        """Every node's predicted risk, on one curve that never falls.

        The curve is scaled to pass through `predicted`, which an older study fitted in another way.
        """
        if self.counts.origin is not None:
            return self.hazards.risks(self.tree, horizon)
        if horizon == fitted_horizon:
            return self.predicted
        now, then = (hazard_of(self.hazards.risks(self.tree, t)) for t in (horizon, fitted_horizon))
        return with_hazard_times(self.predicted, now / np.maximum(then, 1e-300))

    def since(self, origin: float | None) -> "Hierarchy":
        """With `risks` and all curves from another origin. `predicted` stays as it was fitted."""
        hazards = replace(self.hazards, baseline=self.hazards.baseline.since(origin))
        return replace(self, hazards=hazards, counts=self.counts.since(origin))

    @cached_property
    def heights(self) -> Floats:
        """The height at which the cut-line rests for 1, 2, ... clusters."""
        return cut_heights(self.tree)

    @cached_property
    def sizes(self) -> Ints:
        """Each node's patients, held-out ones included."""
        everyone = node_sums(self.tree.parent, self.counts.group // 2, self.counts.count)
        return everyone.astype(np.int64)

    @cached_property
    def judged_concordance(self) -> Floats:
        """For each cut: on patients whom the fit has not seen, or else on all."""
        unseen = self.out_of_fold or (self.counts.group % 2).any()
        return self.held_out_concordance if unseen else self.training_concordance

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
    """A view with every choice made, and its clusters' ids by falling risk at its horizon."""

    stage: "Hierarchies"
    hierarchy: Hierarchy
    clusters: int
    height: float
    horizon: float
    nodes: Ints
    classes: int | None
    moved: tuple[tuple[int, int], ...]
    class_names: tuple[str, ...]
    update: Update | None = field(default=None, kw_only=True)

    @property
    def origin(self) -> float | None:
        """With delayed entry, risks are for those who are event-free at this time."""
        return self.hierarchy.counts.origin

    @property
    def span(self) -> dict[str, float]:
        """As columns of a table of risks."""
        return span_columns(self.origin, self.horizon)

    @property
    def is_fitted_span(self) -> bool:
        """Whether risks run from the study's own origin to its own horizon."""
        return (self.origin, self.horizon) == (self.stage.origin, self.stage.horizon)

    @cached_property
    def own_risks(self) -> Floats:
        """Every node's risk by the study itself: at the view's horizon, or else at its update's."""
        return self.hierarchy.risks((self.update or self).horizon, self.stage.horizon)

    def updated(self, own: Floats) -> Floats:
        """`own_risks`, or means of them, as the view gives them."""
        return self.update.risks(own, self.horizon) if self.update else own

    @cached_property
    def risks(self) -> Floats:
        """Every node's predicted risk at the view's horizon."""
        return self.updated(self.own_risks)

    def with_update(self, update: Update | None) -> Self:
        """The same groups, with these risks or else with the study's own."""
        if update:
            update.check(self.origin, self.horizon, self.stage.time_unit)
        cut, nodes = replace(self, update=update), np.sort(self.nodes)
        return replace(cut, nodes=nodes[np.argsort(-cut.own_risks[nodes], kind="stable")])

    @property
    def units(self) -> tuple[str, ...]:
        return self.stage.candidates.units

    @property
    def standing(self) -> str:
        """Whether cross-validation chose these clusters: "suggested", "best" or "exploratory"."""
        chosen = {self.hierarchy.best: "best", self.hierarchy.suggested: "suggested"}
        return chosen.get(0 if self.is_edited else len(self.nodes), "exploratory")

    @cached_property
    def is_edited(self) -> bool:
        """Whether it takes more than a cut-line and a number of classes to get this view."""
        by_hand = bool(self.moved or self.hierarchy.steered)
        return by_hand or self.nodes.max() > 2 * len(self.nodes) - 2

    @property
    def key(self) -> Hashable:
        """Equal for views that show the same groups at the same horizon. For caches."""
        classes = self.classes, self.moved, self.class_names
        return (
            self.hierarchy.name,
            self.origin,
            self.horizon,
            tuple(self.nodes.tolist()),
            classes,
            self.units,
            self.update and self.update.key,
        )

    def membership(self) -> Ints:
        """For each patient of the cohort, the index in `nodes` of their cluster."""
        return self.hierarchy.tree.owner(self.nodes)[self.hierarchy.leaf]


@dataclass(frozen=True)
class Hierarchies:
    """`first_event` and `last_training_time` bound the horizon; `last_time` ends all follow-up.

    An older study has no `smooth` model. `own` are the hierarchies that people have steered. In a
    cut's stage, `candidates` are those of its hierarchy and units, and `fitted` the study's.
    With delayed entry, `origin` is the fitted one.
    """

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
    smooth: SmoothModel | None = None
    folds: Folds | None = None
    origin: float | None = None
    own: tuple[Hierarchy, ...] = ()
    fitted: Candidates | None = None

    @property
    def judged_on(self) -> str:
        """What a concordance is: "held-out", "cross-validated", or else "apparent"."""
        return "held-out" if self.held_out else "cross-validated" if self.folds else "apparent"

    @property
    def first_entry(self) -> float:
        """Of a training patient."""
        own = self.rule(None).counts
        return 0.0 if own.entry is None else float(own.entry[own.group % 2 == 0].min())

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
        by_name = {hierarchy.name: hierarchy for hierarchy in (*self.by_rule, *self.own)}
        if name and name not in by_name:
            if self.origin is not None and name in tuple(Criterion):
                raise UserError(ONLY_GUIDED)
            raise UserError(f'This study has no hierarchy "{name}": it has {quoted(by_name)}.')
        return by_name[name or self.opens_on]

    def candidates_of(self, hierarchy: Hierarchy) -> Candidates:
        return hierarchy.steered.candidates if hierarchy.steered else self.fitted or self.candidates

    def _since(self, origin: float | None, horizon: float) -> "Hierarchies":
        """With every estimator that it holds set to a view's origin, so that none is forgotten."""
        if origin and self.origin is None:
            raise UserError(NO_ORIGIN)
        own = self.rule(None).counts
        origin = self.origin if origin is None else origin
        if own.entry is None or (origin, horizon) == (own.origin, self.horizon):
            return self
        training = own.take(own.group % 2 == 0).since(origin)
        check_origin(training.as_outcome(), horizon, self.time_unit)
        return replace(
            self,
            by_rule=tuple(each.since(origin) for each in self.by_rule),
            own=tuple(each.since(origin) for each in self.own),
            smooth=self.smooth and self.smooth.since(origin),
            folds=self.folds and replace(self.folds, outcome=self.folds.outcome.since(origin)),
        )

    def settle(self, view: View) -> Cut:
        """Make the study's own choices where the view leaves them open."""
        horizon = self.horizon if view.horizon is None else view.horizon
        stage = self._since(view.origin, horizon)
        hierarchy = stage.rule(view.criterion)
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
        check_horizon(horizon, self.first_event, self.last_training_time, self.time_unit)
        opened = view.opened
        if hierarchy.steered and view.clusters is None and view.cut is None:
            opened += hierarchy.steered.nodes
        nodes = nodes_at(tree, clusters, opened, view.closed)
        by_risk = np.argsort(-hierarchy.risks(horizon, self.horizon)[nodes], kind="stable")
        classes = _number_of_classes(view, hierarchy, len(nodes))
        edits = (view.moved, view.class_names) if classes else ((), ())
        own, units = self.candidates_of(hierarchy), checked_units(view.units)
        candidates = replace(own, units=units, fewest_missing=self.min_size)
        stage = replace(stage, candidates=candidates, fitted=self.fitted or self.candidates)
        return Cut(stage, hierarchy, clusters, ssr, horizon, nodes[by_risk], classes, *edits)


def _number_of_classes(view: View, hierarchy: Hierarchy, clusters: int) -> int | None:
    if view.classes is None:
        return None
    classes = hierarchy.classes if view.classes == "auto" else view.classes
    if classes is None:
        raise UserError(
            "This study was fitted before Cutline chose a number of classes. Give the number, or "
            "fit it again."
        )
    if not 1 <= classes <= MOST_CLASSES:
        raise UserError(f"The number of classes must be from 1 to {MOST_CLASSES}, or auto.")
    return min(classes, clusters)
