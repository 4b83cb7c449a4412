"""A small cohort is fitted whole, and judged by repeating the whole procedure on folds."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_equal

from analytics.cohort.model import Split
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import classes_of, clusters_of
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from tests.cohorts import make_cohort, random_cohort
from tests.r import run_r


@pytest.fixture(scope="module")
def cohort():
    return replace(random_cohort(900, holdout=0), split=Split.FOLDS)


@pytest.fixture(scope="module")
def stage(cohort):
    return fit_hierarchy(cohort, HierarchySettings())


def test_the_figure_is_the_mean_of_rs_concordances_within_each_fold(cohort, stage):
    grouping = clusters_of(stage.settle(View()))
    fold, risk, repeats = stage.folds.fold, grouping.replay.risk, len(stage.folds.fold)
    r = run_r(
        """fits <- by(d, d$fold, function(f)
          concordance(Surv(t, s) ~ risk, f, reverse = TRUE, influence = 1))
        id <- unlist(split(d$id, d$fold))
        influence <- tapply(unlist(lapply(fits, `[[`, "dfbeta")), id, sum) / length(fits)
        c(mean(sapply(fits, coef)), sqrt(sum(influence^2)))""",
        d={
            "t": np.tile(cohort.outcome.time, repeats),
            "s": np.tile(cohort.outcome.event * 1, repeats),
            "id": np.tile(np.arange(len(cohort)), repeats),
            "fold": (fold + 5 * np.arange(repeats)[:, None]).ravel(),
            "risk": risk.ravel(),
        },
    )
    assert (grouping.judged_on, repeats > 1) == ("cross-validated", True)
    assert [grouping.concordance.estimate, grouping.concordance.se] == pytest.approx(r, abs=1e-6)


def test_the_figure_while_dragging_is_the_figure_on_release(stage):
    for hierarchy in stage.by_rule:
        for clusters in {1, 2, 7, hierarchy.suggested, hierarchy.best, hierarchy.tree.leaves}:
            found = clusters_of(stage.settle(View(hierarchy.name, clusters))).concordance
            assert hierarchy.judged_concordance[clusters - 1] == pytest.approx(found.estimate)


def test_a_folds_outcomes_have_no_part_in_its_own_predictions(cohort, stage):
    own, time = stage.folds.fold[0] == 0, cohort.outcome.time.copy()
    time[own] = np.random.default_rng(0).permutation(time[own])
    changed = replace(cohort, outcomes=(replace(cohort.outcome, time=time),))
    other = fit_hierarchy(changed, HierarchySettings())
    assert other.folds.rule[0] == stage.folds.rule[0]
    for ours, theirs in zip(stage.by_rule, other.by_rule, strict=True):
        ours, theirs = ours.out_of_fold, theirs.out_of_fold
        assert (ours.suggested[0], ours.best[0]) == (theirs.suggested[0], theirs.best[0])
        risks = [each.fits.place(0, each.leaf[0, own], 12, 3)[1] for each in (ours, theirs)]
        assert risks[0] == pytest.approx(risks[1])


def test_the_figure_is_near_that_on_new_patients(stage):
    cut, new = stage.settle(View()), random_cohort(20_000, seed=9)
    reached = cut.hierarchy.tree.descend(stage.candidates.bins(new.values, len(new)), cut.nodes)
    found = clusters_of(cut).concordance
    assert found.lower < concordance(new.outcome, cut.risks[reached]).estimate < found.upper


def test_a_class_has_an_out_of_fold_figure_and_a_cluster_none(cohort, stage):
    cut = stage.settle(View(classes=3))
    assert {row.held_out for row in describe_groups(clusters_of(cut))} == {None}
    unseen = [row.held_out for row in describe_groups(classes_of(cut))]
    assert sum(each.patients for each in unseen) == len(cohort)
    assert_equal(np.argsort([each.risk.estimate for each in unseen]), [2, 1, 0])


def test_an_edit_by_hand_is_not_called_cross_validated(stage):
    node = int(stage.rule(None).tree.splits[8])
    assert clusters_of(stage.settle(View(clusters=2, opened=(node,)))).judged_on == "apparent"


@pytest.mark.parametrize(("patients", "events"), [(1, 1), (2, 2), (4, 1), (9, 3), (80, 1)])
def test_a_tiny_cohort_gives_one_cluster(patients, events):
    place = np.arange(patients)
    cohort = make_cohort(place + 1, place < events, {"x": place % 3}, holdout=0)
    stage = fit_hierarchy(replace(cohort, split=Split.FOLDS), HierarchySettings())
    assert describe_groups(classes_of(stage.settle(View(classes="auto"))))[0].rule == ((),)
