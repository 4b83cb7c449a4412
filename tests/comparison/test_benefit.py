import numpy as np
import pytest
from numpy.testing import assert_allclose

from analytics.comparison.accuracy import Entry, judge
from analytics.comparison.benefit import THRESHOLDS, net_benefits
from analytics.survival.prediction import Prediction
from tests.cohorts import make_outcome, random_cohort
from tests.r import run_r


def benefits(outcome, risk, horizon):
    model = judge(Entry("a", "a", Prediction(risk, risk, ())), outcome)
    return net_benefits([model], outcome, horizon)


def test_net_benefit_worked_by_hand():
    # At 40%, four of six are flagged. Their risk is 1 - 3/4 x 1/2, since one is censored between.
    outcome = make_outcome([1, 2, 3, 9, 4, 9], [1, 0, 1, 0, 1, 0])
    found = benefits(outcome, np.array([0.8, 0.4, 0.5, 0.6, 0.39, 0.1]), 5)
    at = THRESHOLDS.tolist().index
    assert found["a"][at(0.4)] == pytest.approx(4 / 6 * (5 / 8 - 3 / 8 * 0.4 / 0.6))
    assert found["a"][at(0.8)] == pytest.approx(1 / 6) and found["a"][at(0.81)] == 0
    everyone = 1 - 5 / 6 * 3 / 4 * 2 / 3
    assert found["all"][at(0.2)] == pytest.approx(everyone - (1 - everyone) / 4)


def test_net_benefit_with_competing_events_agrees_with_r():
    cohort = random_cohort(900, competing=True)
    outcome, risk = cohort.outcome, (cohort.values["age"] / 100) ** 3
    r = run_r(
        """sapply(1:30 / 100, function(p) {
          own <- summary(survfit(Surv(time, factor(status)) ~ 1, d[d$risk >= p, ]), times = 5)
          mean(d$risk >= p) * (own$pstate[, 2] - (1 - own$pstate[, 2]) * p / (1 - p))
        })""",
        d={"time": outcome.time, "status": outcome.status, "risk": risk},
    )
    assert_allclose(benefits(outcome, risk, 5)["a"][:30], r, atol=1e-12)
