"""One comparison on the same patients: concordance, Brier score, and each against the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Outcome
from analytics.errors import NotEstimable
from analytics.survival.censoring import known_at
from analytics.survival.concordance import Estimate, influences
from analytics.survival.prediction import Hazard, Prediction, absolute_risk
from analytics.survival.tally import tally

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
    Without a concordance both are empty, and `reason` says why. Format 1 stored no `hazards`.
    """

    model: str
    label: str
    concordance: Estimate | None
    influence: Floats
    risk: Floats
    reason: str = ""
    notes: tuple[str, ...] = ()
    hazards: tuple[Hazard, ...] = ()

    def at(self, horizon: float) -> "Judged":
        return replace(self, risk=absolute_risk(self.hazards, horizon)) if self.hazards else self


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

    @property
    def remarks(self) -> tuple[str, ...]:
        return (self.reason,) * bool(self.reason) + self.notes


def judge(entry: Entry, outcome: Outcome) -> Judged:
    found = entry.prediction
    if isinstance(found, NotEstimable):
        return Judged(entry.model, entry.label, None, np.empty(0), np.empty(0), found.reason)
    if not np.isfinite(found.score.sum() + found.risk.sum()):
        return judge(Entry(entry.model, entry.label, NotEstimable("Its risks overflow.")), outcome)
    counts = tally(outcome, np.arange(len(found.score)))
    result = influences(counts, found.score)
    if result is None:
        return judge(Entry(entry.model, entry.label, NotEstimable(NO_PAIRS)), outcome)
    influence = np.empty(len(found.score))
    influence[counts.group] = result[1]
    estimate = Estimate(result[0], float(np.linalg.norm(influence)))
    return Judged(
        entry.model, entry.label, estimate, influence, found.risk, "", found.notes, found.hazards
    )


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

    def __getitem__(self, model: str) -> Accuracy:
        return next(each for each in self.models if each.model == model)


def compare(
    models: Sequence[Judged], outcome: Outcome, horizon: float, population_risk: float = 0.0
) -> Accuracies:
    """Each model against the first. Brier scores are weighted for censoring before the horizon.

    Their errors take those weights as known, which makes them a little too wide.
    """
    had_event, weight = known_at(outcome, horizon)
    # Unless somebody is known to be free of the event at the horizon, the weights fall short.
    scorable = bool(np.isclose(weight.mean(), 1))
    first = models[0]

    def loss(risk: Floats | float) -> Floats:
        return weight * (had_event - risk) ** 2

    def accuracy(each: Judged) -> Accuracy:
        difference = brier = brier_difference = None
        if each.concordance and scorable:
            brier = _mean(loss(each.risk))
        if each.concordance and first.concordance and each is not first:
            error = float(np.linalg.norm(each.influence - first.influence))
            difference = Estimate(each.concordance.estimate - first.concordance.estimate, error)
            brier_difference = _mean(loss(each.risk) - loss(first.risk)) if scorable else None
        measures = (each.concordance, difference, brier, brier_difference)
        return Accuracy(each.model, each.label, *measures, each.reason, each.notes)

    return Accuracies(
        models=tuple(map(accuracy, models)),
        patients=len(weight),
        events=int(outcome.event.sum()),
        null_brier=float(loss(population_risk).mean()) if scorable else None,
        horizon=horizon,
    )
