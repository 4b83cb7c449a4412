"""The job that runs a study's stages. Each step skips what is there, so it can be restarted."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from analytics.jobs.runner import Job, Step
from analytics.studies.stages import STAGES, run_stages
from analytics.studies.store import Study
from analytics.work import Progress


def fit_job(study: Study) -> Job:
    return Job(study, "fit")


def fit_steps(study: Study, stages: Sequence[str] = STAGES, example: str = "") -> list[Step]:
    """Steps for those of `stages` that the study lacks. An example first builds its cohort."""
    return [
        Step(
            task=f"{__name__}:run_stage",
            arguments={"stage": stage, "example": example},
            first=stage == "hierarchy",
        )
        for stage in stages
        if not study.has(stage)
    ]


def _build_example(study: Study, name: str) -> None:
    """Pages are already reading the study's folder, so its files are moved in, the cohort last."""
    from analytics.examples.listing import EXAMPLES

    built = EXAMPLES[name].build(study.path / "draft").path
    for file in sorted(built.iterdir(), key=lambda f: (f.suffix == ".json", f.stem == "cohort")):
        file.replace(study.path / file.name)
    built.rmdir()


def run_stage(study: Study, progress: Progress, stage: str, example: str) -> None:
    with _saying_when_compiling(progress) as report:
        if example and not study.has("cohort"):
            report("Building the cohort", 0.0)
            _build_example(study, example)
        if not study.has(stage):
            run_stages(study, [stage], report)


@contextmanager
def _saying_when_compiling(progress: Progress) -> Iterator[Progress]:
    """numba compiles a kernel only if its cache lacks it, which is on the very first fit."""
    from numba.core import event

    share = 0.0

    def report(doing: str, done: float) -> None:
        nonlocal share
        share = done
        progress(doing, done)

    class Compiling(event.Listener):
        def on_start(self, started: object) -> None:
            progress("Preparing for this computer, which takes half a minute the first time", share)

        def on_end(self, ended: object) -> None:
            pass

    with event.install_listener("numba:compile", Compiling()):
        yield report
