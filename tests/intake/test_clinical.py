import sqlite3

import numpy as np
import pandas as pd
import pytest

from analytics.apply import sql_values
from analytics.cohort.model import Kind, Threshold
from analytics.cohort.roles import measure
from analytics.errors import UserError
from analytics.intake.formats import Table, read_table
from analytics.studies.creation import assemble_table
from analytics.studies.spec import make_spec
from tests.mistakes import BASE

NA = np.nan


def assembled(columns, /, **spec):
    frame = pd.DataFrame(columns)
    table = Table(frame.assign(t=frame.index + 1, e=1, spare=frame.index * 0.7))
    settings = {"time": "t", "event": "e", "holdout": 0, "include": ["spare"], **spec}
    return assemble_table(table, make_spec(settings))


def levels(cohort, names):
    """The one level of a scale that each patient is at, or None."""
    marks = np.array([cohort.values[f"table1.{name}"] for name in names]).T
    assert (np.nansum(marks, axis=1) <= 1).all()
    return [names[np.nanargmax(row)] if (row == 1).any() else None for row in marks]


def test_the_most_severe_level_of_hypertension_wins():
    rows = [
        (120, 80, 0, 0, None),
        (140, 80, 0, 0, "htn_untreated"),
        (120, 90, 0, 0, "htn_untreated"),
        (120, 80, 1, 0, "htn_untreated"),
        (150, 95, 1, 2, "htn_treated"),
        (139, 89, 1, 3, "htn_treated"),
        (140, 80, 1, 3, "htn_persistent"),
        (NA, NA, 0, 4, "htn_persistent"),
    ]
    frame = pd.DataFrame(rows, columns=["sbp", "dbp", "htn", "n_bp_drugs", "level"])
    cohort = assembled(frame.drop(columns="level"), table1={}).cohort
    scale = ["htn_untreated", "htn_treated", "htn_persistent"]
    assert levels(cohort, scale) == frame.level.tolist()
    assert cohort.values["table1.htn"].tolist() == [0, 1, 1, 1, 1, 1, 1, 1]


def test_lipid_limits_depend_on_sex_and_a_missing_value_gives_a_missing_factor():
    rows = [
        ("m", 45, 129, 149, 0, 0),
        ("f", 45, 100, 100, 0, 1),
        ("m", 39, 100, 100, 0, 1),
        ("f", 50, 130, 100, 0, 1),
        ("f", 60, NA, 150, 0, 1),
        ("f", 60, NA, 100, 0, NA),
        (None, 45, 100, 100, 0, NA),
        ("m", 60, 100, 100, 1, 1),
        ("m", 60, 100, 100, 2, 1),
    ]
    frame = pd.DataFrame(rows, columns=["sex", "hdl", "ldl", "tg", "n_lipid_drugs", "any"])
    cohort = assembled(frame.drop(columns="any"), table1={}).cohort
    np.testing.assert_array_equal(cohort.values["table1.lipid"], frame["any"])
    scale = ["lipid_untreated", "lipid_treated", "lipid_multi"]
    assert levels(cohort, scale)[-2:] == ["lipid_treated", "lipid_multi"]


def test_glucose_is_rounded_to_whole_mg_dl_and_its_top_band_is_open():
    cohort = assembled({"fpg": [5.551, 5.58, 5.59, 6.13, 6.14, 12, NA]}, table1={}).cohort
    np.testing.assert_array_equal(measure(cohort, "fpg"), [100, 100, 101, 110, 111, 216, NA])
    np.testing.assert_array_equal(cohort.values["table1.fpg_raised"], [0, 0, 1, 1, 1, 1, NA])
    np.testing.assert_array_equal(cohort.values["table1.fpg_between"], [0, 0, 1, 1, 0, 0, NA])
    high = next(factor for factor in cohort.factors if factor.name == "table1.fpg_high")
    assert (high.phrase(0), high.phrase(1)) == ("FPG ≤ 110 mg/dL", "FPG > 110 mg/dL")
    assert Threshold(7.0) in cohort.with_role("fpg").cutoffs


def test_limits_can_be_changed():
    cohort = assembled({"sbp": [120, 135, 145]}, table1={"sbp": 130}).cohort
    assert cohort.values["table1.htn"].tolist() == [0, 1, 1]


def test_what_the_file_cannot_give_is_not_available_and_never_false():
    found = assembled({"sbp": [120, 150, 130], "on_bp_meds": [0, 0, 1]}, table1={})
    assert {"Persistent hypertension", "Renal disease"} <= {a.label for a in found.not_available}
    assert not {"table1.htn_persistent", "table1.renal"} & found.cohort.values.keys()
    assert found.cohort.values["table1.htn_treated"].tolist() == [0, 0, 1]


