"""Long work: saying how far it is, and spreading repeated fits over cores or a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from itertools import starmap
from operator import call
from typing import TypeAlias, TypeVar

from analytics.errors import UserError
from analytics.helpers import Submit, helpers

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, float], None]
"""Takes what is being done, in a user's words, and the share of the stage that is finished."""

Begun: TypeAlias = Callable[[Callable[[float], None] | None], list[Result]]
"""Finishes the work, and says what share is done."""

_Queued: TypeAlias = tuple[Future[Result], Callable[[], Result]]
_MOST_HELPERS = 3
"""Each takes 200 MB, and most of a second to start."""
_helpers: ContextVar[Submit | None] = ContextVar("helpers", default=None)
_cluster: ContextVar[Executor | None] = ContextVar("cluster", default=None)


def quiet(doing: str, done: float) -> None:
    """The `Progress` that tells nobody."""


def _outcome(future: Future[Result], work: Callable[[], Result]) -> Result:
    """Work that failed elsewhere is done again, so that its error is raised whole and here."""
    return work() if future.cancel() or future.exception() else future.result()


def _shared(queued: Sequence[_Queued[Result]]) -> Iterator[Result]:
    """This process takes every call that no helper has reached."""
    waiting: deque[_Queued[Result]] = deque()
    for future, work in queued:
        if future.cancel():
            future = Future()
            future.set_result(work())
        waiting.append((future, work))
        while waiting and waiting[0][0].done():
            yield _outcome(*waiting.popleft())
    yield from starmap(_outcome, waiting)


def _spread(calls: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """Unlike an executor's threads, this pool's do not hold up Ctrl+C."""
    from multiprocessing.pool import ThreadPool

    from joblib import cpu_count  # It knows a container's limit.

    if cluster := _cluster.get():
        yield from cluster.map(call, calls)
    elif (threads := min(cpu_count(), len(calls))) > 1:
        with ThreadPool(threads) as pool:
            yield from pool.imap(call, calls)
    else:
        yield from map(call, calls)


def begin(
    work: Callable[[Item], Result], items: Sequence[Item], can_wait: bool = True
) -> Begun[Result]:
    """`repeat`, of which helpers do some whenever they have nothing else to do."""
    calls, submit = [partial(work, item) for item in items], _helpers.get()
    queued = [(submit(each, can_wait), each) for each in calls] if submit else []

    def finish(finished: Callable[[float], None] | None) -> list[Result]:
        results = []
        for result in _shared(queued) if submit else _spread(calls):
            results.append(result)
            if finished:
                finished(len(results) / len(items))
        return results

    return finish


def repeat(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    finished: Callable[[float], None] | None = None,
) -> list[Result]:
    """`work` on each item, in order; `finished` gets the share that is done.

    On threads, since kernels release the GIL, except within `with_helpers` or `on_cluster`. `work`
    must pickle and take its seed from its item, so that all three give the same results.
    """
    return begin(work, items, can_wait=False)(finished)


@contextmanager
def setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    """In this block and this thread, `variable` has this `value`."""
    earlier = variable.set(value)
    try:
        yield
    finally:
        variable.reset(earlier)


@contextmanager
def with_helpers() -> Iterator[bool]:
    """In this block `repeat` and `meanwhile` use other processes, if there are cores to spare."""
    from joblib import cpu_count

    count = min(cpu_count() - 1, _MOST_HELPERS)
    with helpers(count) if count else nullcontext() as submit, setting(_helpers, submit):
        yield bool(count)


@contextmanager
def meanwhile(work: Callable[[Progress], Result]) -> Iterator[Callable[[Progress], Result]]:
    """Start `work` unheard, and give the function that waits for it.

    On a thread the rest is then heard, and leaving the block early stops the work when it next
    says how far it is.
    """
    hearing: Progress = quiet

    def wait(progress: Progress) -> Result:
        nonlocal hearing
        hearing = progress
        return _outcome(future, partial(work, progress))

    def stop(doing: str, done: float) -> None:
        raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        if submit := _helpers.get():
            future = submit(partial(work, quiet), False)
        else:
            future = pool.submit(work, lambda doing, done: hearing(doing, done))
        try:
            yield wait
        finally:
            hearing = stop


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads would fight those of `repeat`, and their number can change a sum."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded by now.
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    """In this block `repeat` runs on a Dask cluster, whose workers receive patient data."""
    try:
        from distributed import Client

        client = Client(scheduler, timeout=5)
    except ImportError as error:
        raise UserError('A scheduler needs the "dask" extra: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise UserError(f'No Dask scheduler answers at "{scheduler}".') from error
    with client, setting(_cluster, client.get_executor(pure=False)):
        yield
