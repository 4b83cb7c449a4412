"""All the evidence for one view, from the stored stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.accuracy import Accuracies, Entry, Judged, compare, judge
from analytics.comparison.association import AssociationRule
from analytics.comparison.benefit import Flagged, flagging, net_benefits
from analytics.comparison.calibration import Calibration, Names, calibrate
from analytics.comparison.explanation import Explanation, explain
from analytics.comparison.hazards import (
    Contrasts,
    Proportionality,
    contrast_groups,
    proportionality,
)
from analytics.comparison.interactions import (
    Interactions,
    examined,
    fit_additive,
    view_interactions,
)
from analytics.comparison.stability import Stability, view_stability
from analytics.comparison.stage import Comparison
from analytics.comparison.verdict import UNSEEN, Verdict, read_comparison
from analytics.errors import NotEstimable
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.model import Cut
from analytics.survival.curves import Curves, curves, time_grid
from analytics.survival.prediction import Prediction


@dataclass(frozen=True)
class Rules:
    """The association rules by falling ratio, out of `tested`. `adjusted_for` may be empty."""

    rules: tuple[AssociationRule, ...]
    tested: int
    adjusted_for: tuple[str, ...]


@dataclass(frozen=True)
class Assessment:
    """How a view does on some patients. It holds nothing about a single patient.

    `on` is "held-out", "cross-validated", "apparent" or "external". `groups_on` says the same of
    `calibration`, `flagged` and `curves`, which follow the view's groups. `standing` is
    "suggested", "best" or "exploratory".
    """

    clusters: int
    standing: str
    on: str
    groups_on: str
    outcome: str
    time_unit: str
    verdict: Verdict
    accuracies: Accuracies
    net_benefit: dict[str, Floats]
    flagged: tuple[Flagged, ...]
    calibration: Calibration
    contrasts: Contrasts | NotEstimable
    curves: Curves


@dataclass(frozen=True)
class Evidence(Assessment):
    """On the study's own patients. `by_cluster` is of the clusters, whatever the groups are."""

    competing: bool
    is_death: bool
    rules: Rules | NotEstimable
    by_cluster: Calibration
    interactions: Interactions
    proportionality: Proportionality | NotEstimable
    stability: Stability | NotEstimable
    smooth: Explanation | NotEstimable


def _own_model(grouping: Grouping, reached: Ints | None, outcome: Outcome, follows: bool) -> Judged:
    cut, groups = grouping.cut, Names.of(grouping).counted(len(grouping.groups))
    key, label = ("classes", "Risk classes") if grouping.classes else ("hierarchy", "Hierarchy")
    label = f"{label}, {len(grouping.groups) if grouping.classes else groups}"
    if reached is None and (replay := grouping.replay):
        found = Prediction(replay.risk, replay.risk, ())
        return judge(Entry(key, label, found), outcome, replay.folds.fold)
    reached = cut.hierarchy.leaf if reached is None else reached
    # A patient who stops above every group has their node's risk.
    fitted, risk = (
        np.where(grouping.of_node < 0, by_node, np.take(by_group, grouping.of_node))[reached]
        for by_node, by_group in (
            (cut.hierarchy.predicted, [group.fitted_risk for group in grouping.groups]),
            (cut.risks, [group.risk for group in grouping.groups]),
        )
    )
    found = Prediction(fitted, risk if follows else fitted, ())
    return judge(Entry(key, label, found), outcome)


def compare_view(
    grouping: Grouping, reached: Ints | None, outcome: Outcome, models: Sequence[Judged]
) -> tuple[Accuracies, dict[str, Floats]]:
    """The groups, then their clusters if they are classes, then `models`; and their net benefits.

    `reached` is each patient's node, or None for the study's own patients, judged by its folds.
    Risks are at the view's horizon, or at the fitted one for models stored with no other.
    """
    cut = grouping.cut
    follows = reached is not None and all(model.forecast for model in models if model.concordance)
    shown = cut if follows else cut.stage
    horizon, outcome = shown.horizon, outcome.since(shown.origin)
    if follows and not cut.is_fitted_span:
        models = [model.at(horizon, cut.origin) for model in models]
    own = [grouping, clusters_of(cut)] if grouping.classes else [grouping]
    models = [*(_own_model(each, reached, outcome, follows) for each in own), *models]
    population = float((cut.risks if follows else cut.hierarchy.predicted)[0])
    found = compare(models, outcome, horizon, population)
    return found, {} if found.null_brier is None else net_benefits(models, outcome, horizon)


