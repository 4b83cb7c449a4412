import json
import os

import psutil
import pytest

from analytics.jobs.runner import Job, Runner, State, fit_job
from analytics.jobs.tasks import RunStage, missing_stages
from analytics.processes import JOB, expect
from analytics.studies.workspace import Workspace
from tests.servers import wait_until
from tests.studies_on_disk import make_study, running_process, stalled

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Jobs are held up with a named pipe")


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path / "home")


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study", stages=())


def ended(job):
    wait_until(lambda: not ((record := job.status()) and record.active))
    return job.status()


def stage(name):
    return RunStage(stage=name)


def test_a_killed_job_is_noticed_and_its_restart_gives_the_same_study(workspace, study, tmp_path):
    runner, job = Runner(workspace, 2), fit_job(study)
    with stalled(study):
        runner.start(job, missing_stages(study, ["hierarchy"]))
        process = running_process(job)
        process.kill()
        assert ended(job).state is State.KILLED
    assert not process.is_running() and not study.has("hierarchy")
    runner.restart(job)
    assert ended(job) is None
    in_process = make_study(tmp_path / "direct")
    stored = [(each.path / "hierarchy.json").read_text() for each in (study, in_process)]
    assert stored[0] == stored[1]


def test_a_process_started_ahead_takes_the_next_job(workspace, study):
    expect(JOB)
    waiting = [child for child in psutil.Process().children() if "ahead" in child.cmdline()]
    with stalled(study):
        Runner(workspace, 2).start(fit_job(study), [stage("hierarchy")])
        assert [running_process(fit_job(study))] == waiting
        fit_job(study).cancel()
    expect(JOB)
    Runner(workspace, 2).restart(fit_job(study))
    assert ended(fit_job(study)) is None and study.has("hierarchy")


def test_a_killed_job_leaves_nothing_half_written(workspace, study):
    job = fit_job(study)
    with stalled(study):
        Runner(workspace, 2).start(job, [stage("hierarchy")])
        process = running_process(job)
        for folder in (study.path, job.scratch):
            (folder / "hierarchy.1.tmp").write_text("patients")
        process.kill()
        ended(job)
    assert not list(study.path.rglob("*.tmp"))


def test_cancelling_ends_the_process_and_leaves_no_zombie(workspace, study):
    with stalled(study):
        assert Runner(workspace, 2).start(fit_job(study), [stage("hierarchy")])
        assert not Runner(workspace, 2).start(fit_job(study), [stage("hierarchy")])
        process = running_process(fit_job(study))
        fit_job(study).cancel()
    assert not process.is_running()
    assert fit_job(study).status().state is State.CANCELLED


def test_jobs_queue_across_runners_but_a_hierarchy_passes_slow_work(workspace, study):
    slow, second, first, last = (Job(study, name) for name in ("slow", "second", "first", "last"))
    with stalled(study):
        for job, step in (
            (slow, stage("kmeans")),
            (second, stage("kmeans")),
            (first, stage("hierarchy")),
            (last, stage("hierarchy")),
        ):
            Runner(workspace, 2).start(job, [step])
            if job in (slow, first):
                running_process(job)
        wait_until(lambda: first.status().state is State.RUNNING)
        assert [job.status().state for job in (second, last)] == [State.QUEUED] * 2
        last.cancel()
        first.cancel()
        assert second.status().state is State.QUEUED
        slow.cancel()
        running_process(second)
        second.cancel()


def test_a_users_error_is_shown_and_ends_a_job_that_needs_the_step(workspace, tmp_path, caplog):
    study = make_study(tmp_path / "early", stages=(), horizon=1e-9)
    Runner(workspace, 2).start(fit_job(study), missing_stages(study))
    record = ended(fit_job(study))
    assert (record.state, record.step) == (State.FAILED, 0)
    assert "horizon" in record.reason
    assert not caplog.text


def test_a_fault_is_logged_without_its_message_and_later_steps_still_run(workspace, study, caplog):
    Runner(workspace, 2).start(fit_job(study), [stage("MARKER-4711"), stage("hierarchy")])
    record = ended(fit_job(study))
    assert record.state is State.FAILED and study.has("hierarchy")
    assert "KeyError" in caplog.text and "stages.py" in caplog.text
    assert "MARKER-4711" not in caplog.text + record.reason


def test_an_unfinished_job_of_an_earlier_release_is_passed_over(workspace, study):
    step = {"task": "analytics.jobs.fitting:run_stage", "arguments": {"stage": "hierarchy"}}
    (study.path / "jobs").mkdir()
    (study.path / "jobs/fit.json").write_text(json.dumps({"steps": [step], "state": "running"}))
    assert fit_job(study).status() is None
    Runner(workspace, 1).start(fit_job(study), [stage("hierarchy")])
    assert ended(fit_job(study)) is None and study.has("hierarchy")
