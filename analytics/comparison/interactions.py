"""Is a cluster's hazard what its path's conditions would give if each acted on its own?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort
from analytics.comparison.hazards import NEEDS_HELD_OUT, NO_FINITE_RATIO, Ratio, ratio_from_log
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.model import Cut, Hierarchies, Hierarchy
from analytics.hierarchy.paths import Path, paths
from analytics.hierarchy.tree import Tree
from analytics.survival.curves import curves
from analytics.survival.grouped_hazards import fit_groups
from analytics.survival.risk_sets import RiskSets, Timeline, timeline
from analytics.survival.significance import LEVEL, chi_squared, holm
from analytics.survival.tally import tally

MOST_CLUSTERS = 60
"""A larger view has only its clusters with the most training events examined."""
_MOST_TIMES = 300
_MOST_CONDITIONS = 16
_FEWEST_EVENTS = 5
"""Observed or expected in the cluster: below this the chi-squared is unreliable."""


@dataclass(frozen=True)
class Additive:
    """One node's additive model, fitted on training patients, and its test on held-out ones.

    `hazard` is the model's cumulative hazard for the node, just after each of `times`. `ratio` is
    the node's own hazard ratio beyond its conditions, and `exceeds` says that it is above 1, even
    where it is infinite. Without `p`, `note` says why.
    """

    node: int
    times: Floats
    hazard: Floats
    ratio: Ratio | None = None
    p: float | None = None
    exceeds: bool = False
    note: str = ""


@dataclass(frozen=True)
class _Part:
    """Patients in time order: their bins for the factors in question, and their leaves."""

    line: Timeline
    bins: dict[int, Ints]
    place: Ints

    def by_pattern(self, tree: Tree, node: int, path: Path) -> tuple[RiskSets, Floats]:
        """Risk sets for each combination of the conditions that occurs, and its columns.

        The last column is the node itself, and the node's patients form the last group.
        """
        inside = (self.place >= tree.spans[node, 0]) & (self.place < tree.spans[node, 1])
        code = np.zeros(len(inside), np.int32)
        for bit, condition in enumerate(path):
            code += (condition.allowed.astype(np.int32) << bit).take(self.bins[condition.factor])
        # A missing value that followed the larger child counts as having met the condition.
        code[inside] = everything = 2 ** (len(path) + 1) - 1
        seen = np.bincount(code, minlength=everything + 1) > 0
        seen[everything] = True
        x = np.flatnonzero(seen)[:, None] >> np.arange(len(path) + 1) & 1
        group = (np.cumsum(seen, dtype=np.int32) - 1).take(code)
        return self.line.risk_sets(group, len(x)), x.astype(float)


def _part(
    cohort: Cohort, rows: Bools, hierarchy: Hierarchy, candidates: Candidates, factors: set[int]
) -> _Part:
    counts = tally(cohort.outcome.take(rows), np.flatnonzero(rows))
    bins = {}
    for index in factors:
        factor = candidates.factors[index]
        alone = Candidates((factor,), (candidates.thresholds[index],))
        values = {factor.name: cohort.values[factor.name].take(counts.group)}
        bins[index] = alone.bins(values, len(counts.group))[:, 0]
    place = hierarchy.tree.spans[hierarchy.leaf.take(counts.group), 0].astype(np.int32)
    return _Part(timeline(counts, _MOST_TIMES), bins, place)


def _adds_nothing(x: Floats) -> bool:
    """Whether the last column is a sum of the others and a constant."""
    centred = x - x.mean(axis=0)
    return np.linalg.matrix_rank(centred) == np.linalg.matrix_rank(centred[:, :-1])


def _tested(model: Additive, sets: RiskSets, x: Floats) -> Additive:
    """The likelihood-ratio test of the node's indicator."""
    events = sets.events.sum(axis=0)
    few = replace(model, note="too few held-out events")
    if events.sum() < 2 * _FEWEST_EVENTS or not sets.at_risk[0, -1]:
        return few
    if _adds_nothing(x[sets.at_risk[0] > 0]):
        return replace(model, note="its conditions do not vary apart")
    additive = fit_groups(sets, x[:, :-1])
    if max(events[-1], additive.expected[:, -1].sum()) < _FEWEST_EVENTS:
        return few
    full = fit_groups(sets, x, np.append(additive.coefficients, 0.0))
    error = float(np.sqrt(abs(full.inverse_information()[-1, -1])))
    ratio = ratio_from_log(full.coefficients[-1], error) if error < NO_FINITE_RATIO else None
    p = chi_squared(2 * (full.log_likelihood - additive.log_likelihood), 1).p
    return replace(model, ratio=ratio, p=p, exceeds=bool(full.coefficients[-1] > 0))


