"""Do clusters predict as well as the variables that made them? Fitted on training patients."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from analytics.arrays import Ints
from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.cohort.parts import deal_repeats, judged_by_folds
from analytics.comparison.accuracy import Accuracy, Entry, Judged, compare, judge
from analytics.comparison.refitting import judge_refits, refit
from analytics.comparison.regression import fit_regressions, impute
from analytics.errors import NotEstimable
from analytics.kmeans.lloyd import fit_centres, nearest
from analytics.kmeans.space import scaled
from analytics.kmeans.variables import ChosenVariables, choose_variables
from analytics.survival.cox_risk import fit_risk_model
from analytics.survival.prediction import Prediction
from analytics.wording import listed

CLUSTER_COUNTS = range(2, 8)

_TOO_FEW = NotEstimable("There are too few different patients for this many clusters.")


@dataclass(frozen=True)
class OutcomeAccuracy:
    """The models are `kmeans_2` to `kmeans_7`, `cox` and `cox_spline`; differences are from Cox."""

    outcome: str
    competing: bool
    is_death: bool
    judged_events: int
    models: tuple[Accuracy, ...]

    def of(self, model: str) -> Accuracy:
        return next(each for each in self.models if each.model == model)


def cluster_entries(
    found: Sequence[Prediction | NotEstimable], otherwise: NotEstimable
) -> list[Entry]:
    """`found` is for 2 clusters, 3 and so on, as far as it goes."""
    by_k = dict(zip(CLUSTER_COUNTS, found, strict=False))
    return [
        Entry(f"kmeans_{k}", f"K-means, {k} clusters", by_k.get(k, otherwise))
        for k in CLUSTER_COUNTS
    ]


def _on_clusters(
    k: int, fitted: Ints, new: Ints, outcome: Outcome, horizon: float
) -> Prediction | NotEstimable:
    numbers = tuple(str(number) for number in range(1, k + 1))
    cluster = RiskFactor("cluster", "Training cluster", Kind.CATEGORY, levels=numbers)
    cox = fit_risk_model([cluster], {"cluster": fitted.astype(float)}, outcome)
    if isinstance(cox, NotEstimable):
        return cox
    return cox.predict({"cluster": new.astype(float)}, horizon, cox.notes)


def predict_from_clusters(
    choice: ChosenVariables | NotEstimable,
    horizon: float,
    seed: int,
    training: Cohort,
    patients: Cohort,
    clusters: bool = True,
) -> list[list[Entry]]:
    """For each outcome: Cox on 2 to 7 `clusters`, then on the variables without and with splines.

    Imputation, scaling, centres and models come from `training` alone.
    """
    if isinstance(choice, NotEstimable):
        on_variables = [Entry(key, "Cox model", choice) for key in ("cox", "cox_spline")]
        return [cluster_entries((), choice) + on_variables] * len(training.outcomes)
    imputation, filled = impute(training, choice.variables, seed, patients)
    imputed = imputation.fill(patients.values, patients.rows)
    labels = []
    if clusters:
        space, z = scaled(choice.variables, imputation, filled.values)
        new, found = space.z_scores(imputed), fit_centres(z, CLUSTER_COUNTS[-1], seed)[1:]
        labels = [(len(each), nearest(z, each)[0], nearest(new, each)[0]) for each in found]

    def entries(outcome: Outcome) -> list[Entry]:
        found = [_on_clusters(*each, outcome, horizon) for each in labels]
        own = replace(filled, outcomes=(outcome,))
        cox = fit_regressions(imputation, own, choice.variables, seed)
        return cluster_entries(found, _TOO_FEW) * clusters + cox.cox_entries(
            patients, imputed, horizon
        )

    return [entries(outcome) for outcome in training.outcomes]


def _accuracy(outcome: Outcome, models: Sequence[Judged], horizon: float) -> OutcomeAccuracy:
    *clusters, cox, spline = models
    compared = compare([cox, spline, *clusters], outcome, horizon)
    rows = tuple(compared[each.model] for each in models)
    return OutcomeAccuracy(outcome.name, outcome.competing, outcome.is_death, compared.events, rows)


def judge_clusters(
    cohort: Cohort, names: Sequence[str], horizon: float, seed: int
) -> tuple[tuple[OutcomeAccuracy, ...], tuple[Judged, ...]]:
    """Each outcome's comparison, and the first one's models on clusters, to set beside any view."""
    training, patients = cohort.training(), cohort.take(cohort.judged)
    choice = choose_variables(training, names)
    predict = partial(predict_from_clusters, choice, horizon, seed)
    if judged_by_folds(cohort):
        fold = deal_repeats(cohort, seed)
        by_outcome = zip(cohort.outcomes, *refit(cohort, fold, predict)(None), strict=True)
        judged = [(outcome, judge_refits(by_fit, outcome, fold)) for outcome, *by_fit in by_outcome]
    else:
        judged = [
            (outcome, [judge(entry, outcome) for entry in entries])
            for outcome, entries in zip(patients.outcomes, predict(training, patients), strict=True)
        ]
    used = choice.variables if isinstance(choice, ChosenVariables) else ()
    note = (f"Clustered on {listed((v.label for v in used), 9)}.",) if used else ()
    clusters = judged[0][1][: len(CLUSTER_COUNTS)]
    return (
        tuple(_accuracy(*each, horizon) for each in judged),
        tuple(replace(each, notes=note + each.notes) for each in clusters),
    )
