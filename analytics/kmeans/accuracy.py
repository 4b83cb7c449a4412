"""Do clusters predict as well as the variables that made them? Judged on held-out patients."""

from collections.abc import Sequence
from functools import partial

from analytics.arrays import Floats
from analytics.cohort.model import Cohort, Outcome, RiskFactor
from analytics.errors import NotEstimable
from analytics.kmeans.model import Accuracy, OutcomeAccuracy
from analytics.kmeans.prediction import CLUSTER_COUNTS, ClusterModels
from analytics.survival.concordance import concordance, concordance_difference
from analytics.survival.cox_risk import fit_risk_model
from analytics.survival.prediction import Prediction

_ON_VARIABLES = {"cox": False, "cox_spline": True}
MODELS = (*(f"kmeans_{k}" for k in CLUSTER_COUNTS), *_ON_VARIABLES)

Scored = tuple[Floats, tuple[str, ...]] | NotEstimable


def _judge(outcome: Outcome, cox: Scored, model: str, scored: Scored) -> Accuracy:
    if isinstance(scored, NotEstimable):
        return Accuracy(model, None, None, (scored.reason,))
    found = concordance(outcome, scored[0])
    if found is None:
        return Accuracy(model, None, None, ("Too few events to judge it by.",))
    if model == "cox" or isinstance(cox, NotEstimable):
        return Accuracy(model, found, None, scored[1])
    return Accuracy(model, found, concordance_difference(outcome, scored[0], cox[0]), scored[1])


def _on_variables(
    variables: Sequence[RiskFactor],
    training: dict[str, Floats],
    judged: dict[str, Floats],
    outcome: Outcome,
    splines: bool,
) -> Scored:
    # Concordance needs no model of the competing event, which would double the work.
    alone = Outcome(outcome.name, outcome.time, outcome.event.astype(outcome.status.dtype))
    model = fit_risk_model(variables, training, alone, splines)
    return model if isinstance(model, NotEstimable) else (model.score(judged), model.notes)


def _scores(cohort: Cohort, models: ClusterModels, horizon: float) -> list[list[Scored]]:
    """By outcome, then in the order of `MODELS`."""
    training, judged = cohort.training(), cohort.take(cohort.judged)
    fitted, new = (models.space.imputation.fill(c.values, c.rows) for c in (training, judged))
    on_variables = partial(_on_variables, models.space.variables, fitted, new)
    return [
        [
            (found.score, found.notes) if isinstance(found, Prediction) else found
            for found in models.predict(judged, horizon, index).values()
        ]
        + [on_variables(outcome, splines) for splines in _ON_VARIABLES.values()]
        for index, outcome in enumerate(training.outcomes)
    ]


def compare_accuracy(
    cohort: Cohort, models: ClusterModels | NotEstimable, horizon: float
) -> tuple[OutcomeAccuracy, ...]:
    if isinstance(models, NotEstimable):
        scores: list[list[Scored]] = [[models] * len(MODELS)] * len(cohort.outcomes)
    else:
        scores = _scores(cohort, models, horizon)
    outcomes = (outcome.take(cohort.judged) for outcome in cohort.outcomes)
    return tuple(
        OutcomeAccuracy(
            outcome.name,
            outcome.competing,
            outcome.is_death,
            int(outcome.event.sum()),
            tuple(map(partial(_judge, outcome, scored[MODELS.index("cox")]), MODELS, scored)),
        )
        for outcome, scored in zip(outcomes, scores, strict=True)
    )
