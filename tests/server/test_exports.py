import io
import re

import pandas as pd
import pytest

from app import create_app
from components.server.settings import Settings
from tests.clinics import Report, clinic_frame, fitted
from tests.dashboards import Dashboard

SECRET = "a-secret-for-the-tests"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    frame = clinic_frame(1500)
    frame.loc[1, "years"] = None
    return fitted(tmp_path_factory.mktemp("exports") / "clinic", frame, id="patient_id")


@pytest.fixture
def connect(study, tmp_path):
    def client(**settings):
        settings = Settings(home=tmp_path / "home", studies=[study.path], secret=SECRET, **settings)
        client = create_app(settings).server.test_client()
        client.get(f"/?token={SECRET}")
        return client

    return client


def test_the_routes_give_what_the_commands_give_for_the_same_view(
    connect, cutline, study, tmp_path
):
    client, query = connect(), "study=clinic&clusters=5&horizon=3&classes=none"
    view = (study.path, "--clusters", 5, "--horizon", 3)
    assert client.get(f"/export/rules.sql?{query}").text == cutline("sql", *view).out
    for parameter, option in (("", ()), ("&disclosure=1", ("--disclosure",))):
        cutline("report", *view, *option, "--out", tmp_path / "report.html")
        response = client.get(f"/export/report.html?{query}{parameter}")
        assert response.headers["Content-Disposition"].startswith("attachment")
        assert response.data == (tmp_path / "report.html").read_bytes()
        assert ("Under disclosure rules" in Report(response.text).text) == bool(option)


def test_each_patients_cluster_lines_up_with_their_file(connect, cutline, study, tmp_path):
    frame, client = clinic_frame(1500), connect()
    frame.to_csv(tmp_path / "all.csv", index=False)
    predicted = cutline("predict", study.path, tmp_path / "all.csv", "--format", "json").json
    expected = pd.DataFrame(predicted).drop(index=1)
    csv = pd.read_csv(io.BytesIO(client.get("/export/patients.csv?study=clinic&classes=none").data))
    assert csv["row"].tolist() == [1, *range(3, 1501)]
    assert csv["id"].tolist() == expected["id"].tolist()
    # A new patient stops at a missing value that a split did not learn, but the study's go on.
    placed = expected["cluster"].notna().to_numpy()
    assert placed.mean() > 0.9 and (expected["unknown"][~placed] != "").all()
    for column in ("cluster", "path"):
        assert (csv[column].to_numpy() == expected[column].to_numpy())[placed].all()
    assert (csv["part"] == "held-out").tolist() == study.cohort().held_out.tolist()
    xlsx = io.BytesIO(client.get("/export/patients.xlsx?study=clinic&classes=none").data)
    pd.testing.assert_frame_equal(pd.read_excel(xlsx, engine="calamine"), csv, check_dtype=False)


def test_read_only_gives_out_no_patients(connect):
    client = connect(read_only=True)
    for name in ("patients.csv", "patients.xlsx", "scored.csv"):
        assert client.get(f"/export/{name}?study=clinic").status_code == 403
    for name in ("report.html", "rules.sql"):
        assert client.get(f"/export/{name}?study=clinic").status_code == 200


def test_a_scored_list_is_removed_once_downloaded(connect, tmp_path):
    client = connect()
    token = client.post("/upload", data=b"patient_id,fpg\nb,6.5\na,5.0\n").json["token"]
    address = f"/export/scored.csv?study=clinic&clusters=2&upload={token}"
    assert pd.read_csv(io.BytesIO(client.get(address).data))["id"].tolist() == ["b", "a"]
    assert not list((tmp_path / "home" / "uploads").iterdir())
    assert client.get(address).status_code == 400


def test_read_only_gives_out_no_centre_that_is_one_patient(tmp_path):
    frame = clinic_frame(200)[["age", "height", "weight", "years", "diabetes"]]
    frame["marker"] = frame["age"] / 10
    frame.loc[0, "marker"] = 4321
    quick = {"variables": ["age", "marker"], "gap_references": 2, "bootstraps": 1}
    study = fitted(tmp_path / "lone", frame, ("kmeans",), kmeans=quick)
    centres = "/download/kmeans/centres.csv?study=lone&k="
    assert re.search("432[01]", Dashboard(study).client.get(f"{centres}4").text)
    locked = Dashboard(study, read_only=True).client
    assert [locked.get(f"{centres}{k}").status_code for k in (1, 4)] == [200, 403]
