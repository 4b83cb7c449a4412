"""The studies that this server offers, by the key that stands in their URLs."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from flask import has_app_context

from analytics.apply.second_cohort import kept_keys
from analytics.errors import UserError
from analytics.examples.listing import EXAMPLES, Example
from analytics.jobs.runner import Job, Runner, State, fit_job, jobs_of
from analytics.jobs.tasks import Task, missing_stages
from analytics.studies.spec import Spec
from analytics.studies.stages import STAGES
from analytics.studies.store import MANIFEST, Study
from analytics.studies.uploads import delete_with_uploads
from components.server.cache import forget_views
from components.server.settings import current_settings, current_workspace, require_writable

EXAMPLE = "example-"


def keyed(paths: Sequence[Path]) -> dict[str, Path]:
    """Studies named on the command line, by their folder's name, numbered where two share one."""
    studies: dict[str, Path] = {}
    for path in dict.fromkeys(path.resolve() for path in paths):
        key, number = path.name, 1
        while key in studies:
            number += 1
            key = f"{path.name}-{number}"
        studies[key] = path
    return studies


def offers_workspace() -> bool:
    """Whoever shares named studies read-only does not mean to share all their others."""
    settings = current_settings()
    return not (settings.public or (settings.read_only and settings.studies))


def own_studies() -> dict[str, Path]:
    """Those named on the command line, then the workspace's."""
    stored = current_workspace().studies() if offers_workspace() else []
    named = keyed(current_settings().studies)
    return named | {path.name: path for path in stored if path.name not in named}


def examples() -> dict[str, Example]:
    return {f"{EXAMPLE}{name}": example for name, example in EXAMPLES.items()}


def example_path(key: str) -> Path:
    return current_workspace().folder("examples") / key.removeprefix(EXAMPLE)


def is_example(study: Study) -> bool:
    return study.path.parent == current_workspace().path / "examples"


def hides_second_cohorts(study: Study) -> bool:
    """An example goes along with whatever is shared, and real patients must not go with it."""
    return has_app_context() and current_settings().read_only and is_example(study)


def shown_cohorts(study: Study) -> list[str]:
    """The keys of the second cohorts that this reader may see, the newest first."""
    return [] if hides_second_cohorts(study) else kept_keys(study)


def start_example(key: str) -> None:
    """Have an example fitted, or carried on with after a restart. Other keys are passed over."""
    if key not in examples() or key in keyed(current_settings().studies):
        return
    example, study = examples()[key], Study(example_path(key))
    if not (example.available or study.has("cohort")):
        raise UserError('This example needs the "examples" extra: pip install ".[examples]"')
    with FileLock(current_workspace().folder("locks") / "examples.lock"):
        if not (study.path / MANIFEST).is_file():
            Study.create(study.path, example.title, Spec(simulated=example.simulated), "")
    record = fit_job(study).status()
    if record is None or record.state is State.INTERRUPTED:
        start_stages(study)


def find_study(key: str) -> Study:
    path = keyed(current_settings().studies).get(key)
    if path is None and key in examples():
        path = example_path(key)
    if path is None and offers_workspace():
        path = current_workspace().study(key)
    if path is None or not (path / MANIFEST).is_file():
        raise UserError("This study is not here. It may have been deleted.")
    return Study.open(path)


def delete_study(key: str) -> None:
    """Only the workspace's: a folder named on the command line is its owner's to remove."""
    require_writable()
    path = current_workspace().study(key)
    if path is None:
        raise UserError("This study is not in the workspace. It may have been deleted already.")
    for job in jobs_of(Study(path)):
        job.cancel()
    delete_with_uploads(current_workspace(), path)
    forget_views()


def runner() -> Runner:
    return Runner(current_workspace(), current_settings().jobs)


def may_fit(study: Study) -> bool:
    """Even a read-only server has to build its examples."""
    return is_example(study) or not current_settings().read_only


def start_stages(study: Study, stages: Sequence[str] = STAGES) -> None:
    """Run those of `stages` that the study lacks, in a job."""
    if not may_fit(study):
        require_writable()
    example = study.path.name if is_example(study) else ""
    if steps := missing_stages(study, stages, example):
        runner().start(fit_job(study), steps)


def start_task(study: Study, name: str, task: Task) -> None:
    """`name` is the job's, for `widgets.job.job_progress`."""
    require_writable()
    if not runner().start(Job(study, name), [task]):
        raise UserError("This is already being worked on. Wait for it, or cancel it first.")
