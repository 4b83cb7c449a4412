from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from analytics.cohort.model import Kind, Split
from analytics.cohort.parts import deal_repeats
from analytics.comparison.evidence import gather_evidence
from analytics.comparison.settings import ComparisonSettings
from analytics.comparison.stage import fit_comparison
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.kmeans.prediction import judge_clusters
from tests.cohorts import random_cohort
from tests.comparison.two_cohorts import fit_study, patients
from tests.r import run_r

NO_SAMPLES = ComparisonSettings(bootstraps=0)


@pytest.fixture(scope="module")
def small():
    cohort = replace(random_cohort(400, holdout=0, effect=1.5), split=Split.FOLDS)
    glucose = np.nan_to_num(cohort.values["glucose"], nan=100)
    cohort = replace(cohort, values=cohort.values | {"glucose": glucose})
    stage = fit_hierarchy(cohort, HierarchySettings(), horizon=5.005)
    return cohort, stage, fit_comparison(cohort, stage, NO_SAMPLES)


def evidence(small, **view):
    cohort, stage, comparison = small
    grouping = groups_of(stage.settle(View(**view)))
    return grouping, gather_evidence(comparison, grouping, lambda: cohort)


@pytest.mark.parametrize(
    ("events", "settings", "held_out", "split"),
    [
        (333, {}, 0, Split.FOLDS),
        (334, {}, 300, Split.RANDOM),
        (50, {"holdout": 0.3}, 300, Split.RANDOM),
        (50, {"holdout": 0}, 0, Split.RANDOM),
        (50, {"validation_column": "later"}, 500, Split.GIVEN),
    ],
)
def test_patients_are_held_out_by_default_only_where_100_events_would_be(
    tmp_path, events, settings, held_out, split
):
    frame = patients(1000, 0).assign(diabetes=np.arange(1000) < events, later=np.arange(1000) % 2)
    cohort = fit_study(tmp_path / "study", frame, (), **settings).cohort()
    assert (cohort.held_out.sum(), cohort.split) == (held_out, split)


def test_cox_is_refitted_on_the_hierarchys_folds_and_paired_within_them_as_in_r(small):
    cohort, stage, _ = small
    grouping, found = evidence(small, classes=3)
    own, cox = found.accuracies.models[0], found.accuracies["cox"]
    columns = {f"fold{i}": fold for i, fold in enumerate(stage.folds.fold, 1)}
    columns |= {f"own{i}": risk for i, risk in enumerate(grouping.replay.risk, 1)}
    r = run_r(
        f"""
        w <- rttright(Surv(time, status) ~ 1, d, times = 5.005)
        judge <- function(repeats, predict) {{
          c <- brier <- 0; influence <- numeric(nrow(d))
          for (i in 1:repeats) for (k in 0:4) {{
            out <- d[[paste0("fold", i)]] == k
            h <- transform(d[out, ], risk = predict(i, out))
            fit <- concordance(Surv(time, status) ~ risk, h, reverse = TRUE, influence = 1)
            c <- c + fit$concordance / 5 / repeats
            influence[out] <- influence[out] + fit$dfbeta / 5 / repeats
            loss <- ((h$status == 1 & h$time <= 5.005) - h$risk)^2
            brier <- brier + sum(w[out] * loss) / sum(w) / repeats
          }}
          list(c = c, influence = influence, brier = brier)
        }}
        own <- judge({own.repeats}, function(i, out) d[[paste0("own", i)]][out])
        cox <- judge({cox.repeats}, function(i, out) {{
          fit <- coxph(Surv(time, status) ~ age + glucose + smoker + factor(site), d[!out, ],
                       model = TRUE)
          1 - as.vector(summary(survfit(fit, d[out, ]), times = 5.005)$surv)
        }})
        c(own$c, cox$c, sqrt(sum((cox$influence - own$influence)^2)), own$brier, cox$brier)
        """,
        d={"time": cohort.outcome.time, "status": cohort.outcome.status} | cohort.values | columns,
    )
    ours = own.concordance.estimate, cox.concordance.estimate, cox.difference.se
    assert_allclose([*ours, own.brier.estimate, cox.brier.estimate], r, atol=1e-5)
    assert own.model == "classes" and own.concordance == grouping.concordance
    assert all(model.repeats for model in found.accuracies.models)


def test_no_model_learns_from_the_patients_who_judge_it(small):
    _, stage, _ = small
    cohort = replace(random_cohort(400, holdout=0, effect=1.5), split=Split.FOLDS)
    own = np.flatnonzero(stage.folds.fold[0] == 0)
    changed, watched = own[::2], own[1::2]
    values = {name: column.copy() for name, column in cohort.values.items()}
    time = cohort.outcome.time.copy()
    for column in (values["age"], values["glucose"], time):
        column[changed] = 1.5 * np.random.default_rng(0).permutation(column[changed])
    tampered = replace(cohort, values=values, outcomes=(replace(cohort.outcome, time=time),))
    first, second = (
        (*fit_comparison(each, stage, NO_SAMPLES).models, *judge_clusters(each, (), 5.005, 1)[1])
        for each in (cohort, tampered)
    )
    assert np.isnan(values["glucose"][watched]).any() and len(first) == 10
    for before, after in zip(first, second, strict=True):
        assert_equal(before.risk[0, watched], after.risk[0, watched])
        assert (before.risk[0] != after.risk[0]).mean() > 0.5


def test_the_kmeans_stage_has_the_same_folds_and_so_the_same_cox_model(small):
    cohort, stage, _ = small
    assert_equal(deal_repeats(cohort, 1), stage.folds.fold)
    numbers = replace(cohort, factors=tuple(f for f in cohort.factors if f.kind is Kind.NUMBER))
    cox = next(m for m in fit_comparison(numbers, stage, NO_SAMPLES).models if m.model == "cox")
    assert judge_clusters(numbers, (), 5.005, 1)[0][0].of("cox").concordance == cox.concordance


def test_classes_are_tested_out_of_fold_and_clusters_are_not(small):
    grouping, classes = evidence(small, classes=3)
    assert classes.on == classes.groups_on == "cross-validated" and classes.verdict.useful
    sizes = [group.patients for group in classes.contrasts.clusters]
    assert sizes == np.bincount(grouping.unseen.group).tolist()
    assert sizes != np.bincount(grouping.membership()).tolist()
    clusters = evidence(small)[1]
    assert (clusters.on, clusters.groups_on) == ("cross-validated", "apparent")
    assert "only classes" in clusters.contrasts.reason


def test_a_view_edited_by_hand_is_not_paired_with_cross_validated_models(small):
    found = evidence(small, clusters=2, opened=(1, 2, 3, 6))[1]
    assert found.on == "apparent" and found.verdict.useful is None
    assert found.accuracies["cox"].concordance and not found.accuracies["cox"].difference


def test_out_of_fold_patients_are_calibrated_against_their_own_predictions(small):
    grouping, found = evidence(small, classes=3)
    replay, calibration = grouping.replay, found.calibration
    sizes = [each.patients for each in sorted(calibration.groups, key=lambda each: each.id)]
    repeat = next(i for i, own in enumerate(replay.group) if np.bincount(own).tolist() == sizes)
    for each in calibration.groups:
        theirs = replay.risk[repeat][replay.group[repeat] == each.id - 1]
        assert each.predicted == pytest.approx(theirs.mean())
    assert calibration.predicted == pytest.approx(replay.risk[repeat].mean())
    for horizon in (2.0, 5.005):
        overall = evidence(small, classes=3, horizon=horizon)[1].calibration
        assert overall.predicted == pytest.approx(overall.observed.estimate, abs=0.02)
