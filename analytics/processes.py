"""Starting a module in a fresh interpreter, ahead of time where a user is about to wait for it.

A fork after numba or scikit-learn has run threads can hang or give wrong sums, and multiprocessing
would run a user's script again.
"""

import gc
import os
import subprocess
import sys
from pathlib import Path
from threading import Lock
from typing import TypeAlias

Process: TypeAlias = subprocess.Popen[bytes]

JOB, HELPER = "analytics.jobs", "analytics.helpers"
"""Each waits to be told its work on its standard input, and ends when that is closed."""

_spares: dict[tuple[int, str], Process] = {}
"""By the process that started them: a forked worker must not use its parent's."""
_lock = Lock()


def start(module: str, *arguments: str) -> Process:
    # Libraries' warnings can quote values, so nothing that the process prints is kept.
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=Path(__file__).parents[1],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def tune(long_lived: bool = False) -> None:
    """For a process that is Cutline's own, before it imports numpy."""
    # Imports make half a million objects that stay, which the collector would go over repeatedly.
    gc.set_threshold(100_000 if long_lived else 1_000_000)
    # After freeing so large a block, glibc keeps smaller ones, which numpy soon asks for again.
    bytes(30_000_000)
    # Fits give BLAS one thread, and its others would spin through the imports.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for them takes time, and they would be shown what is validated.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"


def own_pipes() -> tuple[int, int]:
    """In a started process: its input and output, moved to where no library reads or prints."""
    pipes = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def expect(module: str) -> None:
    with _lock:
        if (os.getpid(), module) not in _spares:
            _spares[os.getpid(), module] = start(module, "ahead")


def take(module: str) -> Process:
    """The one that was expected, if it still runs, or else a new one."""
    with _lock:
        spare = _spares.pop((os.getpid(), module), None)
    return spare if spare and spare.poll() is None else start(module)
