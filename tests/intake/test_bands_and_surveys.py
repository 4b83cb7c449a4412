import sqlite3

import numpy as np
import pandas as pd
import pytest

from analytics.apply.scoring import score_table
from analytics.apply.second_file import read_external
from analytics.errors import UserError
from analytics.intake.formats import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from components.text.sql import rules_text
from tests.clinics import clinic_frame, fitted, opened
from tests.dashboards import Dashboard
from tests.mistakes import BASE

TIMED = {"time": "days", "event": "event"}


def test_bands_are_applied_alike_by_predict_and_sql(tmp_path):
    frame = clinic_frame(1500)[["fpg", "years", "diabetes"]].dropna()
    cut = opened(fitted(tmp_path / "s", frame, columns={"fpg": {"bands": [5.2, 5.8]}}), clusters=2)
    scored = score_table(cut, Table(frame.reset_index(drop=True))).frame
    high = (frame.fpg >= 5.8).to_numpy()
    assert np.array_equal(scored.predicted_risk > scored.predicted_risk.min(), high)
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("patients", database, index=False)
        found = pd.read_sql(rules_text(cut, dialect="sqlite"), database)
    assert found.cutline_cluster.tolist() == scored.cluster.tolist()


def test_a_second_cohorts_numbers_are_cut_into_the_studys_bands(tmp_path):
    size = np.resize([5, 20, 21, 50, 51, 90, 33, 7, 12, 64, 18, 44, 70], len(BASE))
    band = np.digitize(size, [20, 50], right=True)
    own = BASE.assign(size=np.take(["<=20", "20-50", ">50"], band))
    study = create_study(tmp_path / "s", "Own", Table(own), make_spec(TIMED))

    def second(*bands):
        spec = make_spec(TIMED | {"columns": {"size": {"bands": bands}}})
        return read_external(study, Table(BASE.assign(size=size)), spec).cohort.values["size"]

    assert np.array_equal(second(">20", ">50"), study.cohort().values["size"])
    with pytest.raises(UserError, match="cut it into bands"):
        second()
    with pytest.raises(UserError, match="into 2 bands"):
        second(20)


@pytest.mark.parametrize(("column", "labelled"), [("WTMEC2YR", True), ("weight", False)])
def test_a_surveys_risks_are_labelled_unweighted(cutline, tmp_path, column, labelled):
    frame = clinic_frame(600)[["fpg", "years", "diabetes"]].assign(**{column: 60 + BASE.bmi})
    study = fitted(tmp_path / "s", frame)
    cutline("report", study.path, "--out", tmp_path / "report.html")
    texts = cutline("clusters", study.path).out, (tmp_path / "report.html").read_text()
    assert [("for this sample, not the population" in text) for text in texts] == [labelled] * 2
    assert ("unweighted" in cutline("sql", study.path).out) == labelled
    frame.to_csv(new := tmp_path / "new.csv", index=False)
    commands = ["clusters"], ["split", "--node", 0], ["predict", new]
    tables = [cutline(name, study.path, *more, "--format", "csv").out for name, *more in commands]
    routes = "download/cohort/baseline", "download/hierarchy/clusters", "export/patients"
    tables += [Dashboard(study).client.get(f"/{route}.csv?study=s").text for route in routes]
    for table in tables:
        assert {row.endswith(",unweighted") for row in table.splitlines()[1:]} == {labelled}
