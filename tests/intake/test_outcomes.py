import pandas as pd
import pytest

from analytics.errors import UserError
from analytics.intake.decisions import flow_sentences
from analytics.intake.formats import Table
from analytics.intake.questions import Question
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec


def cohort_of(columns, diagnoses=None, /, **spec):
    frame = pd.DataFrame(columns)
    table = Table(frame.assign(x=frame.index * 1.5))
    return assemble_table(table, make_spec({"holdout": 0, **spec}), diagnoses).cohort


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


@pytest.mark.parametrize("word", ["Unknown", "[Not Available]", "unbekannt", "not known"])
def test_an_unknown_status_is_no_survival(word):
    columns = {"t": [1, 2, 3, 4], "e": ["Dead", "Alive", word, "Lost to follow-up"]}
    assert follow_up(columns, time="t", event="e", event_value="Dead") == [(1, 1), (2, 0), (4, 0)]


def test_a_status_that_is_not_understood_is_asked_about():
    columns = {"t": [1, 2, 3, 4], "e": ["mort", "vivant", "vivant", "à vérifier"]}
    spec = {"time": "t", "event": "e", "event_value": "mort"}
    with pytest.raises(Question, match='"à vérifier" could mean no event'):
        follow_up(columns, **spec)
    assert follow_up(columns, **spec, censored_value="vivant") == [(1, 1), (2, 0), (3, 0)]


@pytest.mark.parametrize("code", [8, 9, 97, -1])
def test_a_status_that_looks_like_a_code_is_asked_about(code):
    with pytest.raises(Question, match=f'"{code}" could mean no event'):
        follow_up({"t": [1, 2, 3, 4], "e": [1, 0, 0, code]}, time="t", event="e", event_value=1)


def test_the_first_time_with_a_value_is_taken_in_the_first_ones_unit():
    columns = {"years": [1, None, 3], "months": [99, 6, None], "e": [1, 0, 0]}
    assert follow_up(columns, time=["years", "months"], event="e") == [(1, 1), (0.5, 0), (3, 0)]


@pytest.mark.parametrize("lost", [0, 1], ids=["survivors", "events"])
def test_times_missing_for_one_outcome_are_asked_about_and_at_random_are_not(lost):
    frame = pd.DataFrame({"t": [1 + 77 * i % 200 for i in range(200)], "e": [0, 1] * 100})
    assert len(follow_up(frame.assign(t=frame.t.mask(frame.t <= 60)), time="t", event="e")) == 140
    lopsided = frame.assign(t=frame.t.mask((frame.t <= 60) & (frame.e == lost)))
    with pytest.raises(Question, match="missing for 30 patients"):
        follow_up(lopsided, time="t", event="e")
    assert len(follow_up(lopsided, time="t", event="e", missing_outcome="exclude")) == 170


DATED = {"start": "entry", "end": "seen", "event_date": "onset"}


def dated(*onsets):
    return {"entry": "2020-01-01", "seen": "2020-01-21", "onset": ["2020-01-11", *onsets]}


def test_an_event_after_the_last_contact_counts_only_if_the_user_says_so():
    with pytest.raises(Question, match="--late-event"):
        follow_up(dated("2020-01-31"), **DATED)
    assert follow_up(dated("2020-01-31"), **DATED, late_event="count")[1] == (30, 1)
    assert follow_up(dated("2020-01-31"), **DATED, late_event="censor")[1] == (20, 0)
    assert follow_up(dated("2020-01-31"), **DATED, study_end="2020-01-26")[1] == (20, 0)


@pytest.mark.parametrize("never", ["2099-12-31", "1900-01-01"])
def test_a_date_that_stands_for_never_is_no_event(never):
    assert follow_up(dated(never, never), **DATED) == [(10, 1), (20, 0), (20, 0)]


