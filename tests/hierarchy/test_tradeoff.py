import numpy as np
import pytest

from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.growing import grow
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tradeoff import concordance_by_cut
from analytics.hierarchy.view import nodes_at
from tests.cohorts import random_cohort


@pytest.mark.parametrize("distinct_risks", [1, 3, 40, 10**6])
def test_every_cut_equals_counting_all_pairs_whatever_the_risks(distinct_risks):
    cohort = random_cohort(900, competing=True, holdout=0)
    patients = order_patients(cohort, find_candidates(cohort))
    tree, leaf = grow(patients, np.arange(len(cohort)), Criterion.LOGRANK, 8)
    risk = np.random.default_rng(1).integers(distinct_risks, size=len(tree.parent)) * 1.0
    rows = np.flatnonzero(np.arange(len(cohort)) % 5)
    time, event = patients.outcome.time[rows], patients.outcome.event[rows]
    first = event[:, None] & ((time[:, None] < time) | (time[:, None] == time) & ~event)
    expected = []
    for clusters in range(1, tree.leaves + 1):
        nodes = nodes_at(tree, clusters)
        own = risk[nodes][tree.owner(nodes)[leaf[rows]]]
        expected.append(0.5 + np.sign(own[:, None] - own)[first].mean() / 2)
    assert len(np.unique(time[event])) > 64, "The event times must fill more than one batch."
    assert concordance_by_cut(tree, risk, patients, rows, leaf[rows]) == pytest.approx(expected)
