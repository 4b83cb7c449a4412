"""Each estimator under delayed entry: by hand, and against R's Surv(entry, time, event)."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from analytics.cohort.model import Outcome
from analytics.survival.censoring import known_at
from analytics.survival.concordance import concordance
from analytics.survival.cox import fit_cox
from analytics.survival.curves import median_follow_up, outcome_curves
from analytics.survival.grouped_hazards import fit_against, proportional_hazards
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import risk_sets
from analytics.survival.tally import tally
from tests.r import run_r

# Events at 3, 5, 6 and 8 among 3, 4, 3 and 1: whoever enters at 3 or at 6 is not yet at risk there.
BY_HAND = Outcome(
    "event",
    time=np.array([5.0, 3, 6, 7, 8, 2, 6]),
    status=np.array([1, 1, 1, 0, 1, 0, 0]),
    entry=np.array([0.0, 1, 2, 3, 6, 0, 4]),
    origin=0.0,
)


def test_a_curve_worked_by_hand():
    found = outcome_curves(BY_HAND, grid=np.array([0.0, 3, 5, 6, 8]))
    assert found.at_risk[0].tolist() == [2, 3, 4, 3, 1]
    assert found.fewest[0].tolist() == [2, 2, 2, 2, 1]
    assert_allclose(found.risk.estimate[0], [0, 1 / 3, 1 / 2, 2 / 3, 1])
    assert (found.patients[0], found.events[0], found.person_time[0]) == (7, 4, 21)
    later = outcome_curves(BY_HAND.since(3), grid=np.array([3.0, 5, 6]))
    assert_allclose(later.risk.estimate[0], [0, 1 / 4, 1 / 2])
    assert later.at_risk[0].tolist() == [3, 4, 3]
    assert median_follow_up(BY_HAND) == 4.0


def test_no_risk_is_given_across_a_time_when_nobody_was_at_risk():
    outcome = Outcome("e", np.array([1.0, 2, 5, 6]), np.array([1, 0, 1, 0]))
    outcome = replace(outcome, entry=np.array([0.0, 0, 3, 3]), origin=0.0)
    found = outcome_curves(outcome, grid=np.array([2.0, 5]))
    assert found.risk_at(0, 0).estimate == 0.5
    assert found.risk_at(0, 1).estimate is None
    assert known_at(outcome, 5)[1].mean() < 1


def test_concordance_worked_by_hand():
    # The event at 3 beats one of two, that at 5 two of three, and that at 6 both of two.
    assert concordance(BY_HAND, np.array([5.0, 4, 3, 1, 9, 9, 6])).estimate == pytest.approx(4 / 7)
    assert concordance(BY_HAND, np.array([5.0, 4, 3, 1, 9, 9, 2])).estimate == pytest.approx(6 / 7)


def test_weights_rebuild_those_event_free_at_the_origin():
    had_event, weight = known_at(BY_HAND.since(3), 5.5)
    assert_allclose(weight / 7, [1 / 4, 0, 1 / 4, 1 / 4, 0, 0, 1 / 4])
    assert (had_event * weight).mean() == pytest.approx(1 / 4)


def test_an_entry_of_zero_changes_nothing():
    rng = np.random.default_rng(1)
    plain = Outcome("e", rng.integers(1, 30, 400) * 1.0, rng.integers(0, 3, 400), competing=True)
    group, x = rng.integers(0, 3, 400), rng.normal(size=(400, 2))

    def results(outcome):
        found = outcome_curves(outcome, group, 3)
        cox = fit_cox(x, outcome.time, outcome.event, "ab", outcome.entry)
        yield from (found.risk.lower, found.hazard.upper, found.at_risk, found.person_time)
        yield from (cox.coefficients, cox.baseline, known_at(outcome, 20)[1])
        yield concordance(outcome, x[:, 0]).lower
        yield risk_sets(tally(outcome, group), 3).at_risk

    zero = replace(plain, entry=np.zeros(400), origin=0.0)
    for own, expected in zip(results(zero), results(plain), strict=True):
        assert_array_equal(own, expected)


@pytest.fixture(scope="module")
def flchain():
    """Time is age in days, so that there are ties. Circulatory deaths compete with the others."""
    r = run_r(
        """
        d <- subset(flchain, futime > 0)
        d$entry <- d$age * 365; d$exit <- d$entry + d$futime
        d$status <- ifelse(d$death == 0, 0, ifelse(d$chapter == "Circulatory", 1, 2))
        d$group <- (d$flc.grp > 5) + (d$flc.grp > 9); d$male <- as.numeric(d$sex == "M")
        d$id <- seq_len(nrow(d))
        at <- c(65.5, 70, 80) * 365; from <- 60 * 365 + 0.5
        y <- Surv(d$entry, d$exit, d$death)
        km <- summary(survfit(y ~ group, d, start.time = from, conf.type = "log-log"), times = at)
        aj <- survfit(Surv(entry, exit, factor(status)) ~ 1, d, id = id, start.time = from,
                      se.fit = FALSE)
        cox <- coxph(y ~ kappa + male, d); groups <- coxph(y ~ factor(group), d)
        ranked <- concordance(y ~ kappa, d, reverse = TRUE)
        list(d = as.list(d[c("entry", "exit", "death", "status", "group", "male", "kappa")]),
             risk = 1 - km$surv, lower = 1 - km$upper, incidence = summary(aj, at)$pstate[, 2],
             at_risk = sapply(at, function(t) sum(d$entry < t & d$exit >= t)),
             beta = unname(coef(cox)), covariance = unname(vcov(cox)),
             hazard = summary(survfit(cox, data.frame(kappa = mean(d$kappa), male = mean(d$male)),
                                      se.fit = FALSE), at)$cumhaz,
             groups = unname(coef(groups)), zph = cox.zph(groups)$table[1, 1],
             score = coxph(y ~ factor(group), d, ties = "breslow")$score,
             concordance = c(ranked$concordance, sqrt(ranked$var)))
        """
    )
    d = r["d"]
    return r, Outcome("death", d["exit"], d["death"].astype(int), entry=d["entry"], origin=21900.5)


AGES = np.array([65.5, 70, 80]) * 365


def test_curves_agree_with_r(flchain):
    r, outcome = flchain
    found = outcome_curves(outcome, r["d"]["group"].astype(int), 3, AGES)
    assert_allclose(found.risk.estimate.ravel(), r["risk"])
    assert_allclose(found.risk.lower.ravel(), r["lower"])
    assert_array_equal(found.at_risk.sum(axis=0), r["at_risk"])
    causes = replace(outcome, status=r["d"]["status"].astype(int), competing=True)
    assert_allclose(outcome_curves(causes, grid=AGES).risk.estimate[0], r["incidence"])
    had_event, weight = known_at(causes, AGES[-1])
    assert_allclose([(had_event * weight).mean(), weight.mean()], [r["incidence"][-1], 1])


def test_cox_models_and_tests_agree_with_r(flchain):
    r, outcome = flchain
    x = np.column_stack([r["d"]["kappa"], r["d"]["male"]])
    cox = fit_cox(x, outcome.time, outcome.event, "ab", outcome.entry)
    assert_allclose(cox.coefficients, r["beta"], rtol=1e-5)
    assert_allclose(cox.covariance, r["covariance"], rtol=1e-4)
    assert_allclose(cox.baseline_at(AGES), r["hazard"], rtol=1e-5)
    sets = risk_sets(tally(outcome, r["d"]["group"].astype(int)), 3)
    assert_allclose(fit_against(sets, 0).beta, r["groups"], rtol=1e-5)
    assert_allclose(proportional_hazards(sets).test.statistic, r["zph"], rtol=1e-4)
    # survdiff takes no entry times. The score test differs from it by the correction for ties.
    assert_allclose(log_rank(sets).statistic, r["score"], rtol=1e-3)


def test_concordance_and_its_error_agree_with_r(flchain):
    r, outcome = flchain
    found = concordance(outcome, r["d"]["kappa"])
    assert_allclose([found.estimate, found.se], r["concordance"], rtol=1e-6)
