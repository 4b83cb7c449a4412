from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytics.cohort.follow_up import tie_times
from analytics.survival.censoring import known_at
from analytics.survival.curves import median_follow_up, median_time, outcome_curves
from tests.cohorts import make_outcome, random_cohort
from tests.r import run_r

SEVEN = make_outcome([9, 3, 1, 1, 6, 6, 8], [1, 0, 1, 0, 1, 1, 0])
GRID = np.array([0.5, 1.0, 2.37, 5.0, 9.0])


def test_seven_patients_worked_by_hand():
    result = outcome_curves(SEVEN, grid=np.array([0.0, 1, 6, 9, 20]))
    assert result.at_risk[0].tolist() == [7, 7, 4, 1, 0]
    assert_allclose(result.risk.estimate[0], [0, 1 / 7, 4 / 7, 1, np.nan])
    assert_allclose(result.hazard.estimate[0, :4], np.cumsum([0, 1 / 7, 1 / 4 + 1 / 3, 1]))
    assert (result.events[0], result.person_time[0]) == (4, 34)


def test_risk_past_the_last_follow_up_is_not_estimable():
    risk = outcome_curves(make_outcome([1, 2], [1, 0]), grid=np.array([3.0])).risk_at(0)
    assert risk.estimate is None
    assert risk.note == "nobody was followed this long"


@pytest.mark.parametrize(
    ("status", "risk"), [([0, 0, 1], None), ([1, 1, 1], 1), ([2, 1, 2], 1 / 3)]
)
def test_a_last_event_settles_later_risks_only_if_nobody_was_censored(status, risk):
    found = outcome_curves(make_outcome([1, 2, 3], status), grid=np.array([10.0])).risk_at(0)
    assert found.estimate == pytest.approx(risk)


def test_a_group_without_events_gets_an_upper_bound():
    risk = outcome_curves(make_outcome([5] * 100, [0] * 100), grid=np.array([4.0])).risk_at(0)
    assert (risk.estimate, risk.lower) == (0, 0)
    assert risk.upper == pytest.approx(0.0362, abs=1e-4)  # Clopper-Pearson for 0 of 100


def test_kaplan_meier_and_nelson_aalen_match_r():
    cohort = random_cohort(600)
    outcome, site = cohort.outcome, cohort.values["site"].astype(int)
    r = run_r(
        """
        f <- function(...) summary(survfit(Surv(t, s) ~ g, d, ...), times = c(1, 2.37, 5, 9))
        km <- f(conf.type = "log-log"); na <- f(ctype = 2)
        list(n = km$n.risk, s = km$surv, lo = km$lower, hi = km$upper, h = na$cumhaz,
             se = na$std.chaz, median = quantile(survfit(Surv(t, 1 - s) ~ 1, d), .5)$quantile)
        """,
        d={"t": outcome.time, "s": outcome.status, "g": site},
    )
    ours = outcome_curves(outcome, site, 4, GRID[1:])
    assert_allclose(ours.at_risk.ravel(), r["n"])
    assert_allclose(1 - ours.risk.estimate.ravel(), r["s"], atol=1e-9)
    assert_allclose(1 - ours.risk.upper.ravel(), r["lo"], atol=1e-9)
    assert_allclose(1 - ours.risk.lower.ravel(), r["hi"], atol=1e-9)
    assert_allclose(ours.hazard.estimate.ravel(), r["h"], atol=1e-9)
    upper = r["h"] * np.exp(1.959964 * r["se"] / r["h"])
    assert_allclose(ours.hazard.upper.ravel(), upper, atol=1e-6)
    assert median_follow_up(outcome) == pytest.approx(r["median"][0])


def test_aalen_johansen_matches_r():
    outcome = random_cohort(600, competing=True).outcome
    r = run_r(
        """
        f <- summary(survfit(Surv(t, factor(s)) ~ 1, d, conf.type = "log-log"),
                     times = c(.5, 1, 2.37, 5, 9))
        list(p = f$pstate[, 2], lo = f$lower[, 2], hi = f$upper[, 2])
        """,
        d={"t": outcome.time, "s": outcome.status},
    )
    risk = outcome_curves(outcome, grid=GRID).risk
    assert_allclose(risk.estimate[0], r["p"], atol=1e-9)
    assert_allclose(risk.lower[0], r["lo"], atol=1e-9)
    assert_allclose(risk.upper[0], r["hi"], atol=1e-9)


def test_medians_by_hand():
    assert median_time(SEVEN)[0] == 6
    assert median_time(make_outcome([1, 2, 3, 4], [1, 1, 1, 1]))[0] == 2.5
    assert median_time(make_outcome([1, 2, 3, 4], [1, 0, 0, 0]))[0] is None


def test_the_medians_limits_match_r():
    rng, outcomes = np.random.default_rng(0), []
    for patients in (5, 8, 12, 20, 60, 400) * 4:
        time = rng.exponential(size=patients).round(1) + 0.1
        outcomes.append(make_outcome(time, (rng.random(patients) < 0.7) * 1))
    r = run_r(
        """fit <- survfit(Surv(t, s) ~ g, d, conf.type = "log-log")
        found <- unname(do.call(cbind, quantile(fit, 0.5)))
        ifelse(is.na(found), -1, found)""",
        d={
            "t": np.concatenate([each.time for each in outcomes]),
            "s": np.concatenate([each.status for each in outcomes]),
            "g": np.repeat(range(len(outcomes)), [len(each.time) for each in outcomes]),
        },
    )
    assert (r[:, 2] == -1).any() and (r[:, 2] > 0).any()
    assert_allclose([[time or -1 for time in median_time(each)] for each in outcomes], r)


def test_the_medians_limits_ignore_events_before_the_origin():
    """With two at risk there, a risk of 0 has an upper bound above a half. R has the limits."""
    time = np.append([3.0, 4.0], np.arange(11.0, 31))
    entry = np.append([0.0] * 4, [10.5] * 18)
    outcome = replace(make_outcome(time, [1] * 22), entry=entry, origin=10.0)
    r = run_r(
        """fit <- survfit(Surv(e, t, s) ~ 1, d, conf.type = "log-log", start.time = 10)
        unname(unlist(quantile(fit, 0.5)))""",
        d={"e": entry, "t": time, "s": outcome.status},
    )
    assert_allclose(median_time(outcome), r)


def test_times_equal_up_to_rounding_are_ties():
    assert tie_times(np.array([0.1 + 0.2, 0.3, 0.31])).tolist() == [0.3, 0.3, 0.31]


@pytest.mark.parametrize("competing", [False, True])
def test_censoring_weights_reproduce_the_observed_risk(competing):
    outcome = random_cohort(500, competing=competing).outcome
    had_event, weight = known_at(outcome, 5.0)
    risk = outcome_curves(outcome, grid=np.array([5.0])).risk_at(0).estimate
    assert weight.mean() == pytest.approx(1)
    assert (had_event * weight).mean() == pytest.approx(risk)
