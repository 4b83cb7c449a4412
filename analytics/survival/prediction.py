"""What any model says about some patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats

_MOST_STEPS = 100


@dataclass(frozen=True)
class Hazard:
    """A patient's cumulative hazard of one cause, just after `times`: `ratio` x `baseline`."""

    ratio: Floats
    times: Floats
    baseline: Floats

    def baseline_at(self, times: Floats | float) -> Floats:
        return np.append(0.0, self.baseline)[np.searchsorted(self.times, times, side="right")]


@dataclass(frozen=True)
class Prediction:
    """One value a patient: a score that ranks them, and the absolute risk at the horizon.

    `hazards`, of the event and of any competing one, give the risk at every other horizon.
    """

    score: Floats
    risk: Floats
    notes: tuple[str, ...]
    hazards: tuple[Hazard, ...] = ()


def absolute_risk(hazards: Sequence[Hazard], horizon: float) -> Floats:
    """The chance of the first cause by the horizon, before the second if there is one.

    Over a step in which the two hazards grow by a and b, a share 1 - exp(-(a + b)) of those still
    free leave, a / (a + b) of them by the event, as in R's multi-state `survfit`. Beyond 100 event
    times, neighbouring ones share a step.
    """
    event, other = hazards[0], hazards[-1]
    if len(hazards) == 1:
        return -np.expm1(-event.ratio * event.baseline_at(horizon))
    times = np.union1d(event.times, other.times)
    times = times[times <= horizon]
    if len(times) > _MOST_STEPS:
        times = times[np.linspace(0, len(times) - 1, _MOST_STEPS).astype(int)]
    steps = (np.diff(hazard.baseline_at(times), prepend=0.0) for hazard in hazards)
    # Patients of one cluster or score share both ratios, and are worked out once.
    ratios, patient = np.unique(event.ratio + 1j * other.ratio, return_inverse=True)
    risk, free = np.zeros(len(ratios)), np.ones(len(ratios))
    for own_step, other_step in zip(*steps, strict=True):
        own = ratios.real * own_step
        both = own + ratios.imag * other_step
        leaving = -free * np.expm1(-both)
        risk += leaving * own / np.maximum(both, np.finfo(float).tiny)
        free -= leaving
    return np.minimum(risk, 1.0)[patient]
