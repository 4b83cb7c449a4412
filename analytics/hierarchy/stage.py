"""The hierarchy stage: grow under both rules, cross-validate, and summarise for every view."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import Any

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import deal_folds, fitted_horizon
from analytics.cohort.model import Cohort
from analytics.hierarchy import cross_validation as cv
from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.growing import grow
from analytics.hierarchy.model import Hierarchies, Hierarchy
from analytics.hierarchy.patients import Patients, order_patients
from analytics.hierarchy.profile import summarise_leaves
from analytics.hierarchy.recalibration import recalibrated
from analytics.hierarchy.risk import observed_risks, shrunk_risks
from analytics.hierarchy.settings import Criterion, HierarchySettings
from analytics.hierarchy.tradeoff import concordance_by_cut
from analytics.work import Progress, quiet, repeat

_RULES_COMPARED_AT = np.arange(2, 33)


def _fit_rule(
    cohort: Cohort,
    patients: Patients,
    fold: Ints,
    criterion: Criterion,
    min_size: int,
    horizon: float,
    finished: Callable[[float], None],
) -> Hierarchy:
    """`fold` is each patient's cross-validation fold, or -1 if held out."""

    def run(tasks: Sequence[Callable[[], Any]], start: float, share: float) -> list[Any]:
        return repeat(call, tasks, lambda done: finished(start + share * done))

    training, held_out = np.flatnonzero(fold >= 0), np.flatnonzero(fold < 0)
    (tree, leaf), *folds = run(
        [partial(grow, patients, training, criterion, min_size, also=held_out)]
        + [
            partial(cv.fit_fold, patients, fold, f, criterion, min_size, horizon)
            for f in range(cv.FOLDS)
        ],
        0.0,
        0.7,
    )
    shrinkage = cv.choose_shrinkage(folds)
    observed = observed_risks(tree, patients.tally(training, leaf[training]), horizon)
    out_of_fold = cv.out_of_fold(patients, folds, shrinkage)
    predicted = recalibrated(tree, shrunk_risks(tree, observed, shrinkage), out_of_fold, horizon)
    by_position = np.empty_like(leaf)
    by_position[patients.position] = leaf
    on_training, on_held_out, counts, profiles, *by_fold = run(
        [
            partial(concordance_by_cut, tree, predicted, patients, training, leaf[training]),
            partial(concordance_by_cut, tree, predicted, patients, held_out, leaf[held_out]),
            partial(patients.counts, 2 * leaf + (fold < 0)),
            partial(summarise_leaves, cohort, tree, by_position),
            *(partial(cv.fold_concordance, patients, each, shrinkage) for each in folds),
        ],
        0.7,
        0.3,
    )
    validated = cv.mean_concordance(by_fold, tree.leaves)
    best, suggested = cv.choose_cuts(patients, folds, shrinkage, validated)
    return Hierarchy(
        name=criterion.value,
        criterion=criterion,
        tree=tree,
        shrinkage=shrinkage,
        predicted=predicted,
        leaf=by_position,
        counts=counts,
        profiles=profiles,
        training_concordance=on_training,
        held_out_concordance=on_held_out,
        validated_concordance=validated,
        best=best,
        suggested=suggested,
        out_of_fold=out_of_fold,
    )


def _early_accuracy(hierarchy: Hierarchy) -> float:
    early: Floats = hierarchy.validated_concordance.take(_RULES_COMPARED_AT - 1, mode="clip")
    return float(early.mean())


def fit_hierarchy(
    cohort: Cohort,
    settings: HierarchySettings,
    horizon: float | None = None,
    seed: int = 1,
    progress: Progress = quiet,
) -> Hierarchies:
    """Both rules are always grown; `settings.criterion` says which one the study opens on."""
    progress("Growing the hierarchy", 0.0)
    training = cohort.outcome.take(~cohort.held_out)
    horizon = fitted_horizon(cohort, horizon)
    patients = order_patients(cohort, find_candidates(cohort))
    fold = np.full(len(cohort), -1, dtype=np.int8)
    fold[~cohort.held_out] = deal_folds(training.status, cv.FOLDS, seed)
    fold = fold[patients.position]

    def finished(rules: int, done: float) -> None:
        progress("Growing the hierarchy", (rules + done) / len(Criterion))

    by_rule = tuple(
        _fit_rule(cohort, patients, fold, rule, settings.min_size, horizon, partial(finished, i))
        for i, rule in enumerate(Criterion)
    )
    automatic = max(by_rule, key=_early_accuracy).criterion
    return Hierarchies(
        candidates=patients.candidates,
        by_rule=by_rule,
        opens_on=automatic if settings.criterion == "auto" else Criterion(settings.criterion),
        min_size=settings.min_size,
        outcome=training.name,
        competing=training.competing,
        is_death=training.is_death,
        time_unit=cohort.time_unit,
        horizon=horizon,
        first_event=float(training.time[training.event].min()),
        last_training_time=float(training.time.max()),
        last_time=float(cohort.outcome.time.max()),
        patients=len(cohort),
        held_out=int(cohort.held_out.sum()),
    )
