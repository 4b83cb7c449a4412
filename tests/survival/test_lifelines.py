"""lifelines as a second oracle beside R. It needs nothing else installed."""

import numpy as np
import pandas as pd
import pytest
from lifelines import AalenJohansenFitter, CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test
from lifelines.utils import concordance_index
from numpy.testing import assert_allclose

from analytics.survival.concordance import concordance
from analytics.survival.cox import fit_cox
from analytics.survival.curves import outcome_curves
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import risk_sets
from analytics.survival.tally import tally
from tests.cohorts import make_outcome

GRID = np.array([1.0, 2.5, 5.0])


@pytest.fixture(scope="module")
def d():
    """Simulated, with tied times and tied scores."""
    rng = np.random.default_rng(0)
    x, group = rng.normal(size=500).round(1), rng.integers(0, 3, 500)
    event, end = rng.exponential(8 * np.exp(-x - 0.3 * group)), rng.uniform(1, 9, 500)
    time = np.ceil(4 * np.minimum(event, end)) / 4
    return pd.DataFrame({"x": x, "group": group, "time": time, "event": event < end})


def test_kaplan_meier_and_its_limits(d):
    fitted = KaplanMeierFitter().fit(d.time, d.event, timeline=GRID)
    risk = outcome_curves(make_outcome(d.time, d.event), grid=GRID).risk
    assert_allclose(1 - risk.estimate[0], fitted.survival_function_.iloc[:, 0])
    assert_allclose(1 - np.vstack((risk.upper, risk.lower)).T, fitted.confidence_interval_)


def test_aalen_johansen_and_its_limits_without_ties():
    rng = np.random.default_rng(1)
    time, status = rng.exponential(5, 200), rng.integers(0, 3, 200)
    fitted = AalenJohansenFitter().fit(time, status, 1)
    risk = outcome_curves(make_outcome(time, status), grid=GRID).risk
    assert_allclose(risk.estimate[0], fitted.predict(GRID))
    assert_allclose(
        np.vstack((risk.lower, risk.upper)).T, np.sort(fitted.confidence_interval_.asof(GRID))
    )


def test_cox_coefficients_and_errors(d):
    fitted = CoxPHFitter().fit(d, "time", "event")
    own = fit_cox(d[["x", "group"]].to_numpy(), d.time.to_numpy(), d.event.to_numpy(), "xg")
    assert_allclose(own.coefficients, fitted.params_, rtol=1e-4)
    assert_allclose(np.sqrt(np.diag(own.covariance)), fitted.standard_errors_, rtol=1e-4)


def test_concordance(d):
    own = concordance(make_outcome(d.time, d.event), d.x.to_numpy())
    assert own.estimate == pytest.approx(concordance_index(d.time, -d.x, d.event))


def test_log_rank(d):
    own = log_rank(risk_sets(tally(make_outcome(d.time, d.event), d.group.to_numpy()), 3))
    oracle = multivariate_logrank_test(d.time, d.group, d.event)
    assert (own.statistic, own.p) == pytest.approx((oracle.test_statistic, oracle.p_value))
