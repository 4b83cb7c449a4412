"""Guesses must not cost an honest column, or its values, nor let a leak pass in silence."""

import numpy as np
import pandas as pd
import pytest

from analytics.cohort.model import Kind
from analytics.errors import UserError
from analytics.intake.formats import Table
from analytics.intake.questions import Question
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec
from tests.mistakes import BASE, EVENTS, PATIENTS, patients

ROW = np.arange(PATIENTS)


def assembled(frame, **spec):
    return assemble_table(Table(frame), make_spec({"time": "days", "event": "event", **spec}))


def beside(name, values):
    return assembled(BASE.assign(**{name: values}))


@pytest.mark.parametrize(
    ("name", "values"),
    [("age", ROW % 190 + 1), ("tg", np.exp(ROW / 45 - 3).round(2))],
    ids=["age in months", "thyroglobulin"],
)
def test_a_guessed_role_does_not_cut_off_a_tail_of_real_values(name, values):
    cohort = beside(name, values).cohort
    np.testing.assert_array_equal(cohort.values[name], values)
    assert [factor.role for factor in cohort.factors if factor.name == name] == [None]


def test_a_frequent_code_for_missing_does_not_cost_the_role():
    found = beside("sbp", np.where(ROW % 5 == 0, -1, 100 + ROW % 61))
    assert found.impossible == {"sbp": PATIENTS // 5}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("hospital_admissions", Kind.NUMBER),
        ("clinic_pulse", Kind.NUMBER),
        ("arm_circumference", Kind.NUMBER),
        ("state_anxiety", Kind.NUMBER),
        ("number_of_sites", Kind.NUMBER),
        ("site_no", Kind.CATEGORY),
        ("tumour_site", Kind.CATEGORY),
        ("country_of_birth", Kind.CATEGORY),
        ("treatment_arm", Kind.CATEGORY),
    ],
)
def test_whole_numbers_are_codes_only_if_the_name_is_about_a_kind(name, kind):
    assert beside(name, ROW % 23).cohort.factors[-1].kind is kind


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("hpv_status", np.maximum(BASE.event, ROW % 2)),
        ("performance_status", ROW % 3 + 3 * BASE.event * (ROW % 3 == 0) * (BASE.days < 900)),
        ("prior_event", np.maximum(BASE.event, ROW % 2)),
        ("chemo_5_fu", ROW % 2),
        ("nipple_discharge", ROW % 2),
        ("street_drugs", ROW % 3),
        ("symptom_days", ROW % 2 * (ROW % 7)),
        ("waiting_days", ROW * 7 % 1500),
        ("platelets", 150_000 + ROW * 7919 % 300_000),
    ],
)
def test_an_honest_column_is_kept(name, values):
    assert beside(name, values).cohort.factors[-1].name == name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("pfs_months", ROW % 37),
        ("os_status", ROW % 2),
        ("rltime", (BASE.days * (ROW % 10) // 10).mask(ROW % 3 == 0)),
        ("dxyr", 1990 + ROW % 20),
        ("days_to_relapse", ROW % 37),
        ("time_to_stroke", ROW % 37),
        ("status", np.maximum(BASE.event, ROW % 2)),
        ("", 5 * ROW + ROW % 3),
        ("Unnamed: 0", 5 * ROW + ROW % 3),
    ],
)
def test_another_outcome_or_saved_row_numbers_are_left_out(name, values):
    assert [factor.name for factor in beside(name, values).cohort.factors] == ["age", "bmi"]


@pytest.mark.parametrize("name", ["crtime", "pstat", "recurrence", "time_to_treatment"])
def test_a_name_that_may_come_after_baseline_is_put_to_the_user(name):
    with pytest.raises(Question, match=f'--include "{name}"'):
        beside(name, ROW % 37)


def test_a_faulty_copy_of_a_rare_event_is_put_to_the_user():
    row = pd.Series(range(5000))
    event = row % 50 == 0
    with pytest.raises(Question, match='"flag"'):
        assembled(patients(5000).assign(event=event, flag=event | (row % 50 == 7)))


@pytest.mark.parametrize(
    "words", [("FALSO", "VERDADERO"), ("ONWAAR", "WAAR"), ("Não", "Sim"), ("ЛОЖЬ", "ИСТИНА")]
)
def test_yes_and_no_as_excel_saves_them_in_other_languages(words):
    frame = BASE.assign(
        event=np.take(words, BASE.event), bmi=BASE.bmi.astype(str).mask(ROW == 3, "#N/D")
    )
    cohort = assembled(frame).cohort
    assert cohort.outcome.event.sum() == EVENTS
    assert np.flatnonzero(np.isnan(cohort.values["bmi"])).tolist() == [3]


def test_a_validation_column_may_mark_only_the_held_out():
    marks = np.where(ROW % 4 == 0, 1, np.nan)
    cohort = assembled(BASE.assign(part=marks), validation_column="part").cohort
    np.testing.assert_array_equal(cohort.held_out, ROW % 4 == 0)
    with pytest.raises(UserError, match="something else"):
        assembled(BASE.assign(part=np.where(ROW == 1, 0, marks)), validation_column="part")


def test_a_score_never_takes_the_place_of_the_risk_factor_that_it_copies():
    cohort = assembled(BASE.assign(points=ROW % 7 * 2, nodes=ROW % 7), scores="points").cohort
    assert "nodes" in [factor.name for factor in cohort.factors]
    assert cohort.values["points"].tolist() == (ROW % 7 * 2).tolist()


def test_a_frames_column_of_lists_is_read_as_text():
    left_out = beside("drugs", [[f"drug {row}"] for row in ROW]).left_out
    assert ("drugs", "text") in [(each.column, each.reason) for each in left_out]
