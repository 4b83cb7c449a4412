"""The hierarchy under delayed entry, against risks that simulated patients truly have."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytics.cohort.follow_up import fitted_horizon, with_origin
from analytics.cohort.model import AGE, Split
from analytics.errors import UserError
from analytics.hierarchy.grouping import clusters_of
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from analytics.survival.cox_risk import fit_risk_model
from tests.cohorts import make_cohort, random_cohort

RATIOS, OTHER = np.array([0.5, 1.5, 4.0]), 0.01


def cumulative(age):
    return np.exp(0.08 * (age - 90))


def true_risk(origin, horizon, ratio, other):
    ages = np.linspace(origin, horizon, 2001)
    own = np.multiply.outer(ratio, cumulative(ages) - cumulative(origin))
    return np.trapezoid(np.exp(-own - other * (ages - origin)), own)


def entering(cohort, entry, origin=None):
    outcomes = (replace(cohort.outcome, entry=entry),)
    return with_origin(replace(cohort, outcomes=outcomes), origin)


def truncated(n, other=0.0, holdout=0.3, seed=0):
    """Only those still free of the event at a random age are ever seen, for up to 12 years."""
    rng = np.random.default_rng(seed)
    group, entry = rng.integers(0, 3, n), rng.uniform(45, 85, n)
    onset = 90 + np.log(rng.exponential(1 / RATIOS[group])) / 0.08
    death = entry + (rng.exponential(1 / other, n) if other else np.inf)
    times, seen = np.stack([entry + rng.uniform(4, 12, n), onset, death]), onset > entry
    columns = {"marker": group[seen], "noise": rng.random(seen.sum())}
    time, status = times.min(axis=0)[seen], times.argmin(axis=0)[seen]
    cohort = make_cohort(time, status, columns, holdout=holdout, unit=AGE)
    return entering(replace(cohort, split=Split.RANDOM), entry[seen])


@pytest.mark.parametrize("other", [0.0, OTHER])
def test_the_true_risk_is_recovered_from_any_origin(other):
    cohort = truncated(120_000, other, holdout=0)
    stage, marker = fit_hierarchy(cohort, HierarchySettings()), {"marker": np.arange(3.0)}
    marker["noise"] = np.full(3, 0.5)
    cox = fit_risk_model(cohort.factors, cohort.values, cohort.outcome, splines=False)
    for origin, horizon in ((None, None), (60, 70), (70, 85)):
        cut = stage.settle(View(clusters=3, origin=origin, horizon=horizon))
        true, grouping = true_risk(cut.origin, cut.horizon, RATIOS, other), clusters_of(cut)
        assert_allclose(cut.risks[cut.nodes][::-1], true, rtol=0.07)
        observed = grouping.curves(grid=np.array([cut.horizon])).risk.estimate[::-1, 0]
        assert_allclose(observed, true, rtol=0.07)
        assert_allclose(cut.stage.smooth.risk(marker, cut.horizon), true, rtol=0.1)
        # Everyone's risk is that of those who reach the origin, not of those who were enrolled.
        share = np.exp(-RATIOS * cumulative(cut.origin))
        assert_allclose(cut.risks[0], np.average(true, weights=share), rtol=0.03)
    assert_allclose(
        cox.risk(marker, stage.horizon), true_risk(stage.origin, stage.horizon, RATIOS, other), 0.1
    )


@pytest.fixture(scope="module")
def small():
    cohort = truncated(3000, OTHER)
    return cohort, fit_hierarchy(cohort, HierarchySettings())


def test_every_cuts_concordance_is_that_of_patients_at_risk_together(small):
    cohort, stage = small
    hierarchy, held_out = stage.rule(None), cohort.held_out
    for clusters in range(1, hierarchy.tree.leaves + 1):
        cut = stage.settle(View(clusters=clusters))
        risk = cut.risks[cut.nodes][cut.membership()]
        direct = concordance(cohort.outcome.take(held_out), risk[held_out]).estimate
        assert hierarchy.held_out_concordance[clusters - 1] == pytest.approx(direct)
        assert clusters_of(cut).concordance.estimate == pytest.approx(direct)


def test_no_risk_falls_with_the_horizon(small):
    risks = [small[1].settle(View(origin=55, horizon=age)).risks for age in range(57, 90)]
    assert (np.diff(risks, axis=0) >= -1e-12).all()


def test_what_is_not_defined_is_refused_with_the_reason(small):
    cohort, stage = small
    assert [each.name for each in stage.by_rule] == ["guided"]
    with pytest.raises(UserError, match="not available with delayed entry"):
        stage.settle(View("logrank"))
    with pytest.raises(UserError, match="not available with delayed entry"):
        fit_hierarchy(cohort, HierarchySettings(criterion="martingale"))
    with pytest.raises(UserError, match="from age 40 to age 60 no training patient was at risk"):
        stage.settle(View(origin=40, horizon=60))
    with pytest.raises(UserError, match="must come after the origin"):
        stage.settle(View(origin=70, horizon=60))


def test_the_default_origin_and_horizon_are_round_and_well_inside_the_data(small):
    assert (small[0].outcome.origin, fitted_horizon(small[0], None)) == (50, 80)


@pytest.mark.parametrize("split", [Split.RANDOM, Split.FOLDS])
def test_one_entry_time_for_everyone_gives_the_hierarchy_that_no_entry_gives(split):
    plain = random_cohort(600, competing=True, holdout=0.3 * (split is Split.RANDOM))
    plain = plain.take(plain.outcome.time > 0)
    plain = replace(plain, split=split)
    later = replace(plain, outcomes=(replace(plain.outcome, time=plain.outcome.time + 32),))
    settings = HierarchySettings(criterion="guided")
    one = fit_hierarchy(plain, settings, 5).rule(None)
    other = fit_hierarchy(entering(later, np.full(len(later), 32.0), 32), settings, 37).rule(None)
    assert (one.leaf == other.leaf).all()
    assert (one.suggested, one.classes) == (other.suggested, other.classes)
    assert_allclose(one.validated_concordance, other.validated_concordance)
    assert_allclose(one.predicted[one.leaf], other.predicted[other.leaf], rtol=0.02)
