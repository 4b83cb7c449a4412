import io
import sqlite3

import numpy as np
import pandas as pd
import pytest
from lifelines import KaplanMeierFitter

import analytics
from analytics.apply.second_cohort import forget_cohort, kept_keys
from analytics.studies.names import forget_view, read_names, save_view
from tests.comparison.two_cohorts import fit_study, patients


def slower(n, seed):
    return (
        patients(n, seed)
        .assign(years=lambda f: (f.years * 2.5).clip(upper=7.5))
        .assign(diabetes=lambda f: f.diabetes & (f.years < 7.5))
    )


OTHER = slower(2000, 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updating")
    OTHER.to_csv(folder / "north.csv", index=False)
    return fit_study(folder / "study", patients(2000, 0), horizon=5)


@pytest.fixture
def update(cutline, study, request):
    def update(*view):
        name = request.node.name[-50:]
        done = cutline("validate", study.path, north(study), *view, "--update", name)
        assert done.code == 0, done.err
        return "--view", name

    return update


def north(study):
    return study.path.parent / "north.csv"


def risks(cutline, study, *view):
    done = cutline("predict", study.path, north(study), *view, "--format", "csv")
    return pd.read_csv(io.StringIO(done.out))


@pytest.mark.parametrize("view", [("--clusters", 6), ("--classes", 3, "--horizon", 3)])
def test_groups_and_relative_hazards_stay_and_the_mean_risk_is_the_observed(
    cutline, study, update, view
):
    before, saved = risks(cutline, study, *view), update(*view)
    after = risks(cutline, study, *saved)
    groups = before.columns.intersection(["cluster", "class"])
    assert after[groups].equals(before[groups]) and set(after.updated_to) == {"north"}
    ratio = np.log1p(-after.predicted_risk) / np.log1p(-before.predicted_risk)
    assert ratio.max() == pytest.approx(ratio.min()) and ratio.max() < 0.6
    observed = KaplanMeierFitter().fit(OTHER.years, OTHER.diabetes)
    horizons = (0.5, 2, 3, 3.01, 5, 7.5)
    by_horizon = np.array(
        [risks(cutline, study, *saved, "--horizon", t).predicted_risk for t in horizons]
    )
    assert by_horizon.mean(axis=1) == pytest.approx(1 - observed.predict(horizons).to_numpy())
    assert (np.diff(by_horizon, axis=0) >= 0).all()
    assert "end of its follow-up" in cutline("clusters", study.path, *saved, "--horizon", 8).err


def test_every_output_says_so_and_gives_the_same_risks(cutline, study, update):
    view = update("--classes", 3)
    assert "updated to north" in cutline("clusters", study.path, *view).out
    assert "updated to north" in cutline("compare", study.path, *view).err
    assert cutline("clusters", study.path, *view, "--format", "json").json["updated_to"] == "north"
    query = cutline("sql", study.path, *view).out
    assert "updated to north" in query
    database = sqlite3.connect(":memory:")
    OTHER.to_sql("patients", database)
    listed, queried = risks(cutline, study, *view), pd.read_sql(query, database)
    database.close()
    assert queried.cutline_predicted_risk.to_numpy() == pytest.approx(
        listed.predicted_risk, rel=1e-4
    )
    assert "individual_risk" not in listed


def test_the_studys_own_evidence_is_about_its_own_risks(cutline, study, update):
    own, updated = (
        cutline("compare", study.path, *view, "--format", "json").json
        for view in (("--classes", 3), update("--classes", 3))
    )
    assert updated["calibration"] == own["calibration"] and updated["models"] == own["models"]


def test_only_other_patients_are_an_independent_test(cutline, study, update, tmp_path):
    view = update("--classes", 3)

    def tested(frame):
        frame.to_csv(tmp_path / "file.csv", index=False)
        return cutline(
            "validate", study.path, tmp_path / "file.csv", *view, "--format", "json"
        ).json

    again = tested(OTHER[::-1])
    assert again["observed_over_expected"]["estimate"] == pytest.approx(1)
    assert (again["calibration"]["on"], again["risks_held"]) == ("apparent", None)
    assert tested(OTHER.head(900))["calibration"]["on"] == "apparent"
    fresh = tested(slower(2000, 2))
    assert fresh["calibration"]["on"] == "external"
    assert fresh["observed_over_expected"]["lower"] < 1 < fresh["observed_over_expected"]["upper"]
    for key in kept_keys(study):
        forget_cohort(study, key)
    assert tested(OTHER)["calibration"]["on"] == "apparent"


def test_a_name_that_is_taken_changes_nothing(cutline, study, update):
    _, name = update()
    before = sorted(study.path.iterdir()), read_names(study)
    assert "no other view" in cutline("validate", study.path, north(study), "--update", name).err
    assert (sorted(study.path.iterdir()), read_names(study)) == before


def test_a_refit_keeps_updated_risks_only_with_the_same_hierarchy(cutline, tmp_path):
    patients(600, 0).to_csv(own := tmp_path / "own.csv", index=False)
    OTHER.to_csv(other := tmp_path / "north.csv", index=False)
    path = tmp_path / "study"
    fit = (
        "fit",
        own,
        "--time",
        "years",
        "--event",
        "diabetes",
        "--only",
        "hierarchy",
        "--out",
        path,
    )
    cutline(*fit)
    cutline("validate", path, other, "--clusters", 1, "--update", "North")
    cutline(*fit)
    assert "updated to north" in cutline("clusters", path, "--view", "North").out
    assert 'the view "North"' in cutline(*fit, "--seed", 2).err


def test_with_delayed_entry_observed_over_expected_is_1_too(cutline, tmp_path):
    def late(frame):
        return frame.assign(entered=frame.index % 4 * 0.5).query("years > entered")

    study = fit_study(tmp_path / "s", late(patients(1500, 0)), ("hierarchy",), entry="entered")
    late(OTHER).to_csv(other := tmp_path / "north.csv", index=False)
    before, after = (
        cutline("validate", study.path, other, *flags, "--format", "json").json
        for flags in (("--classes", 3, "--update", "North"), ("--view", "North"))
    )
    assert before["observed_over_expected"]["upper"] < 0.7
    assert after["observed_over_expected"]["estimate"] == pytest.approx(1, abs=0.005)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_updated_risks_are_removed_with_the_last_view_that_shows_them(tmp_path):
    study = fit_study(tmp_path / "a", patients(400, 0), ("hierarchy",))
    analytics.open_study(study.path).validate(patients(400, 1), update="First")
    save_view(study, "Second", read_names(study).view("First"))
    forget_view(study, "First")
    assert analytics.open_study(study.path).view(view="Second").update
    forget_view(study, "Second")
    assert not list(study.path.glob("update-*"))
