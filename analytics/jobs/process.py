"""The process that runs one task of a job. `runner.Runner` starts it."""

import os
import sys
import tempfile
import time
from pathlib import Path
from threading import Thread

from numba.core import event

from analytics.errors import UserError
from analytics.jobs.faults import describe
from analytics.jobs.runner import STEP_FAILED, Job
from analytics.studies.store import Study


def _end_with_server(pipe: int, job: Job) -> None:
    """Nobody reads the pipe, so writing blocks until the server is gone, and then fails."""
    try:
        while True:
            os.write(pipe, bytes(4096))
    except OSError:
        job.tidy()
    finally:
        os._exit(1)


class _Reporter(event.Listener):
    """Writes progress into the record, and says so when numba compiles what its cache lacks."""

    def __init__(self, job: Job) -> None:
        self.job, self.doing, self.done, self.when = job, "", 0.0, 0.0

    def __call__(self, doing: str, done: float) -> None:
        if doing != self.doing or time.monotonic() - self.when > 0.3:
            self.doing, self.done, self.when = doing, float(done), time.monotonic()
            self.job.update(doing=doing, done=self.done)

    def on_start(self, started: object) -> None:
        self("Preparing for this computer, which is needed only the first time", self.done)

    def on_end(self, ended: object) -> None:
        pass


def main(study: str, name: str) -> int:
    pipe = os.dup(1)
    os.dup2(2, 1)
    job = Job(Study(Path(study)), name)
    Thread(target=_end_with_server, args=(pipe, job), daemon=True).start()
    tempfile.tempdir = str(job.scratch)
    record = job.status()
    if record is None:
        return 1
    fault = ""
    try:
        progress = _Reporter(job)
        event.register("numba:compile", progress)
        record.steps[record.step].run(job.study, progress)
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
