from io import StringIO

import numpy as np
import pandas as pd
import pytest

from analytics.errors import UserError
from analytics.studies.kmeans import add_ward, change_variables, read_kmeans, read_ward
from analytics.work import quiet
from components.tables.kmeans import centres_frame
from tests.cohorts import real_file
from tests.kmeans_studies import small_register

AGE, BMI, HBA1C = "Age (years)", "BMI (kg/m2)", "HbA1c (mmol/mol)"


@pytest.fixture(scope="module")
def register(tmp_path_factory):
    return small_register(tmp_path_factory.mktemp("kmeans") / "study")


@pytest.fixture
def assign(cutline, register, tmp_path):
    def call(frame, *options, centres=None):
        frame.to_csv(tmp_path / "visit.csv", index=False)
        if centres is not None:
            (tmp_path / "centres.csv").write_text(centres)
            options += ("--centres", tmp_path / "centres.csv")
        path = register[0].path
        return cutline(
            "kmeans", path, "--assign", tmp_path / "visit.csv", "--format", "json", *options
        )

    return call


def test_every_format_gives_the_verdict_and_the_measures(cutline, register):
    path = register[0].path
    result = cutline("kmeans", path, "--format", "json").json
    assert result["distinct_clusters"] == 1
    assert result["verdict"].startswith("No well-separated clusters were found, but the cohort is")
    assert [row["k"] for row in result["measures"]] == list(range(1, 11))
    assert result["measures"][0]["silhouette"] is None
    assert sum(cluster["patients"] for cluster in result["clusters"]) == 1200
    assert len(result["models"]) == 16
    frame = pd.read_csv(StringIO(cutline("kmeans", path, "--format", "csv").out))
    assert frame["gap"].tolist() == pytest.approx([row["gap"] for row in result["measures"]])
    for k in (1, 10):
        text = cutline("kmeans", path, "--k", k).out
        assert "(simulated): No well-separated" in text
        assert "nan" not in text.lower().split()
    assert "from 1 to 10" in cutline("kmeans", path, "--k", 11).err


def test_ward_is_added_on_request(cutline, register):
    measures = cutline("kmeans", register[0].path, "--ward", "--format", "json").json["measures"]
    assert measures[0]["ward_same_cluster"] == 1
    assert 0.05 < measures[3]["ward_adjusted_rand"] < 0.9
    assert measures[3]["ward_patients"] == 1200


def test_nobody_changes_cluster_when_the_same_visit_comes_in_another_order(assign, register):
    study, frame = register
    done = assign(frame.sample(frac=1, random_state=0), "--k", 3)
    rows = pd.DataFrame(done.json)
    assert rows["imputed_values"].any()
    assert not rows["changed"].any()
    sizes = read_kmeans(study).clustering.solution(3).patients
    assert rows["cluster"].value_counts().sort_index().tolist() == sizes.tolist()
    assert "0 of 1,200 matched patients changed" in done.err


def test_values_left_blank_at_a_later_visit_move_nobody(assign, register):
    frame = register[1]
    lipids = [name for name in frame if name.startswith(("HDL", "LDL", "Trigly"))]
    done = assign(frame.assign(**dict.fromkeys(lipids, np.nan)))
    assert len(lipids) == 3 and min(row["imputed_values"] for row in done.json) == 3
    assert "0 of 1,200 matched patients changed" in done.err


def test_a_repeated_id_is_one_patient_unless_its_rows_disagree(assign, register):
    frame = register[1]
    done = assign(pd.concat([frame, frame.head(300)]))
    assert len(done.json) == 1500 and "0 of 1,200 matched patients changed" in done.err
    refused = assign(pd.concat([frame, frame.head(1).assign(**{BMI: 44.4})]))
    assert refused.code == 1 and "Keep one visit for each patient" in refused.err


def test_imputation_moves_nobody_when_a_measured_value_barely_changes(assign, register):
    frame = register[1].assign(**{BMI: register[1][BMI] + 0.05})
    assert pd.DataFrame(assign(frame).json)["changed"].mean() < 0.01


def test_the_studys_own_centres_can_be_supplied(assign, register):
    study, frame = register
    found = read_kmeans(study).clustering
    centres = centres_frame(found, found.solution(10)).assign(data="simulated").to_csv(index=False)
    supplied, stored = assign(frame, centres=centres).json, assign(frame, "--k", 10).json
    assert [row["cluster"] for row in supplied] == [row["cluster"] for row in stored]


