"""Is a cluster's hazard what its path's conditions would give if each acted on its own?

Conditions are coarse: with strong risk factors that are additive but cut in two, clusters depart
from them for no better reason. So a departure counts only if it remains when each patient's hazard
ratio from the smooth model, which is additive in all exact values, is allowed for.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.hazards import NO_FINITE_RATIO, Ratio, ratio_from_log
from analytics.errors import NotEstimable
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.model import Cut, Hierarchies, Hierarchy
from analytics.hierarchy.paths import Path, paths
from analytics.hierarchy.tree import Tree
from analytics.survival.cox import fit_cox
from analytics.survival.curves import curves
from analytics.survival.grouped_hazards import GroupedFit, fit_groups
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
    where it is infinite. Without `p`, `note` says why. `adjusted_p` allows for the exact values,
    and is worked out only where `p` is small.
    """

    node: int
    times: Floats
    hazard: Floats
    ratio: Ratio | None = None
    p: float | None = None
    adjusted_p: float | None = None
    exceeds: bool = False
    note: str = ""


@dataclass(frozen=True)
class _Part:
    """Patients in time order: their bins for the factors in question, leaves, and known ratios."""

    line: Timeline
    bins: dict[int, Ints]
    place: Ints
    ratio: Floats | None

    def patterns(self, tree: Tree, node: int, path: Path) -> tuple[Ints, Floats]:
        """Each patient's group, one for each combination of the conditions, and its columns.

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
        return (np.cumsum(seen, dtype=np.int32) - 1).take(code), x.astype(float)


def _part(
    cohort: Cohort,
    rows: Bools,
    hierarchy: Hierarchy,
    candidates: Candidates,
    factors: set[int],
    ratio: Floats | None = None,
) -> _Part:
    counts = tally(cohort.outcome.take(rows), np.flatnonzero(rows))
    bins = {}
    for index in factors:
        factor = candidates.factors[index]
        alone = Candidates((factor,), (candidates.thresholds[index],))
        values = {factor.name: cohort.values[factor.name].take(counts.group)}
        bins[index] = alone.bins(values, len(counts.group))[:, 0]
    place = hierarchy.tree.spans[hierarchy.leaf.take(counts.group), 0].astype(np.int32)
    in_order = None if ratio is None else ratio[np.cumsum(rows)[counts.group] - 1]
    return _Part(timeline(counts, _MOST_TIMES), bins, place, in_order)


def _adds_nothing(x: Floats) -> bool:
    """Whether the last column is a sum of the others and a constant."""
    centred = x - x.mean(axis=0)
    return np.linalg.matrix_rank(centred) == np.linalg.matrix_rank(centred[:, :-1])


def _add_indicator(sets: RiskSets, x: Floats) -> tuple[GroupedFit, GroupedFit, float]:
    """The models without and with the last column, and the likelihood-ratio test's p."""
    additive = fit_groups(sets, x[:, :-1])
    full = fit_groups(sets, x, np.append(additive.beta, 0.0))
    return additive, full, chi_squared(2 * (full.log_likelihood - additive.log_likelihood), 1).p


def _tested(model: Additive, held: _Part, group: Ints, x: Floats) -> Additive:
    sets = held.line.risk_sets(group, len(x))
    events = sets.events.sum(axis=0)
    few = replace(model, note="too few held-out events")
    if events.sum() < 2 * _FEWEST_EVENTS or not sets.at_risk[:, -1].any():
        return few
    if _adds_nothing(x[sets.at_risk.any(axis=0)]):
        return replace(model, note="its conditions do not vary apart")
    additive, full, p = _add_indicator(sets, x)
    if max(events[-1], additive.expected[:, -1].sum()) < _FEWEST_EVENTS:
        return few
    log_ratio, error = full.beta[-1], np.sqrt(abs(full.inverse_information()[-1, -1]))
    ratio = ratio_from_log(log_ratio, error) if error < NO_FINITE_RATIO else None
    adjusted = None
    if p < LEVEL:
        _, given, adjusted = _add_indicator(held.line.risk_sets(group, len(x), held.ratio), x)
        adjusted = adjusted if given.beta[-1] * log_ratio > 0 else 1.0
    return replace(model, ratio=ratio, p=p, adjusted_p=adjusted, exceeds=bool(log_ratio > 0))


def _additive(tree: Tree, node: int, path: Path, training: _Part, held: _Part | None) -> Additive:
    if not 2 <= len(path) <= _MOST_CONDITIONS:
        why = "too many conditions" if path[1:] else "needs two risk factors"
        return Additive(node, np.empty(0), np.empty(0), note=why)
    group, x = training.patterns(tree, node, path)
    sets = training.line.risk_sets(group, len(x))
    model = Additive(node, sets.time, fit_groups(sets, x[:, :-1]).cumulative_hazard(-1))
    if held is None:
        return replace(model, note="no held-out patients")
    return _tested(model, held, *held.patterns(tree, node, path))


