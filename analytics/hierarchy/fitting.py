"""One hierarchy with its risks, from the training patients, some folds or a sample."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import COMPETING, EVENT
from analytics.hierarchy.growing import grow
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.risk import CHANCE, Hazards, hazard_ratios
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tree import Tree
from analytics.survival.baseline import Baseline, exposures, hazard_steps
from analytics.survival.smooth import Effects, fit_effects

_MOST_PERIODS = 6
_EVENTS_A_PERIOD = 35
_TRACE = 1e-9
"""Exposure that keeps a node to its overall ratio in a period when it had nobody at risk."""


@dataclass(frozen=True)
class Grown:
    """`leaf` is as `grow` gives it. `ratio` ranks the nodes; `Learner.hazards` gives risks."""

    criterion: Criterion
    tree: Tree
    leaf: Ints
    ratio: Floats


class Learner:
    """What `rows` of the patients can teach. No other patient has any influence on it.

    `effects` is the smooth model of those rows, where it is already fitted.
    """

    def __init__(self, patients: Patients, rows: Ints, effects: Effects | None = None) -> None:
        self.patients, self.rows, self._effects = patients, rows, effects
        self._moment, self._status = patients.step[rows] // 3, patients.outcome.status[rows]
        self._event = self._status == EVENT
        self._entered = patients.entered_by(rows)
        self._exposure = exposures(self._moment, self._event, np.ones(len(rows)), self._entered)
        self._fitted: tuple[Floats, Floats] | None = None

    def _fit_smooth(self) -> tuple[Floats, Floats]:
        """Each patient's hazard ratio by the smooth model, and their exposure on its baseline."""
        patients, places = self.patients, self.patients.position[self.rows]
        factors, outcome = patients.candidates.factors, patients.outcome.take(self.rows)
        effects = self._effects or fit_effects(
            factors, patients.values, places, outcome, with_covariance=False
        )
        ratio = np.exp(effects.score(patients.values)[places])
        return ratio, exposures(self._moment, self._event, ratio, self._entered)

    def _smooth(self) -> tuple[Floats, Floats]:
        # Not a `cached_property`, whose lock in Python 3.11 would make the folds wait in turn.
        self._fitted = self._fitted or self._fit_smooth()
        return self._fitted

    def guide(self, criterion: Criterion) -> Floats | None:
        """What `grow` reads under the guided rule."""
        if criterion is not Criterion.GUIDED:
            return None
        own, exposure = self._smooth()
        # As if all were followed equally long: a patient's own time would only add noise.
        return -np.expm1(-own * max(exposure.mean(), 1e-9))

    def grow(self, criterion: Criterion, min_size: int, also: Ints | None = None) -> Grown:
        grown = grow(self.patients, self.rows, criterion, min_size, also, self.guide(criterion))
        return self.ranked(criterion, *grown)

    def ranked(self, criterion: Criterion, tree: Tree, leaf: Ints) -> Grown:
        expected, exposure = None, self._exposure
        if criterion is Criterion.GUIDED:
            own, exposure = self._smooth()
            expected = own * exposure
        ratio = hazard_ratios(tree, leaf[self.rows], self._event, exposure, expected)
        return Grown(criterion, tree, leaf, ratio)

    def _refitted(
        self, tree: Tree, leaf: Ints, first: int, last: int, event: Bools, prior: Floats
    ) -> tuple[Floats, Floats]:
        """Ratios that leave `prior` only where the events clearly do, and the baseline's steps.

        Both are for the moments from `first` to `last`. `leaf` and `event` follow the rows.
        """
        begin, end = np.searchsorted(self._moment, (first, last + 1))
        if not event[begin:end].any():
            return prior, np.zeros(last + 1 - first)
        moment, entered, trace, count = self._moment, None, 0.0, np.ones(1)
        if self._entered is None:
            # Those who outlast the period are alike within a leaf, so one row stands for them.
            later = np.bincount(leaf[end:])
            count = np.append(np.ones(end - begin), later)
            leaf = np.append(leaf[begin:end], np.arange(len(later)))
            moment = np.append(moment[begin:end], np.full(len(later), last)) - first
            event = np.append(event[begin:end], np.zeros(len(later), bool))
        else:
            event, there = event & (first <= moment) & (moment <= last), moment >= first
            moment, trace = np.clip(moment, first, last) - first, _TRACE
            entered = np.where(there, np.clip(self._entered - first, -1, moment), 0)
        ratio = prior
        for _ in range(2):
            exposure = exposures(moment, event, ratio[leaf] * count, entered) * count + trace
            ratio = hazard_ratios(tree, leaf, event, exposure, prior[leaf] * exposure, CHANCE / 2)
        return ratio, hazard_steps(moment, event, ratio[leaf] * count, entered=entered)

    def _borders(self, time: Floats, horizon: float) -> Ints:
        """The moments that end periods with about equal events. Origin and horizon end one each."""
        moments, origin = self._moment[self._event], self.patients.outcome.origin
        marks = [(time[moments] <= t).sum() for t in (origin, horizon) if t is not None]
        size = max(len(moments) / _MOST_PERIODS, _EVENTS_A_PERIOD)
        ends = [
            np.linspace(first, last, round((last - first) / size) + 1)[1:]
            for first, last in pairwise((0, *marks, len(moments)))
        ]
        borders = np.unique(moments[np.concatenate(ends).astype(int) - 1])
        return borders[borders < moments.max(initial=0)]

    def hazards(self, grown: Grown, horizon: float) -> Hazards:
        """Each period starts from the overall ratios, so only a clear crossing is kept."""
        moment, time = self._moment, np.zeros(self._moment[-1] + 1)
        time[moment] = self.patients.outcome.time[self.rows]
        borders, ratios, steps = self._borders(time, horizon), [], []
        refitted = partial(self._refitted, grown.tree, grown.leaf[self.rows])
        for first, last in zip([0, *(borders + 1)], [*borders, moment[-1]], strict=True):
            ratio, own = refitted(first, last, self._event, grown.ratio)
            ratios.append(ratio)
            steps.append(own)
        competing, alike = self._status == COMPETING, np.ones(len(grown.ratio))
        other, other_steps = refitted(0, moment[-1], competing, alike)
        ends = tuple(time[borders].tolist())
        baseline = Baseline.from_steps(time, np.concatenate(steps), other_steps, ends)
        return Hazards(np.array(ratios), other, baseline.since(self.patients.outcome.origin))
