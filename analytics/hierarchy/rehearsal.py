"""Fitting a few simulated patients, so that the kernels are ready before a user's patients come.

Compiling the kernel that grows a hierarchy takes as long as all the others together, so the first
time a second process does that. To each process the other's kernels are plain Python.
"""

import gc
import os
from functools import cache

from analytics.kernels import compiling_only, is_first_use
from analytics.processes import Process, start
from analytics.work import Progress

PREPARING = "Preparing for this computer, which is needed only the first time"
_GROWING, _LARGE_ONLY = "_grow", "_lay_out"


def _rehearse() -> None:
    """Its arrays have the types of a real fit's, which are what numba compiles for."""
    import numpy as np

    from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
    from analytics.hierarchy.candidates import find_candidates
    from analytics.hierarchy.fitting import Learner
    from analytics.hierarchy.patients import order_patients
    from analytics.hierarchy.settings import Criterion
    from analytics.hierarchy.stage import summarised
    from analytics.survival.concordance import concordance

    rows, x = np.arange(60), np.arange(60.0)
    outcome = Outcome("Simulated", 70 - x, (rows % 3 > 0).astype(np.int8))
    factors = (RiskFactor("x", "x", Kind.NUMBER),)
    cohort = Cohort(factors, {"x": x}, (outcome,), held_out=rows < 0, rows=rows, time_unit="")
    learner = Learner(order_patients(cohort, find_candidates(cohort)), rows)
    summarised(cohort, learner, learner.grow(Criterion.GUIDED, 15, rows), 40.0)
    concordance(outcome, x)


@cache
def begin_compiling() -> Process | None:
    """The second process, if this is the first time."""
    return start(__name__) if is_first_use() else None


def prepare() -> None:
    """Compile or load the kernels, but for one that a second process is compiling."""
    left_out = (_LARGE_ONLY, _GROWING) if begin_compiling() else (_LARGE_ONLY,)
    with compiling_only(lambda name: name not in left_out):
        _rehearse()


def compile_if_new(progress: Progress) -> None:
    """On two cores. If this is cut short, each kernel is compiled when it is first needed."""
    if (process := begin_compiling()) and process.returncode is None:
        progress(PREPARING, 0.0)
        with process:
            prepare()


if __name__ == "__main__":
    gc.disable()
    with compiling_only(lambda name: name == _GROWING):
        _rehearse()
    os._exit(0)  # Tidying up after a compiler takes time, and somebody is waiting.
