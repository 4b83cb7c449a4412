import numpy as np
import pandas as pd
import pytest

from analytics.apply.second_cohort import read_second_cohort, starting_values, validate_on
from analytics.errors import UserError
from analytics.intake.reading.table import Table
from analytics.studies.spec import make_spec
from tests.clinics import clinic_frame, fitted, opened

OWN = clinic_frame(1500)


def validated(study, frame, **view):
    cut, table = opened(study, **view), Table(frame.reset_index(drop=True))
    spec = make_spec(starting_values(study, table))
    return validate_on(cut, read_second_cohort(cut, table, spec, {}))


def coarse(n, seed):
    frame = clinic_frame(n, seed)[["patient_id", "sex", "smoker", "age", "years", "diabetes"]]
    frame = frame.assign(years=np.ceil(frame["years"]), age=frame["age"] // 20 * 20)
    return frame.sort_values("age", ignore_index=True).assign(patient_id=range(1, n + 1))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("second") / "study", OWN, id="patient_id")


def others(n=600):
    return clinic_frame(n, seed=5).assign(patient_id=[f"Q{i}" for i in range(n)])


@pytest.mark.parametrize("shared", [0, 1, 300])
@pytest.mark.parametrize("change", ["ids", "follow-up", "values"])
def test_shared_patients_are_counted_and_change_nothing(study, shared, change):
    again = OWN.dropna().head(shared)
    if change == "values":
        again = again.assign(age=again["age"] + 1, weight=again["weight"] + 0.5)
    else:
        again = again.assign(patient_id=[f"R{i}" for i in range(shared)])
        again["years"] += change == "follow-up"
    found = validated(study, pd.concat([again, others()]))
    assert found.shared_patients == shared
    assert found.accuracies == validated(study, others()).accuracies


def test_other_people_under_the_same_ids_are_not_shared(study):
    assert validated(study, clinic_frame(1500, seed=5)).shared_patients == 0


def test_few_discrete_columns_raise_no_false_alarm_yet_show_the_studys_own_file(tmp_path):
    study = fitted(tmp_path / "study", coarse(2000, 0), id="patient_id")
    for seed, size in enumerate([40, 300, 2000, 2000, 6000], 1):
        assert validated(study, coarse(size, seed)).shared_patients == 0
    with pytest.raises(UserError, match="1,999 of this file's 1,999 patients are the study's own"):
        validated(study, coarse(2000, 0).drop(columns="patient_id")[1:])


def test_chance_twins_are_not_left_out_with_the_shared_patients(tmp_path):
    def rough(n, seed):
        frame = clinic_frame(n, seed)[["patient_id", "sex", "smoker", "age", "years", "diabetes"]]
        return frame.assign(years=frame["years"].round(1), age=frame["age"].round())

    study = fitted(tmp_path / "study", rough(2000, 0), id="patient_id")
    rest = rough(600, 1).assign(patient_id=[f"Q{i}" for i in range(600)])
    mixed = pd.concat([rough(2000, 0).head(400), rest])
    assert validated(study, mixed).shared_patients == 400
    with pytest.raises(UserError, match="too few to tell which"):
        validated(study, mixed.drop(columns="patient_id"))


def test_one_id_in_common_with_a_similar_patient_is_no_shared_patient(tmp_path):
    own = coarse(400, 0)
    study = fitted(tmp_path / "study", own, id="patient_id")
    unlike_next = own.index[(own["sex"] != own["sex"].shift(-1))][0]
    namesake = own.loc[[unlike_next]].assign(years=0.5)
    rest = coarse(200, 1).assign(patient_id=range(1001, 1201))
    assert validated(study, pd.concat([namesake, rest])).shared_patients == 0


def test_a_column_that_matches_in_name_only_is_refused(tmp_path):
    def banded(frame):
        return frame.assign(size=np.where(frame["fpg"] > 5.8, "over 50", "20-50"))

    def measured(frame):
        return frame.assign(size=(frame["fpg"] * 9).round())

    for name, (own, other) in {"a": (banded, measured), "b": (measured, banded)}.items():
        study = fitted(tmp_path / name, own(OWN), features=["size"])
        with pytest.raises(UserError, match='"size" holds'):
            validated(study, other(others()), clusters=2)


def test_patients_who_stop_at_a_split_are_in_no_cluster_but_are_judged(study):
    frame = others()
    frame.loc[:99, "fpg"] = 55.0
    found, cut = validated(study, frame, clusters=2), opened(study, clusters=2)
    clusters = found.calibration.groups
    assert sum(c.patients for c in clusters) == 500 and found.accuracies.patients == 600
    total = 100 * cut.risks[0] + sum(c.patients * c.predicted for c in clusters)
    assert found.calibration.predicted == pytest.approx(total / 600)


def test_the_brier_score_is_at_the_chosen_horizon(study):
    frame, cut = others(), opened(study, clusters=1, horizon=2)
    assert frame["years"][frame["diabetes"] == 0].min() > 2
    by_hand = np.mean(((frame["years"] <= 2) - cut.risks[0]) ** 2)
    found = validated(study, frame, clusters=1, horizon=2).accuracies
    assert found["hierarchy"].brier.estimate == pytest.approx(by_hand)
