"""The process that runs one task of a job. It is told which on its standard input."""

import json
import os
import tempfile
import time
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread

from numba.core import event

from analytics.errors import UserError
from analytics.hierarchy.rehearsal import PREPARING, prepare
from analytics.jobs.faults import describe
from analytics.jobs.runner import STEP_FAILED, Job
from analytics.processes import own_pipes
from analytics.studies.store import Study


class _Reporter(event.Listener):
    """Writes progress into the record, and says so when numba compiles what its cache lacks."""

    def __init__(self, job: Future[Job]) -> None:
        self.job, self.doing, self.done, self.when = job, "", 0.0, 0.0

    def __call__(self, doing: str, done: float) -> None:
        if doing != self.doing or time.monotonic() - self.when > 0.3:
            self.doing, self.done, self.when = doing, float(done), time.monotonic()
            if self.job.done():
                self.job.result().update(doing=doing, done=self.done)

    def on_start(self, started: object) -> None:
        self(PREPARING, self.done)

    def on_end(self, ended: object) -> None:
        pass


def _listen(orders: int, pipe: int, progress: _Reporter) -> None:
    """Take the job, and end with the server.

    Nobody reads `pipe`, so writing blocks until the server is gone, and then fails.
    """
    try:
        study, name = json.loads(os.fdopen(orders).readline())
        job = Job(Study(Path(study)), name)
        job.update(doing=progress.doing)
        progress.job.set_result(job)
        with suppress(OSError):
            while True:
                os.write(pipe, bytes(4096))
        job.tidy()
    finally:
        os._exit(1)


def main(ahead: bool) -> int:
    orders, pipe = own_pipes()
    progress = _Reporter(Future())
    event.register("numba:compile", progress)
    Thread(target=_listen, args=(orders, pipe, progress), daemon=True).start()
    if ahead:
        prepare()
        for module in ("joblib", "scipy.linalg", "analytics.examples.listing"):
            import_module(module)
        progress("", 0.0)
    job = progress.job.result()
    tempfile.tempdir = str(job.scratch)
    record = job.status()
    if record is None:
        return 1
    fault = ""
    try:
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
