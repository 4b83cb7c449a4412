"""Small cohorts for tests, and the way to the real ones."""

import os
from pathlib import Path

import numpy as np
import pytest

from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.cohort.parts import hold_out


def real_file(name):
    """A public cohort from CUTLINE_TEST_DATA; the test is skipped without it."""
    folder = os.environ.get("CUTLINE_TEST_DATA")
    if not folder:
        pytest.skip("CUTLINE_TEST_DATA is not set")
    return Path(folder) / name


def make_outcome(time, status, name="event"):
    status = np.asarray(status, dtype=np.int8)
    return Outcome(name, np.asarray(time, dtype=float), status, bool((status == 2).any()))


def make_cohort(time, status, columns, *, holdout=0.3, unit="years", factors=()):
    """Columns are numbers, or yes/no if they hold only 0 and 1, unless `factors` describes them."""
    values = {name: np.asarray(column, dtype=float) for name, column in columns.items()}
    described = {factor.name: factor for factor in factors}

    def guess(name):
        yes_no = np.isin(values[name][~np.isnan(values[name])], (0, 1)).all()
        return RiskFactor(name, name, Kind.YES_NO if yes_no else Kind.NUMBER)

    outcome = make_outcome(time, status)
    return Cohort(
        factors=tuple(described.get(name) or guess(name) for name in values),
        values=values,
        outcomes=(outcome,),
        held_out=hold_out(outcome.status, holdout, seed=1),
        rows=np.arange(len(outcome.time)),
        time_unit=unit,
    )


def random_cohort(n=2000, seed=0, *, competing=False, effect=1.0, holdout=0.3):
    """Simulated: risk rises with age, smoking and one site; glucose is a fifth missing."""
    rng = np.random.default_rng(seed)
    age, glucose = rng.normal(55, 12, n).round(), rng.normal(100, 12, n).round()
    smoker, site = rng.random(n) < 0.3, rng.integers(0, 4, n)
    log_hazard = 0.05 * (age - 55) + 0.04 * (glucose - 100) + 0.8 * smoker + 0.7 * (site == 2)
    times = np.stack(
        [
            rng.uniform(2, 12, n),
            rng.exponential(30 * np.exp(-effect * log_hazard)),
            rng.exponential(40, n) if competing else np.full(n, np.inf),
        ]
    )
    glucose[rng.random(n) < 0.2] = np.nan
    return make_cohort(
        times.min(axis=0).round(2),
        times.argmin(axis=0),
        {"age": age, "glucose": glucose, "smoker": smoker, "site": site},
        holdout=holdout,
        factors=[RiskFactor("site", "Site", Kind.CATEGORY, levels=("A", "B", "C", "D"))],
    )
