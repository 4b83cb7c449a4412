"""A fit that is stopped leaves the earlier study or the new one, and no draft."""

import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from analytics.errors import UserError
from analytics.studies.folder import UNFINISHED
from analytics.studies.replacing import drafting
from analytics.studies.spec import Spec
from analytics.studies.store import Study
from tests.cohorts import random_cohort
from tests.mistakes import BASE

# The real command, which pauses once the cohort is drafted, or as it moves the manifest in.
PAUSING = """
import itertools, signal, sys, threading, time
from contextlib import nullcontext
from pathlib import Path
from analytics.studies import fitting
from components.commands import run

def pause(*arguments):
    print("paused", flush=True)
    time.sleep(60)

def keep_writing(folder):
    for number in itertools.count():
        (folder / f"part-{number % 300}").touch()

def drafting(study, stages):
    while not study.has("cohort"):
        time.sleep(0.01)
    if sys.argv[1] == "writing":
        threading.Thread(target=keep_writing, args=[study.path], daemon=True).start()
        time.sleep(0.1)
    pause()

def watch(event, paths):
    if event == "os.rename" and Path(paths[1]).match("study/manifest.json") and not seen:
        seen.append(event)
        pause()

for each in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(each, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
seen = []
sys.addaudithook(watch)
stages = drafting if sys.argv[1] in ("drafting", "writing") else lambda *arguments: None
fitting.running = lambda *arguments: nullcontext(stages)
run(sys.argv[2:])
"""


@contextmanager
def paused_fit(folder, when):
    BASE.to_csv(folder / "data.csv", index=False)
    flags = ["--time", "days", "--event", "event", "--name", "New", "--only", "hierarchy"]
    command = [sys.executable, "-c", PAUSING, when, "fit", folder / "data.csv", *flags]
    command += ["--out", folder / "study"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as fit:
        try:
            assert fit.stdout.readline() == b"paused\n"
            yield fit
        finally:
            fit.kill()


def store(path, name, patients):
    with drafting(path) as draft:
        Study.create(draft, name, Spec(), "hash").write("cohort", random_cohort(patients))


def state(path):
    study = Study.open(path)
    return study.name, len(study.cohort())


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(tmp_path, stop):
    with paused_fit(tmp_path, "writing") as fit:
        assert list(tmp_path.rglob("cohort.json"))
        fit.send_signal(stop)
        assert fit.wait() == 128 + stop
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == ["data.csv"]


def test_a_running_fit_is_left_alone_and_a_killed_ones_draft_removed(tmp_path):
    study = tmp_path / "study"
    store(study, "Old", 50)
    before = listing(study)
    with paused_fit(tmp_path, "drafting"):
        assert state(study) == ("Old", 50)
        with pytest.raises(UserError, match="Another fit"):
            store(study, "Rival", 60)
        assert (study / UNFINISHED / "draft" / "cohort.json").exists()
    assert (state(study), listing(study)) == (("Old", 50), before)


@pytest.mark.parametrize(("stop", "left"), [(signal.SIGKILL, True), (signal.SIGTERM, False)])
def test_a_swap_that_is_stopped_gets_finished(tmp_path, stop, left):
    study = tmp_path / "study"
    store(study, "Old", 50)
    with paused_fit(tmp_path, "swapping") as fit:
        fit.send_signal(stop)
        fit.wait()
    assert (study / UNFINISHED).exists() == left
    assert state(study) == ("New", 400)
    assert len(list(study.glob("cohort.*"))) == 2 and not (study / UNFINISHED).exists()


def test_a_kill_before_any_step_leaves_one_whole_study(tmp_path, monkeypatch):
    study, moments = tmp_path / "study", []
    store(study, "Old", 50)
    (study / "report.html").write_text("mine")

    def photographed(step):
        def call(*arguments, **options):
            moments.append(shutil.copytree(study, tmp_path / str(len(moments))))
            return step(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for step in ("replace", "unlink"):
            patch.setattr(Path, step, photographed(getattr(Path, step)))
        store(study, "New", 60)
    assert {state(moment) for moment in moments} == {("Old", 50), ("New", 60)}
    assert {len(listing(moment)) for moment in moments} == {4}


def test_a_study_that_release_0_2_stranded_comes_back(tmp_path):
    store(tmp_path / ".study.draft-12345678.earlier", "Old", 50)
    store(tmp_path / ".study.draft-12345678", "New", 60)
    assert state(tmp_path / "study") == ("Old", 50)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]
