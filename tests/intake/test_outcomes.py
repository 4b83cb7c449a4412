import pandas as pd
import pytest

from analytics.errors import UserError
from analytics.intake.formats import Table
from analytics.intake.questions import Question
from analytics.studies.creation import checked
from analytics.studies.spec import make_spec


def cohort_of(columns, diagnoses=None, **spec):
    frame = pd.DataFrame(columns)
    table = Table(frame.assign(x=frame.index * 1.5))
    return checked(table, make_spec({"holdout": 0, **spec}), diagnoses).cohort


def follow_up(columns, diagnoses=None, **spec):
    outcome = cohort_of(columns, diagnoses, **spec).outcome
    return list(zip(outcome.time.tolist(), outcome.status.tolist(), strict=True))


def test_follow_up_ends_at_the_event_death_last_contact_or_end_of_study():
    rows = [
        ("2020-01-11", None, None, (10, 1)),
        ("2020-01-11", "2020-01-21", "2020-01-21", (10, 1)),
        ("2020-01-11", "2020-01-11", None, (10, 1)),
        (None, "2020-01-21", None, (20, 2)),
        (None, "2020-01-21", "2020-01-21", (20, 2)),
        (None, "2020-01-21", "2020-01-06", (5, 0)),
        (None, None, "2020-01-06", (5, 0)),
        (None, None, None, (30, 0)),
        ("2020-03-01", None, None, (30, 0)),
        (None, "2020-03-01", None, (30, 0)),
    ]
    columns = pd.DataFrame(rows, columns=["onset", "died", "seen", "expected"])
    expected = columns.pop("expected").tolist()
    dates = {"start": "entry", "event_date": "onset", "death_date": "died", "end": "seen"}
    assert (
        follow_up(columns.assign(entry="2020-01-01"), **dates, study_end="2020-01-31") == expected
    )


def test_dates_with_no_end_ask_for_the_end_of_the_study():
    columns = {"a": ["2020-01-01"] * 2, "b": ["2020-02-01", None]}
    with pytest.raises(Question, match="--study-end"):
        follow_up(columns, start="a", event_date="b")


@pytest.mark.parametrize(
    "end",
    [
        *("2020-02-13", "2020/2/13", "13.02.2020", "2/13/2020", "13/02/20", "13-Feb-2020"),
        *("13FEB2020", "February 13, 2020", "2020-02-13 23:59:00", 20200213, 43874),
        pd.Timestamp("2020-02-13"),
    ],
)
def test_a_date_may_be_written_in_any_usual_way(end):
    columns = {"a": ["2020-01-01"] * 2, "b": [end] * 2, "e": [1, 0]}
    assert follow_up(columns, start="a", end="b", event="e") == [(43, 1), (43, 0)]


def test_the_order_of_day_and_month_is_taken_from_any_date_that_shows_it():
    columns = {"a": ["01/02/2020"] * 2, "b": ["01/03/2020", "13/02/2020"], "e": [1, 0]}
    assert follow_up(columns, start="a", end="b", event="e") == [(29, 1), (12, 0)]


@pytest.mark.parametrize(
    ("ends", "phrase"),
    [(["13/02/2020", "02/13/2020"], "one way"), (["2020-02-30", "2020-03-01"], "2020-02-30")],
)
def test_dates_that_cannot_be_right_are_refused(ends, phrase):
    with pytest.raises(UserError, match=phrase):
        follow_up({"a": ["2020-01-01"] * 2, "b": ends, "e": [1, 0]}, start="a", end="b", event="e")


def test_day_counts_from_an_unknown_origin_are_not_set_against_a_real_date():
    columns = {"a": [21915, 21915], "b": [21958, None]}
    with pytest.raises(UserError, match="should hold dates"):
        follow_up(columns, start="a", event_date="b", study_end="2020-12-31")


def test_a_competing_event_is_a_value_or_a_second_column():
    columns = {"t": [1, 2, 3], "e": [0, 1, 2], "cvd": [0, 1, 0], "dead": ["no", "yes", "yes"]}
    expected = [(1, 0), (2, 1), (3, 2)]
    assert follow_up(columns, time="t", event="e", event_value=1, competing_value=2) == expected
    assert follow_up(columns, time="t", event="cvd", competing_event="dead") == expected


def test_only_death_from_any_cause_has_nothing_to_compete_with_it():
    columns = {"t": [1, 2], "died": [0, 1], "cvd_death": [0, 1], "status": ["alive", "dead"]}
    outcomes = [{"time": "t", "event": event} for event in ("died", "cvd_death")]
    outcomes.append({"time": "t", "event": "status", "event_value": "dead"})
    cohort = cohort_of(columns, outcomes=outcomes)
    assert [outcome.is_death for outcome in cohort.outcomes] == [True, False, True]


def test_further_outcomes_take_the_first_ones_time_unit():
    columns = {"years": [1, 2], "a": [1, 0], "months": [6, 18], "b": [0, 1]}
    outcomes = [{"time": "years", "event": "a", "name": "A"}, {"time": "months", "event": "b"}]
    assert cohort_of(columns, outcomes=outcomes).outcomes[1].time.tolist() == [0.5, 1.5]


def test_cvd_is_the_first_listed_code_after_baseline():
    diagnoses = [
        *((1, "I25.1", "2020-01-21"), (1, "i210", "2020-01-11")),
        *((2, "I63", "2019-12-01"), (2, "I63", "2020-01-01")),
        *((3, "I26.0", "2020-01-05"), (3, "I62", "2020-01-05"), (3, "I46.2", "2020-01-05")),
        *((4, "I46.9", "2020-01-03"), (5, "I64", "2020-06-01"), (99, "I20", "2020-01-02")),
    ]
    found = follow_up(
        {"id": ["001", "002", "003", "004", "005", "006"], "entry": ["2020-01-01"] * 6},
        Table(pd.DataFrame(diagnoses, columns=["who", "icd", "on"])),
        start="entry",
        study_end="2020-01-31",
        codes={"id": "who", "code": "icd", "date": "on", "preset": "cvd"},
    )
    assert found == [(10, 1), (30, 0), (30, 0), (2, 1), (30, 0), (30, 0)]
