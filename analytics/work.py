"""Long work: saying how far it is, and spreading repeated fits over cores or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from analytics.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float], None]
"""Takes what is being done, in a user's words, and the share of the stage that is finished."""


def quiet(doing: str, done: float) -> None:
    """The `Progress` that tells nobody."""


def repeat(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[float], None] | None = None,
) -> list[Result]:
    """`work` on each item through joblib, in order; `finished` gets the share that is done.

    Threads by default, since kernels release the GIL and a fork after numba or scikit-learn has
    run is unsafe. `work` must pickle and take its seed from its item, so that a Dask cluster gives
    the same results.
    """
    from joblib import Parallel, delayed

    results = []
    run = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    for result in run(delayed(work)(item) for item in items):
        results.append(result)
        if finished:
            finished(len(results) / len(items))
    return results


@contextmanager
def meanwhile(work: Callable[[Progress], Result]) -> Iterator[Callable[[Progress], Result]]:
    """Start `work` unheard, and give the function that waits for it and hears the rest.

    Leaving the block early stops the work when it next says how far it is.
    """
    hearing: Progress = quiet

    def wait(progress: Progress) -> Result:
        nonlocal hearing
        hearing = progress
        return future.result()

    def stop(doing: str, done: float) -> None:
        raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work, lambda doing, done: hearing(doing, done))
        try:
            yield wait
        finally:
            hearing = stop


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads would fight those of `repeat`, and their number can change a sum."""
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded by now.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    """In this block `repeat` runs on a Dask cluster, whose workers receive patient data."""
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(scheduler, timeout=5)
    except ImportError as error:
        raise UserError('A scheduler needs the "dask" extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise UserError(f'No Dask scheduler answers at "{scheduler}".') from error
    with client, parallel_config(backend="dask"):
        yield
