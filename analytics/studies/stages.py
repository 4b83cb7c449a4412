"""Running the stages of a study whose cohort is stored."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from importlib import import_module

from analytics.hierarchy.rehearsal import compile_if_new
from analytics.studies.store import Study
from analytics.work import Progress, meanwhile, on_cluster, one_blas_thread, quiet

# Each stage imports its code when it runs: scikit-learn alone takes seconds to import.


def _hierarchy(study: Study, progress: Progress) -> object:
    compile_if_new(progress)
    from analytics.hierarchy.stage import fit_hierarchy

    spec = study.spec
    return fit_hierarchy(study.cohort(), spec.hierarchy, spec.horizon, spec.seed, progress)


def _kmeans(study: Study, progress: Progress) -> object:
    from analytics.kmeans.stage import fit_kmeans

    spec = study.spec
    return fit_kmeans(study.cohort(), spec.kmeans, spec.horizon, spec.seed, progress)


def _comparison(study: Study, progress: Progress) -> object:
    from analytics.comparison.stage import fit_comparison

    spec = study.spec
    return fit_comparison(study.cohort(), study.hierarchies(), spec.comparison, spec.seed, progress)


_STAGES: dict[str, Callable[[Study, Progress], object]] = {
    "hierarchy": _hierarchy,
    "kmeans": _kmeans,
    "comparison": _comparison,
}
STAGES = tuple(_STAGES)

_SIDE_BY_SIDE = range(5_000, 500_000)
"""The patients for whom the last two stages run at once, each using the cores that the other leaves
idle. With fewer they would only take turns at Python, and with more they need the memory."""


def run_stages(
    study: Study,
    stages: Sequence[str] = STAGES,
    progress: Progress = quiet,
    scheduler: str | None = None,
) -> None:
    """Run stages in order, storing each as soon as it is done. `scheduler` is a Dask address."""
    work: dict[str, Callable[[Progress], object]] = {s: partial(_STAGES[s], study) for s in stages}
    with (
        one_blas_thread(),
        on_cluster(scheduler) if scheduler else nullcontext(),
        ExitStack() as stack,
    ):
        for stage in stages:
            both = stage == "kmeans" and "comparison" in stages and not scheduler
            if both and study.hierarchies().patients in _SIDE_BY_SIDE:
                # Two threads must not import the same modules at once.
                for module in ("kmeans", "comparison"):
                    import_module(f"analytics.{module}.stage")
                work["comparison"] = stack.enter_context(meanwhile(work["comparison"]))
            study.write(stage, work[stage](progress))