def _rules(comparison: Comparison) -> Rules | NotEstimable:
    model = comparison.comparators.rules
    if isinstance(model, NotEstimable):
        return model
    ranked = sorted(model.rules, key=lambda rule: -rule.ratio)
    return Rules(tuple(ranked), model.tested, model.adjusted_for)


def _interactions(comparison: Comparison, cut: Cut, cohort: Callable[[], Cohort]) -> Interactions:
    stored = comparison.additive if cut.hierarchy.name == cut.stage.opens_on else ()
    known = {model.node: model for model in stored}
    if rest := [node for node in examined(cut) if node not in known]:
        fitted = fit_additive(cohort(), cut.stage, cut.hierarchy, rest, comparison.additive_ratio)
        known |= {model.node: model for model in fitted}
    by_key, expected = {model.model: model for model in comparison.models}, {}
    model = by_key.get("smooth", by_key["cox_spline"])
    known_then = model.forecast or cut.is_fitted_span
    if cut.stage.held_out and model.concordance and known_then:
        member = cut.membership()[comparison.judged]
        sums = np.bincount(member, model.at(cut.horizon, cut.origin).risk).tolist()
        sizes = np.bincount(member).tolist()
        expected = {int(cut.nodes[i]): sums[i] / size for i, size in enumerate(sizes) if size}
    return view_interactions(cut, known, expected)


def gather_evidence(
    comparison: Comparison,
    grouping: Grouping,
    cohort: Callable[[], Cohort],
    others: Sequence[Judged] = (),
) -> Evidence:
    """`cohort` is called only where the view has clusters that the suggested one lacks.

    `others` are another stage's models. They replace any that `comparison` has under their keys.
    """
    cut, stage, size = grouping.cut, grouping.cut.stage, len(grouping.groups)
    models = {each.model: each for each in (*comparison.models, *others)}
    reached = None if stage.folds else cut.hierarchy.leaf[comparison.judged]
    accuracies, net_benefit = compare_view(
        grouping, reached, comparison.outcome, [*models.values()]
    )
    counts, regrown = grouping.unseen or grouping.counts(), comparison.regrown_for(cut)
    clusters = clusters_of(cut)
    return Evidence(
        clusters=len(cut.nodes),
        standing=cut.standing,
        on=grouping.judged_on,
        groups_on=grouping.judged_on if grouping.unseen else "apparent",
        outcome=stage.outcome,
        competing=stage.competing,
        is_death=stage.is_death,
        time_unit=stage.time_unit,
        verdict=read_comparison(accuracies, size, UNSEEN.get(grouping.judged_on)),
        accuracies=accuracies,
        net_benefit=net_benefit,
        flagged=flagging(grouping, counts),
        rules=_rules(comparison),
        calibration=calibrate(grouping, counts, stage.competing),
        by_cluster=calibrate(clusters, clusters.unseen or clusters.counts(), stage.competing),
        interactions=_interactions(comparison, cut, cohort),
        contrasts=contrast_groups(grouping, grouping.unseen),
        proportionality=proportionality(grouping, grouping.unseen),
        curves=curves(counts, size, time_grid(stage.last_time, cut.origin), stage.competing),
        stability=view_stability(regrown, cut)
        if regrown
        else NotEstimable("No bootstrap samples were drawn for this hierarchy."),
        smooth=explain(
            stage.smooth.since(cut.origin), stage.candidates.factors, cut.horizon, cut.units
        )
        if stage.smooth
        else NotEstimable("This study was fitted before Cutline had one. Fit it again to see it."),
    )
