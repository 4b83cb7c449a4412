"""Models refitted on the folds that judge a small cohort, which are the hierarchy's own."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from analytics.arrays import Ints
from analytics.cohort.model import Cohort, Outcome
from analytics.cohort.parts import FOLDS, left_out
from analytics.comparison.accuracy import Entry, Judged, judge
from analytics.errors import NotEstimable
from analytics.survival.prediction import Prediction
from analytics.work import Begun, begin

Result = TypeVar("Result")

_REPEATS, _MINOR_REPEATS = 5, 1
"""A regression varies less between repeats than a hierarchy does, so it takes only the first ones.
Slow models that no verdict rests on take fewer still."""


def _without(
    cohort: Cohort, predict: Callable[[Cohort, Cohort, bool], Result], fit: tuple[int, Ints]
) -> Result:
    training = cohort.take(np.delete(np.arange(len(cohort)), fit[1]))
    return predict(training, cohort.take(fit[1]), fit[0] < _MINOR_REPEATS)


def refit(
    cohort: Cohort, fold: Ints, predict: Callable[[Cohort, Cohort, bool], Result]
) -> Begun[Result]:
    """`predict` takes the training patients, those left out, and whether to fit minor models."""
    return begin(partial(_without, cohort, predict), [*left_out(fold[:_REPEATS])])


def _gathered(entries: Sequence[Entry], fold: Ints) -> Entry:
    """One model's fits as one prediction, [repeat, patient], with the notes of the first."""
    score, risk = np.empty((2, *fold.shape))
    notes = []
    for entry, (own, rows) in zip(entries, left_out(fold), strict=True):
        if isinstance(found := entry.prediction, NotEstimable):
            return entry
        score[own, rows], risk[own, rows] = found.score, found.risk
        notes.append(found.notes)
    return replace(entries[0], prediction=Prediction(score, risk, notes[0]))


def judge_refits(by_fit: Iterable[Iterable[Entry]], outcome: Outcome, fold: Ints) -> list[Judged]:
    """`by_fit` is in the order of `refit`. A model that fails in any fit is not estimable."""
    by_model: dict[str, list[Entry]] = defaultdict(list)
    for entries in by_fit:
        for entry in entries:
            by_model[entry.model].append(entry)
    return [
        judge(_gathered(entries, own), outcome, own)
        for entries in by_model.values()
        for own in [fold[: len(entries) // FOLDS]]
    ]
