import json
from dataclasses import asdict, dataclass

import numpy as np
import pytest

from analytics.arrays import Floats, Texts
from analytics.errors import UserError
from analytics.hierarchy.view import View
from analytics.studies import codec
from analytics.studies.names import SavedNames, name_cluster, read_names
from analytics.studies.spec import Spec
from analytics.studies.store import Study
from tests.cohorts import random_cohort
from tests.studies.test_releases import unpacked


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
    monkeypatch.setattr(codec, "write_json", lambda *_: 1 / 0)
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


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.unlink()
    file.write_bytes(content)


def test_a_result_is_two_files_whatever_its_arrays(study):
    ids, by_name = np.array([], dtype=object), {str(n): np.ones(n) for n in range(9)}
    study.write("sample", Sample(np.eye(3), ids, np.empty(0), 1.0, by_name))
    assert sorted(file.suffix for file in study.path.glob("sample.*")) == [".json", ".parquet"]
    np.testing.assert_equal(study.read("sample", Sample).by_name, by_name)


@pytest.mark.parametrize("pattern", ["sample.json", "sample.*.parquet", "manifest.json"])
def test_no_flipped_bit_changes_a_value_unseen(study, pattern):
    sample = Sample(np.eye(2), np.array(["a"], dtype=object), np.empty(0), 0.25, {})
    study.write("sample", sample)
    (file,) = study.path.glob(pattern)
    for at in range(file.stat().st_size):
        flip(file, at)
        with pytest.raises(UserError, match=r"is damaged|newer Cutline"):
            Study.open(study.path).read("sample", Sample)
        flip(file, at)
    assert codec.same(Study.open(study.path).read("sample", Sample), sample)


def test_a_flipped_bit_in_an_earlier_releases_table_is_found(cutline, tmp_path):
    study = unpacked("0.2.0", tmp_path)
    file = max(study.glob("hierarchy.*.parquet"), key=lambda file: file.stat().st_size)
    flip(file, 200)
    done = cutline("clusters", study)
    assert (done.code, f"{file.name} has changed" in done.err) == (1, True)


@pytest.mark.parametrize("content", [bytes(900), b"", b"\xff\xfe\xfd", b"[]", b'{"format": "1"}'])
def test_a_damaged_manifest_is_a_users_error(study, content):
    (study.path / "manifest.json").write_bytes(content)
    with pytest.raises(UserError, match=r"manifest .* is damaged"):
        Study.open(study.path)


def test_windows_line_endings_are_no_damage(study):
    file = study.path / "manifest.json"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert Study.open(study.path).name == "Trial"


def test_an_unknown_field_is_refused_at_any_depth(study):
    study.write("sample", {"views": {"a": asdict(View()) | {"colour": "red"}}})
    with pytest.raises(UserError, match='"colour", that Cutline does not know'):
        study.read("sample", SavedNames)
    codec.write_json(study.path / "manifest.json", study.manifest.model_dump() | {"owner": "x"})
    with pytest.raises(UserError, match='"owner", that Cutline does not know'):
        Study.open(study.path)


def test_damaged_names_block_nothing_and_are_copied_before_they_are_replaced(cutline, tmp_path):
    study = Study.open(unpacked("0.2.0", tmp_path))
    (study.path / "names.json").write_text('{"tables": [], "res')
    done = cutline("clusters", study.path, "--format", "json")
    assert done.json["clusters"] and "names.json is damaged" in done.err
    name_cluster(study, "logrank", 1, "New")
    name_cluster(study, "logrank", 2, "Newer")
    assert read_names(study).clusters == {"logrank": {1: "New", 2: "Newer"}}
    (copy,) = study.path.glob("earlier/*/names.json")
    assert copy.read_text() == '{"tables": [], "res'
