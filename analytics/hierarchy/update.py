"""A view's risks, updated to a second cohort: the same relative hazards on another baseline."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import describe_time
from analytics.errors import UserError
from analytics.hierarchy.classes import hazard_of, with_hazard_times


@dataclass(frozen=True)
class Update:
    """The study's risks at `horizon` give the relative hazards, which then hold at all times.

    `patients` of the second cohort had each of the `predicted` risks. Their `observed` risk is
    known from the first of `time` to the last. `key` names this result, and `cohort_key` theirs.
    """

    key: str
    cohort: str
    cohort_key: str
    fingerprint: str
    origin: float | None
    horizon: float
    predicted: Floats
    patients: Ints
    time: Floats
    observed: Floats

    def check(self, origin: float | None, horizon: float, time_unit: str) -> None:
        if origin != self.origin:
            start = describe_time(self.origin or 0.0, time_unit)
            raise UserError(f"Risks updated to {self.cohort} run from {start}, and no other time.")
        if not self.time[0] <= horizon <= self.time[-1]:
            first, last = (describe_time(float(t), time_unit) for t in self.time[[0, -1]])
            raise UserError(
                f"Risks updated to {self.cohort} are known from its first event, at {first}, to "
                f"the end of its follow-up, at {last}. Choose a horizon between those."
            )

    def multiplier(self, horizon: float) -> float:
        """Of every cumulative hazard, so that the cohort's mean risk is the observed one.

        The observed risk never falls, so neither does this. The mean is concave in it, so Newton's
        steps from 0 only rise.
        """
        target = min(self.observed[np.searchsorted(self.time, horizon, side="right") - 1], 1 - 1e-9)
        hazard, share = hazard_of(self.predicted), self.patients / self.patients.sum()
        found = 0.0
        for _ in range(100):
            free = share * np.exp(-found * hazard)
            short = target - 1 + free.sum()
            if short < 1e-14:
                break
            found += short / max(free @ hazard, 1e-300)
        return found

    def risks(self, own: Floats, horizon: float) -> Floats:
        """From the study's `own` risks at `self.horizon`."""
        return with_hazard_times(own, self.multiplier(horizon))
