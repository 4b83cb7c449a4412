"""Running the stages of a study whose cohort is stored."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias

from analytics.cohort.follow_up import fitted_horizon
from analytics.cohort.model import Cohort
from analytics.cohort.parts import deal_repeats, judged_by_folds
from analytics.hierarchy.rehearsal import compile_if_new
from analytics.kernels import start_numba
from analytics.studies.store import Study
from analytics.work import (
    Begun,
    Progress,
    meanwhile,
    on_cluster,
    one_blas_thread,
    quiet,
    with_helpers,
)

_Work: TypeAlias = Callable[[Progress], object]
Grown: TypeAlias = Callable[[Study, Any], None]
"""Is shown the hierarchy stage while that is stored, which spares reading it back."""

# Each stage imports its code when it is about to run.


def _hierarchy(study: Study, cohort: Cohort) -> _Work:
    from analytics.hierarchy.stage import fit_hierarchy

    spec = study.spec
    return partial(fit_hierarchy, cohort, spec.hierarchy, spec.horizon, spec.seed)


def _kmeans(study: Study, cohort: Cohort) -> _Work:
    from analytics.kmeans.stage import fit_kmeans

    spec = study.spec
    return partial(fit_kmeans, cohort, spec.kmeans, spec.horizon, spec.seed)


def _comparison(study: Study, cohort: Cohort, refits: Begun[Any] | None = None) -> _Work:
    from analytics.comparison.stage import fit_comparison

    spec, stage = study.spec, study.hierarchies()
    return partial(fit_comparison, cohort, stage, spec.comparison, spec.seed, refits=refits)


def _refits(study: Study, cohort: Cohort) -> Begun[Any] | None:
    """On the folds that the hierarchy is about to use. They fill the helpers' pauses."""
    from analytics.comparison.stage import begin_refits

    if not judged_by_folds(cohort):
        return None
    spec = study.spec
    fold, horizon = deal_repeats(cohort, spec.seed), fitted_horizon(cohort, spec.horizon)
    return begin_refits(cohort, spec.comparison, spec.seed, fold, horizon)


_STAGES: dict[str, Callable[[Study, Cohort], _Work]] = {
    "hierarchy": _hierarchy,
    "kmeans": _kmeans,
    "comparison": _comparison,
}
STAGES = tuple(_STAGES)

_HELPED_UP_TO = 1_000_000
"""Patients times risk factors. With more and no folds, threads can share the kernels' time."""
_SIDE_BY_SIDE_UP_TO = 500_000
"""K-means runs beside the other stages, except for so many patients that each needs the memory."""


def import_ahead(stage: str) -> None:
    """For a thread, while a large file is parsed outside the GIL."""
    start_numba()
    for module in (f"analytics.{stage}.stage", "joblib"):
        import_module(module)


@contextmanager
def running(
    study: Study,
    cohort: Cohort,
    stages: Sequence[str],
    progress: Progress,
    scheduler: str | None,
    grown: Grown | None = None,
) -> Iterator[Callable[[Study, Sequence[str]], None]]:
    """Gives the function that runs some of these stages and stores each, wherever the study is."""
    several, folded = len(stages) > 1, judged_by_folds(cohort)
    begun: dict[str, _Work] = {}
    work_of = dict(_STAGES)

    def store(study: Study, stage: str, result: object) -> None:
        if not (grown and stage == "hierarchy"):
            return study.write(stage, result)
        with ThreadPoolExecutor(1) as pool:
            shown = pool.submit(grown, study, result)
            study.write(stage, result)
        shown.result()

    def run(study: Study, stages: Sequence[str]) -> None:
        for stage in sorted(stages, key=begun.__contains__):
            store(study, stage, (begun.get(stage) or work_of[stage](study, cohort))(progress))

    with ExitStack() as stack:
        helped = False
        if scheduler:
            stack.enter_context(on_cluster(scheduler))
        elif folded or (several and len(cohort) * len(cohort.factors) <= _HELPED_UP_TO):
            helped = stack.enter_context(with_helpers())
        if "hierarchy" in stages:
            compile_if_new(progress)
        stack.enter_context(one_blas_thread())
        if several and "kmeans" in stages and len(cohort) <= _SIDE_BY_SIDE_UP_TO and not scheduler:
            if not helped:  # Two threads that import scipy at once could deadlock.
                import_module("scipy.linalg")
            begun["kmeans"] = stack.enter_context(meanwhile(_kmeans(study, cohort)))
        if {"hierarchy", "comparison"} <= {*stages}:
            work_of["comparison"] = partial(_comparison, refits=_refits(study, cohort))
        yield run


def run_stages(
    study: Study,
    stages: Sequence[str] = STAGES,
    progress: Progress = quiet,
    scheduler: str | None = None,
) -> None:
    """Store each stage as soon as it is done. `scheduler` is a Dask address."""
    with running(study, study.cohort(), stages, progress, scheduler) as run:
        run(study, stages)
