import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from analytics.survival.baseline import Baseline, exposures, hazard_steps
from tests.r import run_r


def test_the_baseline_is_rs_efron_estimate_even_with_many_ties():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    moment = np.minimum(rng.exponential(3 * np.exp(-0.5 * x)), 4).astype(int)
    event = (moment < 4) & (rng.random(600) < 0.8)
    r = run_r(
        """fit <- coxph(Surv(t, s) ~ x, d, init = 0.5, iter.max = 0)
        survfit(fit, data.frame(x = 0), ctype = 2)$cumhaz""",
        d={"t": moment + 1, "s": event * 1, "x": x},
    )
    ratio = np.exp(0.5 * x)
    assert_allclose(np.cumsum(hazard_steps(moment, event, ratio)), r, rtol=1e-4)
    assert ratio @ exposures(moment, event, ratio) == pytest.approx(event.sum())


def test_a_risk_over_two_periods_with_a_competing_event_worked_by_hand():
    baseline = Baseline(np.array([1.0, 2]), np.array([0.1, 0.3]), np.array([0.2, 0.2]), (1.0,))
    first = (1 - np.exp(-0.4)) / 2
    second = np.exp(-0.4) * (1 - np.exp(-0.1))
    risks = [baseline.risk(np.array([[2.0], [0.5]]), np.ones(1), t)[0] for t in (0.5, 1, 1.9, 2, 9)]
    assert risks == pytest.approx([0, first, first, first + second, first + second])


@settings(deadline=None, max_examples=40, derandomize=True)
@given(seed=st.integers(0, 10**6), times=st.integers(1, 150))
def test_a_risk_never_falls(seed, times):
    rng = np.random.default_rng(seed)
    steps = rng.exponential(0.1, (2, times)) * (rng.random((2, times)) < rng.random((2, 1)))
    baseline = Baseline.from_steps(np.arange(times) + 1.0, *steps, (times / 2,))
    ratio, other = rng.lognormal(0, 2, (2, 20)), rng.lognormal(0, 2, 20)
    risks = np.array([baseline.risk(ratio, other, t) for t in range(times + 2)])
    assert (np.diff(risks, axis=0) >= -1e-15).all()
    assert risks[0].max() == 0 and risks.max() <= 1
