import numpy as np
import pytest

from analytics.cohort.imputation import fit_imputation
from analytics.cohort.model import UNSEEN, Kind, RiskFactor

VARIABLES = (
    RiskFactor("age", "Age", Kind.NUMBER),
    RiskFactor("tg", "Triglycerides", Kind.NUMBER),
    RiskFactor("treated", "Treated", Kind.YES_NO),
    RiskFactor("band", "Band", Kind.CATEGORY, levels=("middle", "old", "young")),
)


def patients(n=6000, seed=0):
    """The whole truth, and a copy from which mostly older patients' values are missing."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=n)
    truth = {
        "age": age,
        "tg": np.exp(0.5 * age + rng.normal(0, 0.4, n)),
        "treated": (age + rng.normal(size=n) > 0.5).astype(float),
        "band": np.array([2.0, 0, 1])[np.digitize(age + rng.normal(0, 0.3, n), [-0.5, 0.5])],
    }
    chance = np.where(age > 0, 0.6, 0.1)
    seen = {name: np.where(rng.random(n) < chance, np.nan, x) for name, x in truth.items()}
    return truth, seen | {"age": age}


def test_imputed_values_were_observed_in_training_and_the_rest_are_untouched():
    (_, training), (_, others) = patients(), patients(seed=1)
    filled = fit_imputation(VARIABLES, training, 1).fill(others)
    for name, column in others.items():
        gaps = np.isnan(column)
        assert np.isin(filled[name][gaps], training[name]).all()
        assert np.array_equal(filled[name][~gaps], column[~gaps])
    assert np.isnan(others["tg"]).any()


def test_it_recovers_what_was_hidden_at_random():
    truth, seen = patients()
    filled = fit_imputation(VARIABLES, seen, 1).fill(seen)
    assert np.nanmean(seen["tg"]) < 0.9 * truth["tg"].mean()
    assert filled["tg"].mean() == pytest.approx(truth["tg"].mean(), rel=0.03)
    assert filled["tg"].std() == pytest.approx(truth["tg"].std(), rel=0.08)
    assert filled["treated"].mean() == pytest.approx(truth["treated"].mean(), abs=0.02)
    assert (filled["band"] == 1).mean() == pytest.approx((truth["band"] == 1).mean(), abs=0.02)
    correlations = [np.corrcoef(d["age"], np.log(d["tg"]))[0, 1] for d in (truth, filled)]
    assert correlations[1] == pytest.approx(correlations[0], abs=0.03)


def test_a_patient_gets_the_same_values_whoever_else_is_filled():
    _, seen = patients(500)
    imputation = fit_imputation(VARIABLES, seen, 1)
    rows = np.arange(499, 0, -7)
    together = imputation.fill(seen)
    apart = imputation.fill({name: x[rows] for name, x in seen.items()}, rows)
    assert all(np.array_equal(together[name][rows], apart[name]) for name in seen)


def test_tied_predictions_draw_on_all_their_donors():
    treated = (np.arange(4000) % 10 < 3).astype(float)
    treated[2000:] = np.nan
    filled = fit_imputation(VARIABLES[2:3], {"treated": treated}, 1).fill({"treated": treated})
    assert filled["treated"][2000:].mean() == pytest.approx(0.3, abs=0.04)


def test_one_value_in_two_units_stays_in_step():
    truth, seen = patients()
    seen["twin"] = seen["tg"] * 88.57
    variables = (*VARIABLES, RiskFactor("twin", "Twin", Kind.NUMBER))
    filled = fit_imputation(variables, seen, 1).fill(seen)
    assert np.corrcoef(filled["tg"], filled["twin"])[0, 1] > 0.99
    assert np.corrcoef(filled["tg"], truth["age"])[0, 1] > 0.6


def test_empty_rare_and_unseen_values():
    _, seen = patients(60_000)
    seen["treated"][:] = np.nan
    seen["tg"][:] = np.nan
    seen["tg"][-1] = 2.5
    imputation = fit_imputation(VARIABLES, seen, 1)
    new = {name: np.full(2, np.nan) for name in seen} | {"band": np.array([UNSEEN, 1.0])}
    filled = imputation.fill(new)
    assert imputation.empty == ("treated",)
    assert np.isnan(filled["treated"]).all()
    assert filled["tg"].tolist() == [2.5, 2.5]
    assert filled["band"][0] in (0, 1, 2)
    assert np.isin(filled["age"], seen["age"]).all()


def test_leaving_out_the_equations_that_nobody_needs_changes_no_draw():
    (truth, seen), new = patients(800), patients(200, seed=1)[1]
    training = seen | {"treated": truth["treated"]}  # It has gaps among the new patients alone.
    whole, lean = (fit_imputation(VARIABLES, training, 1, each) for each in (None, new))
    assert sum(len(equation.donor_values) > 0 for equation in lean.chained) == 3
    for values in (training, new):
        np.testing.assert_equal(lean.fill(values), whole.fill(values))
