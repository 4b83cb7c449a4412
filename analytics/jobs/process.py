"""The process that runs one step of a job. `jobs.Runner` starts it."""

import os
import sys
import time
from importlib import import_module
from pathlib import Path
from threading import Thread

from analytics.errors import UserError
from analytics.jobs.faults import describe
from analytics.jobs.runner import STEP_FAILED, Job, Step
from analytics.studies.store import Study
from analytics.work import Progress


def _end_with_server(pipe: int) -> None:
    """Nobody reads the pipe, so writing blocks until the server is gone, and then fails."""
    try:
        while True:
            os.write(pipe, bytes(4096))
    except OSError:
        os._exit(1)


def _reporter(job: Job) -> Progress:
    said, when = "", 0.0

    def report(doing: str, done: float) -> None:
        nonlocal said, when
        if doing != said or time.monotonic() - when > 0.3:
            said, when = doing, time.monotonic()
            job.update(doing=doing, done=float(done))

    return report


def _call(job: Job, step: Step) -> None:
    module, _, name = step.task.partition(":")
    function = getattr(import_module(module), name)
    # A study can come from somebody else, and its record must not reach what a module imports.
    if function.__module__ != module:
        raise UserError("This is not a task that Cutline runs.")
    function(job.study, _reporter(job), **step.arguments)


def main(study: str, name: str) -> int:
    pipe = os.dup(1)
    os.dup2(2, 1)
    Thread(target=_end_with_server, args=(pipe,), daemon=True).start()
    job = Job(Study(Path(study)), name)
    record = job.status()
    if record is None:
        return 1
    fault = ""
    try:
        _call(job, record.steps[record.step])
        return 0
    except UserError as error:
        reason = str(error)
    except MemoryError:
        reason = "This computer ran out of memory. Close other programs, or use fewer risk factors."
    except Exception as error:
        fault = describe(error)
        known = isinstance(error, OSError) and error.strerror
        reason = f"{known}." if known else "Cutline met a fault of its own. The log says where."
    job.update(reason=record.reason or reason, fault=fault)
    return STEP_FAILED


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
