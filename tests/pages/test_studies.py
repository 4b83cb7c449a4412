import os

import pytest

from analytics.examples.listing import EXAMPLES
from analytics.jobs.runner import Job, State, fit_job
from analytics.jobs.tasks import AddWard
from analytics.studies.store import Study
from components.pages import studies
from components.server import library
from components.server.address import Address
from components.widgets import job
from tests.dashboards import Dashboard
from tests.studies_on_disk import contents, make_study, running_process, stalled


@pytest.fixture
def dashboard():
    return Dashboard()


def stored(dashboard, **options):
    workspace = dashboard.workspace
    return Study(workspace.adopt(make_study(workspace.scratch(), stages=(), **options).path))


def test_a_study_is_renamed_and_an_empty_name_is_refused(dashboard):
    study = stored(dashboard)
    search = f"?rename={study.path.name}"
    assert "Give the study a name" in dashboard.call(studies.rename, 1, None, " ", search).message
    dashboard.call(studies.rename, None, 1, " Ward  <b>3</b> ", search)
    assert "Ward <b>3</b>" in dashboard.page("studies").text


@pytest.mark.skipif(os.name != "posix", reason="The job is held up with a named pipe")
def test_deleting_a_study_ends_its_job_and_leaves_the_others_whole(dashboard):
    doomed, other = stored(dashboard), stored(dashboard, name="Other")
    before, key = contents(other.path), doomed.path.name
    with pytest.raises(FileNotFoundError), stalled(doomed):
        dashboard.call(job._run_missing, 1, id={"study": key, "run": "hierarchy"})
        process = running_process(fit_job(doomed))
        assert "Fitting" in dashboard.page("studies").text
        assert not dashboard.call(studies.act, 1, id={"study": key, "action": "delete"}).message
    assert not process.is_running()
    assert list(other.path.parent.iterdir()) == [other.path] and contents(other.path) == before
    assert not list(dashboard.workspace.folder("uploads").iterdir())


def test_a_folder_named_on_the_command_line_is_never_deleted(tmp_path):
    study = make_study(tmp_path / "trial", stages=())
    reply = Dashboard(study).call(studies.act, 1, id={"study": "trial", "action": "delete"})
    assert "not in the workspace" in reply.message and study.has("cohort")


@pytest.mark.parametrize("content", [b"{", bytes(1451)])
def test_a_damaged_study_is_listed_beside_the_others_and_can_be_deleted(dashboard, content):
    damaged = stored(dashboard).path
    (damaged / "manifest.json").write_bytes(content)
    stored(dashboard, name="Whole")
    listing = dashboard.page("studies").text
    assert "is damaged" in listing and "Whole" in listing and listing.count("Delete") == 2
    assert not dashboard.call(
        studies.act, 1, id={"study": damaged.name, "action": "delete"}
    ).message
    assert not damaged.exists()


def test_a_damaged_example_leaves_the_page_whole(dashboard):
    example = make_study(dashboard.workspace.folder("examples") / next(iter(EXAMPLES)), stages=())
    (example.path / "intake.json").write_bytes(bytes(99))
    stored(dashboard, name="Whole")
    listing = dashboard.page("studies").text
    assert "is damaged" in listing and "Whole" in listing


def test_folders_with_the_same_name_get_keys_of_their_own(tmp_path):
    paths = [tmp_path / "a" / "study", tmp_path / "b" / "study", tmp_path / "a" / "study"]
    assert library.keyed(paths) == {"study": paths[0], "study-2": paths[1]}


def test_a_stage_that_was_not_run_is_offered(tmp_path):
    study = make_study(tmp_path / "trial", stages=())
    assert "Run it now" in Dashboard(study).page("kmeans?study=trial").text
    assert "read-only" in Dashboard(study, read_only=True).page("kmeans?study=trial").text


def test_an_example_starts_when_opened_and_stays_cancelled(dashboard):
    key = "example-prediabetes"
    dashboard.page("studies")
    assert dashboard.client.get(f"/export/rules.sql?study={key}").status_code == 400
    assert not list(dashboard.workspace.folder("examples").iterdir())
    assert "not ready yet" in dashboard.page(f"hierarchy?study={key}").text
    fit = fit_job(Study(dashboard.workspace.folder("examples") / "prediabetes"))
    fit.cancel()
    assert "Restart" in dashboard.page(f"hierarchy?study={key}").text
    assert fit.status().state is State.CANCELLED


def test_a_task_that_ended_badly_can_be_dismissed(dashboard):
    study = stored(dashboard)
    task, key = Job(study, "task"), study.path.name
    with dashboard.server.app_context():
        library.start_task(study, "task", AddWard())
        task.cancel()
        assert job.job_progress(Address("kmeans", {"study": key}), "task")
    which = {"study": key, "name": "task", "result": "", "redraws": "refresh", "action": "Dismiss"}
    assert "refresh" in dashboard.call(job._press, 1, id=which).side
    assert task.status() is None
