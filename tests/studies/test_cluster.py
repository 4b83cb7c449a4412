"""Repeated fits on a Dask cluster."""

import pytest
from distributed import LocalCluster

from analytics.errors import UserError
from analytics.studies.stages import STAGES, run_stages
from analytics.work import on_cluster
from tests.cohorts import random_cohort
from tests.servers import free_port
from tests.studies_on_disk import make_study


def test_two_workers_give_the_same_study_byte_for_byte(tmp_path):
    settings = {"cohort": random_cohort(800), "comparison": {"bootstraps": 4}}
    here = make_study(tmp_path / "here", stages=STAGES, **settings)
    there = make_study(tmp_path / "there", stages=(), **settings)
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        run_stages(there, scheduler=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 12 + 4 + 50  # Hierarchies, bootstraps, gap references.
    ours, theirs = ({f.name: f.read_bytes() for f in s.path.iterdir()} for s in (here, there))
    assert ours == theirs


def test_a_scheduler_that_is_not_there_is_a_plain_error():
    with (
        pytest.raises(UserError, match="No Dask scheduler"),
        on_cluster(f"127.0.0.1:{free_port()}"),
    ):
        pass
