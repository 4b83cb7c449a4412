"""Whoever waits at a terminal is told what is being done. Kept output has none of that."""

import io
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress

import pytest

import analytics
from analytics.status import status
from tests.clinics import clinic_frame
from tests.servers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr("analytics.status.UNNOTICED", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)


@pytest.fixture(scope="module")
def study():
    return analytics.fit(clinic_frame(1500), time="years", event="diabetes", only="hierarchy")


def test_the_line_follows_the_work_and_is_wiped_even_after_an_error(monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Screen())
    with pytest.raises(KeyError), status("Reading") as progress:
        progress("Growing", 0.25)
        deadline = time.monotonic() + 30
        while "Growing, 25%" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        raise KeyError
    *_, last, wiped, end = screen.getvalue().split("\r")
    assert "Growing, 25%" in last and wiped == " " * len(last) and not end


@pytest.mark.parametrize("stream", [Screen, io.StringIO])
def test_a_fit_in_python_shows_itself_only_where_somebody_is_watching(monkeypatch, stream):
    monkeypatch.setattr("sys.stderr", seen := stream())
    analytics.fit(clinic_frame(1500), time="years", event="diabetes", only="hierarchy")
    assert ("s] " in seen.getvalue()) == (stream is Screen)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pseudo-terminal.")
@pytest.mark.parametrize("through", ["", "| cat"])
def test_a_long_list_shows_its_progress_unless_piped_and_reaches_its_file_whole(
    study, tmp_path, cutline, through
):
    clinic_frame(25_000).to_csv(file := tmp_path / "patients.csv", index=False)
    arguments = "predict", study.path, file, "--format", "csv"
    command = shlex.join(map(str, [sys.executable, ROOT / "app.py", *arguments]))
    ours, theirs = os.openpty()
    line = f"TERM=xterm {command} {through} > out.csv"
    process = subprocess.Popen(["sh", "-c", line], stderr=theirs, cwd=tmp_path)
    os.close(theirs)
    shown = b""
    with process, os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while block := terminal.read(4096):
            shown += block
    assert b"Scoring the patients" in shown and (b"Writing the rows" in shown) == (not through)
    kept = cutline(*arguments)
    assert (tmp_path / "out.csv").read_text(encoding="utf-8") == kept.out
    assert "Scoring" not in kept.err and "Writing" not in kept.err
