import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytics.survival.grouped_hazards import fit_against, fit_groups, proportional_hazards
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import risk_sets, timeline
from analytics.survival.significance import holm
from analytics.survival.tally import tally
from tests.cohorts import make_outcome
from tests.r import run_r


def grouped(n, seed, digits, shapes=(1.0, 1.0, 1.6, 0.7)):
    rng = np.random.default_rng(seed)
    group = rng.integers(0, 4, n)
    event = np.array([8.0, 5.0, 6.0, 12.0])[group] * rng.weibull(np.array(shapes)[group])
    times = np.stack([rng.uniform(0, 15, n), event, rng.exponential(30, n)])
    return {"time": times.min(axis=0).round(digits), "status": times.argmin(axis=0), "group": group}


def sets_of(data, **limits):
    return risk_sets(tally(make_outcome(data["time"], data["status"]), data["group"]), 4, **limits)


@pytest.fixture(scope="module", params=[0, 4], ids=["tied", "untied"])
def case(request):
    data = grouped(600, 1, request.param)
    return sets_of(data), run_r(
        """
        d$y <- Surv(d$time, d$status == 1)
        fit <- coxph(y ~ factor(group), d)
        two <- coxph(y ~ I(group %% 2) + I(group %/% 2), d)
        list(log_rank = survdiff(y ~ group, d)$chisq, p = survdiff(y ~ group, d)$pvalue,
             coef = unname(coef(fit)), var = vcov(fit), loglik = fit$loglik[2],
             zph = unname(cox.zph(fit)$table["GLOBAL", ]), two = unname(coef(two)),
             hazard = max(survfit(two, data.frame(group = 3))$cumhaz))
        """,
        d=data,
    )


def test_log_rank_worked_by_hand():
    # Group 1 is at risk 3/6, 3/5 (two tied events) and 1/2: U = 2 - 2.2, V = 0.25 + 0.36 + 0.25.
    outcome = make_outcome([4, 1, 2, 5, 2, 3], [1, 1, 1, 0, 1, 2])
    test = log_rank(risk_sets(tally(outcome, np.array([1, 0, 1, 0, 0, 1])), 2))
    assert (test.statistic, test.df) == (pytest.approx(0.2**2 / 0.86), 1)


def test_log_rank_agrees_with_r(case):
    sets, r = case
    test = log_rank(sets)
    assert_allclose([test.statistic, test.p], [r["log_rank"][0], r["p"][0]], rtol=1e-8)


def test_hazard_ratios_agree_with_r(case):
    sets, r = case
    fit = fit_against(sets, 0)
    assert_allclose(fit.beta, r["coef"], atol=1e-6)
    assert_allclose(fit.inverse_information(), r["var"], atol=1e-7)
    assert fit.log_likelihood == pytest.approx(r["loglik"][0])


def test_additive_model_and_its_cumulative_hazard_agree_with_r(case):
    sets, r = case
    fit = fit_groups(sets, np.array([[0, 0], [1, 0], [0, 1], [1, 1]], dtype=float))
    assert_allclose(fit.beta, r["two"], atol=1e-6)
    assert fit.cumulative_hazard(3)[-1] == pytest.approx(r["hazard"][0], rel=1e-6)


def test_known_hazard_ratios_act_as_an_offset_in_r():
    data = grouped(400, 5, 0) | {"known": np.random.default_rng(0).normal(size=400)}
    counts = tally(make_outcome(data["time"], data["status"]), np.arange(400))
    group, known = data["group"][counts.group], data["known"][counts.group]
    fit = fit_against(timeline(counts, 100).risk_sets(group, 4, np.exp(known)), 0)
    model = "coxph(Surv(time, status == 1) ~ factor(group) + offset(known), d)"
    assert_allclose(fit.beta, run_r(f"unname(coef({model}))", d=data), atol=1e-6)


def test_proportional_hazards_agrees_with_cox_zph(case):
    sets, r = case
    test = proportional_hazards(sets).test
    assert_allclose([test.statistic, test.df, test.p], r["zph"], rtol=1e-5)


def test_drift_has_the_direction_of_each_hazard_and_no_favoured_group():
    sets = sets_of(grouped(3000, 2, 3))
    z = proportional_hazards(sets).z
    assert z[2] > 5 and z[3] < -5
    assert_allclose(proportional_hazards(sets.take(np.arange(4)[::-1])).z, z[::-1], atol=1e-4)


def test_merging_event_times_changes_little():
    data = grouped(20_000, 3, 6)
    exact, merged = sets_of(data), sets_of(data, most_cells=4 * 300)
    assert merged.merged and not exact.merged and len(merged.time) <= 300
    assert_allclose(*(fit_against(s, 0).beta for s in (merged, exact)), atol=1e-3)
    assert log_rank(merged).statistic == pytest.approx(log_rank(exact).statistic, rel=0.01)
    statistics = [proportional_hazards(s).test.statistic for s in (merged, exact)]
    assert statistics[0] == pytest.approx(statistics[1], rel=0.01)


def test_groups_that_never_meet_or_fail_at_once_have_no_test():
    apart = risk_sets(tally(make_outcome([1, 2, 3], [0, 1, 1]), np.array([0, 1, 1])), 2)
    at_once = risk_sets(tally(make_outcome([1, 1, 2, 2], [1, 1, 0, 0]), np.array([0, 1, 0, 1])), 2)
    assert log_rank(apart) is None
    assert proportional_hazards(at_once) is None


def test_holm_counts_the_tests_that_could_not_be_made():
    assert_allclose(holm(np.array([0.03, np.nan, 0.01, 0.012])), [0.06, np.nan, 0.04, 0.04])
