"""A job's process, started ahead where a user is about to wait for one."""

import os
import subprocess
import sys
from pathlib import Path
from threading import Lock

_spares: dict[int, "subprocess.Popen[bytes]"] = {}
"""By the process that started it: a forked worker must not use its parent's."""
_lock = Lock()


def _started(*arguments: str) -> "subprocess.Popen[bytes]":
    # Libraries' warnings can quote values, so nothing that the process prints is kept.
    return subprocess.Popen(
        [sys.executable, "-m", "analytics.jobs.process", *arguments],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    )


def expect_a_job() -> None:
    """The spare ends with this process."""
    with _lock:
        if os.getpid() not in _spares:
            _spares[os.getpid()] = _started("ahead")


def take_process() -> "subprocess.Popen[bytes]":
    """One that waits to be told its job: the spare, if there is one and it still runs."""
    with _lock:
        spare = _spares.pop(os.getpid(), None)
    return spare if spare and spare.poll() is None else _started()
