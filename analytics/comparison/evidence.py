"""All the evidence for one view, from the stored stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analytics.arrays import Ints
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.accuracy import Accuracies, Entry, Judged, compare, judge
from analytics.comparison.association import AssociationRule
from analytics.comparison.calibration import Calibration, calibrate
from analytics.comparison.hazards import (
    Contrasts,
    Proportionality,
    contrast_clusters,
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
from analytics.comparison.verdict import Verdict, read_comparison
from analytics.errors import NotEstimable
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
class Evidence:
    """It holds nothing about a single patient.

    `on` is "held-out" or "apparent", and `standing` "suggested", "best" or "exploratory". `curves`
    are of the judged patients, and follow the clusters of `calibration`.
    """

    clusters: int
    standing: str
    on: str
    outcome: str
    competing: bool
    is_death: bool
    time_unit: str
    verdict: Verdict
    accuracies: Accuracies
    rules: Rules | NotEstimable
    calibration: Calibration
    interactions: Interactions
    contrasts: Contrasts | NotEstimable
    proportionality: Proportionality | NotEstimable
    stability: Stability | NotEstimable
    curves: Curves


def compare_with_cut(
    cut: Cut, reached: Ints, outcome: Outcome, models: Sequence[Judged]
) -> Accuracies:
    """`reached` is each patient's node.

    Brier scores are at the view's horizon, or at the fitted one for models stored with no other.
    """
    fitted = cut.hierarchy.predicted
    follows = all(model.hazards for model in models if model.concordance)
    horizon, risks = (cut.horizon, cut.risks) if follows else (cut.stage.horizon, fitted)
    label = f"Hierarchy, {len(cut.nodes):,} cluster{'s' * (len(cut.nodes) > 1)}"
    predicted = Prediction(fitted[reached], risks[reached], ())
    if horizon != cut.stage.horizon:
        models = [model.at(horizon) for model in models]
    own = judge(Entry("hierarchy", label, predicted), outcome)
    return compare([own, *models], outcome, horizon, float(risks[0]))


def _rules(comparison: Comparison) -> Rules | NotEstimable:
    model = comparison.comparators.rules
    if isinstance(model, NotEstimable):
        return model
    ranked = sorted(model.rules, key=lambda rule: -rule.ratio)
    return Rules(tuple(ranked), model.tested, model.adjusted_for)


def _interactions(comparison: Comparison, cut: Cut, cohort: Callable[[], Cohort]) -> Interactions:
    stored = comparison.additive if cut.hierarchy.criterion == cut.stage.opens_on else ()
    known = {model.node: model for model in stored}
    if rest := [node for node in examined(cut) if node not in known]:
        fitted = fit_additive(cohort(), cut.stage, cut.hierarchy, rest, comparison.additive_ratio)
        known |= {model.node: model for model in fitted}
    return view_interactions(cut, known)


def gather_evidence(
    comparison: Comparison, cut: Cut, cohort: Callable[[], Cohort], others: Sequence[Judged] = ()
) -> Evidence:
    """`cohort` is called only where the view has clusters that the suggested one lacks.

    `others` are another stage's models. They replace any that `comparison` has under their keys.
    """
    member = cut.membership()[comparison.judged]
    models = {each.model: each for each in (*comparison.models, *others)}
    accuracies = compare_with_cut(cut, cut.nodes[member], comparison.outcome, list(models.values()))
    counts = cut.hierarchy.judged.regrouped(cut.hierarchy.tree.owner(cut.nodes))
    regrown, judged_as = (
        comparison.regrown_for(cut),
        "held-out patients" if cut.stage.held_out else None,
    )
    return Evidence(
        clusters=len(cut.nodes),
        standing=cut.standing,
        on=cut.stage.judged_on,
        outcome=cut.stage.outcome,
        competing=cut.stage.competing,
        is_death=cut.stage.is_death,
        time_unit=cut.stage.time_unit,
        verdict=read_comparison(accuracies, len(cut.nodes), judged_as),
        accuracies=accuracies,
        rules=_rules(comparison),
        calibration=calibrate(cut, counts, cut.stage.competing),
        interactions=_interactions(comparison, cut, cohort),
        contrasts=contrast_clusters(cut),
        proportionality=proportionality(cut),
        curves=curves(counts, len(cut.nodes), time_grid(cut.stage.last_time), cut.stage.competing),
        stability=view_stability(regrown, cut, cut.stage.candidates)
        if regrown
        else NotEstimable("The spec asks for no bootstrap samples."),
    )
