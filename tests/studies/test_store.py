import json
from dataclasses import dataclass

import numpy as np
import pytest

from analytics.arrays import Floats, Texts
from analytics.errors import UserError
from analytics.studies import codec
from analytics.studies.spec import Spec
from analytics.studies.store import Study
from tests.cohorts import random_cohort


@dataclass(frozen=True)
class Sample:
    grid: Floats
    ids: Texts
    empty: Floats
    number: float
    by_name: dict[str, Floats]


@pytest.fixture
def study(tmp_path):
    return Study.create(tmp_path / "study", "Trial", Spec(), "hash")


def test_a_cohort_comes_back_whole(study):
    cohort = random_cohort(50)
    study.write("cohort", cohort)
    stored = Study.open(study.path).cohort()
    assert stored.factors == cohort.factors
    np.testing.assert_equal(stored.values, cohort.values)
    assert stored.outcome.status.dtype == np.int8


def test_awkward_values_come_back_whole(study):
    ids = np.array(["007", "é"], dtype=object)
    by_name = {"$array": np.ones(2), "../x": np.zeros(2)}
    study.write("sample", Sample(np.eye(3), ids, np.empty(0), np.float64("nan"), by_name))
    stored = study.read("sample", Sample)
    np.testing.assert_equal(
        vars(stored), vars(Sample(np.eye(3), ids, np.empty(0), float("nan"), by_name))
    )


def test_an_interrupted_write_leaves_the_earlier_result(study, monkeypatch):
    study.write("cohort", random_cohort(50))
    monkeypatch.setattr(codec, "write_whole", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        study.write("cohort", random_cohort(60))
    assert len(study.cohort()) == 50


def test_a_new_result_changes_the_revision_and_leaves_no_old_table(study):
    study.write("cohort", random_cohort(50))
    before = study.revision("cohort")
    study.write("cohort", random_cohort(60))
    assert study.revision("cohort") != before
    assert len(study.cohort()) == 60
    assert len(list(study.path.glob("*.parquet"))) == 1


def test_a_newer_format_is_refused(study):
    (study.path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="newer Cutline"):
        Study.open(study.path)


def test_a_missing_table_is_reported(study):
    study.write("cohort", random_cohort(50))
    next(study.path.glob("*.parquet")).unlink()
    with pytest.raises(UserError, match="damaged"):
        study.cohort()
