"""Cox models on k-means clusters. Imputation, scaling, centres and Cox use training patients."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.errors import NotEstimable
from analytics.kmeans.lloyd import fit_centres, nearest
from analytics.kmeans.settings import KMeansSettings
from analytics.kmeans.space import Space, fit_space
from analytics.kmeans.variables import choose_variables
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.survival.prediction import Prediction

CLUSTER_COUNTS = range(2, 8)


@dataclass(frozen=True)
class ClusterModel:
    """`cox` holds a model for each outcome of the cohort."""

    centres: Floats
    cox: tuple[RiskModel | NotEstimable, ...]


@dataclass(frozen=True)
class ClusterModels:
    """Cox on 2, 3, ... clusters. It can be stored, and applied to another cohort."""

    space: Space
    models: tuple[ClusterModel, ...]

    def predict(
        self, patients: Cohort, horizon: float, outcome: int = 0
    ) -> dict[int, Prediction | NotEstimable]:
        """By number of clusters, 2 to 7. `patients` need the variables of `space`."""
        z = self.space.z_scores(patients.values, patients.rows)
        found = {len(m.centres): _predict(m, z, horizon, outcome) for m in self.models}
        too_few = NotEstimable("There are too few different patients for this many clusters.")
        return {k: found.get(k, too_few) for k in CLUSTER_COUNTS}


def _predict(
    model: ClusterModel, z: Floats, horizon: float, outcome: int
) -> Prediction | NotEstimable:
    cox = model.cox[outcome]
    if isinstance(cox, NotEstimable):
        return cox
    labels = nearest(z, model.centres)[0]
    each = {"cluster": np.arange(len(model.centres), dtype=float)}
    return Prediction(cox.score(each)[labels], cox.risk(each, horizon)[labels], cox.notes)


def _cox_on_clusters(labels: Ints, k: int, outcome: Outcome) -> RiskModel | NotEstimable:
    numbers = tuple(str(number) for number in range(1, k + 1))
    cluster = RiskFactor("cluster", "Training cluster", Kind.CATEGORY, levels=numbers)
    return fit_risk_model([cluster], {"cluster": labels.astype(float)}, outcome)


def fit_cluster_models(
    cohort: Cohort, settings: KMeansSettings, seed: int
) -> ClusterModels | NotEstimable:
    """Fit on the training patients of `cohort`. The held-out ones are not looked at."""
    training = cohort.training()
    choice = choose_variables(training, settings.variables)
    if isinstance(choice, NotEstimable):
        return choice
    space, z = fit_space(training, choice.variables, seed)
    models = []
    for centres in fit_centres(z, CLUSTER_COUNTS[-1], seed)[1:]:
        labels = nearest(z, centres)[0]
        cox = tuple(_cox_on_clusters(labels, len(centres), each) for each in training.outcomes)
        models.append(ClusterModel(centres, cox))
    return ClusterModels(space, tuple(models))
