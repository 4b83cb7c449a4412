import io

import numpy as np
import pandas as pd
import pytest

from analytics.studies.names import name_cluster
from tests.clinics import clinic_frame, fitted, opened


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("predict") / "study", clinic_frame())


@pytest.fixture
def predict(cutline, study, tmp_path):
    def call(frame, *options, study=study):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return cutline("predict", study.path, tmp_path / "new.csv", *options)

    return call


@pytest.mark.parametrize("view", [[], ["--clusters", 12, "--horizon", 3], ["--clusters", 1]])
def test_the_studys_own_patients_fill_its_clusters_in_the_files_order(
    cutline, predict, study, view
):
    frame = clinic_frame().drop(columns=["years", "diabetes"]).sample(frac=1, random_state=1)
    rows = pd.DataFrame(predict(frame, *view, "--format", "json").json)
    assert rows["id"].tolist() == frame["patient_id"].tolist()
    assert rows["row"].tolist() == list(range(1, len(frame) + 1))
    whole = frame.notna().all(axis=1).to_numpy()
    assert rows["cluster"][whole].notna().all()
    cut = opened(study, clusters=view[1] if view else None)
    placed = rows.assign(own=cut.nodes[cut.membership()][frame.index]).dropna(subset="cluster")
    assert placed["cluster"].tolist() == placed["own"].tolist()
    clusters = cutline("clusters", study.path, *view, "--format", "json").json["clusters"]
    found = set(placed.groupby(["cluster", "predicted_risk", "path"]).groups)
    assert found == {(c["id"], c["predicted_risk"], c["path"]) for c in clusters}


def test_only_the_columns_of_the_views_paths_are_needed(predict):
    frame = pd.DataFrame({"fpg": [5.0, 6.5]})
    low, high = predict(frame, "--clusters", 2, "--format", "json").json
    assert "FPG <" in low["path"] and "FPG ≥" in high["path"] and "id" not in low
    assert high["predicted_risk"] > 2 * low["predicted_risk"]
    refused = predict(frame, "--clusters", 8)
    assert refused.code == 1 and '"smoker"' in refused.err and not refused.out


def test_rows_with_an_unknown_or_unseen_value_are_flagged(predict):
    frame = pd.concat([clinic_frame(1)] * 4).assign(
        fpg=[5.0, np.nan, 5.0, 5.0],
        smoker=["No", "No", None, "No"],
        region=["West", "West", "West", "Atlantis"],
    )
    result = predict(frame, "--clusters", 12, "--format", "json")
    flags = [(row["unknown"], row["cluster"] is None, row["guessed"]) for row in result.json]
    stopped = [(name, True, True) for name in ("Smoker", "Region")]
    assert flags == [("", False, False), ("FPG", False, False), *stopped]
    assert "1 of 4 rows lack a value" in result.err and "2 of 4 rows have no cluster" in result.err


def test_values_in_another_unit_are_refused(predict):
    frame = clinic_frame(30)
    result = predict(frame.assign(fpg=18 * frame["fpg"]))
    assert result.code == 1 and "another unit" in result.err


def test_csv_has_full_precision_and_no_formula_and_the_table_a_line_a_patient(predict):
    frame = clinic_frame(5).assign(patient_id=["=1+1", "007", "b", "c", "d"])
    text = io.StringIO(predict(frame, "--format", "csv").out)
    rows = pd.read_csv(text, float_precision="round_trip")
    assert rows["id"].tolist() == ["'=1+1", "007", "b", "c", "d"]
    risks = [row["predicted_risk"] for row in predict(frame, "--format", "json").json]
    assert rows["predicted_risk"].tolist() == risks
    lines = [line.split() for line in predict(frame).out.splitlines()[1:]]
    assert [int(line[2]) for line in lines] == rows["cluster"].tolist()


def test_cluster_names_and_simulated_data_are_labelled(predict, tmp_path):
    study = fitted(tmp_path / "named", clinic_frame(1000), simulated=True)
    cut = opened(study, clusters=2)
    name_cluster(study, cut.hierarchy.criterion, int(cut.nodes[0]), "Watch")
    frame = pd.DataFrame({"fpg": [6.5, 5.0]})
    rows = predict(frame, "--clusters", 2, "--format", "json", study=study).json
    assert [row["cluster_name"] for row in rows] == ["Watch", ""]
    assert rows[0]["study_data"] == "simulated"


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("fpg,age\nNA,NA\nNA,NA\n6.5,50\nNA,NA\nNA,NA\n", [False, False, True, False, False]),
        ('fpg\n6.5\n""\n""\n', [True, False, False]),
        ("fpg,age\n,\n", [False]),
        ("fpg,age\n6.5,50\n,\n,\n\n", [True]),
    ],
)
def test_patients_of_whom_nothing_is_known_keep_their_rows(cutline, study, tmp_path, text, known):
    (tmp_path / "new.csv").write_text(text)
    done = cutline("predict", study.path, tmp_path / "new.csv", "--clusters", 2, "--format", "json")
    assert [not row["unknown"] for row in done.json] == known


def test_a_doubtful_decimal_mark_is_settled_by_the_flag_that_the_message_names(predict):
    frame, view = pd.DataFrame({"fpg": ["6,500"], "age": [50]}), ("--clusters", 2)
    assert "--decimal" in predict(frame, *view).err
    assert "FPG ≥" in predict(frame, *view, "--decimal", ",", "--format", "json").json[0]["path"]
