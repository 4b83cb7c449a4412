"""One comparison on the same patients: concordance, Brier score, and each against the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Outcome
from analytics.cohort.parts import left_out
from analytics.errors import NotEstimable
from analytics.survival.censoring import known_at, known_by_band
from analytics.survival.concordance import Estimate, within_folds
from analytics.survival.prediction import Forecast, Prediction

NO_PAIRS = "No two of these patients can be compared: none had the event before another's time."


@dataclass(frozen=True)
class Entry:
    """One model's predictions for some patients, under its key and its name for people."""

    model: str
    label: str
    prediction: Prediction | NotEstimable


@dataclass(frozen=True)
class Judged:
    """A model on the judged patients, kept so that it can be paired with any view at little cost.

    `influence` is each patient's on the concordance, and `risk` is theirs at the fitted horizon.
    Without a concordance both are empty, and `reason` says why. Out of fold, `risk` is
    [repeat, patient]. There is then no `forecast`, as there is none in format 1.
    """

    model: str
    label: str
    concordance: Estimate | None
    influence: Floats
    risk: Floats
    reason: str = ""
    notes: tuple[str, ...] = ()
    forecast: Forecast | None = None

    @property
    def repeats(self) -> int:
        """Those of its cross-validation, if that is how it was judged."""
        return len(self.risk) if self.risk.ndim > 1 else 0

    def at(self, horizon: float, origin: float | None = None) -> "Judged":
        forecast = self.forecast and (
            self.forecast if origin is None else self.forecast.since(origin)
        )
        return replace(self, risk=forecast.risk(horizon)) if forecast else self


@dataclass(frozen=True)
class Accuracy:
    """Differences are this model minus the first one compared. A lower Brier score is better."""

    model: str
    label: str
    concordance: Estimate | None
    difference: Estimate | None
    brier: Estimate | None
    brier_difference: Estimate | None
    reason: str
    notes: tuple[str, ...]
    repeats: int = 0

    @property
    def remarks(self) -> tuple[str, ...]:
        return (self.reason,) * bool(self.reason) + self.notes


def judge(entry: Entry, outcome: Outcome, fold: Ints | None = None) -> Judged:
    """With `fold`, it and the predictions are [repeat, patient], and pairs lie within a fold."""
    found = entry.prediction
    if isinstance(found, NotEstimable):
        return Judged(entry.model, entry.label, None, np.empty(0), np.empty(0), found.reason)
    if not np.isfinite(found.score.sum() + found.risk.sum()):
        return judge(replace(entry, prediction=NotEstimable("Its risks overflow.")), outcome)
    score = np.atleast_2d(found.score)
    parts = [(0, np.arange(len(outcome.time)))] if fold is None else list(left_out(fold))
    scored = ((rows, np.arange(len(rows)), score[repeat, rows]) for repeat, rows in parts)
    if not (ranking := within_folds(outcome, scored)):
        return judge(replace(entry, prediction=NotEstimable(NO_PAIRS)), outcome)
    measured = ranking.with_error, ranking.influence, found.risk
    return Judged(entry.model, entry.label, *measured, "", found.notes, found.forecast)


def _mean(values: Floats) -> Estimate:
    return Estimate(float(values.mean()), float(values.std() / np.sqrt(len(values))))


@dataclass(frozen=True)
class Accuracies:
    """Brier scores are at `horizon`. `null_brier` is for giving everyone the population's risk."""

    models: tuple[Accuracy, ...]
    patients: int
    events: int
    null_brier: float | None
    horizon: float
    origin: float | None = None

    def __getitem__(self, model: str) -> Accuracy:
        return next(each for each in self.models if each.model == model)


def known(models: Sequence[Judged], outcome: Outcome, horizon: float) -> tuple[Bools, Floats]:
    """Who had the event, and one set of weights for all models. Their mean risk sets the bands."""
    risks = [each.risk for each in models if each.concordance]
    if outcome.entry is None or not risks:
        return known_at(outcome, horizon)
    return known_by_band(outcome, horizon, np.vstack(risks).mean(axis=0))


def compare(
    models: Sequence[Judged], outcome: Outcome, horizon: float, population_risk: float = 0.0
) -> Accuracies:
    """Each model against the first, patient by patient, unless only one is cross-validated.

    Brier scores are weighted for censoring before the horizon. Their errors take those weights as
    known, which makes them a little too wide.
    """
    had_event, weight = known(models, outcome, horizon)
    # Unless somebody is known to be free of the event at the horizon, the weights fall short.
    scorable = bool(np.isclose(weight.mean(), 1))
    first = models[0]

    def loss(risk: Floats | float) -> Floats:
        return np.atleast_2d(weight * (had_event - risk) ** 2).mean(axis=0)

    def accuracy(each: Judged) -> Accuracy:
        difference = brier = brier_difference = None
        if each.concordance and scorable:
            brier = _mean(loss(each.risk))
        alike = each is not first and bool(each.repeats) == bool(first.repeats)
        if each.concordance and first.concordance and alike:
            error = float(np.linalg.norm(each.influence - first.influence))
            difference = Estimate(each.concordance.estimate - first.concordance.estimate, error)
            brier_difference = _mean(loss(each.risk) - loss(first.risk)) if scorable else None
        measures = (each.concordance, difference, brier, brier_difference)
        return Accuracy(each.model, each.label, *measures, each.reason, each.notes, each.repeats)

    return Accuracies(
        models=tuple(map(accuracy, models)),
        patients=len(weight),
        events=int(outcome.event.sum()),
        null_brier=float(loss(population_risk).mean()) if scorable else None,
        horizon=horizon,
        origin=outcome.origin,
    )
