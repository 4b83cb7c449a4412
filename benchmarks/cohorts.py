"""The four public cohorts, from the folder that CUTLINE_TEST_DATA names."""

import os
from pathlib import Path
from typing import Any

from analytics.cohort.model import Cohort
from analytics.intake.formats import read_table
from analytics.studies.creation import checked
from analytics.studies.spec import make_spec

COHORTS: dict[str, tuple[str, dict[str, Any]]] = {
    "NAGALA": ("nagala.csv", {"time": "Follow up duration, days", "event": "Incident DM 0/1"}),
    "China": ("china_health_checks.csv.gz", {"time": "yr_f", "event": "diabetes"}),
    "Olmsted": ("olmsted.csv", {"time": "days", "event": "diabetes"}),
    "NHANES diabetes": ("nhanes_diabetes.csv", {"time": "permth_exm", "event": "mortstat"}),
}


def cohort_file(name: str) -> Path:
    if "CUTLINE_TEST_DATA" not in os.environ:
        raise SystemExit("Set CUTLINE_TEST_DATA to the folder with the public cohorts.")
    return Path(os.environ["CUTLINE_TEST_DATA"], COHORTS[name][0])


def real_cohort(name: str, **settings: Any) -> Cohort:
    """With the risk factors that Cutline chooses by default, unless `settings` say otherwise."""
    spec = make_spec(COHORTS[name][1] | settings)
    return checked(read_table(cohort_file(name)), spec).cohort
