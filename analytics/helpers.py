"""Other processes that share a fit's work.

On a small cohort the work is thousands of short numpy calls, at which threads only take turns. A
helper reads pickled work from a pipe, and ends when that is closed or the work fails.
"""

import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeAlias

from analytics.processes import HELPER, Process, own_pipes, take, tune

Submit: TypeAlias = Callable[[Callable[[], Any], bool], Future[Any]]
"""Queues work, which must pickle, and takes whether it is to wait for all other work.

Whoever cancels it in time can do it themselves.
"""

_STAGES = ("kmeans", "hierarchy", "comparison")
_IMPORTED_AHEAD = "joblib", "scipy.linalg", *(f"analytics.{stage}.stage" for stage in _STAGES)


def _send(value: object, pipe: Any) -> None:
    pipe.write(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _end(process: Process) -> None:
    with suppress(OSError), process:  # Closing may flush what the process will never read.
        process.kill()


def _ask(idle: SimpleQueue[Any], work: Callable[[], Any]) -> Any:
    process = idle.get()
    try:
        _send(work, process.stdin)
        return pickle.load(process.stdout)
    except Exception:
        _end(process)  # What is left in its pipe would block it, or pass for the next answer.
        raise
    finally:
        idle.put(process)


@contextmanager
def helpers(count: int) -> Iterator[Submit]:
    """Leaving the block ends them, busy or not."""
    idle: SimpleQueue[Process] = SimpleQueue()
    queue = ThreadPoolExecutor(count)
    now, later = (deque[tuple[Future[Any], Callable[[], Any]]]() for _ in range(2))

    def take_turn() -> None:
        try:
            future, work = now.popleft()
        except IndexError:
            future, work = later.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(_ask(idle, work))
            except Exception as error:
                future.set_exception(error)

    def submit(work: Callable[[], Any], can_wait: bool) -> Future[Any]:
        (later if can_wait else now).append((future := Future[Any](), work))
        queue.submit(take_turn)
        return future

    with ExitStack() as stack:
        stack.callback(queue.shutdown, cancel_futures=True)
        for _ in range(count):
            idle.put(process := take(HELPER))
            stack.callback(_end, process)
            queue.submit(_ask, idle, int)  # No work is handed to one that is still starting.
        yield submit


def _listen(orders: int, work: SimpleQueue[Callable[[], Any]]) -> None:
    """The pipe closes when the fit is killed, and work in hand must not outlive it."""
    try:
        with os.fdopen(orders, "rb") as pipe:
            while True:
                work.put(pickle.load(pipe))
    finally:
        os._exit(1)


def _serve() -> None:
    tune()
    orders, pipe = own_pipes()
    os.environ["LOKY_MAX_CPU_COUNT"] = str(max((os.cpu_count() or 1) // 2, 1))
    from analytics.kernels import start_numba
    from analytics.work import one_blas_thread

    start_numba()
    for module in _IMPORTED_AHEAD if len(sys.argv) > 1 else ():
        import_module(module)
    work: SimpleQueue[Callable[[], Any]] = SimpleQueue()
    with one_blas_thread(), os.fdopen(pipe, "wb") as answers:
        Thread(target=_listen, args=(orders, work), daemon=True).start()
        while True:
            _send(work.get()(), answers)


if __name__ == "__main__":
    _serve()
