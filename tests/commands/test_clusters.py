import io
import os
import subprocess
import sys

import pandas as pd
import pytest

from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.studies.spec import Spec
from analytics.studies.store import Study
from tests.cohorts import random_cohort, real_file
from tests.servers import ROOT


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("c") / "study", "Trial", Spec(simulated=True), "")
    study.write("hierarchy", fit_hierarchy(random_cohort(), HierarchySettings()))
    return study.path


@pytest.fixture
def listed(cutline, study):
    return lambda *view: cutline("clusters", study, *view, "--format", "json").json


def test_json_has_the_documented_keys_and_covers_everyone(listed):
    result = listed("--clusters", 5)
    assert {"cut", "criterion", "horizon", "concordance", "clusters"} <= result.keys()
    assert result["concordance"].keys() == {"estimate", "se", "on"}
    assert result["concordance"]["on"] == "held-out"
    clusters = result["clusters"]
    assert {"id", "ssr", "cumulative_hazard", "predicted_risk", "path"} <= clusters[0].keys()
    assert sum(c["patients"] for c in clusters) == 2000
    assert sum(c["events"] for c in clusters) == random_cohort().outcome.event.sum()
    assert sum(c["held_out"]["patients"] for c in clusters) == 600
    assert all(
        c["observed_risk_lower"] < c["observed_risk"] < c["observed_risk_upper"] for c in clusters
    )
    risks = [c["predicted_risk"] for c in clusters]
    assert risks == sorted(risks, reverse=True)


def test_classes_are_always_listed_and_hold_their_clusters(listed):
    plain, three = listed("--clusters", 12), listed("--clusters", 12, "--classes", 3)
    assert plain["classes"] == listed("--clusters", 12, "--classes", "auto")["classes"] != []
    assert [each["class"] for each in three["classes"]] == [3, 2, 1]
    for each in three["classes"]:
        own = [cluster for cluster in three["clusters"] if cluster["class"] == each["class"]]
        assert each["clusters"] == [cluster["id"] for cluster in own]
        assert each["events"] == sum(cluster["events"] for cluster in own)
    assert (plain["concordance_of"], three["concordance_of"]) == ("clusters", "classes")
    assert plain["concordance"]["estimate"] != three["concordance"]["estimate"]


def test_the_table_and_csv_show_classes_only_when_asked(cutline, study, listed):
    assert "add --classes auto" in cutline("clusters", study).out
    rules = [each["rule"] for each in listed("--classes", 3)["classes"]]
    table = cutline("clusters", study, "--classes", 3).out
    assert all(path in table for rule in rules for path in rule.split(" OR "))
    text = cutline("clusters", study, "--classes", 3, "--format", "csv").out
    assert pd.read_csv(io.StringIO(text))["rule"].tolist() == rules


def test_the_ways_to_name_a_cut_agree(listed):
    by_count = listed("--clusters", 5)
    assert listed("--cut", by_count["cut"]) == by_count
    assert listed("--clusters", 1, "--open", 0)["clusters"] == listed("--clusters", 2)["clusters"]
    assert len(listed("--clusters", 5, "--close", 0)["clusters"]) == 1
    assert listed("--clusters", 10**6)["clusters"] == listed("--cut", 0)["clusters"]
    assert listed()["standing"] == "suggested"
    assert len(listed("--best")["clusters"]) >= len(listed()["clusters"])
    assert listed("--criterion", "martingale")["criterion"] == "martingale"


def test_csv_carries_full_precision_and_the_table_says_simulated(cutline, study, listed):
    text = cutline("clusters", study, "--format", "csv").out
    frame = pd.read_csv(io.StringIO(text), float_precision="round_trip")
    assert frame["predicted_risk"].tolist() == [c["predicted_risk"] for c in listed()["clusters"]]
    assert "Trial (simulated)" in cutline("clusters", study).out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cut", 5, "--best"], "only one of"),
        (["--clusters", 0], "at least 1"),
        (["--cut", "nan"], "must be a number"),
        (["--open", "two"], "cluster ids"),
        (["--close", 9999], "no cluster 9999"),
        (["--view", "ward"], "no saved view"),
        (["--horizon", 500], "past the end"),
    ],
)
def test_a_mistake_gives_one_message(cutline, study, options, message):
    finished = cutline("clusters", study, *options)
    assert (finished.code, finished.out, finished.err.count("\n")) == (1, "", 1)
    assert message in finished.err


def test_the_same_data_spec_and_seed_give_the_same_study(cutline, tmp_path):
    outcome = ["--time", "Follow up duration, days", "--event", "Incident DM 0/1"]
    for name in "ab":
        data = real_file("nagala.csv")
        assert not cutline(
            "fit", data, "--out", tmp_path / name, *outcome, "--only", "hierarchy"
        ).code
    first, second = (
        {f.name: f.read_bytes() for f in (tmp_path / n).glob("hierarchy*")} for n in "ab"
    )
    assert first == second
    result = cutline("clusters", tmp_path / "a", "--format", "json").json
    assert sum(cluster["events"] for cluster in result["clusters"]) == 373
    assert result["concordance"]["estimate"] > 0.8


def test_output_is_utf8_whatever_the_code_page(study):
    command = [sys.executable, ROOT / "app.py", "clusters", study, "--clusters", "5"]
    done = subprocess.run(
        command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"}
    )
    assert "≥" in done.stdout.decode(), done.stderr
