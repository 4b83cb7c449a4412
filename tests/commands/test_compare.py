import io
from functools import partial

import numpy as np
import pandas as pd
import pytest

from analytics.hierarchy.view import View
from analytics.studies.comparison import fragile_clusters, hazards_reading, reference_lines
from analytics.studies.views import settle
from tests.comparison.two_cohorts import fit_study, in_other_terms, patients
from tests.r import run_r

OTHER_TERMS = (
    *("--time", "Follow-up (days)", "--event", "Status", "--event-value", "converted"),
    *("--match", "steatosis=Ultrasound"),
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    frame = patients(3000, 0)
    frame["own"] = frame.age + frame.fpg
    path, quick = (
        tmp_path_factory.mktemp("compare") / "first",
        {"gap_references": 2, "bootstraps": 1},
    )
    return fit_study(
        path, frame, ("hierarchy", "kmeans", "comparison"), scores=["own"], kmeans=quick
    )


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    return fit_study(tmp_path_factory.mktemp("compare") / "bare", patients(3000, 0), ["hierarchy"])


@pytest.fixture
def second(tmp_path):
    frame = patients(1500, 1)
    frame.to_csv(tmp_path / "same.csv", index=False)
    in_other_terms(frame).to_csv(tmp_path / "other.csv", index=False)
    return frame, tmp_path / "same.csv", tmp_path / "other.csv"


def by_model(result):
    return {model["model"]: model for model in result["models"]}


def test_compare_names_every_model_and_follows_the_view(cutline, study):
    result = cutline("compare", study.path, "--clusters", 3, "--format", "json").json
    clusters = cutline("clusters", study.path, "--clusters", 3, "--format", "json").json
    models = by_model(result)
    named = ["hierarchy", "framingham", "rules", "cox", "cox_spline", "smooth", "score_own"]
    assert list(models) == named + [f"kmeans_{k}" for k in range(2, 8)]
    for key in ("estimate", "se"):
        assert models["hierarchy"]["concordance"][key] == pytest.approx(
            clusters["concordance"][key]
        )
    assert models["cox"]["difference"]["lower"] > 0 and result["standing"] == "exploratory"
    assert reference_lines(study) == {
        "Framingham (partial)": models["framingham"]["concordance"]["estimate"],
        "Cox": models["cox"]["concordance"]["estimate"],
    }


def test_under_classes_compare_is_about_the_classes(cutline, study):
    view = (study.path, "--classes", 3, "--format", "json")
    result, listed = cutline("compare", *view).json, cutline("clusters", *view).json
    assert list(by_model(result))[:2] == ["classes", "hierarchy"]
    assert result["clusters"] == len(listed["clusters"]) and result["groups"] == "classes"
    assert {c["id"]: c["predicted_risk"] for c in result["calibration"]["clusters"]} == {
        c["class"]: c["predicted_risk"] for c in listed["classes"]
    }
    curves = pd.DataFrame(result["net_benefit"]).pivot(index="threshold", columns="model").value
    assert set(curves) == {*by_model(result), "all"} and curves.index[0] == 0.01
    assert curves["classes"][0.3] > max(curves["all"][0.3], 0)
    assert {row["variable"] for row in result["smooth_model"]["shapes"]} == {"age", "fpg"}
    assert fragile_clusters(settle(study, View(clusters=20, classes=3))) == {}


def test_table_and_csv_say_what_the_json_does(cutline, study):
    result = cutline("compare", study.path, "--format", "json").json
    assert result["verdict"] in cutline("compare", study.path).out
    csv = pd.read_csv(io.StringIO(cutline("compare", study.path, "--format", "csv").out))
    estimates = [model["concordance"]["estimate"] for model in result["models"]]
    assert csv.concordance_estimate.tolist() == pytest.approx(estimates, abs=1e-14)


def test_the_hierarchy_page_gets_the_fragile_clusters_that_compare_lists(cutline, study):
    listed = cutline("compare", study.path, "--clusters", 20, "--format", "json").json["stability"]
    cut = settle(study, View(clusters=20))
    wanted = {c["id"]: c["came_back"] for c in listed["clusters"] if c["came_back"] < 0.5}
    assert wanted and fragile_clusters(cut) == wanted


def test_without_the_stage_only_the_test_of_hazards_is_there(cutline, bare):
    cut = settle(bare, View(clusters=4))
    assert reference_lines(bare) == fragile_clusters(cut) == {}
    assert "(p = " in hazards_reading(cut)
    assert "no comparison stage" in cutline("compare", bare.path).err


@pytest.mark.parametrize(
    ("n", "settings"), [(12, {}), (150, {"holdout": 0}), (400, {"hierarchy": {"min_size": 3}})]
)
def test_small_and_odd_studies_give_reasons_and_no_nan(cutline, tmp_path, n, settings):
    frame = patients(n, 2).rename(columns={"fpg": "x"}).assign(x=lambda f: f.x > 98)
    study = fit_study(tmp_path / "odd", frame, **settings)
    for view in ((), ("--clusters", 1), ("--clusters", 999, "--criterion", "martingale")):
        models = by_model(cutline("compare", study.path, *view, "--format", "json").json)
        assert all(m["not_estimable"] or m["concordance"]["se"] >= 0 for m in models.values())
        assert "glucose" in models["framingham"]["not_estimable"]
        assert "nan" not in cutline("compare", study.path, *view).out.lower().split()


def test_framingham_is_not_listed_for_another_outcome(cutline, tmp_path):
    study = fit_study(tmp_path / "other", patients(400, 2), name="Stroke")
    models = by_model(cutline("compare", study.path, "--format", "json").json)
    assert "cox" in models and "framingham" not in models


def test_external_concordance_and_risks_agree_with_r(cutline, study, second):
    frame, same, _ = second
    view = ("--clusters", 5, "--format", "json")
    result = cutline("validate", study.path, same, *view).json
    placed = pd.read_csv(io.StringIO(cutline("predict", study.path, same, *view[:3], "csv").out))
    clusters = sorted(result["calibration"]["clusters"], key=lambda cluster: cluster["id"])
    r = run_r(
        f"""
        fit <- concordance(Surv(years, diabetes) ~ predicted_risk, d, reverse = TRUE)
        curves <- survfit(Surv(years, diabetes) ~ cluster, d)
        list(c = c(fit$concordance, sqrt(fit$var)),
             risk = 1 - summary(curves, times = {result["calibration"]["horizon"]})$surv)
        """,
        d=frame.astype({"diabetes": int}).join(placed[["cluster", "predicted_risk"]]),
    )
    assert [result["concordance"][key] for key in ("estimate", "se")] == pytest.approx(r["c"])
    assert [c["observed_risk"]["estimate"] for c in clusters] == pytest.approx(r["risk"])
    assert 'lacks "Own"' in by_model(result)["score_own"]["not_estimable"]


def test_other_names_units_and_codes_give_the_same_validation(cutline, study, second):
    _, same, other = second
    plain = cutline("validate", study.path, same, "--format", "json").json
    run = cutline("validate", study.path, other, *OTHER_TERMS, "--format", "json")
    assert "converted from mmol/L" in run.err
    for key in ("hierarchy", "framingham", "rules", "cox", "cox_spline", "smooth"):
        for measure in ("concordance", "brier"):
            found, wanted = (by_model(r)[key][measure]["estimate"] for r in (run.json, plain))
            assert found == pytest.approx(wanted)


def test_an_outcome_from_diagnosis_codes_validates_as_its_columns_do(cutline, study, tmp_path):
    frame = patients(1500, 1).assign(patient=range(1500))
    days = (frame.years * 365.25).round().clip(lower=1)
    frame.assign(years=days / 365.25).to_csv(tmp_path / "plain.csv", index=False)
    end = pd.Timestamp("2020-12-31")
    baseline = (end - pd.to_timedelta(days + frame.diabetes * 30, "D")).dt.date
    dated = frame.drop(columns=["years", "diabetes"]).assign(baseline=baseline)
    dated.to_csv(tmp_path / "dated.csv", index=False)
    icd10 = np.where(frame.diabetes, "E11.9", "J45")
    codes = pd.DataFrame({"patient": frame.patient, "icd10": icd10, "date": "2020-12-01"})
    codes.to_csv(tmp_path / "diagnoses.csv", index=False)
    (tmp_path / "spec.toml").write_text(
        """id = "patient"
        [[outcomes]]
        name = "Diabetes"
        start = "baseline"
        study_end = 2020-12-31
        [outcomes.codes]
        file = "diagnoses.csv"
        id = "patient"
        code = "icd10"
        date = "date"
        icd10 = ["E11"]
        """
    )
    validate = partial(cutline, "validate", study.path, "--format", "json")
    plain = validate(tmp_path / "plain.csv").json
    coded = validate(tmp_path / "dated.csv", "--spec", tmp_path / "spec.toml").json
    for measure in ("concordance", "brier"):
        found, wanted = (by_model(r)["hierarchy"][measure]["estimate"] for r in (coded, plain))
        assert found == pytest.approx(wanted)


def test_validate_says_what_the_second_file_lacks(cutline, study, bare, second):
    _, same, other = second
    assert "--time" in cutline("validate", study.path, other).err
    unmatched = cutline("validate", study.path, other, *OTHER_TERMS[:-2])
    assert unmatched.code == 1 and '"steatosis"' in unmatched.err
    mistyped = cutline("validate", study.path, other, *OTHER_TERMS[:-1], "steatosis=Ultrasond")
    assert 'Did you mean "Ultrasound"' in mistyped.err
    assert "better than chance" in cutline("validate", bare.path, same).out


def test_follow_up_short_of_the_horizon_leaves_concordance_alone(cutline, study, second, tmp_path):
    frame = second[0]
    short = frame.assign(
        years=np.minimum(frame.years, 2), diabetes=frame.diabetes & (frame.years < 2)
    )
    short.to_csv(tmp_path / "short.csv", index=False)
    result = cutline("validate", study.path, tmp_path / "short.csv", "--format", "json").json
    assert result["concordance"]["lower"] > 0.6 and result["null_brier"] is None
    assert result["calibration"]["observed_risk"]["estimate"] is None
