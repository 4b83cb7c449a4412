"""The query is run in two databases, and must give what `predict` gives."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from analytics.apply.scoring import score_table
from analytics.hierarchy.prediction import factors_needed
from analytics.intake.formats import read_table
from analytics.intake.reading.table import Table
from analytics.studies.names import name_cluster
from components.text.sql import rules_text
from tests.clinics import AWKWARD, clinic_frame, fitted, opened
from tests.cohorts import real_file

_OWN_FACTOR = {
    "name": "High,\nor 'unmeasured'",
    "any": [
        {"column": "sbp", "operator": "missing"},
        {"column": AWKWARD, "operator": ">", "value": 0.5},
    ],
}
SPECS = {
    "columns": {},
    "derived": {"table1": {}, "factors": [_OWN_FACTOR], "include": ["region", "egfr"]},
}


@pytest.fixture(scope="module", params=SPECS)
def study(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql") / "study"
    return fitted(folder, clinic_frame(), hierarchy={"min_size": 15}, **SPECS[request.param])


def new_patients(study):
    """With gaps in every column, an unseen level, impossible values and values on thresholds."""
    frame, rng = clinic_frame(1500, seed=1), np.random.default_rng(2)
    candidates = opened(study).stage.candidates
    for factor, thresholds in zip(candidates.factors, candidates.thresholds, strict=True):
        if thresholds and factor.name in frame:
            on_edge = rng.choice([t.value for t in thresholds], len(frame))
            frame[factor.name] = np.where(rng.random(len(frame)) < 0.3, on_edge, frame[factor.name])
    frame.loc[::17, "region"] = "Atlantis"
    frame.loc[::19, "region"] = " SÜD "
    frame.loc[::23, "fpg"] = 0
    frame.loc[::29, "smoker"] = "y"
    for column in frame.columns[1:]:
        frame[column] = frame[column].mask(rng.random(len(frame)) < 0.08)
    return frame


def in_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("patients", database, index=False)
        return pd.read_sql(query, database)


def in_sqlite_as_text(frame, query):
    """As `.import` leaves a CSV file."""
    return in_sqlite(frame.astype(str).mask(frame.isna(), ""), query)


def in_duckdb(frame, query):
    with duckdb.connect() as database:
        database.register("patients", frame)
        return database.execute(query).df()


def assert_same(found, expected):
    assert found["cutline_cluster"].tolist() == expected["cluster"].tolist()
    risks = found["cutline_predicted_risk"].astype(float)
    np.testing.assert_allclose(risks, expected["predicted_risk"], rtol=1e-12)
    assert found["cutline_guessed"].tolist() == expected["guessed"].tolist()
    assert found["cutline_unknown"].tolist() == (expected["unknown"] != "").tolist()


@pytest.mark.parametrize("run", [in_sqlite, in_sqlite_as_text, in_duckdb])
@pytest.mark.parametrize("criterion", ["martingale", "logrank"])
def test_sql_gives_predicts_answer(study, run, criterion):
    view, frame = opened(study, clusters=500, criterion=criterion, horizon=4), new_patients(study)
    expected = score_table(view, Table(frame)).frame
    used = {factor.name for factor in factors_needed(view)}
    assert {"region", "egfr"} < used and used & {AWKWARD, _OWN_FACTOR["name"]}
    assert expected["guessed"].any() and expected["cluster"].nunique() > 30
    assert_same(run(frame, rules_text(view)), expected)


def test_one_cluster_needs_no_column(study):
    found = in_sqlite(pd.DataFrame({"other": [1, 2]}), rules_text(opened(study, clusters=1)))
    assert found["cutline_cluster"].tolist() == [0, 0]


def test_a_column_that_the_table_lacks_is_an_error_not_a_missing_value(study):
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        in_sqlite(clinic_frame(5).drop(columns="fpg"), rules_text(opened(study)))


def test_names_stay_in_their_comments_and_quotes(cutline, tmp_path):
    study = fitted(tmp_path / "study", clinic_frame(1000), title="A\rDROP TABLE x;\nB")
    cut = opened(study, clusters=2)
    name_cluster(study, cut.hierarchy.criterion, int(cut.nodes[0]), "*/ 'Watch' --")
    query = cutline("sql", study.path, "--clusters", 2, "--table", 'main.my "list"').out
    assert "*/ 'Watch' --: FPG" in query
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute('CREATE TABLE "my ""list""" AS SELECT 6.5 AS fpg')
        assert pd.read_sql(query, database)["cutline_cluster"].tolist() == [cut.nodes[0]]


def test_sql_places_a_real_cohort_as_its_study_did(cutline, tmp_path):
    data, folder = real_file("nagala.csv"), tmp_path / "study"
    outcome = {"time": "Follow up duration, days", "event": "Incident DM 0/1", "time_unit": "days"}
    view = opened(fitted(folder, read_table(data).frame, **outcome), clusters=60)
    found = in_sqlite(pd.read_csv(data), rules_text(view))
    assert found["cutline_cluster"].tolist() == view.nodes[view.membership()].tolist()
