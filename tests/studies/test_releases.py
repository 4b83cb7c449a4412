"""A stored study opens, whole and with its numbers, in every later release.

tests/formats holds a small simulated study from each release, and the numbers that the release
printed. Never make either anew: if these tests fail, the code needs a migration.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from analytics.apply.second_cohort import kept_keys, read_kept
from analytics.studies.kmeans import read_ward
from analytics.studies.store import Study
from tests.formats.pinned import numbers

FOLDER = Path(__file__).parents[1] / "formats"
RELEASES = ["0.1.0", "0.2.0", "0.3.0"]


def unpacked(release, folder):
    shutil.unpack_archive(FOLDER / f"{release}.zip", folder / "study")
    return folder / "study"


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_study_gives_the_numbers_that_its_release_printed(tmp_path, release):
    pinned = json.loads((FOLDER / f"{release}.json").read_text())
    found = numbers(unpacked(release, tmp_path))
    for name, value in pinned.items():
        assert found[name] == (pytest.approx(value, 1e-9) if type(value) is float else value), name


@pytest.mark.parametrize("release", RELEASES)
def test_a_stored_study_can_be_printed_and_exported(cutline, tmp_path, release):
    study = unpacked(release, tmp_path)
    assert cutline("report", study, "--out", tmp_path / "report.html").code == 0
    assert "2 Second" in cutline("clusters", study, "--criterion", "logrank", "--clusters", 2).out
    assert "CASE" in cutline("sql", study).out


def test_what_was_added_to_a_study_after_its_fit_opens(cutline, tmp_path):
    study = Study.open(unpacked("0.2.0", tmp_path))
    (kept,) = (read_kept(study, key) for key in kept_keys(study))
    assert (kept.name, len(kept.second.cohort)) == ("Second site (simulated)", 200)
    assert read_ward(study).variables == ("age", "bmi")
    view = cutline("clusters", study.path, "--view", "By hand", "--format", "json").json
    assert (view["horizon"], len(view["clusters"])) == (1000, 3)


def test_listing_clusters_loads_no_slow_library(tmp_path):
    command = [sys.executable, "-X", "importtime", FOLDER.parents[1] / "app.py", "clusters"]
    done = subprocess.run([*command, unpacked("0.2.0", tmp_path)], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "numpy" in loaded
    assert not loaded & {"pandas", "sklearn", "lifelines", "dash"}


def test_stored_classes_and_an_own_split_open(cutline, tmp_path):
    study = unpacked("0.3.0", tmp_path)
    classes = cutline("clusters", study, "--view", "Classes", "--format", "json").json["classes"]
    assert [each["name"] for each in classes] == ["High", "Middle", "Low"]
    assert "Age ≥ 60" in cutline("clusters", study, "--criterion", "Own", "--clusters", 2).out
