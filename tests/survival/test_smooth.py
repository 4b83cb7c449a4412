from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from analytics.survival import smooth
from analytics.survival.smooth import fit_smooth
from analytics.survival.smooth_terms import CURVATURE, choose_terms, penalised_columns
from tests.cohorts import make_cohort, random_cohort
from tests.r import run_r


def bent(n, seed=0, noise=0):
    """Simulated, with the true log hazard ratio."""
    rng = np.random.default_rng(seed)
    u, line, gone = rng.normal(size=n), rng.normal(size=n), rng.random(n) < 0.2
    true = 0.4 * u**2 + np.where(gone, 0.7, 0.5 * line)
    onset, lost = rng.exponential(20 * np.exp(-true)), rng.uniform(0, 10, n)
    columns = {f"noise{i}": rng.normal(size=n) for i in range(noise)}
    columns |= {"u": u, "line": np.where(gone, np.nan, line)}
    return make_cohort(np.minimum(onset, lost), onset < lost, columns, holdout=0), true


def fitted(cohort):
    return fit_smooth(cohort.factors, cohort.values, cohort.outcome)


def test_a_numbers_columns_span_rs_natural_spline_with_the_curves_orthogonal_to_the_line():
    cohort = bent(500)[0]
    terms = choose_terms(cohort.factors[:1], cohort.values)
    x, back, kinds = penalised_columns(terms, cohort.values)
    z = terms.matrix(cohort.values)[:, 0]
    r = run_r(
        "splines::ns(d$z, knots = k$k[2:4], Boundary.knots = k$k[c(1, 5)])[, 1:4]",
        d={"z": z},
        k={"k": terms.knots[0]},
    )
    assert x.shape == r.shape
    r -= r.mean(axis=0)
    assert_allclose(x @ np.linalg.lstsq(x, r)[0], r, atol=1e-7)
    assert_allclose(z @ x[:, kinds == CURVATURE], 0, atol=1e-6)
    mixed = terms.matrix(cohort.values) @ back
    assert_allclose(mixed - mixed.mean(axis=0), x, atol=1e-7)


@pytest.mark.parametrize("few_columns", [0, 1000], ids=["by scipy", "by numpy"])
def test_the_fit_is_rs_ridge_cox_at_the_penalties_with_the_highest_marginal_likelihood(
    monkeypatch, few_columns
):
    monkeypatch.setattr(smooth, "_FEW_COLUMNS", few_columns)
    cohort, seen, retuned = bent(1200, noise=2)[0], [], smooth._retuned
    monkeypatch.setattr(smooth, "_retuned", lambda *a: seen.append(retuned(*a)) or seen[-1])
    model = fitted(cohort)
    x, _, kinds = penalised_columns(model.event.terms, cohort.values)
    chosen = [seen[-1][0][kinds == kind][0] for kind in range(3)]
    factors = np.vstack([np.ones(3), 1 + 2 * np.eye(3), 1 - 2 / 3 * np.eye(3)])
    r = run_r(
        """x <- as.matrix(x)
        fits <- lapply(seq_len(nrow(p)), function(i) {
          scaled <- t(t(x) / sqrt(unlist(p[i, ])))
          coxph(Surv(d$t, d$s) ~ ridge(scaled, theta = 1, scale = FALSE))
        })
        laplace <- function(f) f$loglik[2] - sum(coef(f)^2) / 2 + determinant(f$var)$modulus / 2
        list(score = fits[[1]]$linear.predictors, evidence = sapply(fits, laplace))""",
        d={"t": cohort.outcome.time, "s": cohort.outcome.event * 1},
        x=pd.DataFrame(x),
        p=pd.DataFrame((factors * chosen)[:, kinds]),
    )
    assert_allclose(model.score(cohort.values), r["score"] - r["score"].mean(), atol=0.01)
    assert r["evidence"].argmax() == 0


@pytest.mark.parametrize(("patients", "noise"), [(4000, 0), (4000, 150), (60_000, 0)])
def test_a_bend_and_the_meaning_of_a_missing_value_are_recovered(patients, noise):
    """Also from among many columns, and from a sample of a large cohort."""
    (cohort, _), (new, true) = bent(patients, noise=noise), bent(2000, 1, noise)
    model = fitted(cohort)
    assert np.corrcoef(model.score(new.values), true)[0, 1] > (0.85 if noise else 0.97)
    risk = -np.expm1(-5 / 20 * np.exp(true))
    assert model.risk(new.values, 5).mean() == pytest.approx(risk.mean(), rel=0.06)


def test_the_score_equals_its_terms_times_their_coefficients():
    cohort = random_cohort(800)
    effects = fitted(cohort).event
    whole = effects.terms.matrix(cohort.values) @ effects.coefficients - effects.centre
    assert_allclose(effects.score(cohort.values), whole, atol=1e-9)


def test_risks_allow_for_competing_events():
    cohort = random_cohort(20_000, competing=True)
    known = cohort.take(~np.isnan(cohort.values["glucose"]))
    x = known.values
    log = 0.05 * (x["age"] - 55) + 0.04 * (x["glucose"] - 100) + 0.8 * x["smoker"]
    own, other = np.exp(log + 0.7 * (x["site"] == 2)) / 30, 1 / 40
    true = own / (own + other) * -np.expm1(-8 * (own + other))
    assert np.abs(fitted(known).risk(x, 8) - true).mean() < 0.012


def test_on_noise_everyone_gets_nearly_the_same_risk():
    cohort = random_cohort(1000, effect=0)
    assert fitted(cohort).score(cohort.values).std() < 0.15
    blank = replace(cohort, values={name: np.nan * own for name, own in cohort.values.items()})
    assert np.ptp(fitted(blank).score(cohort.values)) == 0


@pytest.mark.parametrize("delayed", [False, True])
def test_a_start_from_some_of_many_patients_ends_where_a_start_from_nothing_does(
    monkeypatch, delayed
):
    cohort = bent(12_000, noise=2)[0]
    entry = cohort.outcome.time * np.random.default_rng(0).random(len(cohort)) if delayed else None
    cohort = replace(cohort, outcomes=(replace(cohort.outcome, entry=entry),))
    assert cohort.outcome.event.sum() > smooth._MANY_EVENTS
    quick = fitted(cohort).score(cohort.values)
    monkeypatch.setattr(smooth, "_MANY_EVENTS", np.inf)
    assert_allclose(quick, fitted(cohort).score(cohort.values), atol=0.005)