def _additive(tree: Tree, node: int, path: Path, training: _Part, held: _Part | None) -> Additive:
    if not 2 <= len(path) <= _MOST_CONDITIONS:
        why = "too many conditions" if path[1:] else "needs two risk factors"
        return Additive(node, np.empty(0), np.empty(0), note=why)
    sets, x = training.by_pattern(tree, node, path)
    hazard = fit_groups(sets, x[:, :-1]).cumulative_hazard(-1)
    if held is None:
        return Additive(node, sets.time, hazard, note="no held-out patients")
    return _tested(Additive(node, sets.time, hazard), *held.by_pattern(tree, node, path))


def examined(cut: Cut) -> list[int]:
    """In the view's order."""
    events = cut.hierarchy.tree.events[cut.nodes]
    return cut.nodes[np.sort(np.argsort(-events, kind="stable")[:MOST_CLUSTERS])].tolist()


def fit_additive(
    cohort: Cohort, stage: Hierarchies, hierarchy: Hierarchy, nodes: Sequence[int]
) -> list[Additive]:
    """These depend on the node alone, whatever view it is in."""
    ways = paths(hierarchy.tree, stage.candidates, nodes)
    factors = {condition.factor for path in ways for condition in path}
    training = _part(cohort, ~cohort.held_out, hierarchy, stage.candidates, factors)
    held = None
    if stage.held_out:
        held = _part(cohort, cohort.held_out, hierarchy, stage.candidates, factors)
    return [
        _additive(hierarchy.tree, node, path, training, held)
        for node, path in zip(nodes, ways, strict=True)
    ]


@dataclass(frozen=True)
class Interaction:
    """Cumulative hazards at the view's horizon. `p` is Holm-corrected over all its clusters."""

    id: int
    observed: Ratio | None
    additive: float | None
    ratio: Ratio | None
    p: float | None
    exceeds: bool
    note: str

    @property
    def departs(self) -> bool:
        return self.p is not None and self.p < LEVEL


@dataclass(frozen=True)
class Interactions:
    """`reason` says why no cluster could be tested, where none could."""

    clusters: tuple[Interaction, ...]
    in_view: int
    reason: str

    @property
    def tested(self) -> int:
        return sum(cluster.p is not None for cluster in self.clusters)

    @property
    def departing(self) -> tuple[int, ...]:
        return tuple(cluster.id for cluster in self.clusters if cluster.departs)


def _why_untested(stage: Hierarchies, models: Sequence[Additive]) -> str:
    if any(model.p is not None for model in models):
        return ""
    if not any(len(model.times) for model in models):
        return "No cluster's path has two risk factors."
    return "No cluster has enough held-out events." if stage.held_out else NEEDS_HELD_OUT


def view_interactions(
    stage: Hierarchies, cut: Cut, by_node: Mapping[int, Additive]
) -> Interactions:
    """`by_node` holds the nodes of `examined(cut)`."""
    nodes = examined(cut)
    models = [by_node[node] for node in nodes]
    counts = cut.hierarchy.judged.regrouped(cut.hierarchy.tree.owner(np.array(nodes)))
    band = curves(counts, len(nodes), np.array([cut.horizon])).hazard
    p = np.full(len(cut.nodes), np.nan)
    p[: len(nodes)] = [np.nan if model.p is None else model.p for model in models]
    found = []
    for i, (model, corrected) in enumerate(zip(models, holm(p).tolist(), strict=False)):
        seen = [float(limit[i, 0]) for limit in (band.estimate, band.lower, band.upper)]
        steps = np.concatenate(([0.0], model.hazard))
        additive = float(steps[np.searchsorted(model.times, cut.horizon, side="right")])
        found.append(
            Interaction(
                id=model.node,
                observed=None if np.isnan(seen[0]) else Ratio(*seen),
                additive=additive if len(model.times) else None,
                ratio=model.ratio,
                p=None if model.p is None else corrected,
                exceeds=model.exceeds,
                note=model.note,
            )
        )
    return Interactions(tuple(found), len(cut.nodes), _why_untested(stage, models))
