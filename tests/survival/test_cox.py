import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from analytics.cohort.model import Kind, RiskFactor
from analytics.errors import NotEstimable
from analytics.survival.cox import fit_cox
from analytics.survival.cox_risk import fit_risk_model
from tests.cohorts import make_outcome, random_cohort
from tests.r import run_r


def complete(n=600, competing=False):
    """Heavily tied times and no gaps."""
    cohort = random_cohort(n, competing=competing)
    values = {name: np.nan_to_num(x, nan=100.0) for name, x in cohort.values.items()}
    outcome = make_outcome(np.ceil(cohort.outcome.time * 4) / 4, cohort.outcome.status)
    frame = pd.DataFrame({**values, "time": outcome.time, "status": outcome.status})
    return cohort.factors, values, outcome, frame


def number(name):
    return RiskFactor(name, name, Kind.NUMBER)


def test_six_patients_worked_by_hand():
    # With r = exp(beta), Efron's likelihood is r/(3r+3) * r/(r+3) * 1/(r/2+5/2).
    x = np.array([[0.0], [1], [1], [0], [1], [0]])
    time, event = np.array([9.0, 1, 6, 6, 1, 8]), np.array([1, 1, 1, 1, 0, 0], dtype=bool)
    model = fit_cox(x, time, event, ["x"])
    r = np.exp(model.coefficients[0])
    assert -(r**3) + 23 * r + 30 == pytest.approx(0, abs=1e-3)
    assert model.log_likelihood == pytest.approx(np.log(2 * r**2 / (3 * r + 3) / (r + 3) / (r + 5)))


def test_coefficients_covariance_and_risk_agree_with_r():
    factors, values, outcome, frame = complete()
    r = run_r(
        """fit <- coxph(Surv(time, status) ~ age + glucose + smoker + factor(site), d)
        list(beta = coef(fit), var = vcov(fit), loglik = fit$loglik,
             risk = 1 - c(summary(survfit(fit, d[1:9, ]), times = 5)$surv))""",
        d=frame,
    )
    model = fit_risk_model(factors, values, outcome)
    assert model.notes == ()
    assert_allclose(model.event.coefficients, r["beta"], atol=1e-6)
    assert_allclose(model.event.covariance, r["var"], atol=1e-6)
    assert_allclose([model.event.null_log_likelihood, model.event.log_likelihood], r["loglik"])
    assert_allclose(model.risk(values, 5)[:9], r["risk"], atol=1e-6)


def test_splines_agree_with_r_inside_and_outside_the_knots():
    factors, values, outcome, frame = complete()
    new = {"age": np.array([-10.0, 40, 55, 70, 130]), "glucose": np.array([20.0, 90, 99, 120, 200])}
    r = run_r(
        """fit <- coxph(Surv(time, status) ~ splines::ns(age, 3) + splines::ns(glucose, 3), d)
        list(loglik = fit$loglik[2], score = predict(fit, new))""",
        d=frame,
        new=new,
    )
    model = fit_risk_model(factors[:2], values, outcome, splines=True)
    assert_allclose(model.event.log_likelihood, r["loglik"])
    assert_allclose(model.score(new), r["score"], atol=1e-5)


@pytest.mark.parametrize(("tied", "tolerance"), [(True, 1e-6), (False, 1e-3)])
def test_risk_with_competing_events_agrees_with_r(tied, tolerance):
    factors, values, outcome, frame = complete(competing=True)
    if not tied:
        frame["time"] += np.random.default_rng(0).random(len(frame))
        outcome = make_outcome(frame["time"], outcome.status)
    r = run_r(
        """both <- lapply(1:2, function(cause)
            survfit(coxph(Surv(time, status == cause) ~ age + glucose, d), d[1:5, ]))
        step <- lapply(both, function(s) apply(rbind(0, s$cumhaz[s$time <= 8, ]), 2, diff))
        all <- step[[1]] + step[[2]]
        free <- exp(all - apply(all, 2, cumsum))
        colSums(free * (1 - exp(-all)) * step[[1]] / all, na.rm = TRUE)""",
        d=frame,
    )
    model = fit_risk_model(factors[:2], values, outcome)
    assert_allclose(model.risk(values, 8)[:5], r, atol=tolerance)


def test_one_value_in_two_units_is_left_out_and_named():
    factors, values, outcome, _ = complete()
    values |= {"mmol": (values["glucose"] / 18).round(3), "same": np.full(600, 0.1)}
    values["blank"] = np.full(600, np.nan)
    extra = (number("mmol"), number("same"), number("blank"))
    for splines in (False, True):
        model = fit_risk_model(factors + extra, values, outcome, splines)
        plain = fit_risk_model(factors, values, outcome, splines)
        assert [note.split('"')[1] for note in model.notes] == ["blank", "same", "mmol"]
        assert_allclose(model.score(values), plain.score(values), atol=1e-6)


def test_a_group_with_no_events_gets_a_finite_low_risk():
    factors, values, outcome, _ = complete()
    values["spared"] = (~outcome.event & (np.arange(600) % 10 == 0)).astype(float)
    model = fit_risk_model((*factors, number("spared")), values, outcome).event
    assert model.penalised.tolist() == [False] * 6 + [True]
    assert -6 < model.coefficients[-1] < -1
    assert '"spared"' in model.notes[0]


def test_a_number_that_orders_the_events_perfectly_is_shrunk():
    time = np.arange(1.0, 201)
    model = fit_cox(-time[:, None], time, np.ones(200, dtype=bool), ["leak"])
    assert model.penalised.all()
    assert 0 < model.coefficients[0] < 5


def test_more_columns_than_events_are_all_shrunk():
    rng = np.random.default_rng(0)
    x, event = rng.normal(size=(100, 150)), np.arange(100) < 20
    model = fit_cox(x, rng.random(100), event, [f"x{j}" for j in range(150)])
    assert "Too few events (20)" in model.notes[-1]
    assert 0 < model.linear_predictor(x).std() < 1


def test_a_thousand_levels_are_pooled():
    _, _, outcome, _ = complete(5000)
    site = RiskFactor("site", "Site", Kind.CATEGORY, levels=tuple(map(str, range(1000))))
    values = {"site": np.random.default_rng(0).integers(0, 1000, 5000).astype(float)}
    model = fit_risk_model([site], values, outcome)
    assert len(model.event.coefficients) == 49
    assert '"Site"' in model.notes[0]
    assert np.isfinite(model.risk(values, 5)).all()


def test_no_columns_gives_nelson_aalen():
    model = fit_cox(np.empty((4, 0)), np.array([1.0, 2, 2, 3]), np.arange(4) < 3, [])
    assert_allclose(model.baseline_at(np.array([0.5, 1, 9])), [0, 1 / 4, 1 / 4 + 1 / 3 + 1 / 2])


def test_what_cannot_be_fitted_says_why():
    time, x = np.arange(3.0), np.array([[1.0], [np.nan], [0]])
    assert fit_cox(x, time, time < 0, ["x"]) == NotEstimable("No patient had the event.")
    assert '"x"' in fit_cox(x, time, time < 2, ["x"]).reason
