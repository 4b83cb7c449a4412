"""Small stored studies, for tests of the server."""

import os
from contextlib import contextmanager

import psutil

from analytics.studies.spec import Spec
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
from tests.cohorts import random_cohort
from tests.servers import wait_until


def make_study(path, *, name="Trial", stages=("hierarchy",), cohort=None, **spec):
    study = Study.create(path, name, Spec(**spec), "hash")
    study.write("cohort", cohort or random_cohort(600))
    run_stages(study, stages)
    return study


@contextmanager
def stalled(study):
    """Inside this block a job that reads the cohort waits: one of its files is a silent pipe."""
    file = next(study.path.glob("cohort.*.parquet"))
    aside = file.rename(file.with_suffix(".aside"))
    os.mkfifo(file)
    try:
        yield
    finally:
        aside.replace(file)


def running_process(job):
    """Waits for the job's process."""
    return psutil.Process(wait_until(lambda: (record := job.status()) and record.process))


def has_ended(process):
    """An orphan stays a zombie where nothing reaps it, as in some containers."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
