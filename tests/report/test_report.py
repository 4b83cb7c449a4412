import re
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest

from analytics.studies.names import name_cluster
from analytics.studies.stages import STAGES
from components.report import render_report
from components.text.numbers import percent
from tests.clinics import Report, clinic_frame, fitted, number, opened
from tests.dashboards import Dashboard


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = {"seed": 4321, "holdout": 0.25, "hierarchy": {"min_size": 60}, "id": "patient_id"}
    return fitted(tmp_path_factory.mktemp("report") / "study", clinic_frame(), **spec)


def report(study, disclosure=False, **view):
    return Report(render_report(opened(study, **view), disclosure=disclosure).decode())


def test_the_table_is_the_clusters_commands(cutline, study, tmp_path):
    view, file = (study.path, "--clusters", 4, "--horizon", 3), tmp_path / "new" / "report.html"
    assert cutline("report", *view, "--out", file).code == 0
    rows = Report(file.read_text(encoding="utf-8")).rows("Risk within 3 years")
    clusters = cutline("clusters", *view, "--format", "json").json["clusters"]
    for row, cluster in zip(rows, clusters, strict=True):
        assert row[:2] == [str(cluster["id"]), percent(cluster["predicted_risk"])]
        assert row[-1] == cluster["path"]
        for cells, seen in ((row[2:5], cluster), (row[5:8], cluster["held_out"])):
            assert list(map(number, cells[:2])) == [seen["patients"], seen["events"]]
            risk = f"{percent(seen['observed_risk'])} (" if seen["at_risk"] >= 11 else "–"
            assert cells[2].startswith(risk)


def test_the_report_does_not_overwrite_a_data_file(cutline, study, tmp_path):
    (tmp_path / "cohort.csv").write_text("kept")
    assert cutline("report", study.path, "--out", tmp_path / "cohort.csv").code == 1
    assert (tmp_path / "cohort.csv").read_text() == "kept"


def test_the_methods_have_the_real_settings(study):
    text = report(study, criterion="martingale", horizon=3).text
    for expected in (
        "A random 25% of patients",
        "at least 60 training patients",
        "maximised the fall in the sum of squared martingale residuals",
        "at 3 years was estimated by the Kaplan-Meier method",
        "hazard ratios on one baseline",
        f"Cutline {version('cutline')}, with numpy {version('numpy')}",
        "random seed 4321",
    ):
        assert expected in text
    assert text.count("not a medical device") == 1


def test_derived_factors_have_their_limits_and_the_pages_paths(cutline, tmp_path):
    study = fitted(tmp_path / "study", clinic_frame(1500), table1={"sbp": 135}, holdout=0)
    found = report(study, clusters=15)
    assert "blood pressure ≥ 135/90 mmHg" in found.text and "No patients were held" in found.text
    clusters = cutline("clusters", study.path, "--clusters", 15, "--format", "json").json
    assert [r[-1] for r in found.rows("Risk within")] == [c["path"] for c in clusters["clusters"]]


@pytest.mark.parametrize("disclosure", [False, True])
def test_only_an_exploratory_view_is_labelled_so(study, disclosure):
    assert "xploratory" not in report(study, disclosure).text
    by_hand = report(study, disclosure, clusters=2).text
    assert "Exploratory: this view" in by_hand and "the analysis is exploratory" in by_hand


@pytest.mark.parametrize("disclosure", [False, True])
def test_the_source_holds_no_id_and_no_patients_time(study, disclosure):
    found, frame = report(study, disclosure, clusters=6), clinic_frame()
    assert not [id for id in frame["patient_id"] if id in found.source]
    figure = found.figures["Risk over time"]
    times = {x for trace in figure["data"] for x in trace["x"]} - {None}
    assert len(times) > 3 and all(abs(12 * x - round(12 * x)) < 1e-3 for x in times)
    assert f"{frame['years'].max():.3f}"[:-1] not in str(figure["layout"])


def test_verdicts_come_from_the_stages_that_were_run(cutline, study, tmp_path):
    assert "Verdict" not in report(study).text
    spec = {"simulated": True, "comparison": {"bootstraps": 3}}
    whole = fitted(tmp_path / "whole", clinic_frame(700), STAGES, **spec)
    cut = opened(whole)
    name_cluster(whole, cut.hierarchy.criterion, int(cut.nodes[0]), "Watch closely")
    found = report(whole)
    assert cutline("kmeans", whole.path, "--format", "json").json["verdict"] in found.text
    models = cutline("compare", whole.path, "--format", "json").json["models"]
    for row, model in zip(found.rows("Models"), models, strict=True):
        estimate = model["concordance"]["estimate"]
        assert row[1].startswith("not estimable" if estimate is None else f"{estimate:.3f}")
    assert found.rows("Risk within")[0][-1].startswith("Watch closely: ")
    assert "The data were simulated" in found.text
    assert all(title.endswith("(simulated data)") for title in found.figures)
    assert "Verdict" not in report(whole, disclosure=True).text


@pytest.mark.parametrize("disclosure", [False, True])
@pytest.mark.parametrize(
    ("patients", "spec"),
    [(24, {}), (60, {"holdout": 0}), (400, {"time_unit": None, "time": "t"})],
)
def test_small_and_unsplit_studies_get_a_report_with_no_nan(tmp_path, patients, spec, disclosure):
    frame = clinic_frame(patients).rename(columns={"years": spec.get("time", "years")})
    found = report(fitted(tmp_path / "study", frame, **spec), disclosure)
    assert found.rows("Risk ")
    assert "NaN" not in found.source and not {"nan", "nan%", "None"} & set(found.text.split())


