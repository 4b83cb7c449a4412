"""Newton's method for a partial likelihood with a ridge penalty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from analytics.arrays import Floats

_ITERATIONS = 40
_LONGEST_STEP = 8.0
"""In anybody's log hazard ratio."""


@dataclass(frozen=True)
class Point:
    """The log likelihood and its derivatives at `beta`."""

    beta: Floats
    log_likelihood: float
    gradient: Floats
    information: Floats

    def objective(self, penalty: Floats) -> float:
        return self.log_likelihood - float(penalty @ self.beta**2) / 2

    def curvature(self, penalty: Floats) -> Floats:
        """The tiny ridge moves no estimate, but gives a flat direction a huge variance."""
        curvature = self.information.copy()
        curvature.flat[:: len(penalty) + 1] += penalty + 1e-9
        return curvature

    def covariance(self, penalty: Floats) -> Floats:
        return np.linalg.inv(self.curvature(penalty)).astype(np.float64)

    def step(self, penalty: Floats) -> Floats:
        step = np.linalg.solve(self.curvature(penalty), self.gradient - penalty * self.beta)
        return step.astype(np.float64)


AnyPoint = TypeVar("AnyPoint", bound=Point)


def improved(
    at: Callable[[Floats], AnyPoint], x: Floats, point: AnyPoint, penalty: Floats, step: Floats
) -> AnyPoint | None:
    """One step, halved while it overshoots. None if that does not help."""
    before = point.objective(penalty)
    step = step / max(1.0, np.abs(x @ step).max() / _LONGEST_STEP)
    trials = (at(point.beta + step / 2**halvings) for halvings in range(20))
    return next((t for t in trials if t.objective(penalty) >= before - 1e-12 * abs(before)), None)


def maximise(
    at: Callable[[Floats], AnyPoint], x: Floats, point: AnyPoint, penalty: Floats
) -> AnyPoint:
    """From `point` on. `x` has a row for each patient or group, and a column for each term."""
    for _ in range(_ITERATIONS):
        step = point.step(penalty)
        if step @ (point.gradient - penalty * point.beta) < 1e-11:
            break
        if not (better := improved(at, x, point, penalty, step)):
            break
        point = better
    return point