def test_exclusions_count_each_patient_once():
    columns = {
        "prior_diabetes": [1, 0, 0, 0, 0, 0, 0, 0],
        "fpg": [130, NA, 126, 90, 90, 125, 90, 95],
        "hdl": [50, 50, 50, NA, 50, NA, 50, 55],
        "tg": [99, 99, 99, NA, 99, 99, 99, 98],
        "sbp": [120, 120, 120, 120, NA, 120, 120, 150],
        "age": [50, 50, 50, 50, 50, 50, 17, NA],
    }
    young = {"name": "Under 18", "column": "age", "operator": "<", "value": 18}
    found = assembled(columns, table1={"exclusions": True}, exclusions=[young])
    assert [(step.removed, step.remaining) for step in found.flow] == [
        (0, 8), (1, 7), (1, 6), (1, 5), (1, 4), (1, 3), (1, 2)
    ]  # fmt: skip
    assert found.cohort.rows.tolist() == [5, 7]


def test_bmi_and_egfr_come_from_their_parts():
    cohort = assembled(
        {
            "height": [1.8, 1.6, 1.7],
            "weight_lb": [200, 120, NA],
            "creatinine": [88.4, 53.04, 176.8],
            "age": [50, 40, 70],
            "sex": ["M", "F", "F"],
        }
    ).cohort
    np.testing.assert_allclose(measure(cohort, "bmi"), [27.9995, 21.2621, NA], atol=1e-4)
    by_hand = [
        142 * (1 / 0.9) ** -1.2 * 0.9938**50,
        142 * (0.6 / 0.7) ** -0.241 * 0.9938**40 * 1.012,
        142 * (2 / 0.7) ** -1.2 * 0.9938**70 * 1.012,
    ]
    np.testing.assert_allclose(measure(cohort, "egfr"), by_hand, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "values", "given", "men"),
    [
        ("sex", ["Female", "MALE"], {}, [0, 1]),
        ("male", [0, 1], {}, [0, 1]),
        ("female", [0, 1], {}, [1, 0]),
        ("Sex (1=male, 2=female)", [1, 2], {}, [1, 0]),
        ("gender", [1, 2], {"men": 2}, [0, 1]),
        ("gender", [1, 2], {}, None),
        ("sex", [0, 1], {}, None),
        ("Sex, 1:Men, 2:Women", [0, 1], {}, None),
    ],
)
def test_men_are_coded_one_and_never_guessed(name, values, given, men):
    found = assembled({name: values}, columns={name: given})
    sex = measure(found.cohort, "sex")
    assert (None if sex is None else sex.tolist()) == men
    assert bool(found.open_questions) == (men is None)


@pytest.mark.parametrize(
    ("name", "values", "title", "role"),
    [
        ("Baseline Fasting plasma glucose, mg/dl", [90, 99], "FPG (mg/dL)", "fpg"),
        ("HbA1c", [38, 45], "HbA1c (mmol/mol)", "hba1c"),
        ("prior_htn", [0, 1], "Hypertension", "hypertension"),
        ("Baseline Fatty liver 0/1", [0, 1], "Fatty liver", None),
        ("c_peptide_nmol", [0.5, 0.7], "C peptide (nmol/L)", None),
        ("ph.ecog", [0.5, 1.5], "Ph ECOG", None),
        ("urine_ph", [5.5, 6.5], "Urine pH", None),
        ("bmi_z", [0.5, 1.5], "BMI z", None),
        ("age", [-0.5, 0.4], "Age", None),
    ],
)
def test_names_and_values_give_labels_roles_and_units(name, values, title, role):
    factor = assembled({name: values}).cohort.factors[0]
    assert (factor.title, factor.role) == (title, role)


def test_a_stated_unit_that_the_values_rule_out_is_refused():
    with pytest.raises(UserError, match="do not suit FPG in mg/dL"):
        assembled({"g": [5.1, 5.6]}, columns={"g": {"role": "fpg", "unit": "mg/dl"}})


def test_a_placeholder_far_from_the_other_values_is_missing_unless_the_spec_keeps_it():
    columns = {"crp": [1.5, 3, 999, -99], "urine": [500, 999, 1500, 2000]}
    values = assembled(columns).cohort.values
    np.testing.assert_array_equal(values["crp"], [1.5, 3, NA, NA])
    assert values["urine"][1] == 999
    kept = assembled(columns, columns={"crp": {"missing": []}}).cohort.values
    assert kept["crp"].tolist() == [1.5, 3, 999, -99]


