"""The work that a job can do. A job's record holds these, so that it can be restarted."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from analytics.studies.stages import STAGES, run_stages
from analytics.studies.store import Study
from analytics.work import Progress

# Each task imports its code when it runs, which is in the job's process.


class RunStage(BaseModel, frozen=True):
    """Skips a stage that is there. An example's cohort is built first, if it is missing."""

    kind: Literal["stage"] = "stage"
    stage: str
    example: str = ""

    def run(self, study: Study, progress: Progress) -> None:
        if self.example and not study.has("cohort"):
            progress("Building the cohort", 0.0)
            _build_example(study, self.example)
        if not study.has(self.stage):
            run_stages(study, [self.stage], progress)


class AddWard(BaseModel, frozen=True):
    kind: Literal["ward"] = "ward"

    def run(self, study: Study, progress: Progress) -> None:
        from analytics.studies.kmeans import add_ward

        add_ward(study, progress)


class ChangeVariables(BaseModel, frozen=True):
    kind: Literal["variables"] = "variables"
    variables: list[str]

    def run(self, study: Study, progress: Progress) -> None:
        from analytics.studies.kmeans import change_variables

        change_variables(study, progress, self.variables)


Task = Annotated[RunStage | AddWard | ChangeVariables, Field(discriminator="kind")]


def stage_of(task: Task) -> str | None:
    return task.stage if isinstance(task, RunStage) else None


def missing_stages(study: Study, stages: Sequence[str] = STAGES, example: str = "") -> list[Task]:
    return [RunStage(stage=stage, example=example) for stage in stages if not study.has(stage)]


def _build_example(study: Study, name: str) -> None:
    """Pages are already reading the study's folder, so its files are moved in, the cohort last."""
    from analytics.examples.listing import EXAMPLES

    with tempfile.TemporaryDirectory() as folder:
        files = EXAMPLES[name].build(Path(folder, "study")).path.iterdir()
        for file in sorted(files, key=lambda f: (f.suffix == ".json", f.stem == "cohort")):
            file.replace(study.path / file.name)
