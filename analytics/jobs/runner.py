"""Long work on a study, in processes of its own.

A job is a list of tasks and a record in the study's `jobs` folder, which any worker can read. The
worker that starts it holds a lock for as long as it looks after it, so a record without a lock
belongs to a job that died. Each task runs in a fresh interpreter.
"""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from threading import Thread
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel, ValidationError

from analytics.files import write_whole
from analytics.jobs.faults import describe
from analytics.jobs.tasks import Task, stage_of
from analytics.processes import JOB, take
from analytics.studies.store import Study
from analytics.studies.workspace import Workspace

_log = logging.getLogger("cutline")
_POLL = 0.1


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FAILED = "failed"
    CANCELLED = "cancelled"
    KILLED = "killed"
    INTERRUPTED = "interrupted"
    """The server ended, and took the job with it."""


class Record(BaseModel, frozen=True):
    """`reason` may quote the data and is only shown; `fault` cannot, and is logged."""

    steps: tuple[Task, ...]
    state: State = State.QUEUED
    step: int = 0
    doing: str = ""
    done: float = 0.0
    reason: str = ""
    fault: str = ""
    process: int | None = None

    @property
    def active(self) -> bool:
        return self.state in (State.QUEUED, State.RUNNING)


def _try_lock(path: Path) -> BaseFileLock | None:
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


@dataclass(frozen=True)
class Job:
    """A study has at most one job of each name."""

    study: Study
    name: str

    def status(self) -> Record | None:
        """None if the job has finished, or was never started."""
        if not self._file("json").is_file():
            return None
        with self._gate():
            record = self._read()
            if record and record.active and (lock := _try_lock(self._file("lock"))):
                lock.release()
                return record.model_copy(update={"state": State.INTERRUPTED})
            return record

    def update(self, **changes: Any) -> None:
        with self._gate():
            if record := self._read():
                self._write(record.model_copy(update=changes))

    def cancel(self) -> None:
        """Returns once the job's process has ended, whichever worker started it."""
        while (record := self.status()) and record.active:
            self._file("cancel").touch()
            time.sleep(_POLL)

    def forget(self) -> None:
        """Cancel the job and drop its record."""
        self.cancel()
        self._file("json").unlink(missing_ok=True)

    @property
    def scratch(self) -> Path:
        """The temporary folder of the job's process."""
        return self._file("tmp")

    def tidy(self) -> None:
        """Remove what a killed process had half written, unless another job may be writing it."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        others = (job.status() for job in jobs_of(self.study) if job != self)
        if not any(record and record.active for record in others):
            for file in self.study.path.glob("*.tmp"):
                file.unlink(missing_ok=True)

    def _claim(self, steps: Sequence[Task]) -> BaseFileLock | None:
        (self.study.path / "jobs").mkdir(mode=0o700, exist_ok=True)
        with self._gate():
            if lock := _try_lock(self._file("lock")):
                self._file("cancel").unlink(missing_ok=True)
                self._write(Record(steps=tuple(steps)))
            return lock

    def _release(self, lock: BaseFileLock, state: State | None) -> None:
        with self._gate():
            lock.release()
            if state and (record := self._read()):
                self._write(record.model_copy(update={"state": state, "process": None}))
            else:
                self._file("json").unlink(missing_ok=True)

    def _is_unwanted(self) -> bool:
        return self._file("cancel").exists() or not self._file("json").exists()

    def _gate(self) -> BaseFileLock:
        return FileLock(self._file("gate"), poll_interval=0.005)

    def _file(self, kind: str) -> Path:
        return self.study.path / "jobs" / f"{self.name}.{kind}"

    def _read(self) -> Record | None:
        """A record that cannot be read, such as another release's, counts as none."""
        try:
            return Record.model_validate_json(self._file("json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _write(self, record: Record) -> None:
        write_whole(self._file("json"), record.model_dump_json())


def fit_job(study: Study) -> Job:
    return Job(study, "fit")


def jobs_of(study: Study) -> list[Job]:
    """The study's unfinished jobs."""
    return [Job(study, file.stem) for file in sorted(study.path.glob("jobs/*.json"))]


class _Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Runner:
    """Runs at most `limit` steps at once, among all the workers that share the workspace."""

    workspace: Workspace
    limit: int

    def start(self, job: Job, steps: Sequence[Task]) -> bool:
        """False, and nothing is started, if the job is already under way."""
        lock = job._claim(steps)
        if lock:
            Thread(target=self._look_after, args=(job, steps, lock), daemon=True).start()
        return lock is not None

    def restart(self, job: Job) -> None:
        if record := job.status():
            self.start(job, record.steps)

    def _look_after(self, job: Job, steps: Sequence[Task], lock: BaseFileLock) -> None:
        state: State | None = State.KILLED
        try:
            state = self._run_steps(job, steps)
        except _Cancelled:
            state = State.CANCELLED
        except Exception as error:
            _log.error("A job could not be run: %s", describe(error))
        finally:
            if job._file("json").exists():
                job._release(lock, state)
            lock.release()

    def _run_steps(self, job: Job, steps: Sequence[Task]) -> State | None:
        """The rest need the hierarchy. After any other failure the job goes on."""
        state = None
        for number, task in enumerate(steps):
            first = stage_of(task) == "hierarchy"
            job.update(state=State.QUEUED, step=number, doing="", done=0.0, fault="", process=None)
            with self._place(job, first):
                code = _run_step(job)
            record = job.status()
            if record is None:
                raise _Cancelled
            if record.fault:
                _log.error("A job failed: %s", record.fault)
            if code not in (0, STEP_FAILED):
                return State.KILLED
            if code:
                state = State.FAILED
                if first:
                    break
        return state

    @contextmanager
    def _place(self, job: Job, first: bool) -> Iterator[None]:
        """Wait for a free place. Place 0 is kept for hierarchies, unless it is the only one."""
        places = range(0 if first or self.limit == 1 else 1, self.limit)
        files = [self.workspace.folder("locks") / f"place-{place}.lock" for place in places]
        while not (lock := next(filter(None, map(_try_lock, files)), None)):
            if job._is_unwanted():
                raise _Cancelled
            time.sleep(2 * _POLL)
        try:
            yield
        finally:
            lock.release()


STEP_FAILED = 3
"""The exit code of a step that has written its reason into the record."""


def _run_step(job: Job) -> int:
    job.scratch.mkdir(exist_ok=True)
    with take(JOB) as process:
        try:
            job.update(state=State.RUNNING, process=process.pid)
            assert process.stdin
            order = json.dumps([str(job.study.path), job.name])
            os.write(process.stdin.fileno(), f"{order}\n".encode())
            while process.poll() is None:
                if job._is_unwanted():
                    raise _Cancelled
                time.sleep(_POLL)
        finally:
            process.kill()
            if process.wait():
                job.tidy()
            shutil.rmtree(job.scratch, ignore_errors=True)
    return process.returncode
