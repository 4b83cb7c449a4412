"""Every command on a study with delayed entry: nothing is as if everyone had entered at zero."""

import re

import numpy as np
import pandas as pd
import pytest

from analytics.disclosure.exact import exact_release
from analytics.disclosure.rounded import rounded_release
from analytics.hierarchy.view import View
from analytics.intake.formats import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
from analytics.studies.views import settle

ORIGIN, HORIZON, SHIFT = 20, 40, 100
RATE = 0.02
TIMES = ("from", "horizon", "brier_from", "brier_horizon", "time")


def patients(n, seed):
    """Nobody is followed from origin to horizon, and those who enter later have a higher marker."""
    rng = np.random.default_rng(seed)
    joined = rng.integers(0, 50 * 16, n) / 16
    marker = (0.03 * (joined - 25) + rng.normal(0, 0.7, n)).round(2)
    onset = np.ceil(16 * rng.exponential(np.exp(-marker) / RATE)) / 16
    stay = rng.integers(8 * 16, 16 * 16, n) / 16
    others = {"first": rng.normal(size=n).round(2), "second": rng.normal(size=n).round(2)}
    outcome = {"joined": joined, "left": joined + np.minimum(onset, stay), "ill": onset <= stay}
    return pd.DataFrame({"marker": marker, **others, **outcome})


def true_risk(marker, years=HORIZON - ORIGIN):
    return -np.expm1(-RATE * np.exp(marker) * years)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """By how much all times are shifted: the study, and a second cohort's file."""
    found = {}
    for shift in (0, SHIFT):
        folder = tmp_path_factory.mktemp("entry")
        own, second = (
            frame.assign(joined=frame.joined + shift, left=frame.left + shift)
            for frame in (patients(12_000, 0), patients(8_000, 1))
        )
        spec = {"time": "left", "entry": "joined", "event": "ill", "time_unit": "years"}
        spec |= {"origin": ORIGIN + shift, "horizon": HORIZON + shift}
        spec |= {"kmeans": {"gap_references": 2, "bootstraps": 1}, "comparison": {"bootstraps": 2}}
        study = create_study(folder / "study", "Study", Table(own), make_spec(spec))
        run_stages(study, ("hierarchy", "kmeans", "comparison"))
        second.to_csv(folder / "second.csv", index=False)
        found[shift] = study.path, folder / "second.csv"
    return found


def ask(cutline, studies, command, shift=0, origin=None):
    study, second = studies[shift]
    files = [study, second] if command in ("predict", "validate") else [study]
    view = ["--classes", 3] * (command != "kmeans")
    view += ["--from", origin + shift] if origin else []
    return cutline(command, *files, *view, "--format", "json").json


def unshifted(text):
    return re.sub(r"\b1(\d\d)\b", r"\1", str(text))


def assert_alike(own, shifted, key=""):
    if isinstance(own, dict):
        assert own.keys() == shifted.keys()
        for each in own:
            assert_alike(own[each], shifted[each], each)
    elif isinstance(own, list):
        for pair in zip(own, shifted, strict=True):
            assert_alike(*pair, key)
    elif isinstance(own, int | float) and not isinstance(own, bool):
        assert shifted == pytest.approx(own + SHIFT * (key in TIMES), rel=1e-6, abs=1e-9), key
    else:
        assert unshifted(own) == unshifted(shifted), key


@pytest.mark.parametrize(
    ("command", "origin"),
    [
        ("kmeans", None),
        *((c, t) for c in ("clusters", "compare", "predict", "validate") for t in (None, 25)),
    ],
)
def test_shifting_all_times_changes_nothing_but_the_times(cutline, studies, command, origin):
    assert_alike(*(ask(cutline, studies, command, shift, origin) for shift in (0, SHIFT)))


@pytest.mark.parametrize("origin", [ORIGIN, 30])
def test_predicted_risks_are_the_true_ones(cutline, studies, origin):
    rows = ask(cutline, studies, "predict", origin=origin)
    found = pd.DataFrame(rows["patients"] if isinstance(rows, dict) else rows)
    found["true"] = true_risk(pd.read_csv(studies[0][1]).marker, HORIZON - origin)
    means = found.groupby("class")[["true", "predicted_risk", "individual_risk"]].mean()
    np.testing.assert_allclose(means.predicted_risk, means.true, rtol=0.12)
    np.testing.assert_allclose(means.individual_risk, means.true, rtol=0.12)


@pytest.mark.parametrize("origin", [ORIGIN, 30])
@pytest.mark.parametrize("command", ["compare", "validate"])
def test_the_evidence_is_that_of_the_true_risks(cutline, studies, command, origin):
    found = ask(cutline, studies, command, origin=origin)
    risk = true_risk(patients(50_000, 2).marker, HORIZON - origin)
    overall = found["calibration"]
    assert overall["predicted_risk"] == pytest.approx(overall["observed_risk"]["estimate"], rel=0.1)
    brier = {model["model"]: model["brier"]["estimate"] for model in found["models"]}
    for model in ("cox", "cox_spline", "smooth", "hierarchy"):
        assert brier[model] == pytest.approx((risk * (1 - risk)).mean(), abs=0.02), model
    benefit = {(row["model"], row["threshold"]): row["value"] for row in found["net_benefit"]}
    true = ((risk >= 0.3) * (risk - (1 - risk) * 0.3 / 0.7)).mean()
    assert benefit["cox", 0.3] == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize("release", [exact_release, rounded_release])
def test_a_reports_risks_are_the_true_ones_wherever_the_times_begin(studies, release):
    def risks(shift):
        view = settle(Study.open(studies[shift][0]), View(classes=3, origin=25 + shift))
        return view, [group.risk.estimate for group in release(view).seen]

    view, found = risks(0)
    own, member = view.study.cohort(), view.grouping.membership()
    years = own.outcome.time.clip(25, HORIZON) - own.outcome.entry.clip(25, HORIZON)
    # A curve follows those who were at risk, and not all of the class.
    ratio = np.bincount(member, years * np.exp(own.values["marker"])) / np.bincount(member, years)
    np.testing.assert_allclose(found, true_risk(np.log(ratio), HORIZON - 25), rtol=0.12)
    np.testing.assert_allclose(found, risks(SHIFT)[1])


def test_a_second_cohort_is_never_taken_to_enter_at_zero_unasked(cutline, studies, tmp_path):
    study, second = studies[0]
    other = tmp_path / "other.csv"
    pd.read_csv(second).rename(columns={"left": "years", "joined": "came"}).to_csv(other)
    command = ("validate", study, other, "--time", "years", "--event", "ill", "--format", "json")
    assert "--entry" in cutline(*command).err
    found = cutline(*command, "--entry", "came", "--classes", 3).json
    assert found["calibration"] == ask(cutline, studies, "validate")["calibration"]


def test_updated_risks_match_the_second_cohort(cutline, studies):
    study, second = studies[SHIFT]
    assert not cutline("validate", study, second, "--classes", 3, "--update", "here").code
    found = cutline("validate", study, second, "--view", "here", "--format", "json").json
    assert found["observed_over_expected"]["estimate"] == pytest.approx(1, abs=0.002)
