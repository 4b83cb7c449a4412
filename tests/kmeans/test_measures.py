import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from analytics.kmeans.lloyd import distance_ratio, fit_centres, nearest, refine
from analytics.kmeans.silhouette import silhouettes
from analytics.kmeans.validity import Gap, elbow, gap_statistic, hopkins, one_cloud, stability
from analytics.kmeans.ward import ward_labels
from benchmarks.clouds import correlated, planted, z_scores
from tests.r import run_r


def three_clusters(n=600):
    return z_scores(planted(np.random.default_rng(0), n, 3, "equally far apart", apart=8))


def cloud(n=600):
    return z_scores(correlated(np.random.default_rng(0), n))


def test_lloyd_ends_where_scikit_learn_does_from_the_same_start():
    z = cloud()
    oracle = KMeans(5, init=z.T[:5], n_init=1, tol=0).fit(z.T)
    found = refine(z, z.T[:5], tolerance=0.0, stride=1.0)
    assert_allclose(found.centres, oracle.cluster_centers_, atol=1e-10)
    assert np.array_equal(found.labels, oracle.labels_)
    assert found.within == pytest.approx(oracle.inertia_)


def test_ten_starts_are_as_good_as_scikit_learns_and_numbered_by_size():
    z = cloud(1500)
    for centres in fit_centres(z, 10, seed=1):
        labels, distances = nearest(z, centres)
        oracle = KMeans(len(centres), n_init=10, random_state=0).fit(z.T)
        assert distances.sum() == pytest.approx(oracle.inertia_, rel=0.01)
        assert (np.diff(np.bincount(labels)) <= 0).all()


@pytest.mark.parametrize(("variables", "patients"), [(100, 600), (3, 12_000)])
def test_starts_on_a_few_axes_or_a_sample_are_as_good_too(variables, patients):
    rng = np.random.default_rng(0)
    z = z_scores(
        rng.normal(size=(variables, 7)) @ cloud(patients) + rng.normal(size=(variables, patients))
    )
    for centres in fit_centres(z, 7, seed=1)[1::5]:
        oracle = KMeans(len(centres), n_init=10, random_state=0).fit(z.T)
        assert nearest(z, centres)[1].sum() == pytest.approx(oracle.inertia_, rel=0.005)


def test_there_are_no_more_clusters_than_distinct_patients():
    z = np.tile(np.array([[0.0, 0, 1], [0, 1, 1]]), 20)
    assert [len(centres) for centres in fit_centres(z, 10, seed=1)] == [1, 2, 3]


@pytest.mark.parametrize("variables", [2, 3, 7])
def test_silhouettes_equal_scikit_learns(variables):
    z = cloud(700)[:variables].round(1)  # With duplicated patients.
    partitions = [nearest(z, centres)[0] for centres in fit_centres(z, 10, seed=1)[1:]]
    partitions.append(np.minimum(np.arange(700), 2).astype(np.int32))  # Two clusters of one.
    distances = cdist(z.T, z.T)
    oracle = [silhouette_samples(distances, labels, metric="precomputed") for labels in partitions]
    assert_allclose(silhouettes(z, partitions), oracle, atol=1e-12)
    assert_allclose(silhouettes(z.astype(np.float32), partitions), oracle, atol=1e-5)


@pytest.mark.parametrize("data", [three_clusters, cloud])
def test_gap_agrees_with_r_within_its_sampling_error(data):
    z = data(400)
    r = run_r(
        """set.seed(1)
        gaps <- function(...) cluster::clusGap(d, kmeans, 6, d.power = 2, iter.max = 50, ...)$Tab
        reference <- gaps(B = 100)
        list(gap = reference[, "E.logW"] - gaps(B = 2, nstart = 25)[, "logW"],
             se = reference[, "SE.sim"])""",
        d=pd.DataFrame(z.T),
    )
    gap = gap_statistic(z, fit_centres(z, 6, seed=1), references=100, seed=1)
    assert (np.abs(gap.gap - r["gap"]) < r["se"]).all()
    assert_allclose(gap.se, r["se"], rtol=0.5)  # R's random starts end in more local optima.


def test_hopkins_agrees_with_a_slow_version_and_is_a_half_for_uniform_data():
    rng, z = np.random.default_rng(1), cloud(3000)
    uniform = rng.uniform(z.min(axis=1), z.max(axis=1), (3000, len(z)))
    u = cdist(uniform, z.T).min(axis=1).sum()
    w = np.sort(cdist(z.T, z.T), axis=1)[:, 1].sum()
    assert hopkins(z, seed=1) == pytest.approx(u / (u + w), abs=0.015)
    assert hopkins(rng.random((5, 3000)), seed=1) == pytest.approx(0.5, abs=0.015)


def test_the_reference_cloud_has_the_covariance_but_not_the_elbow():
    z = three_clusters(4000)
    reference = one_cloud(z, seed=1)
    assert_allclose(np.cov(reference), np.cov(z), atol=0.07)
    assert elbow(z, 3, seed=1)[2] < elbow(reference, 3, seed=1)[2] - 0.1


def test_real_clusters_are_stable_and_slices_of_a_ball_are_not():
    z, ball = three_clusters(), np.random.default_rng(0).normal(size=(7, 600))
    assert stability(z, fit_centres(z, 3, 1)[2:], 10, 1)[0].mean(axis=0).min() > 0.8
    assert stability(ball, fit_centres(ball, 3, 1)[2:], 10, 1)[0].mean(axis=0).max() < 0.75


def test_resampling_stops_early_only_where_the_answer_is_settled():
    z = cloud(1000)
    centres = fit_centres(z, 5, 1)
    early, long = (gap_statistic(z, centres, references, 1) for references in (None, 100))
    assert early.references < 50 and long.references == 100
    assert_allclose(early.gap, long.gap, atol=0.015)
    early, long = (stability(z, centres, bootstraps, 1) for bootstraps in (None, 100))
    assert len(early[1]) == 10 and len(long[1]) == 100
    for few, many in zip(early, long, strict=True):
        assert_allclose(few.mean(axis=0), many.mean(axis=0), atol=0.12)


def test_distance_ratio_worked_by_hand():
    centres = np.array([[0.0, 0], [10, 0], [0, 100]])
    z = np.array([[0.0, 2, 5, 10], [0, 0, 7, 7.5]])
    assert_allclose(distance_ratio(z, centres), [0, 2 / 8, 1, 7.5 / 12.5])


def test_ward_agrees_with_scipys_from_the_full_distance_matrix():
    z = cloud(400)
    oracle = cut_tree(ward(z.T), range(1, 11)).T
    for labels, expected in zip(ward_labels(z, 10)[1:], oracle[1:], strict=True):
        assert adjusted_rand_score(labels, expected) == 1


def test_the_two_gap_rules_worked_by_hand():
    gap = Gap(np.array([0.1, 0.5, 0.55, 0.7]), np.full(4, 0.1), references=50, patients=100)
    assert (gap.first_within_se, gap.maximum) == (2, 4)
