"""A few seeds of benchmarks/verdict.py."""

import numpy as np
import pytest

from analytics.kmeans.verdict import find_verdict
from benchmarks.clouds import LAYOUTS, SINGLE_CLOUDS, correlated, planted, z_scores


@pytest.mark.parametrize("cloud", SINGLE_CLOUDS)
@pytest.mark.parametrize("seed", [101, 102])
def test_one_cloud_has_no_clusters(cloud, seed):
    verdict = find_verdict(z_scores(SINGLE_CLOUDS[cloud](np.random.default_rng(seed), 4000)), seed)
    assert verdict.distinct_clusters == 1
    assert not verdict.valley.found()


def test_the_borders_of_a_large_cloud_are_not_valleys():
    z = z_scores(SINGLE_CLOUDS["heaped on tens"](np.random.default_rng(1), 20_000))
    assert find_verdict(z, 1).distinct_clusters == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("k", range(2, 7))
def test_planted_clusters_are_counted(layout, k):
    verdict = find_verdict(z_scores(planted(np.random.default_rng(100 + k), 4000, k, layout)), k)
    assert verdict.distinct_clusters == k
    assert verdict.shares[-1] == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize("variables", [2, 5])
def test_piles_at_a_limit_and_a_cap_are_no_clusters(variables):
    z = z_scores(SINGLE_CLOUDS["rounded and capped"](np.random.default_rng(1), 8000)[:variables])
    assert find_verdict(z, 1).distinct_clusters == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_planted_clusters_survive_rounding_and_capping(layout):
    x = planted(np.random.default_rng(3), 4000, 3, layout)
    x = np.clip(x, *np.quantile(x, [0.05, 0.97], axis=1)[..., None])
    assert find_verdict(z_scores((4 * x).round()), 1).distinct_clusters == 3


@pytest.mark.parametrize("layout", LAYOUTS)
def test_planted_clusters_are_found_among_many_variables_of_noise(layout):
    rng = np.random.default_rng(0)
    x = np.vstack((planted(rng, 4000, 2, layout, smallest=0.3), rng.normal(size=(50, 4000))))
    assert find_verdict(z_scores(x), 1).distinct_clusters == 2


def test_it_names_the_variable_that_separates():
    z = z_scores(planted(np.random.default_rng(0), 4000, 2, "in a row on one variable"))
    separation = find_verdict(z, 1).separation
    assert separation[0] > 0.6
    assert max(separation[1:]) < 0.01


def test_few_valued_variables_are_left_out():
    rng = np.random.default_rng(0)
    z = z_scores(np.vstack([rng.integers(0, 3, 2000), correlated(rng, 2000)]))
    verdict = find_verdict(z, 1)
    assert (verdict.distinct_clusters, verdict.left_out) == (1, (0,))
    assert find_verdict(z[:1], 1).valley is None


def test_a_shallow_dip_is_not_separation_however_significant():
    # Like the two shoulders in the ages of a health-check cohort: the floor is at 0.75 of a peak.
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 20_000))
    x[0] += 2.75 * (rng.random(20_000) < 0.5)
    assert find_verdict(z_scores(x), 1).distinct_clusters == 1
