"""Delayed entry, from a file to the cohort."""

import numpy as np
import pandas as pd
import pytest

from analytics.cohort.model import AGE
from analytics.errors import UserError
from analytics.intake.formats import Table
from analytics.intake.questions import Question
from analytics.studies import codec
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec

N = 300


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    age, days = rng.integers(40, 80, N), rng.integers(1, 40, N) * 365.25 / 4
    columns = {"age": age, "days": days, "died": rng.integers(0, 2, N), "x": rng.normal(size=N)}
    return pd.DataFrame(columns).assign(exit_age=age + days / 365.25)


def read(frame, **spec):
    return assemble_table(Table(frame), make_spec({"event": "died", "holdout": 0, **spec}))


@pytest.mark.parametrize(
    "spec",
    [
        {"time": "days", "time_as_age": "age"},
        {"time": "exit_age", "entry": "age"},
        {"start": "age", "end": "exit_age", "time_as_age": "age"},
    ],
)
def test_each_way_to_count_time_as_age_gives_one_cohort_with_no_age_among_its_factors(frame, spec):
    cohort = read(frame.assign(decade=frame.age // 10), **spec).cohort
    np.testing.assert_allclose(cohort.outcome.entry, frame.age)
    np.testing.assert_allclose(cohort.outcome.time, frame.exit_age)
    assert (cohort.time_unit, [factor.name for factor in cohort.factors]) == (AGE, ["x"])


def test_dates_from_birth_count_time_as_age():
    frame = pd.DataFrame({"birth date": "1950-01-01", "enrolled": ["2000-01-01", "2002-01-01"] * 5})
    frame = frame.assign(left="2010-01-01", died=[0, 0, 1, 1, 1] * 2, x=np.arange(10) * 1.5)
    cohort = read(frame, start="birth date", end="left", entry="enrolled").cohort
    assert cohort.time_unit == AGE
    np.testing.assert_allclose(cohort.outcome.entry[:2], [50, 52], atol=0.01)
    np.testing.assert_allclose(cohort.outcome.time, 60)


def test_age_is_still_read_for_what_is_calculated_from_it_but_cannot_be_asked_for(frame):
    frame = frame.assign(sex=["F", "M"] * (N // 2), creatinine=np.linspace(0.6, 1.6, N))
    factors = read(frame, time="days", time_as_age="age").cohort.factors
    assert "egfr" in [factor.role for factor in factors]
    with pytest.raises(UserError, match='"age" is the time scale'):
        read(frame, time="days", time_as_age="age", include=["age"])


def test_a_start_that_is_an_age_is_asked_about(frame):
    with pytest.raises(Question, match="looks like an age") as asked:
        read(frame, start="age", end="exit_age")
    answers = [{asked.value.key[-1]: choice.value} for choice in asked.value.choices]
    yes, no = (read(frame, start="age", end="exit_age", **each).cohort for each in answers)
    assert yes.outcome.entry is not None and no.outcome.entry is None
    np.testing.assert_allclose(no.outcome.time, frame.days / 365.25)


def test_an_exit_before_the_entry_is_refused_and_one_at_it_is_counted(frame):
    frame.loc[[3, 4], "exit_age"] = frame.age[[3, 4]]
    frame.loc[5, "age"] = np.nan
    flow = read(frame, time="exit_age", entry="age").flow
    removed = {step.label: step.removed for step in flow[1:]}
    assert removed == {"Missing time of entry": 1, "No follow-up after the entry": 2}
    frame.loc[7, "exit_age"] = 20
    with pytest.raises(Question, match=r"ends before the entry in .*row"):
        read(frame, time="exit_age", entry="age")


def test_an_entry_of_zero_for_everyone_is_no_delayed_entry(frame):
    frame.loc[:9, "days"] = 0
    frame = frame.drop(columns="exit_age").assign(joined=0)
    plain, entered = (read(frame, time="days", **each).cohort for each in ({}, {"entry": "joined"}))
    assert plain.outcome.event[:10].any() and codec.same(plain, entered)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"time_as_age": "age", "time_unit": "years"}, "an age above 125"),
        ({"origin": 50}, "Without delayed entry"),
        ({"time_as_age": "age", "origin": 20}, "no training patient was at risk"),
        ({"time_as_age": "age", "hierarchy": {"criterion": "logrank"}}, "not available"),
    ],
)
def test_what_cannot_be_meant_is_refused(frame, spec, message):
    with pytest.raises(UserError, match=message):
        read(frame, time="days", **spec)