def test_the_flow_counts_censored_events_and_unknown_values():
    frame = pd.DataFrame(dated("2020-01-20", "2020-01-21", None, None))
    frame = frame.assign(x=[1.5, 2.5, None, 9.5, 3.5], arm=["a", "a", "a", "a", None])
    rule = {"name": "High", "column": "x", "operator": ">", "value": 5}
    spec = DATED | {"study_end": "2020-01-15", "exclusions": [rule], "where": "arm!=b"}
    frame.loc[5] = frame.loc[0].replace("a", "b")
    flow = assemble_table(Table(frame), make_spec(spec | {"holdout": 0})).flow
    assert flow_sentences(flow) == [
        "Left out 2 patients: Not known to have arm ≠ b.",
        "Left out 1 patient: High. Kept 1 patient whose value is unknown.",
        "Censored 2 events after the study's end.",
    ]


def test_the_event_cannot_compete_with_itself():
    with pytest.raises(UserError, match="same 1 patient as the event"):
        follow_up(
            {"t": [1, 2], "a": [1, 0], "b": ["y", "n"]}, time="t", event="a", competing_event="b"
        )
    with pytest.raises(UserError, match="as the event"):
        follow_up(dated(None) | {"died": ["2020-01-11", None]}, **DATED, death_date="died")


@pytest.mark.parametrize(
    ("name", "time", "expected"),
    [
        ("Recurrence or death", "t", True),
        ("Death, MI or stroke", "t", True),
        ("Progression-free survival", "t", True),
        ("pfs_event", "t", True),
        ("status", "rfstime", True),
        ("Cardiovascular death or MI", "t", False),
        ("cancer_death", "os_months", False),
        ("Recurrence", "t", False),
    ],
)
def test_an_outcome_that_includes_death_is_known_by_its_names(name, time, expected):
    cohort = cohort_of({time: [1, 2], name: [1, 0]}, time=time, event=name, event_value=1)
    assert cohort.outcome.is_death is expected


def test_the_first_of_several_outcomes_worked_by_hand():
    rows = [
        (2, 1, 60, 1, (2, 1)),
        (5, 0, 60, 1, (5, 1)),
        (None, 0, 36, 1, (3, 1)),
        (4, 0, 60, 0, (4, 0)),
        (None, 0, 24, 0, (2, 0)),
        (1, 0, 48, 1, (1, 0)),
    ]
    frame = pd.DataFrame(rows, columns=["years", "recurrence", "months", "died", "expected"])
    expected = frame.pop("expected").tolist()
    parts = [{"time": "years", "event": "recurrence"}, {"time": "months", "event": "died"}]
    with pytest.raises(Question, match="after follow-up for another ended in 1 row"):
        follow_up(frame, first_of=parts)
    assert follow_up(frame, first_of=parts, late_event="censor") == expected
    assert follow_up(frame, first_of=parts, late_event="count")[-1] == (4, 1)
    cohort = cohort_of(frame, first_of=parts, late_event="count")
    assert (cohort.outcome.name, cohort.outcome.is_death) == ("Recurrence or death", True)
    assert list(cohort.values) == ["x"]


STARTS = pd.date_range("2010-01-01", periods=40, freq="9D")
DAYS = {"start": [*range(40)], "end": [*range(100, 220, 3)], "died": [1, 0] * 20}
DATES = DAYS | {"start": [*STARTS.astype(str)], "end": [*STARTS.shift(99, "D").astype(str)]}


@pytest.mark.parametrize(
    ("columns", "name", "code", "missing"),
    [
        (DAYS, "end", 9999, None),
        (DAYS, "start", 55, [55]),
        (DATES, "start", "1900-01-01", None),
        (DATES, "start", "2001-01-01", ["2001-01-01"]),
        (DATES, "end", "lost", ["lost"]),
    ],
)
def test_a_code_for_missing_is_no_start_and_no_end(columns, name, code, missing):
    spec = {"start": "start", "end": "end", "event": "died", "include": "x"}
    coded = columns | {name: [code] * 4 + columns[name][4:]}
    outcome = cohort_of(coded, **spec, columns={name: {"missing": missing}}).outcome
    assert outcome.time.tolist() == [time for time, _ in follow_up(columns, **spec)[4:]]


def test_birth_cohorts_decades_apart_keep_their_starts():
    born = DATES | {"start": ["1946-03-03", "1970-04-05"] * 20}
    assert len(follow_up(born, start="start", end="end", event="died", include="x")) == 40
