"""The stored k-means stage. A patient's cluster is not in it, but follows from `space`."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import RiskFactor
from analytics.comparison.accuracy import Judged
from analytics.errors import UserError
from analytics.kmeans.prediction import OutcomeAccuracy
from analytics.kmeans.profile import Plane, Profile
from analytics.kmeans.space import Space
from analytics.kmeans.validity import Gap
from analytics.kmeans.verdict import ClusterVerdict
from analytics.survival.curves import Curves

ON_A_BORDER = 0.9
"""A patient is almost equally near two centres when the distances have at least this ratio."""

_USUAL_K = 4


@dataclass(frozen=True)
class Solution:
    """The k clusters of all patients, largest first. Arrays and tuples run over the clusters.

    `centres` are z-scores. `curves` and `risks`, which is at the horizon alone, run over outcomes.
    `silhouette` is None for one cluster, `women` without a sex column.
    """

    centres: Floats
    patients: Ints
    profile: Profile
    women: Floats | None
    map: Ints
    on_border: Ints
    stability: Floats
    silhouette: float | None
    resembles: tuple[str | None, ...]
    curves: tuple[Curves, ...]
    risks: tuple[Curves, ...]

    @property
    def k(self) -> int:
        return len(self.centres)

    @property
    def border_share(self) -> float:
        return float(self.on_border.sum() / self.patients.sum())


@dataclass(frozen=True)
class Measures:
    """For k = 1, 2, ...; `within` is the share of the sum of squares left within clusters.

    `..._one_cloud` is the same measure on one Gaussian cloud with the cohort's covariance.
    `..._patients` is how many patients a measure used, where that may be a sample.
    """

    within: Floats
    within_one_cloud: Floats
    gap: Gap
    hopkins: float
    hopkins_one_cloud: float
    silhouette_patients: int
    stability_patients: int
    starts_patients: int
    bootstraps: int


@dataclass(frozen=True)
class Clustering:
    """`missing` is each variable's share of imputed values.

    `andis_variables` are those on which resemblance was judged: none where it does not apply.
    """

    space: Space
    missing: Floats
    verdict: ClusterVerdict
    measures: Measures
    plane: Plane
    solutions: tuple[Solution, ...]
    andis_variables: tuple[RiskFactor, ...]
    accuracy: tuple[OutcomeAccuracy, ...]
    held_out: int
    horizon: float
    time_unit: str
    notes: tuple[str, ...]
    cross_validated: bool = False
    origin: float | None = None

    @property
    def variables(self) -> tuple[RiskFactor, ...]:
        return self.space.variables

    @property
    def judged_on(self) -> str:
        if self.cross_validated:
            return "cross-validated"
        return "held-out" if self.held_out else "apparent"

    @property
    def patients(self) -> int:
        return int(np.sum(self.solutions[0].patients))

    def solution(self, k: int | None = None) -> Solution:
        """By default the distinct clusters or, with none, four: as many as the ANDIS subtypes."""
        most = len(self.solutions)
        if k is None:
            distinct = self.verdict.distinct_clusters
            k = min(distinct if distinct > 1 else _USUAL_K, most)
        if not 1 <= k <= most:
            raise UserError(f"Choose a number of clusters from 1 to {most}.")
        return self.solutions[k - 1]


@dataclass(frozen=True)
class KMeansStage:
    """Without a `clustering`, `reason` says why there is none. `choices` could be clustered.

    `judged` are the models on clusters for the first outcome: the Evidence page's k-means rows.
    """

    clustering: Clustering | None
    reason: str
    choices: tuple[RiskFactor, ...]
    judged: tuple[Judged, ...] = ()

    def required(self) -> Clustering:
        if self.clustering is None:
            raise UserError(self.reason)
        return self.clustering
