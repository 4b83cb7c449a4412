"""Stages that run together."""

from dataclasses import replace

from analytics.cohort.model import Split
from analytics.studies.stages import STAGES, run_stages
from tests.cohorts import random_cohort
from tests.studies_on_disk import make_study


def test_a_small_cohorts_stages_are_the_same_together_as_one_by_one(tmp_path):
    """Together, the comparison's folds are dealt and fitted before the hierarchy has any."""
    cohort = replace(random_cohort(300, holdout=0, effect=1.5), split=Split.FOLDS)
    settings = {"cohort": cohort, "seed": 7, "horizon": 3.3, "comparison": {"bootstraps": 2}}
    together = make_study(tmp_path / "together", stages=STAGES, **settings)
    apart = make_study(tmp_path / "apart", stages=(), **settings)
    for stage in STAGES:
        run_stages(apart, [stage])
    assert together.hierarchies().folds
    ours, theirs = ({f.name: f.read_bytes() for f in s.path.iterdir()} for s in (together, apart))
    assert ours == theirs
