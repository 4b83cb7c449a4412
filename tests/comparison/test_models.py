from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.stats import binom

from analytics.cohort.model import Kind, RiskFactor, Threshold
from analytics.comparison.accuracy import Entry, compare, judge
from analytics.comparison.association import fit_rules, mine
from analytics.comparison.comparators import fit_comparators
from analytics.comparison.framingham import framingham_points, is_incident_diabetes
from analytics.comparison.items import Item, choose_items
from analytics.errors import NotEstimable
from analytics.survival.prediction import Prediction
from analytics.work import quiet
from tests.cohorts import make_cohort, make_outcome, random_cohort
from tests.r import run_r

NAN = np.nan


def with_roles(units=None, **columns):
    factors = [
        RiskFactor(role, role, Kind.NUMBER, (units or {}).get(role, "mg/dL"), role)
        for role in columns
    ]
    n = len(next(iter(columns.values())))
    return make_cohort(np.ones(n), np.ones(n), columns, factors=factors)


def test_framingham_points_worked_by_hand():
    found = framingham_points(
        with_roles(
            fpg=[99, 100, 125, 90, NAN, 130],
            bmi=[24.9, 25, 30, 29.9, NAN, 20],
            sex=[1, 0, 1, 0, NAN, 1],
            hdl=[40, 49, 39, 50, 45, 60],
            family_diabetes=[0, 0, 1, 0, NAN, 0],
            triglycerides=[149, 100, 150, NAN, 100, 100],
            sbp=[129, 120, 130, 120, 120, 120],
            dbp=[84, 85, 70, 70, 70, 70],
            bp_treated=[0, 0, 0, 1, 0, 0],
        )
    )
    assert_equal(found.points, [0, 10 + 2 + 5 + 2, 10 + 5 + 5 + 3 + 3 + 2, 2 + 2, 0, 10])
    assert not found.partial


def test_framingham_rounds_converted_glucose_and_names_absent_items():
    found = framingham_points(with_roles({"fpg": "mmol/L"}, fpg=[5.551, 5.5], bmi=[20, 20]))
    assert_equal(found.points, [10, 0])
    assert found.partial and "HDL, family history of diabetes," in found.notes[0]
    assert "glucose" in framingham_points(with_roles(bmi=[20, 31])).reason


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("diabetes", "Incident DM 0/1", "t2dm_event", "NewDiabetes")),
        *((name, False) for name in ("mortstat", "diabetes death", "admission", "prediabetes")),
        *((name, False) for name in ("diabetic retinopathy", "cvd", "Type 1 diabetes")),
    ],
)
def test_framingham_is_for_incident_diabetes_only(name, expected):
    assert is_incident_diabetes(make_outcome([1], [1], name)) is expected


def test_mined_rules_equal_those_of_trying_every_conjunction():
    rng = np.random.default_rng(0)
    values = {name: (rng.random(6000) < 0.5).astype(float) for name in "abcde"}
    a, b, c, d, _ = values.values()
    event = rng.random(6000) < 0.03 * (1 + 2 * a * b + 14 * a * b * c * d)
    expected = rng.uniform(0.5, 1.5, 6000) * event.mean()
    items = [Item(name, name, 1, None) for name in values]

    def covered(rule):
        return np.all([np.ones(6000), *(values["abcde"[i]] for i in rule)], axis=0)

    def p(rule, parent):
        own, wider = covered(rule), covered(parent)
        null = binom(event[wider].sum(), expected[own].sum() / expected[wider].sum())
        return 2 * min(null.cdf(event[own].sum()), null.sf(event[own].sum() - 1))

    every = [rule for size in (1, 2, 3, 4) for rule in combinations(range(5), size)]
    slow = {r: len(every) * max(p(r, s) for s in combinations(r, len(r) - 1)) for r in every}
    rules, tested = mine(items, values, event, expected)
    assert tested == len(every)
    assert {r.items: r.p for r in rules} == pytest.approx(
        {rule: value for rule, value in slow.items() if value < 0.05}, rel=1e-6, abs=0
    )
    assert rules[0].text == "a; b; c; d" and rules[0].patients == covered((0, 1, 2, 3)).sum()
    assert not any(4 in rule.items for rule in rules)


