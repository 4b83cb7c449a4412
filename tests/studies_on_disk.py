"""Small stored studies, for tests of the server."""

from analytics.studies.spec import Spec
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
from tests.cohorts import random_cohort


def make_study(path, *, name="Trial", stages=("hierarchy",), cohort=None, **spec):
    study = Study.create(path, name, Spec(**spec), "hash")
    study.write("cohort", cohort or random_cohort(600))
    run_stages(study, stages)
    return study