def test_scores_and_kmeans_variables_are_kept_without_being_risk_factors():
    columns = {"a": [1.5, 2, 4], "b": [3, 1, 2.5], "qrisk": [0.2, 0.3, 0.1], "fpg": [90, 99, 91]}
    cohort = assembled(
        columns, features=["a"], scores=["qrisk"], kmeans={"variables": ["b"]}
    ).cohort
    assert [variable.name for variable in cohort.extras] == ["b", "qrisk", "fpg"]
    assert cohort.scores == ("qrisk",)


def test_held_out_outcomes_decide_no_leak():
    held_out = BASE.index % 2 == 1
    spec = make_spec({"time": "days", "event": "event", "validation_column": "part"})
    frame = BASE.assign(part=held_out, twin=BASE.event.mask(held_out, BASE.index % 4 // 2))
    assert "twin" not in assemble_table(Table(frame), spec).cohort.values
    assert "twin" in assemble_table(Table(frame.assign(part=~held_out)), spec).cohort.values


AWKWARD = 'o\'dd "name", %'
MESSY = {
    AWKWARD: ["1,5", "<0,5", "n/a", "1.234,5", "lost", "", "haemolysed", "-2"],
    "select": ["Öl", "öl ", "it's", "NA", "b", "b", "-", "male."],
    "sex": ["M", "f", "", "F", "m", "M", "F", "M"],
    "smoking": ["never", "Current", "former", "", "current", "never", "never", "never"],
    "code": ["1", "2", "2", "1", "9", "", "1", "2"],
    "age": ["50", "44", "65", "999", "70", "45", "30", "."],
    "fpg": ["5,551", "6,14", "0", "5,59", "", "7", "4,2", "6,13"],
    "hdl": ["1,1", "0,9", "1,28", "1,6", "", "1,02", "1,3", "2"],
    "sbp": ["120", "150", "", "140", "139", "110", "160", "118"],
    "n_bp_drugs": ["0", "3", "4", "1", "", "0", "2", "3"],
    "height": ["170", "160", "", "181", "175", "150", "166", "190"],
    "weight": ["90 kg", "60 kg", "70 kg", "", "99,5 kg", "50 kg", "61 kg", "80 kg"],
    "creatinine": ["80", "50", "120", "66", "", "79", "61", "200"],
    "t": list("12345678"),
    "e": list("11111111"),
}


@pytest.mark.parametrize("typed", [False, True], ids=["as text", "as numbers"])
def test_sql_gives_the_same_values_as_numpy_or_says_that_it_cannot_read_them(tmp_path, typed):
    pd.DataFrame(MESSY).to_csv(tmp_path / "messy.csv", sep=";", index=False)
    either = [
        {"column": "select", "operator": "!=", "value": ["b", "it's"]},
        {"column": AWKWARD, "operator": "missing"},
    ]
    spec = {
        "time": "t",
        "event": "e",
        "table1": {},
        "include": [AWKWARD, "select", "code", "egfr", "bmi"],
        "factors": [{"name": "Own", "any": either}],
        "columns": {
            AWKWARD: {"stray": "limit", "replace": {"lost": 7}},
            "code": {"yes": 2, "missing": 9},
        },
    }
    table = read_table(tmp_path / "messy.csv")
    found = assemble_table(table, make_spec(spec))
    np.testing.assert_array_equal(
        found.cohort.values[AWKWARD], [1.5, 0.5, NA, 1234.5, 7, NA, NA, -2]
    )
    assert {Kind.CATEGORY, Kind.NUMBER, Kind.YES_NO} == {f.kind for f in found.cohort.factors}
    database = sqlite3.connect(":memory:")
    (table.frame.astype(object) if typed else pd.DataFrame(MESSY)).to_sql("patients", database)
    for name, expected in found.cohort.values.items():
        rows = database.execute(f"SELECT {_sql(found.recipe, name)} FROM patients").fetchall()
        values, unread = np.array(rows, dtype=float).T
        read = unread != 1
        assert read.any()
        np.testing.assert_allclose(values[read], expected[read], rtol=1e-12, err_msg=name)
    database.close()


def _sql(recipe, name):
    columns, unread = {}, []
    for source in recipe.sources_of(name):
        column = sql_values.identifier(source.name)
        written = sql_values.read_source(source, column, sql_values.as_text(column))
        columns[source.name] = sql_values.possible(source, written)
        unread.append(sql_values.unreadable(source, sql_values.as_text(column), written))
    return f"{sql_values.value(recipe.expression(name), columns)}, {' OR '.join(unread)}"