def test_the_most_specific_rule_adjusts_a_patient():
    rng = np.random.default_rng(1)
    a, b = rng.random((2, 4000)) < 0.4
    time = rng.exponential(20 / (1 + 9 * a * b))
    cohort = make_cohort(np.minimum(time, 3), time < 3, {"a": a, "b": b})
    model = fit_rules(cohort.factors, [], cohort.values, cohort.values, cohort.outcome)
    ratio = {rule.text: rule.ratio for rule in model.rules}
    new = {"a": np.array([1.0, 1, 0]), "b": np.array([1.0, NAN, 0])}
    wanted = [ratio["a: yes; b: yes"], ratio["a: yes"], model.otherwise]
    assert_allclose(np.exp(model.score(new, new)), wanted)


def test_numbers_become_items_at_clinical_cutoffs_or_else_quartiles():
    values = {"fpg": np.arange(1.0, 202), "hdl": np.arange(1.0, 202)[::-1]}
    cutoffs = (Threshold(110, strict=True), Threshold(200))
    factors = [
        RiskFactor("fpg", "FPG", Kind.NUMBER, "mg/dL", cutoffs=cutoffs),
        RiskFactor("hdl", "HDL", Kind.NUMBER),
    ]
    items, _ = choose_items(factors, values, values["fpg"] > 150, np.full(201, 51 / 201), 50)
    assert [i.text for i in items] == ["FPG > 110 mg/dL", "HDL < 51", "HDL < 101", "HDL < 151"]
    assert items[0].met(values).sum() == 91


def judged(name, outcome, score, risk):
    return judge(Entry(name, name, Prediction(score, risk, ())), outcome)


def test_concordances_and_their_paired_difference_agree_with_r():
    cohort = random_cohort(800, competing=True)
    outcome, first = cohort.outcome, cohort.values["age"] // 10
    second = cohort.values["age"] + 12 * cohort.values["smoker"]
    models = [judged(n, outcome, s, s / 200) for n, s in (("a", first), ("b", second))]
    found = compare(models, outcome, 5.0, 0.2)
    r = run_r(
        """
        y <- Surv(d$time, d$status == 1)
        both <- concordance(coxph(y ~ d$a), coxph(y ~ d$b))
        list(c = unname(coef(both)), se = unname(sqrt(diag(vcov(both)))),
             paired = sqrt(c(-1, 1) %*% vcov(both) %*% c(-1, 1)))
        """,
        d={"time": outcome.time, "status": outcome.status, "a": first, "b": second},
    )
    assert_allclose([m.concordance.estimate for m in found.models], r["c"], rtol=1e-9)
    assert_allclose([m.concordance.se for m in found.models], r["se"], rtol=1e-9)
    assert found["b"].difference.estimate == pytest.approx(r["c"][1] - r["c"][0], rel=1e-9)
    assert found["b"].difference.se == pytest.approx(r["paired"].item(), rel=1e-9)


def test_brier_score_worked_by_hand():
    # One of the four left at time 2 is censored, so the three after it weigh 4/3 each.
    outcome = make_outcome([3, 1, 6, 2, 4], [1, 1, 0, 0, 2])
    risk = np.array([0.5, 0.8, 0.1, 0.9, 0.3])
    found = compare([judged("a", outcome, risk, risk)], outcome, 5.0, 0.5)
    assert found["a"].brier.estimate == pytest.approx((0.04 + 4 / 3 * (0.25 + 0.01 + 0.09)) / 5)
    assert found.null_brier == pytest.approx(0.25)
    assert compare([judged("a", outcome, risk, risk)], outcome, 7.0, 0.5)["a"].brier is None


