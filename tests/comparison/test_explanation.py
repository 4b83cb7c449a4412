import io
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from analytics.cohort.model import Kind, RiskFactor
from analytics.comparison.explanation import explain
from analytics.survival.smooth import fit_smooth
from components.tables.spreadsheets import csv_text
from tests.cohorts import make_cohort, random_cohort
from tests.r import run_r


def by_hand(text, patient):
    """Follows the words of the download, with its numbers alone."""
    rows, score = pd.read_csv(io.StringIO(text)), {"event": 0.0, "competing": 0.0}
    for row in rows[rows.part != "baseline"].itertuples():
        value = patient.get(row.variable)
        if row.term in ("line", "cube"):
            x = row.if_missing if value is None else min(max(value, row.lowest), row.highest)
            times = x - row.if_missing if row.term == "line" else max(x - row.knot, 0) ** 3
        else:
            times = {"constant": 1, "level": value == row.level, "missing": value is None}[row.term]
        score[row.part] += row.coefficient * times
    risk, free = 0.0, 1.0
    for row in rows[rows.part == "baseline"].itertuples():
        a = row.coefficient * np.exp(score["event"])
        b = np.nan_to_num(row.competing_coefficient) * np.exp(score["competing"])
        leaving = free * (1 - np.exp(-a - b))
        risk, free = risk + leaving * a / (a + b), free - leaving
    return risk


@pytest.mark.parametrize("competing", [False, True])
def test_the_equations_numbers_alone_give_every_patients_risk(competing):
    cohort, rng = random_cohort(1500, competing=competing), np.random.default_rng(0)
    stage = RiskFactor("stage", "Stage", Kind.CATEGORY, levels=(*"WXYZ",), ordered=True)
    values = cohort.values | {"stage": (cohort.values["age"] // 10 - 4).clip(0, 3)}
    values = {name: np.where(rng.random(1500) < 0.05, np.nan, x) for name, x in values.items()}
    factors = (*cohort.factors, stage)
    model = fit_smooth(factors, values, cohort.outcome)
    text = csv_text(pd.DataFrame(map(asdict, explain(model, factors, 6.5).equation)))

    def as_written(factor, value):
        if np.isnan(value) or factor.kind is Kind.NUMBER:
            return None if np.isnan(value) else value
        return (factor.levels or ("no", "yes"))[int(value)]

    rows = [*range(40), np.nanargmax(values["age"]), np.nanargmin(values["glucose"])]
    patients = [{f.name: as_written(f, values[f.name][i]) for f in factors} for i in rows]
    assert_allclose([by_hand(text, each) for each in patients], model.risk(values, 6.5)[rows])


def test_where_events_are_many_hazard_ratios_and_intervals_are_those_of_rs_cox_model():
    cohort = random_cohort(6000)
    factors = [f for f in cohort.factors if f.name != "glucose"]
    found = explain(fit_smooth(factors, cohort.values, cohort.outcome), factors, 5)
    rows = {(row.variable, row.value): row for row in found.hazard_ratios}
    age = next(row for row in found.hazard_ratios if row.variable == "age")
    r = run_r(
        f"""d$age <- d$age / ({age.value} - {age.against})
        fit <- coxph(Surv(time, status) ~ age + smoker + factor(site), d)
        unname(summary(fit)$conf.int[, -2])""",
        d={"time": cohort.outcome.time, "status": cohort.outcome.status, **cohort.values},
    )
    ours = [age, rows["smoker", "yes"], *(rows["site", level] for level in "BCD")]
    assert_allclose([list(vars(row.hazard_ratio).values()) for row in ours], r, rtol=0.04)


def test_a_u_shape_is_shown_within_its_band_and_in_the_chosen_unit():
    rng = np.random.default_rng(0)
    x = rng.uniform(70, 130, 4000)
    time = rng.exponential(np.exp(-(((x - 100) / 25) ** 2)))
    factor = RiskFactor("x", "FPG", Kind.NUMBER, "mg/dL", "fpg")
    cohort = make_cohort(time, np.ones(4000), {"x": x}, factors=[factor])
    model = fit_smooth(cohort.factors, cohort.values, cohort.outcome)
    (shape,) = explain(model, cohort.factors, 1).shapes
    true = np.exp(((np.array(shape.values) - 100) / 25) ** 2 - ((shape.reference - 100) / 25) ** 2)
    inside = [r.lower <= t <= r.upper for r, t in zip(shape.hazard_ratios, true, strict=True)]
    assert np.mean(inside) > 0.75 and shape.hazard_ratios[0].lower > 2.5
    (molar,) = explain(model, cohort.factors, 1, ["mmol/L"]).shapes
    assert molar.label == "FPG (mmol/L)" and molar.hazard_ratios == shape.hazard_ratios
    assert_allclose(molar.values, np.array(shape.values) / 18, rtol=2e-3)
