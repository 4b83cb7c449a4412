"""Ward's hierarchical method as a second opinion, in memory linear in the patients."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort
from analytics.kmeans.lloyd import nearest
from analytics.kmeans.model import Clustering
from analytics.kmeans.space import sample_rows
from analytics.kmeans.validity import cross_table
from analytics.work import Progress, quiet

WHOLE_COHORT_UP_TO = 250_000
"""Time grows with the square of the patients, so a larger cohort is sampled."""
_SAMPLE = 100_000


@dataclass(frozen=True)
class Agreement:
    """`table` is k-means clusters by Ward's, which are numbered to match them as well as can be."""

    table: Ints
    adjusted_rand: float

    @property
    def same_cluster(self) -> float:
        return float(np.trace(self.table) / self.table.sum())


@dataclass(frozen=True)
class Ward:
    """`agreements` are for k = 1, 2, ..., on the k-means variables that are named."""

    variables: tuple[str, ...]
    patients: int
    agreements: tuple[Agreement, ...]


def ward_labels(z: Floats, most: int) -> list[Ints]:
    """Each patient's cluster for k = 1 to `most`."""
    from fastcluster import linkage_vector
    from scipy.cluster.hierarchy import fcluster

    merges = linkage_vector(np.ascontiguousarray(z.T), "ward")
    # Ranks for heights, so that tied merges still give every k.
    merges[:, 2] = np.arange(len(merges))
    return [fcluster(merges, len(merges) - k + 0.5, "distance") - 1 for k in range(1, most + 1)]


def _agreement(first: Ints, second: Ints, k: int) -> Agreement:
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import adjusted_rand_score

    table = cross_table(first, second, k, k)
    matched = linear_sum_assignment(table, maximize=True)[1]
    return Agreement(table[:, matched], float(adjusted_rand_score(first, second)))


def fit_ward(cohort: Cohort, clustering: Clustering, seed: int, progress: Progress = quiet) -> Ward:
    progress("Merging patients by Ward's method", 0.05)
    z = clustering.space.z_scores(cohort.values, cohort.rows)
    most = WHOLE_COHORT_UP_TO if len(cohort) <= WHOLE_COHORT_UP_TO else _SAMPLE
    z = z.take(sample_rows(z, most, seed), axis=1)
    by_k = ward_labels(z, len(clustering.solutions))
    progress("Comparing with k-means", 0.95)
    agreements = tuple(
        _agreement(nearest(z, solution.centres)[0], labels, solution.k)
        for solution, labels in zip(clustering.solutions, by_k, strict=True)
    )
    return Ward(tuple(v.name for v in clustering.variables), z.shape[1], agreements)
