import subprocess
import sys
from dataclasses import asdict

import numpy as np
from numpy.testing import assert_equal

from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.fitting import Learner
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.stage import summarised
from analytics.kernels import compiling_only
from analytics.survival.concordance import concordance
from analytics.survival.curves import outcome_curves
from analytics.survival.risk_sets import risk_sets
from analytics.survival.smooth import fit_smooth
from analytics.survival.tally import tally
from tests.cohorts import random_cohort
from tests.servers import ROOT


def test_kernels_give_the_same_bits_in_plain_python_as_compiled():
    cohort = random_cohort(500, competing=True)
    learner = Learner(order_patients(cohort, find_candidates(cohort)), np.arange(400))

    def results(compiled):
        with compiling_only(lambda name: compiled):
            grown = [learner.grow(rule, 25, np.arange(400, 500)) for rule in Criterion]
            found = [summarised(cohort, learner, each, 2.0) for each in grown]
            group = found[0].leaf % 3
            found += [outcome_curves(cohort.outcome, group, 3), concordance(cohort.outcome, group)]
            found.append(risk_sets(tally(cohort.outcome, group), 3))
        assert all(each.tree.leaves > 2 for each in grown)
        return [asdict(each) for each in found]

    assert_equal(results(False), results(True))


def test_a_patients_smooth_score_is_the_same_among_few_as_among_many():
    cohort = random_cohort(6000)
    model = fit_smooth(cohort.factors, cohort.values, cohort.outcome)
    few = {name: values[:50] for name, values in cohort.values.items()}
    assert_equal(model.score(few), model.score(cohort.values)[:50])


RACE = """
import threading, time
from numba.core.cpu import CPUContext
from analytics.kernels import start_numba

begun, make = threading.Event(), CPUContext.__init__
CPUContext.__init__ = lambda *arguments: (begun.set(), time.sleep(0.3), make(*arguments))[2]
from analytics.survival.curves import _sweep
threading.Thread(target=lambda: _sweep.compiled).start()
assert begun.wait(30)
start_numba()
"""


def test_numba_can_be_started_while_another_thread_reaches_a_kernel():
    subprocess.run([sys.executable, "-c", RACE], cwd=ROOT, check=True, timeout=60)