def test_supplied_centres_show_who_changed(assign, register):
    frame = register[1].head(200).copy()
    before = frame[AGE].to_numpy().copy()
    frame[AGE] += 5
    frame.loc[0, "id"] = 999_999
    frame.loc[1, AGE] = np.nan
    rows = pd.DataFrame(assign(frame, centres="cluster;age\nyoung;55,5\nold;69,5\n").json)
    assert rows["cluster"][2:].tolist() == np.where(before[2:] + 5 > 62.5, "old", "young").tolist()
    assert rows["changed"][2:].tolist() == ((before > 57.5) & (before < 62.5))[2:].tolist()
    assert rows.loc[0, "earlier_cluster"] is None
    assert rows.loc[1, "cluster"] is None
    assert rows["changed"][:2].isna().all()


def test_centres_may_be_z_scores_but_must_say_so(assign, register):
    frame, centres = register[1].dropna(), "HbA1c,BMI\n1.7,-0.3\n-0.2,0.9\n-0.5,-0.5\n"
    assert "mark them as z-scores" in assign(frame, centres=centres).err
    rows = pd.DataFrame(assign(frame, "--z-scores", centres=centres).json)
    means = frame[[HBA1C, BMI]].groupby(rows["cluster"].to_numpy()).mean()
    assert means.idxmax().tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("centres", "message"),
    [
        ("age,bmi\n50,30\n", "one row for each of 2 to 50"),
        ("age,bmi\n50,30\n70,\n", 'needs a number for "bmi"'),
        ("age,shoe\n50,40\n70,41\n", 'no variable "shoe"'),
        ("cluster,age\na,50\na,70\n", "a name of its own"),
        ("age,hba1c\n50,6.5\n70,9\n", "in the study's unit"),
    ],
)
def test_bad_centres_are_refused(assign, register, centres, message):
    done = assign(register[1], centres=centres)
    assert done.code == 1
    assert message in done.err


def test_a_file_without_a_variable_is_refused(assign, register):
    assert BMI in assign(register[1].drop(columns=BMI)).err


def test_changing_the_variables_renews_all_that_depends_on_them(cutline, tmp_path):
    study, _ = small_register(tmp_path / "study", ("hierarchy", "kmeans", "comparison"))
    add_ward(study)
    others = study.revision("hierarchy", "comparison")
    with pytest.raises(UserError, match="two or more"):
        change_variables(study, quiet, [AGE])
    assert read_ward(study) is not None
    change_variables(study, quiet, [BMI, HBA1C])
    found = read_kmeans(study).clustering
    assert tuple(v.name for v in found.variables) == study.spec.kmeans.variables == (BMI, HBA1C)
    assert read_ward(study) is None
    assert study.revision("hierarchy", "comparison") == others
    compared = {
        m["model"]: m for m in cutline("compare", study.path, "--format", "json").json["models"]
    }
    own = found.accuracy[0].of("kmeans_4").concordance
    assert compared["kmeans_4"]["concordance"]["estimate"] == own.estimate


def test_with_one_numeric_variable_the_other_stages_still_run(cutline, register, tmp_path):
    register[1][[AGE, "Sex", "Years to death", "Died"]].to_csv(tmp_path / "few.csv", index=False)
    outcome = ("--time", "Years to death", "--event", "Died")
    assert cutline("fit", tmp_path / "few.csv", *outcome, "--out", tmp_path / "few").code == 0
    assert "needs two or more numeric variables" in cutline("kmeans", tmp_path / "few").err
    assert cutline("compare", tmp_path / "few").code == 0


def test_nhanes_gives_the_published_conclusion(cutline, tmp_path):
    (tmp_path / "spec.toml").write_text(
        'time = "permth_exm"\nevent = "mortstat"\n[kmeans]\ngap_references = 2\nbootstraps = 1\n'
    )
    options = ("--spec", tmp_path / "spec.toml", "--only", "kmeans", "--out", tmp_path / "study")
    assert cutline("fit", real_file("nhanes_diabetes.csv"), *options).code == 0
    result = cutline("kmeans", tmp_path / "study", "--format", "json").json
    concordance = {m["model"]: m["concordance"]["estimate"] for m in result["models"]}
    assert len(result["variables"]) == 9
    assert result["verdict"].startswith("No well-separated clusters. Subtypes that overlap heavily")
    assert result["distinct_clusters"] == 1
    assert concordance["kmeans_4"] == pytest.approx(0.66, abs=0.02)
    assert concordance["cox"] == pytest.approx(0.75, abs=0.02)


def test_patients_assigned_to_simulated_centres_are_marked_in_json(cutline, register, tmp_path):
    register[1].head(3).to_csv(tmp_path / "new.csv", index=False)
    rows = cutline("kmeans", register[0].path, "--assign", tmp_path / "new.csv", "--format", "json")
    assert [row["study_data"] for row in rows.json] == ["simulated"] * 3
