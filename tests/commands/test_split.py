import sqlite3

import pandas as pd
import pytest

from analytics.studies.names import name_cluster, read_names, save_view
from analytics.studies.store import Study
from tests.clinics import clinic_frame, fitted, opened
from tests.studies.test_releases import RELEASES, unpacked


@pytest.fixture
def study(tmp_path):
    return fitted(tmp_path / "study", clinic_frame(1500))


def shown(cutline, study, *view):
    return cutline("clusters", study.path, *view, "--format", "json").json


def test_a_saved_split_is_exploratory_and_sorts_patients_in_predict_and_sql(
    cutline, study, tmp_path
):
    cutline("split", study.path, "--clusters", 1, "--by", "fpg", "--at", 5.555, "--save", "Mine")
    cutline("split", study.path, "--view", "Mine", "--node", 1, "--by", "smoker", "--save", "Next")
    found = shown(cutline, study, "--view", "Mine")
    assert found == shown(cutline, study, "--criterion", "Mine")
    assert (found["standing"], found["criterion"]) == ("exploratory", "Mine")
    assert found["clusters"][0]["path"].startswith("FPG ≥ 5.555 mmol/L")
    frame = clinic_frame(300, seed=3).dropna()
    frame.to_csv(tmp_path / "new.csv", index=False)
    scored = cutline(
        "predict", study.path, tmp_path / "new.csv", "--view", "Next", "--format", "json"
    )
    non_smokers = opened(study, criterion="Next").hierarchy.tree.child[1]
    expected = (non_smokers + (frame["smoker"] == "Yes")).where(frame["fpg"] < 5.555, 2).tolist()
    assert [row["cluster"] for row in scored.json] == expected
    database = sqlite3.connect(":memory:")
    frame.to_sql("patients", database)
    query = cutline("sql", study.path, "--view", "Next", "--table", "patients", "--units", "mg/dL")
    assert "FPG ≥ 100 mg/dL" in query.out
    assert pd.read_sql(query.out, database)["cutline_cluster"].tolist() == expected
    database.close()


def test_the_competitors_are_listed_and_without_a_threshold_the_best_is_taken(cutline, study):
    listed = cutline("split", study.path, "--format", "json").json["splits"]
    assert [each["current"] for each in listed] == [True, *[False] * 5]
    number = next(each for each in listed[1:] if "≥" in each["split"])
    taken = cutline("split", study.path, "--by", number["by"], "--format", "json").json["splits"]
    assert taken == [number] and not study.own_hierarchies()


def test_a_threshold_is_given_and_shown_in_the_views_units(cutline, study):
    split = ("--by", "weight", "--at", 180, "--save", "Pounds")
    cutline("split", study.path, "--clusters", 1, "--units", "lb", *split)
    paths = {each["path"] for each in shown(cutline, study, "--view", "Pounds")["clusters"]}
    assert paths == {"Weight < 180 lb", "Weight ≥ 180 lb"}
    own = shown(cutline, study, "--view", "Pounds", "--units", "")["clusters"]
    assert "Weight ≥ 81.64 kg" in [each["path"] for each in own]


def test_undoing_restores_the_study_and_no_name_is_overwritten(cutline, study):
    rule = study.hierarchies().opens_on
    name_cluster(study, rule, 2, "High")
    before = shown(cutline, study), read_names(study)
    split = ("split", study.path, "--node", 1, "--by", "age", "--save")
    assert cutline(*split, "Mine").code == 0
    assert opened(study, criterion="Mine").names == {2: "High"}
    for name in ("Mine", "logrank", " "):
        assert "a name that no" in cutline(*split, name).err
    assert cutline("split", study.path, "--undo", "Mine").code == 0
    assert (shown(cutline, study), read_names(study)) == before
    assert 'no hierarchy "Mine"' in cutline("clusters", study.path, "--criterion", "Mine").err
    cutline(*split, "Mine")
    save_view(study, "Talk", read_names(study).view("Mine"))
    assert 'view "Talk" shows this' in cutline("split", study.path, "--undo", "Mine").err


def test_damaged_splits_spare_the_study_and_are_not_overwritten(cutline, study):
    cutline("split", study.path, "--by", "age", "--save", "Mine")
    (study.path / "splits.json").write_text("{")
    assert cutline("clusters", study.path).code == 0
    assert "damaged" in cutline("clusters", study.path, "--view", "Mine").err
    assert "damaged" in cutline("split", study.path, "--by", "age", "--save", "New").err


def test_a_refit_keeps_a_split_or_else_copies_it_and_says_so(cutline, tmp_path):
    clinic_frame(1500).to_csv(tmp_path / "data.csv", index=False)
    fit = ("fit", tmp_path / "data.csv", "--time", "years", "--event", "diabetes")
    fit += ("--only", "hierarchy", "--out", tmp_path / "study")
    cutline(*fit)
    cutline("split", tmp_path / "study", "--by", "age", "--at", 50.5, "--save", "Mine")
    study = Study.open(tmp_path / "study")
    before = shown(cutline, study, "--view", "Mine")
    cutline(*fit)
    assert shown(cutline, study, "--view", "Mine") == before
    assert "your own splits" in cutline(*fit, "--min-size", 40).err
    (copy,) = study.path.glob("earlier/*")
    assert shown(cutline, Study.open(copy), "--view", "Mine") == before
    assert not study.own_hierarchies()


@pytest.mark.parametrize("release", RELEASES)
def test_an_older_study_can_be_split(cutline, tmp_path, release):
    study = unpacked(release, tmp_path)
    assert cutline("split", study, "--by", "age", "--at", 55.25, "--save", "Mine").code == 0
    assert "≥ 55.25" in cutline("clusters", study, "--view", "Mine").out
    for command in (["sql"], ["compare"], ["report", "--out", tmp_path / "report.html"]):
        assert cutline(command[0], study, *command[1:], "--view", "Mine").code == 0
