"""The query is run in three databases, and must give what `predict` gives."""

import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from analytics.apply.scoring import score_table
from analytics.apply.sql_values import identifier
from analytics.hierarchy.prediction import factors_needed
from analytics.intake.formats import read_table
from analytics.intake.reading.table import Table
from analytics.studies.names import name_cluster
from analytics.studies.store import Study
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


def in_duckdb(frame, query):
    with duckdb.connect() as database:
        database.register("patients", frame)
        return database.execute(query).df()


@pytest.fixture(scope="module")
def postgres():
    """A server of our own, on a socket in a temporary folder. It refuses to run as root."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            command = [programs / program, *arguments]
            options = {"user": user, "cwd": folder, "capture_output": True, "encoding": "utf-8"}
            done = subprocess.run(command, input=script, check=False, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        run("initdb", "-D", "data", "--no-sync", "-E", "UTF8", "--locale", "C.UTF-8")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
        try:
            psql = ("psql", "-h", folder, "-d", "postgres", "-qX", "--csv", "-v", "ON_ERROR_STOP=1")
            yield lambda script: run(*psql, script=script)
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """Its dialect, and a function that runs a query on a frame."""
    if request.param != "postgres":
        return request.param, {"sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]
    psql = request.getfixturevalue("postgres")

    def in_postgres(frame, query):
        types = {"float32": "real", "float64": "double precision", "int64": "bigint"}
        columns = ", ".join(
            f"{identifier(name)} {types.get(str(kind), 'text')}"
            for name, kind in frame.dtypes.items()
        )
        load = f"CREATE TEMP TABLE patients ({columns});\nCOPY patients FROM STDIN CSV HEADER;\n"
        return pd.read_csv(io.StringIO(psql(f"{load}{frame.to_csv(index=False)}\\.\n{query}")))

    return "postgres", in_postgres


def assert_same(found, expected):
    np.testing.assert_array_equal(
        found["cutline_cluster"].astype(float), expected["cluster"].astype(float)
    )
    risks = found["cutline_predicted_risk"].astype(float)
    np.testing.assert_allclose(risks, expected["predicted_risk"], rtol=1e-12)
    assert found["cutline_guessed"].tolist() == expected["guessed"].tolist()
    assert found["cutline_unknown"].tolist() == (expected["unknown"] != "").tolist()


def test_sql_gives_predicts_answer(study, database):
    dialect, run = database
    view, frame = opened(study, clusters=500, horizon=4, criterion="logrank"), new_patients(study)
    expected = score_table(view, Table(frame)).frame
    used = {factor.name for factor in factors_needed(view)}
    assert {"region", "egfr"} < used and used & {AWKWARD, _OWN_FACTOR["name"]}
    assert expected["guessed"].any() and expected["cluster"].nunique() > 30
    assert_same(run(frame, rules_text(view, dialect=dialect)), expected)


def test_sql_gives_predicts_classes_even_where_a_row_stops_above_the_cut(study, database):
    dialect, run = database
    view, frame = opened(study, clusters=60, classes=3, horizon=4), new_patients(study)
    expected = score_table(view, Table(frame)).frame
    assert (expected["cluster"].isna() & expected["class"].notna()).any()
    assert expected["class"].isna().any()
    found = run(frame, rules_text(view, dialect=dialect))
    assert_same(found, expected)
    np.testing.assert_array_equal(
        *(c.astype(float) for c in (found["cutline_class"], expected["class"]))
    )


def test_text_among_numbers_stops_its_row_in_every_database_as_in_predict(study, database):
    view, frame = opened(study, clusters=12), clinic_frame(200, seed=1)
    texts = ["7 (old)", ">6", "6-7", "1.2.3", "7e", "e7", "--", "NA", "", " 6.5 ", "65e-1", "-6"]
    texts += ["0", "55"]
    frame["fpg"] = [*texts, *frame["fpg"][len(texts) :].astype(str)]
    frame.loc[20, "smoker"] = "maybe"
    expected = score_table(view, Table(frame)).frame
    assert expected["cluster"][:6].isna().all() and expected["cluster"][9:11].notna().all()
    assert_same(database[1](frame, rules_text(view)), expected)


@pytest.mark.parametrize("database", ["duckdb", "postgres"], indirect=True)
def test_single_precision_columns_hit_their_thresholds(study, database):
    view, frame = opened(study, clusters=40), new_patients(study).drop(columns="years")
    single = frame.astype(dict.fromkeys(frame.select_dtypes(float), "float32"))
    assert_same(database[1](single, rules_text(view)), score_table(view, Table(frame)).frame)


@pytest.mark.parametrize(("dialect", "quoted"), [("mysql", "p.`fpg`"), ("tsql", "p.[fpg]")])
def test_the_other_dialects_parse(study, dialect, quoted):
    query = rules_text(opened(study, clusters=8), dialect=dialect)
    assert quoted in query and "MATERIALIZED" not in query
    assert "cutline_cluster" in sqlglot.parse_one(query, dialect).named_selects


def test_a_heading_is_spelt_as_in_the_file(cutline, tmp_path):
    frame = clinic_frame(1000).rename(columns={"fpg": "Fasting  glucose"})
    frame.to_csv(tmp_path / "own.csv", index=False)
    outcome = ("--time", "years", "--event", "diabetes", "--only", "hierarchy")
    cutline("fit", tmp_path / "own.csv", *outcome, "--out", tmp_path / "study")
    view = opened(Study.open(tmp_path / "study"), clusters=8)
    query = rules_text(view)
    assert '"Fasting  glucose"' in query
    assert_same(in_sqlite(frame, query), score_table(view, Table(frame)).frame)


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
    placed = found["cutline_cluster"].notna()
    assert placed.mean() > 0.99
    assert (found["cutline_cluster"] == view.nodes[view.membership()])[placed].all()