def test_cox_comparator_and_its_brier_score_agree_with_r():
    cohort = random_cohort(1500)
    cohort = replace(cohort, factors=tuple(f for f in cohort.factors if f.name != "glucose"))
    held = cohort.take(cohort.held_out)
    entries = fit_comparators(cohort.training(), False, 1, quiet).predict(held, 5.005)
    cox = next(entry for entry in entries if entry.model == "cox")
    found = compare([judge(cox, held.outcome)], held.outcome, 5.005, 0.2)["cox"]
    r = run_r(
        """
        fit <- coxph(Surv(time, status) ~ age + smoker + factor(site), d[d$held == 0, ])
        h <- d[d$held == 1, ]
        risk <- 1 - as.vector(summary(survfit(fit, h), times = 5.005)$surv)
        w <- rttright(Surv(time, status) ~ 1, h, times = 5.005)
        list(c = concordance(fit, newdata = h)$concordance, risk = risk,
             brier = sum(w * ((h$status == 1 & h$time <= 5.005) - risk)^2) / sum(w))
        """,
        d={"time": cohort.outcome.time, "status": cohort.outcome.status, **cohort.values}
        | {"held": cohort.held_out.astype(int)},
    )
    assert found.concordance.estimate == pytest.approx(r["c"][0], abs=1e-6)
    assert_allclose(cox.prediction.risk, r["risk"], atol=1e-6)
    assert found.brier.estimate == pytest.approx(r["brier"][0], abs=1e-6)


@pytest.mark.parametrize("competing", [False, True])
def test_a_judged_model_gives_its_risk_at_any_other_horizon(competing):
    cohort = random_cohort(600, competing=competing)
    held = cohort.take(cohort.held_out)
    fitted = fit_comparators(cohort.training(), False, 1, quiet)
    pairs = list(zip(fitted.predict(held, 5.0), fitted.predict(held, 2.0), strict=True))
    for late, early in pairs[1:]:
        moved = judge(late, held.outcome).at(2.0)
        assert_equal(moved.risk, early.prediction.risk)
        assert (moved.risk < late.prediction.risk).all()


def test_of_very_many_measurements_the_strongest_are_kept_and_a_u_shape_counts():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(520, 400))
    time = rng.exponential(np.exp(-x[-1] - 0.6 * x[-2] ** 2))
    cohort = make_cohort(time, np.ones(400), {f"x{j}": row for j, row in enumerate(x)}, holdout=0)
    fitted = fit_comparators(cohort, False, 1, quiet).cox_spline
    widths = {term.variable: len(term.names) for term in fitted.model.design.terms}
    assert (len(widths), sum(widths.values())) == (500, 600)
    assert widths["x519"] == widths["x518"] == 3
    assert "500 strongest of 520" in fitted.notes[1]


def test_a_users_score_is_turned_the_right_way_and_an_empty_one_harms_nothing():
    cohort = random_cohort(1500)
    fitness = np.where(np.arange(1500) % 10, -cohort.values["age"], NAN)
    scores = {"fitness": fitness, "empty": np.full(1500, NAN)}
    extras = tuple(RiskFactor(name, name, Kind.NUMBER) for name in scores)
    cohort = replace(cohort, values=cohort.values | scores, extras=extras, scores=tuple(scores))
    held = cohort.take(cohort.held_out)
    fitted = fit_comparators(cohort.training(), False, 1, quiet)
    entries = {entry.model: entry for entry in fitted.predict(held, 5.0)}
    own = judge(entries["score_fitness"], held.outcome)
    assert own.concordance.lower > 0.55
    assert "reverse" in own.notes[0] and "training median" in own.notes[1]
    assert isinstance(entries["score_empty"].prediction, NotEstimable)


def test_two_items_that_the_same_patients_meet_count_once():
    smoking = np.arange(300) % 3.0
    values = {"smoking": smoking, "smoker": 1.0 * (smoking == 2)}
    factors = [
        RiskFactor("smoking", "Smoking", Kind.CATEGORY, levels=("Never", "Former", "Current")),
        RiskFactor("smoker", "Smoker", Kind.YES_NO),
    ]
    items, possible = choose_items(factors, values, smoking == 2, np.full(300, 1 / 3), 50)
    assert [item.variable for item in items] == ["smoking"] * 3 and possible == 3