def test_with_classes_the_report_is_about_the_classes(cutline, study):
    found = report(study, clusters=12, classes=3)
    view = ("--clusters", 12, "--classes", 3, "--format", "json")
    classes = cutline("clusters", study.path, *view).json["classes"]
    for row, each in zip(found.rows("Risk within 8 years, by class"), classes, strict=True):
        assert row[:3] == [each["name"], percent(each["predicted_risk"]), f"{each['patients']:,}"]
        assert number(row[5]) == each["held_out"]["patients"]
        lines = [line.removeprefix("or ") for line in row[8:]]
        assert lines == [line.strip("[]") for line in each["rule"].split(" OR ")]
    drawn = {trace.get("name") for trace in found.figures["Risk over time"]["data"]}
    assert drawn == {None, "Class I", "Class II", "Class III"}
    assert "merged into 3 classes" in found.text


def test_the_methods_follow_the_rule_and_the_way_of_judging(study, tmp_path):
    guided = report(study, criterion="guided").text
    assert "ridge penalties" in guided and "Height is the Poisson deviance" in guided
    assert "ridge" not in report(study, criterion="logrank").text
    small = fitted(tmp_path / "small", clinic_frame(500), holdout=None)
    found = report(small, classes=2).text
    assert "cross-validated concordance" in found and "Observed out of fold" in found
    assert "judged by 5-fold cross-validation, repeated" in found and "were held out" not in found
    edited = report(small, clusters=4, closed=(1,), opened=(2,), classes=2, moved=()).text
    assert "accuracy are apparent" in edited and "out of fold" not in edited


def test_a_study_without_a_smooth_model_gets_its_own_methods(study):
    view = opened(study, criterion="logrank")
    older = replace(view, stage=replace(view.stage, smooth=None))
    text = Report(render_report(older).decode()).text
    assert "shrunk towards its parent's" in text
    assert not re.search("paired difference|one baseline|penalised|smooth", text)


def test_many_clusters_give_figures_that_can_be_read(tmp_path):
    study = fitted(tmp_path / "study", clinic_frame(4000), holdout=0, hierarchy={"min_size": 12})
    found = report(study, criterion="logrank", clusters=120)
    assert len(found.rows("Risk within")) == 120
    curves = [trace for trace in found.figures["Risk over time"]["data"] if "name" in trace]
    assert len(curves) < 50 and sum(trace["opacity"] == 1 for trace in curves) <= 8
    assert found.figures["The first 11 of 119 splits"]["layout"]["height"] < 900


def test_the_checklist_has_every_item_and_points_to_the_right_places(study):
    found = report(study, classes=3)
    rows = {row[0]: row for row in found.rows("TRIPOD")}
    assert len(rows) == 52 and {int(item.rstrip("abcdefg")) for item in rows} == set(range(1, 28))
    assert all(row[2] or row[3] for row in rows.values())
    tables = re.findall("<caption>(.*?)<", found.source)
    assert tables[int(rows["20b"][2].removeprefix("Table ")) - 1].startswith("Patients at baseline")
    assert (
        list(found.figures)[int(rows["20a"][2].removeprefix("Figure ")) - 1] == "Flow of patients"
    )
    assert not rows["23a"][2] and "has none" in rows["23a"][3]


@pytest.mark.parametrize("disclosure", [False, True])
def test_with_delayed_entry_risks_run_from_the_origin(cutline, tmp_path, disclosure):
    frame = clinic_frame(6000)
    frame["came"] = np.random.default_rng(0).uniform(0, 4, len(frame)).round(3)
    frame = frame[frame["came"] < frame["years"]]
    late = fitted(tmp_path / "late", frame, entry="came", features=["fpg", "smoker"])
    found = report(late, disclosure, clusters=2, origin=2, horizon=6)
    view = ("--clusters", 2, "--from", 2, "--horizon", 6, "--format", "json")
    clusters = cutline("clusters", late.path, *view).json["clusters"]
    rows = found.rows("Risk by 6 years, for someone event-free at 2")
    for row, cluster in zip(rows, clusters, strict=True):
        patients, _, risk = row[2 - disclosure :][:3]
        assert abs(number(patients) - cluster["patients"]) <= 2 * disclosure
        risk = float(risk.partition("%")[0]) / 100
        assert risk == pytest.approx(cluster["observed_risk"], abs=0.02 if disclosure else 0.005)
    drawn = found.figures["Risk over time"]
    assert min(x for trace in drawn["data"] for x in trace["x"]) == 2
    assert "left truncation" in found.text and "no other rule" not in found.text


def test_an_unsplit_study_claims_no_splitting_in_its_methods(tmp_path):
    text = report(fitted(tmp_path / "study", clinic_frame(60), hierarchy={"min_size": 50})).text
    assert "No split leaves 50" in text.partition("Methods")[2] and "binary splits" not in text


def test_the_report_and_the_patient_page_warn_of_clusters_that_rank_no_better_than_chance(
    study, tmp_path
):
    frame = clinic_frame(1200)
    frame[["years", "diabetes"]] = clinic_frame(1200, seed=1)[["years", "diabetes"]]
    noise, unchecked = (
        fitted(tmp_path / "noise", frame, holdout=0.3),
        fitted(tmp_path / "all", frame, holdout=0),
    )
    dashboard = Dashboard(study, noise, unchecked)
    for each, expected in ((study, []), (noise, ["may be chance"]), (unchecked, ["has checked"])):
        page = dashboard.page(f"patient?study={each.path.name}&clusters=8&classes=none").text
        for text in (page, report(each, clusters=8).text):
            assert [
                words for words in ("may be chance", "has checked") if words in text
            ] == expected
