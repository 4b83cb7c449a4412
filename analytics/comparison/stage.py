"""The comparison stage: all that does not depend on the cut."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.accuracy import Entry, Judged, judge
from analytics.comparison.comparators import Comparators, fit_comparators, refit_comparators
from analytics.comparison.framingham import is_incident_diabetes
from analytics.comparison.interactions import Additive, examined, fit_additive, known_ratios
from analytics.comparison.refitting import judge_refits, refit
from analytics.comparison.regrowing import Regrown, regrow
from analytics.comparison.settings import ComparisonSettings
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.view import View
from analytics.survival.prediction import Prediction
from analytics.work import Begun, Progress, quiet


@dataclass(frozen=True)
class Comparison:
    """`judged` marks the cohort's patients that `outcome` and `models` cover.

    `regrown` has an entry for each split rule, unless there were no bootstrap samples. `additive`
    is for the suggested cut of the rule that the study opens on, and `additive_ratio` is each
    judged patient's hazard ratio from the smooth model, or in an older study the spline model.
    """

    comparators: Comparators
    judged: Bools
    outcome: Outcome
    models: tuple[Judged, ...]
    regrown: tuple[Regrown, ...]
    additive: tuple[Additive, ...]
    additive_ratio: Floats

    def regrown_for(self, cut: Cut) -> Regrown | None:
        return next((r for r in self.regrown if r.criterion == cut.hierarchy.name), None)


def _within(progress: Progress, start: float, stop: float) -> Progress:
    return lambda doing, done: progress(doing, start + (stop - start) * done)


def _additive_ratios(entries: list[Entry], outcome: Outcome) -> Floats:
    by_key = {entry.model: entry.prediction for entry in entries}
    model = by_key.get("smooth", by_key["cox_spline"])
    score = model.score if isinstance(model, Prediction) else np.zeros(len(outcome.time))
    return known_ratios(score, outcome)


def _regrow_all(
    training: Cohort, stage: Hierarchies, samples: int | None, seed: int, progress: Progress
) -> tuple[Regrown, ...]:
    if samples == 0:
        return ()
    patients, found = order_patients(training, stage.candidates), []
    for done, hierarchy in enumerate(stage.by_rule):
        progress("Regrowing the hierarchy on bootstrap samples", done / len(stage.by_rule))
        found.append(regrow(stage, hierarchy, patients, samples, seed))
    return tuple(found)


def _is_diabetes(cohort: Cohort, settings: ComparisonSettings) -> bool:
    given = settings.incident_diabetes
    return is_incident_diabetes(cohort.outcome) if given is None else given


def begin_refits(
    cohort: Cohort, settings: ComparisonSettings, seed: int, fold: Ints, horizon: float
) -> Begun[list[Entry]]:
    """The models on a small cohort's folds, which need not wait for its hierarchy."""
    diabetes = _is_diabetes(cohort, settings)
    return refit(cohort, fold, partial(refit_comparators, diabetes, horizon, seed))


def fit_comparison(
    cohort: Cohort,
    stage: Hierarchies,
    settings: ComparisonSettings,
    seed: int = 1,
    progress: Progress = quiet,
    refits: Begun[list[Entry]] | None = None,
) -> Comparison:
    """`refits` are those of `begin_refits` for the stage's folds, where they were begun earlier."""
    training, judged = cohort.training(), cohort.take(cohort.judged)
    if stage.folds:
        refits = refits or begin_refits(cohort, settings, seed, stage.folds.fold, stage.horizon)
    fitting = _within(progress, 0.0, 0.35)
    comparators = fit_comparators(
        training, _is_diabetes(cohort, settings), seed, fitting, stage.smooth
    )
    progress("Comparing the models", 0.35)
    entries = list(comparators.predict(judged, stage.horizon))
    models = tuple(judge(entry, judged.outcome) for entry in entries)
    progress("Testing for interactions", 0.45)
    cut, ratio = stage.settle(View()), _additive_ratios(entries, judged.outcome)
    additive = tuple(fit_additive(cohort, stage, cut.hierarchy, examined(cut), ratio))
    regrowing = _within(progress, 0.5, 0.7 if stage.folds else 1.0)
    regrown = _regrow_all(training, stage, settings.bootstraps, seed, regrowing)
    if stage.folds and refits:
        by_fit = refits(partial(_within(progress, 0.7, 1.0), "Refitting the models on each fold"))
        refitted = {m.model: m for m in judge_refits(by_fit, cohort.outcome, stage.folds.fold)}
        # The notes of the fit to everyone speak of everyone.
        models = tuple(replace(refitted[each.model], notes=each.notes) for each in models)
    return Comparison(comparators, cohort.judged, judged.outcome, models, regrown, additive, ratio)
