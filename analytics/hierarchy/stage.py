"""The hierarchy stage: grow under each rule, cross-validate, and summarise for every view."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from operator import call
from typing import Any

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import fitted_horizon
from analytics.cohort.model import Cohort
from analytics.cohort.parts import FOLDS, deal_repeats, judged_by_folds
from analytics.errors import UserError
from analytics.hierarchy import cross_validation as cv
from analytics.hierarchy import folds
from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.fitting import Grown, Learner
from analytics.hierarchy.grouping import clusters_of
from analytics.hierarchy.model import Folds, Hierarchies, Hierarchy
from analytics.hierarchy.patients import Patients, order_patients
from analytics.hierarchy.profile import summarise_leaves
from analytics.hierarchy.settings import ONLY_GUIDED, Criterion, HierarchySettings
from analytics.hierarchy.tradeoff import concordance_by_cut
from analytics.hierarchy.view import View
from analytics.survival.smooth import SmoothModel, fit_smooth
from analytics.work import Progress, quiet, repeat

_DOING = "Growing the hierarchy"
_ENOUGH_EVENTS = 5_000
"""No further fold is tried once those left out hold so many: the cuts are settled by then."""


def summarised(cohort: Cohort, learner: Learner, grown: Grown, horizon: float) -> Hierarchy:
    """All that a view reads of a hierarchy, before any cut is chosen."""
    patients, tree, leaf = learner.patients, grown.tree, grown.leaf
    hazards, held_out = learner.hazards(grown, horizon), cohort.held_out[patients.position]
    predicted, by_position = hazards.risks(tree, horizon), np.empty_like(leaf)
    by_position[patients.position] = leaf
    on_training, on_held_out = (
        concordance_by_cut(tree, predicted, patients, rows, leaf[rows])
        for rows in (learner.rows, np.flatnonzero(held_out))
    )
    return Hierarchy(
        name=grown.criterion.value,
        criterion=grown.criterion,
        tree=tree,
        hazards=hazards,
        predicted=predicted,
        leaf=by_position,
        counts=patients.counts(2 * leaf + held_out),
        profiles=summarise_leaves(cohort, tree, by_position),
        training_concordance=on_training,
        held_out_concordance=on_held_out,
        validated_concordance=np.full(tree.leaves, np.nan),
        best=1,
        suggested=1,
    )


def _whole(
    cohort: Cohort, patients: Patients, rows: Ints, rule: Criterion, min_size: int, horizon: float
) -> tuple[Hierarchy, SmoothModel | None]:
    """The guided rule brings the smooth model with it."""
    smooth = None
    if rule is Criterion.GUIDED:
        training = patients.outcome.take(rows)
        smooth = fit_smooth(cohort.factors, cohort.values, training, patients.position[rows])
    learner = Learner(patients, rows, smooth.event if smooth else None)
    grown = learner.grow(rule, min_size, np.flatnonzero(cohort.held_out[patients.position]))
    return summarised(cohort, learner, grown, horizon), smooth


def _with_cuts(patients: Patients, hierarchy: Hierarchy, trials: Sequence[cv.Trial]) -> Hierarchy:
    if hierarchy.tree.leaves == 1:
        return replace(hierarchy, validated_concordance=np.array([0.5]), classes=1)
    cuts = cv.choose_cuts(trials, hierarchy.tree.leaves)
    return replace(
        hierarchy,
        validated_concordance=cuts.concordance,
        best=cuts.best,
        suggested=cuts.suggested,
        classes=cv.choose_classes(patients, trials, cuts.suggested) if cuts.beyond_doubt else 1,
    )


def _with_choices_judged(stage: Hierarchies) -> Hierarchies:
    """At a chosen cut, the concordance is that of folds which each chose their own."""

    def curve(hierarchy: Hierarchy) -> Floats:
        by_cut = hierarchy.held_out_concordance.copy()
        for clusters in {hierarchy.best, hierarchy.suggested}:
            if found := clusters_of(stage.settle(View(hierarchy.name, clusters))).concordance:
                by_cut[clusters - 1] = found.estimate
        return by_cut

    judged = (replace(each, held_out_concordance=curve(each)) for each in stage.by_rule)
    return replace(stage, by_rule=tuple(judged))


def fit_hierarchy(
    cohort: Cohort,
    settings: HierarchySettings,
    horizon: float | None = None,
    seed: int = 1,
    progress: Progress = quiet,
) -> Hierarchies:
    """Every rule that applies is grown; `settings.criterion` is the one that the study opens on."""
    progress(_DOING, 0.0)
    horizon = fitted_horizon(cohort, horizon)
    patients, fold = order_patients(cohort, find_candidates(cohort)), deal_repeats(cohort, seed)
    rows, rules = np.flatnonzero(~cohort.held_out[patients.position]), patients.rules
    if settings.criterion not in ("auto", *rules):
        raise UserError(ONLY_GUIDED)
    training, min_size = patients.outcome.take(rows), settings.smallest_cluster(len(rows))
    nested = judged_by_folds(cohort)
    tasks: list[Callable[[], Any]] = []
    tried = min(ceil(_ENOUGH_EVENTS * FOLDS / training.event.sum()), FOLDS)
    for own in fold[:, patients.position]:
        tasks += (
            [partial(folds.nested, patients, own, min_size, horizon)]
            if nested
            else [partial(folds.plain, patients, own, f, min_size) for f in range(tried)]
        )
    slowest_first = sorted(rules, key=lambda rule: rule is not Criterion.GUIDED)
    tasks += [partial(_whole, cohort, patients, rows, r, min_size, horizon) for r in slowest_first]
    done = repeat(call, tasks, lambda share: progress(_DOING, 0.9 * share))
    whole = dict(zip(slowest_first, done[-len(rules) :], strict=True))
    fits = [fit for each in done[: -len(rules)] for fit in each]
    trials = {rule: [fit.trials[rule] for fit in fits] for rule in rules}
    by_rule = repeat(call, [partial(_with_cuts, patients, whole[r][0], trials[r]) for r in rules])
    automatic = settings.criterion == "auto"
    stage = Hierarchies(
        candidates=patients.candidates,
        by_rule=tuple(folds.judged(patients, each, fits) if nested else each for each in by_rule),
        opens_on=cv.choose_rule(trials).value if automatic else settings.criterion,
        min_size=min_size,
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
        smooth=whole[Criterion.GUIDED][1],
        origin=training.origin,
    )
    if not nested:
        return stage
    chosen = [rules.index(fit.rule if automatic else Criterion(stage.opens_on)) for fit in fits]
    return _with_choices_judged(replace(stage, folds=Folds(cohort.outcome, fold, np.array(chosen))))
