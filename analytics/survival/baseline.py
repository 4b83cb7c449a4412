"""Absolute risk over time, from hazard ratios that are already known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from analytics.arrays import Bools, Floats, Ints

_MOST_STEPS = 50


def _at_risk(moment: Ints, weight: Floats, entered: Ints | None) -> Floats:
    leaving = np.bincount(moment, weight).astype(np.float64, copy=False)
    if entered is not None:
        leaving -= np.bincount(entered + 1, weight, len(leaving) + 1)[1:]
    return np.cumsum(leaving[::-1])[::-1]


def _steps(at_risk: Floats, events: Floats | Ints, failing: Floats | Ints) -> Floats:
    """With weight R at risk and d events of weight D, Efron's sum over j < d of 1 / (R - j D / d)
    is taken as an integral. Breslow's d / R would understate a risk where many events are tied.
    """
    steps, some = np.zeros(len(at_risk)), events > 0
    mean = failing[some] / events[some]
    steps[some] = -np.log1p(-failing[some] / (np.maximum(at_risk, failing)[some] + mean / 2)) / mean
    return steps


def hazard_steps(
    moment: Ints, event: Bools, ratio: Floats, count: Ints | int = 1, entered: Ints | None = None
) -> Floats:
    """The baseline's step at each moment, which numbers the follow-up times from 0.

    With delayed entry, `entered` is the last moment before each patient was at risk, or -1.
    """
    weight = ratio * count
    at_risk, own = _at_risk(moment, weight, entered), moment[event]
    events = np.bincount(own, np.broadcast_to(count, len(event))[event], len(at_risk))
    return _steps(at_risk, events, np.bincount(own, weight[event], len(at_risk)))


def exposures(moment: Ints, event: Bools, ratio: Floats, entered: Ints | None = None) -> Floats:
    """Each patient's baseline cumulative hazard. Times `ratio`, these sum to the events.

    Patients with the event meet only as much of their own step as makes that so.
    """
    at_risk, own = _at_risk(moment, ratio, entered), moment[event]
    events, failing = (np.bincount(own, each, len(at_risk)) for each in (None, ratio[event]))
    steps = _steps(at_risk, events, failing)
    exposure = np.cumsum(steps).take(moment)
    if entered is not None:
        exposure -= np.append(0, np.cumsum(steps))[entered + 1]
    exposure[event] -= (steps * at_risk - events)[own] / failing[own]
    return exposure


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazards of the event and of competing events, just after each of `time`.

    Hazard ratios may change from one period to the next. Each but the last ends at its `borders`.
    With delayed entry, risks are for those who are event-free at `origin`.
    """

    time: Floats
    hazard: Floats
    competing: Floats
    borders: tuple[float, ...] = ()
    origin: float | None = None

    @classmethod
    def from_steps(
        cls, time: Floats, own: Floats, competing: Floats, borders: tuple[float, ...] = ()
    ) -> "Baseline":
        moves = (own > 0) | (competing > 0)
        return cls(time[moves], np.cumsum(own)[moves], np.cumsum(competing)[moves], borders)

    def since(self, origin: float | None) -> "Baseline":
        return replace(self, origin=origin)

    def steps(self, horizon: float) -> Iterator[tuple[int, float, float]]:
        """Up to the horizon: each step's period, and how much the two hazards grow in it.

        Beyond 50 times, neighbours share a step, whatever the horizon.
        """
        hazard, competing = np.append(0, self.hazard), np.append(0, self.competing)
        reached = hazard[np.searchsorted(self.time, horizon, side="right")]
        borders = np.searchsorted(self.time, self.borders, side="right")
        first = 0 if self.origin is None else np.searchsorted(self.time, self.origin, side="right")
        even = np.linspace(first, len(self.time), _MOST_STEPS + 1 if self.competing.any() else 2)
        for start, end in pairwise(np.union1d(even.round().astype(int), borders[borders > first])):
            if hazard[start] >= reached:
                break
            own, other = hazard[end] - hazard[start], competing[end] - competing[start]
            share = (reached - hazard[start]) / own if hazard[end] > reached else 1.0
            yield int(np.searchsorted(borders, end)), own * share, other * share

    def risk(self, ratio: Floats, competing_ratio: Floats, horizon: float) -> Floats:
        """The chance of the event by the horizon, before any competing event. It never falls.

        `ratio` is [period, patient]. Over a step in which the two hazards grow by a and b, a share
        1 - exp(-(a + b)) of those still free leave, a / (a + b) of them by the event, as in R's
        multi-state `survfit`.
        """
        risk, free = np.zeros(len(competing_ratio)), np.ones(len(competing_ratio))
        for period, step, other_step in self.steps(horizon):
            own = ratio[period] * step
            both = np.maximum(own + competing_ratio * other_step, 1e-300)
            leaving = -free * np.expm1(-both)
            risk += leaving * own / both
            free -= leaving
        return np.minimum(risk, 1.0)
