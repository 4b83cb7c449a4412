"""Running the stages of a study whose cohort is stored."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from analytics.hierarchy.rehearsal import compile_if_new
from analytics.studies.store import Study
from analytics.work import Progress, on_cluster, one_blas_thread, quiet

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


def run_stages(
    study: Study,
    stages: Sequence[str] = STAGES,
    progress: Progress = quiet,
    scheduler: str | None = None,
) -> None:
    """Run stages in order, storing each as soon as it is done. `scheduler` is a Dask address."""
    with one_blas_thread(), on_cluster(scheduler) if scheduler else nullcontext():
        for stage in stages:
            study.write(stage, _STAGES[stage](study, progress))
