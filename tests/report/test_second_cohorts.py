import numpy as np
import pytest

from analytics.apply.second_cohort import keep_cohort, read_second_cohort, starting_values
from analytics.intake.reading.table import Table
from analytics.studies.spec import make_spec
from app import create_app
from components.report import render_report
from components.server.settings import Settings
from tests.clinics import Report, clinic_frame, fitted, number, opened

FEATURES = ["fpg", "smoker", "region", "age"]


def keep(study, name, frame):
    spec = make_spec(starting_values(study, Table(frame)))
    keep_cohort(study, name, read_second_cohort(opened(study), Table(frame), spec, {}))


def other_patients(n):
    return clinic_frame(n, seed=3).drop(columns="patient_id")


@pytest.mark.parametrize("few", [False, True])
def test_a_second_cohort_has_its_own_counts_and_no_small_group(tmp_path, few):
    study = fitted(tmp_path / "study", clinic_frame(), features=FEATURES)
    frame = other_patients(900).dropna(subset="fpg")
    high = frame["fpg"] >= 5.8
    frame = frame[~high | (high.cumsum() <= 10)] if few else frame
    frame = frame.assign(smoker=np.where(np.arange(len(frame)) < 4, "Yes", "No")) if few else frame
    keep(study, "Elsewhere", frame)
    found = Report(render_report(opened(study, clusters=2)).decode())
    rows = found.rows("Observed risk within 8 years: Elsewhere")
    sizes = frame.groupby(high)["diabetes"].agg(["size", "sum"]).to_numpy()[::-1].tolist()
    assert [list(map(number, row[1:3])) for row in rows] == ([[None] * 2] * 2 if few else sizes)
    for title in ("Risk over time", "Calibration", "Decision curve"):
        assert (f"{title}: Elsewhere" in found.figures) != few
    beside = {row[0]: row[2] for row in found.rows("The two cohorts")}
    assert number(beside["Patients"]) == len(frame) and ("Smoker" in beside) != few
    assert ("Hazard ratios: Elsewhere" in found.text) != few
    assert "observed over expected is" in found.text


def test_a_public_server_keeps_an_examples_second_cohort_out_of_documents(tmp_path):
    study = fitted(tmp_path / "examples" / "prediabetes", clinic_frame(900), features=FEATURES)
    keep(study, "Elsewhere", other_patients(400))
    for public in (False, True):
        server = create_app(Settings(home=tmp_path, public=public, secret="s" * 16)).server
        client = server.test_client()
        client.get(f"/?token={'s' * 16}")
        for name in ("report", "card"):
            page = client.get(f"/export/{name}.html?study=example-prediabetes&clusters=4")
            assert page.status_code == 200 and ("Elsewhere" in page.text) != public
