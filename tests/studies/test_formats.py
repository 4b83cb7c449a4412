"""A stored study opens, whole, in every later release.

tests/formats holds a small simulated study in each format. Never make one anew: if these tests
fail, the code needs a migration.
"""

import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize("number", [1])
def test_every_stage_and_name_of_a_stored_study_opens(cutline, tmp_path, number):
    study = tmp_path / "study"
    shutil.unpack_archive(FOLDER / f"{number}.zip", study)
    clusters = cutline("clusters", study, "--view", "Three", "--format", "json").json["clusters"]
    assert (len(clusters), sum(cluster["patients"] for cluster in clusters)) == (3, 500)
    halves = cutline("clusters", study, "--criterion", "logrank", "--clusters", 2).out
    assert "2 Second" in halves
    assert cutline("kmeans", study, "--format", "json").json["distinct_clusters"] == 1
    models = cutline("compare", study, "--format", "json").json["models"]
    assert {"hierarchy", "cox", "kmeans_7"} <= {model["model"] for model in models}
    assert cutline("report", study, "--out", tmp_path / "report.html").code == 0
    assert "CASE" in cutline("sql", study).out
