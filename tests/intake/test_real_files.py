"""The public cohorts, against the counts that their sources give and against pandas."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from analytics.apply.second_file import read_external
from analytics.cohort.roles import measure
from analytics.intake.formats import read_table
from analytics.studies.creation import assemble_table, create_study
from analytics.studies.spec import make_spec
from components.pages.new_study.state.survey import propose
from tests.cohorts import real_file

CHINA = "china_health_checks.csv.gz"
NAGALA = {"time": "Follow up duration, days", "event": "Incident DM 0/1"}
NHANES = {"time": "permth_exm", "event": "mortstat"}
NHANES_LEAKS = {"permth_int", "ucod_leading", "cvd_death"}


@cache
def table(name):
    return read_table(real_file(name))


@pytest.mark.parametrize(
    ("name", "answers", "patients", "events", "unit", "leaks"),
    [
        ("nagala.csv", {}, 15_464, 373, "days", set()),
        (CHINA, {}, 211_833, 4_174, "years", {"FPG_final"}),
        ("olmsted.csv", {}, 15_155, 1_058, "days", {"outcome"}),
        ("nhanes_diabetes.csv", {}, 7_806, 2_318, "months", NHANES_LEAKS),
        ("nhanes_adults.csv.gz", {}, 52_287, 8_311, "months", NHANES_LEAKS),
        (
            "nhanes_diabetes.csv",
            {"event": "cvd_death"},
            *(7_806, 795, "months", {"permth_int", "ucod_leading", "mortstat"}),
        ),
        ("formats/whas500.sav", {}, 500, 215, "", {"dstat", "los"}),
        ("formats/whas500.sas7bdat", {}, 500, 215, "", {"DSTAT", "LOS"}),
        ("formats/adtte.xpt", {"event_value": 0}, 254, 152, "", {"EVNTDESC", "SRCSEQ", "TRTDUR"}),
        ("formats/diet.dta", {}, 337, 46, "years", set()),
        (
            "formats/support1000.xlsx",
            {},
            1_000,
            668,
            "",
            {"hospdead", "disable", "slos", "charges"},
        ),
        ("formats/stroke.csv", {"study_end": "1996-12-31"}, 829, 491, "days", set()),
    ],
)
def test_the_guessed_outcome_gives_the_known_counts(name, answers, patients, events, unit, leaks):
    outcome = propose(table(name)).outcomes[0].model_dump(exclude_defaults=True)
    found = assemble_table(table(name), make_spec(outcome | answers))
    cohort = found.cohort
    assert (len(cohort), cohort.outcome.event.sum(), cohort.time_unit) == (patients, events, unit)
    assert {each.column for each in found.left_out if each.reason == "leak"} == leaks


def test_windows_labels_in_a_transport_file_are_read():
    demographics = table("formats/nhanes_demographics.xpt")
    assert len(demographics) == 11_933
    assert demographics.labels["DMDHRGND"] == "HH ref person’s gender"


def test_dates_give_the_follow_up_that_the_file_states():
    diet = table("formats/diet.dta")
    cohort = assemble_table(diet, make_spec({"start": "doe", "end": "dox", "event": "chd"})).cohort
    np.testing.assert_allclose(cohort.outcome.time / 365.25, diet.frame.y, atol=1e-4)
    assert "y" not in cohort.values
    whas = table("formats/whas500.sav")
    spec = make_spec({"start": "admitdate", "end": "fdate", "event": "fstat"})
    np.testing.assert_array_equal(assemble_table(whas, spec).cohort.outcome.time, whas.frame.lenfol)


def test_nagala_keeps_one_unit_and_reads_plainly():
    cohort = assemble_table(table("nagala.csv"), make_spec(NAGALA)).cohort
    titles = {factor.title for factor in cohort.factors}
    assert {"Age (years)", "FPG (mg/dL)", "Fatty liver", "BMI ≥ 25"} <= titles
    assert not [title for title in titles if "mmol" in title or "Baseline" in title]
    assert cohort.with_role("sex") is None


def test_olmsteds_faulty_copies_lose_their_roles():
    cohort = assemble_table(
        table("olmsted.csv"), make_spec({"time": "days", "event": "diabetes"})
    ).cohort
    assert not {"dbp", "chol", "case.id"} & cohort.values.keys()


def test_table1_on_nhanes_agrees_with_pandas():
    raw = pd.read_csv(real_file("nhanes_adults.csv.gz"), low_memory=False)
    cohort = assemble_table(
        table("nhanes_adults.csv.gz"), make_spec(NHANES | {"table1": {}})
    ).cohort
    expected = {
        "tobacco": raw.smoking == "Current",
        "ihd": (raw.history_chd == 1) | (raw.history_mi == 1),
        "htn": (raw.sbp >= 140)
        | (raw.dbp >= 90)
        | (raw.told_hypertension == 1)
        | (raw.on_bp_meds == 1),
        "lipid_treated": raw.on_statin == "Yes",
    }
    for name, values in expected.items():
        np.testing.assert_array_equal(cohort.values[f"table1.{name}"] == 1, values, err_msg=name)


def test_table1_on_china_in_mmol_applies_to_nagala_in_mg_dl(tmp_path):
    spec = {"time": "yr_f", "event": "diabetes", "table1": {}, "columns": {"Gender": {"men": 1}}}
    study = create_study(tmp_path / "china", "China", table(CHINA), make_spec(spec))
    high = (table(CHINA).frame.FPG * 18).round() > 110
    np.testing.assert_array_equal(study.cohort().values["table1.fpg_high"], high)
    other = make_spec(NAGALA | {"columns": {"Sex, 1:Men, 2:Women": {"men": 1}}})
    cohort = read_external(study, table("nagala.csv"), other, needed=["table1.fpg_raised"]).cohort
    raw = pd.read_csv(real_file("nagala.csv"))
    fpg = raw["Baseline Fasting plasma glucose, mg/dl"]
    np.testing.assert_array_equal(measure(cohort, "fpg"), fpg)
    np.testing.assert_array_equal(cohort.values["table1.fpg_raised"], fpg > 100)
    np.testing.assert_allclose(cohort.outcome.time, raw[NAGALA["time"]] / 365.25)
    assert cohort.values["table1.men"].sum() == 8_430