def known_ratios(score: Floats, outcome: Outcome) -> Floats:
    """Hazard ratios from an additive model's score, with its slope set by these patients.

    A slope learned in training is too steep, and that alone would make extreme clusters depart.
    """
    model = fit_cox(score[:, None], outcome.time, outcome.event, ["score"], outcome.entry)
    if isinstance(model, NotEstimable):
        return np.ones(len(score))
    return np.exp(np.clip(model.linear_predictor(score[:, None]), -20, 20))


def examined(cut: Cut) -> list[int]:
    """In the view's order."""
    events = cut.hierarchy.tree.events[cut.nodes]
    return cut.nodes[np.sort(np.argsort(-events, kind="stable")[:MOST_CLUSTERS])].tolist()


def fit_additive(
    cohort: Cohort, stage: Hierarchies, hierarchy: Hierarchy, nodes: Sequence[int], ratio: Floats
) -> list[Additive]:
    """These depend on the node alone, whatever its view. `ratio` is from `known_ratios`."""
    ways = paths(hierarchy.tree, stage.candidates, nodes)
    factors = {condition.factor for path in ways for condition in path}
    training = _part(cohort, ~cohort.held_out, hierarchy, stage.candidates, factors)
    held = None
    if stage.held_out:
        held = _part(cohort, cohort.held_out, hierarchy, stage.candidates, factors, ratio)
    return [
        _additive(hierarchy.tree, node, path, training, held)
        for node, path in zip(nodes, ways, strict=True)
    ]


@dataclass(frozen=True)
class Interaction:
    """Cumulative hazards at the view's horizon. Each p is Holm-corrected over its clusters.

    `expected_risk` is the smooth model's mean for the cluster's held-out patients.
    """

    id: int
    expected_risk: float | None
    observed: Ratio | None
    additive: float | None
    ratio: Ratio | None
    p: float | None
    adjusted_p: float | None
    exceeds: bool
    note: str

    @property
    def departs(self) -> bool:
        return self.adjusted_p is not None and self.adjusted_p < LEVEL

    @property
    def explained(self) -> bool:
        """It departs from its conditions, but not once exact values are allowed for."""
        return self.p is not None and self.p < LEVEL and not self.departs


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


def _corrected(p: Sequence[float | None], clusters: int) -> list[float | None]:
    padded = np.array([*p, *[None] * (clusters - len(p))], dtype=float)
    return [None if np.isnan(value) else value for value in holm(padded).tolist()]


def _why_untested(stage: Hierarchies, models: Sequence[Additive]) -> str:
    if any(model.p is not None for model in models):
        return ""
    if not any(len(model.times) for model in models):
        return "No cluster's path has two risk factors."
    if stage.held_out:
        return "No cluster has enough held-out events."
    if stage.folds:
        return "That takes held-out patients: each fold of a cross-validation has other clusters."
    return "No patients were held out, and those who chose the splits cannot also test them."


def view_interactions(
    cut: Cut, by_node: Mapping[int, Additive], expected: Mapping[int, float]
) -> Interactions:
    """`by_node` holds the nodes of `examined(cut)`."""
    nodes = examined(cut)
    models = [by_node[node] for node in nodes]
    counts = cut.hierarchy.judged.regrouped(cut.hierarchy.tree.owner(np.array(nodes)))
    band = curves(counts, len(nodes), np.array([cut.horizon])).hazard
    p = _corrected([model.p for model in models], len(cut.nodes))
    both = [None if m.adjusted_p is None else max(m.adjusted_p, m.p or 0.0) for m in models]
    adjusted = _corrected(both, len(cut.nodes))
    found = []
    for i, model in enumerate(models):
        seen = [float(limit[i, 0]) for limit in (band.estimate, band.lower, band.upper)]
        steps = np.concatenate(([0.0], model.hazard))
        additive = float(steps[np.searchsorted(model.times, cut.horizon, side="right")])
        if cut.origin is not None:
            additive -= float(steps[np.searchsorted(model.times, cut.origin, side="right")])
        found.append(
            Interaction(
                id=model.node,
                expected_risk=expected.get(model.node),
                observed=None if np.isnan(seen[0]) else Ratio(*seen),
                additive=additive if len(model.times) else None,
                ratio=model.ratio,
                p=p[i],
                adjusted_p=adjusted[i],
                exceeds=model.exceeds,
                note=model.note,
            )
        )
    return Interactions(tuple(found), len(cut.nodes), _why_untested(cut.stage, models))
