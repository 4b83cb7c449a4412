import numpy as np
import pytest

from analytics.cohort.parts import FOLDS, deal_repeats
from analytics.hierarchy import folds
from analytics.hierarchy.candidates import find_candidates
from analytics.hierarchy.cross_validation import _influence
from analytics.hierarchy.patients import order_patients
from analytics.hierarchy.refits import clusters_of_nodes
from analytics.hierarchy.settings import Criterion
from analytics.survival.concordance import within_folds
from tests.cohorts import random_cohort


@pytest.mark.parametrize(("n", "share"), [(900, 0), (900, 0.3), (900, 0.6), (7000, 0.6)])
def test_the_error_of_a_cut_counts_each_patient_once_however_often_they_are_judged(n, share):
    cohort = random_cohort(n, holdout=share)
    patients = order_patients(cohort, find_candidates(cohort))
    fold = deal_repeats(cohort, 1)[0, patients.position]
    trials = [folds.plain(patients, fold, f, 20)[0].trials[Criterion.GUIDED] for f in range(FOLDS)]
    judged = ((t.rows, clusters_of_nodes(t.tree.parent, t.leaf, 6), t.ratio) for t in trials)
    error = within_folds(patients.outcome, judged).with_error.se
    for repeats in (1, 2, 3):
        assert np.linalg.norm(_influence(trials * repeats, 6)) == pytest.approx(error)
