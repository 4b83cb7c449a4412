import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from analytics.studies.fitting import fit_study
from analytics.studies.spec import make_spec
from tests.mistakes import BASE
from tests.studies.test_releases import unpacked
from tests.studies_on_disk import contents


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("destination")
    BASE.to_csv(folder / "data.csv", index=False)
    BASE[["age", "bmi"]].to_csv(folder / "list.csv", index=False)
    (folder / "link.csv").symlink_to(folder / "list.csv")
    spec = make_spec({"time": "days", "event": "event"})
    fit_study(folder / "data.csv", folder / "study", spec, only="hierarchy")
    return folder


@pytest.mark.parametrize("command", ["clusters", "kmeans", "compare", "sql"])
def test_the_file_holds_what_would_be_printed(cutline, tmp_path, command):
    study, out = unpacked("0.2.0", tmp_path), tmp_path / "new" / "result.txt"
    done = cutline(command, study, "--out", out)
    assert (done.code, done.out) == (0, "")
    assert out.read_text(encoding="utf-8") == cutline(command, study).out != ""


def test_the_files_ending_chooses_the_format_unless_one_is_given(cutline, folder, tmp_path):
    predict, out = ("predict", folder / "study", folder / "data.csv"), tmp_path / "risks.csv"
    cutline(*predict, "--out", out)
    assert out.read_bytes().decode() == cutline(*predict, "--format", "csv").out
    assert cutline(*predict, "--out", out, "--format", "json").code == 0
    assert len(json.loads(out.read_text())) == len(BASE)


@pytest.mark.parametrize(
    ("out", "why"),
    [
        ("list.csv", "this command reads"),
        ("link.csv", "this command reads"),
        ("data.csv", "follow-up"),
        ("study/hierarchy.json", "own files"),
        ("study/names.json", "own files"),
        ("study", "a folder"),
        ("risks.xlsx", "does not write"),
    ],
)
def test_a_slip_overwrites_nothing(cutline, folder, out, why):
    before = contents(folder)
    done = cutline("predict", folder / "study", folder / "list.csv", "--out", folder / out)
    assert (done.code, why in done.err) == (1, True), done.err
    assert contents(folder) == before


def test_a_pipe_is_written_to_and_not_replaced(cutline, folder, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert cutline("clusters", folder / "study", "--clusters", 1, "--out", pipe).code == 0
        assert b"All patients" in reader.read() and pipe.is_fifo()


@pytest.mark.parametrize("command", ["clusters", "report"])
def test_a_failed_write_leaves_the_earlier_file(cutline, folder, tmp_path, command):
    out = tmp_path / "result.html"
    assert cutline(command, folder / "study", "--out", out).code == 0
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        done = cutline(command, folder / "study", "--out", out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (done.code, "was not written: File too large" in done.err) == (1, True)
    assert contents(tmp_path) == before


def test_cut_standard_output_is_an_error(cutline, folder, tmp_path):
    command = ["clusters", folder / "study", "--format", "csv"]
    assert len(cutline(*command).out) > 100
    with (tmp_path / "cut.csv").open("wb") as file:
        done = subprocess.run(
            [sys.executable, "-u", "-B", Path(__file__).parents[2] / "app.py", *command],
            stdout=file,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, done.stderr.strip().endswith(b"File too large")) == (1, True), done
    assert (tmp_path / "cut.csv").stat().st_size == 100
