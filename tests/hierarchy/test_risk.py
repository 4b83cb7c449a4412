"""Predicted risks against those that simulated patients truly have."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from analytics.hierarchy.settings import Criterion, HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from tests.cohorts import make_cohort, random_cohort


def fitted(onset, lost, columns, horizon=5.0):
    cohort = make_cohort(np.minimum(onset, lost), onset <= lost, columns, holdout=0)
    return fit_hierarchy(cohort, HierarchySettings(), horizon)


def mean_risks(stage, group, **view):
    cut = stage.settle(View(**view))
    return np.bincount(group, cut.risks[cut.nodes][cut.membership()]) / np.bincount(group)


@settings(deadline=None, max_examples=12, derandomize=True)
@given(seed=st.integers(0, 10**6), n=st.integers(60, 1500), competing=st.booleans())
def test_no_nodes_risk_falls_as_the_horizon_grows(seed, n, competing):
    stage = fit_hierarchy(random_cohort(n, seed, competing=competing), HierarchySettings())
    times = np.linspace(stage.first_event, stage.last_training_time, 40)
    times = np.sort([*times, stage.horizon, np.nextafter(stage.horizon, 0)])
    for hierarchy in stage.by_rule:
        risks = np.array([hierarchy.risks(time, stage.horizon) for time in times])
        assert (np.diff(risks, axis=0) >= -1e-11).all()
        assert risks.min() >= 0 and risks.max() <= 1


def test_known_risks_are_met_to_a_tenth_even_in_small_extreme_groups():
    rng = np.random.default_rng(1)
    group, true = rng.choice(3, 100_000, p=[0.2, 0.77, 0.03]), np.array([0.02, 0.2, 0.7])
    onset = rng.exponential(-5 / np.log1p(-true[group]))
    columns = {"marker": group, "noise": rng.random(len(group))}
    stage = fitted(onset, rng.uniform(3, 10, len(group)), columns)
    for rule in (Criterion.LOGRANK, Criterion.GUIDED):
        assert_allclose(mean_risks(stage, group, criterion=rule, clusters=3), true, rtol=0.1)


@pytest.mark.parametrize("rule", Criterion)
@pytest.mark.parametrize("tied", [False, True])
def test_a_real_difference_in_a_small_cohort_is_not_shrunk_away(rule, tied):
    rng, group = np.random.default_rng(0), np.arange(300) % 2
    event = np.arange(300) // 2 < np.where(group, 90, 45)
    onset = np.where(event, 5 if tied else rng.uniform(0, 5, 300), np.inf)
    # The martingale rule would first peel off noise, and split the marker in many small pieces.
    noise = rng.random(300) * (rule is not Criterion.MARTINGALE)
    stage = fitted(onset, 6, {"marker": group, "noise": noise})
    risks = mean_risks(stage, group, criterion=rule, clusters=99)
    assert_allclose(risks, [0.3, 0.6], atol=0.03)


def test_hazards_that_cross_keep_their_own_shapes_and_the_order_follows_the_horizon():
    rng, group = np.random.default_rng(0), np.arange(8000) % 2
    shape, scale = np.array([0.8, 1.8]), np.array([14.0, 7.0])
    onset = scale[group] * rng.weibull(shape[group])
    stage, tops = fitted(onset, 10, {"marker": group}), []
    for horizon in (1.5, 5, 9):
        true = -np.expm1(-((horizon / scale) ** shape))
        assert_allclose(mean_risks(stage, group, clusters=2, horizon=horizon), true, atol=0.025)
        cut = stage.settle(View(clusters=2, horizon=horizon))
        tops.append(group[cut.membership() == 0][0])
    assert (tops[0], tops[2]) == (0, 1)


@pytest.mark.parametrize("alone", [0.0, 0.4])
def test_auto_finds_an_interaction_that_the_smooth_model_lacks(alone):
    rng, n = np.random.default_rng(2), 6000
    a, b, x = rng.random(n) < 0.3, rng.random(n) < 0.3, rng.normal(size=n)
    hazard = 0.03 * np.exp(alone * a + alone * b + 1.5 * (a & b))
    stage = fitted(rng.exponential(1 / hazard), rng.uniform(3, 10, n), {"a": a, "b": b, "x": x})
    true = np.bincount(a + 2 * b, -np.expm1(-5 * hazard)) / np.bincount(a + 2 * b)
    assert_allclose(mean_risks(stage, a + 2 * b), true, atol=0.06)


def test_auto_leaves_the_guided_rule_where_only_another_can_see_the_pattern():
    rng, n = np.random.default_rng(0), 6000
    a, x = rng.random(n) < 0.25, rng.normal(size=n)
    hazard = 0.05 * np.exp(0.5 * a + x * np.where(a, 1.0, -0.4))
    assert fitted(rng.exponential(1 / hazard), 6, {"a": a, "x": x}).opens_on != "guided"
