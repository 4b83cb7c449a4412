"""The comparison stage: all that does not depend on the cut."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.accuracy import Entry, Judged, judge
from analytics.comparison.comparators import Comparators, fit_comparators
from analytics.comparison.framingham import is_incident_diabetes
from analytics.comparison.interactions import Additive, examined, fit_additive, known_ratios
from analytics.comparison.settings import ComparisonSettings
from analytics.comparison.stability import Regrown, regrow
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.view import View
from analytics.survival.prediction import Prediction
from analytics.work import Progress, quiet

_BOOTSTRAPS, _BOOTSTRAPS_WHEN_LARGE = 50, 20
_LARGE = 10_000_000
"""Training patients times risk factors."""


@dataclass(frozen=True)
class Comparison:
    """`judged` marks the cohort's patients that `outcome` and `models` cover.

    `regrown` has an entry for each split rule, unless there were no bootstrap samples. `additive`
    is for the suggested cut of the rule that the study opens on, and `additive_ratio` is each
    judged patient's hazard ratio from the spline model.
    """

    comparators: Comparators
    judged: Bools
    outcome: Outcome
    models: tuple[Judged, ...]
    regrown: tuple[Regrown, ...]
    additive: tuple[Additive, ...]
    additive_ratio: Floats

    def regrown_for(self, cut: Cut) -> Regrown | None:
        return next((r for r in self.regrown if r.criterion == cut.hierarchy.criterion), None)


def _within(progress: Progress, start: float, stop: float) -> Progress:
    return lambda doing, done: progress(doing, start + (stop - start) * done)


def _additive_ratios(entries: list[Entry], outcome: Outcome) -> Floats:
    spline = next(entry.prediction for entry in entries if entry.model == "cox_spline")
    score = spline.score if isinstance(spline, Prediction) else np.zeros(len(outcome.time))
    return known_ratios(score, outcome)


def _regrow_both(
    training: Cohort, stage: Hierarchies, samples: int | None, seed: int, progress: Progress
) -> tuple[Regrown, ...]:
    if samples is None:
        large = len(training) * len(training.factors) > _LARGE
        samples = _BOOTSTRAPS_WHEN_LARGE if large else _BOOTSTRAPS
    if not samples:
        return ()
    patients = order_patients(training, stage.candidates)
    found: list[Regrown] = []

    def finished(done: float) -> None:
        doing = "Regrowing the hierarchy on bootstrap samples"
        progress(doing, (len(found) + done) / len(stage.by_rule))

    for hierarchy in stage.by_rule:
        found.append(regrow(hierarchy, patients, stage.min_size, samples, seed, finished))
    return tuple(found)


def fit_comparison(
    cohort: Cohort,
    stage: Hierarchies,
    settings: ComparisonSettings,
    seed: int = 1,
    progress: Progress = quiet,
) -> Comparison:
    training, judged = cohort.training(), cohort.take(cohort.judged)
    diabetes = settings.incident_diabetes
    diabetes = is_incident_diabetes(cohort.outcome) if diabetes is None else diabetes
    comparators = fit_comparators(training, diabetes, seed, _within(progress, 0.0, 0.35))
    progress("Comparing the models", 0.35)
    entries = list(comparators.predict(judged, stage.horizon))
    models = tuple(judge(entry, judged.outcome) for entry in entries)
    progress("Testing for interactions", 0.45)
    cut, ratio = stage.settle(View()), _additive_ratios(entries, judged.outcome)
    additive = tuple(fit_additive(cohort, stage, cut.hierarchy, examined(cut), ratio))
    regrown = _regrow_both(training, stage, settings.bootstraps, seed, _within(progress, 0.5, 1.0))
    return Comparison(comparators, cohort.judged, judged.outcome, models, regrown, additive, ratio)
