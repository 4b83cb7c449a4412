import gc
import math
from dataclasses import asdict

from numpy.testing import assert_equal

from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.kernels import Kernel
from analytics.survival.curves import outcome_curves
from analytics.survival.risk_sets import risk_sets
from analytics.survival.tally import tally
from tests.cohorts import random_cohort


def test_kernels_give_the_same_bits_in_plain_python_as_compiled(monkeypatch):
    cohort = random_cohort(700, competing=True)
    both_ways = [each for each in gc.get_objects() if type(each) is Kernel and each.plain]

    def results(plain):
        for each in both_ways:
            monkeypatch.setattr(each, "plain", plain)
            monkeypatch.setitem(vars(each), "_is_at_hand", False)
        stage = fit_hierarchy(cohort, HierarchySettings(min_size=25))
        group = stage.by_rule[0].leaf % 3
        curves = outcome_curves(cohort.outcome, group, 3)
        return [
            asdict(each) for each in (stage, curves, risk_sets(tally(cohort.outcome, group), 3))
        ]

    assert len(both_ways) > 8
    assert_equal(results(math.inf), results(0))
