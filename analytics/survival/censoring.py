"""Weights that let a risk at the horizon be scored although some patients were censored."""

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import CENSORED, Outcome


def known_at(outcome: Outcome, horizon: float) -> tuple[Bools, Floats]:
    """Who had the event by the horizon, and each patient's inverse-probability-of-censoring weight.

    The weight is 0 where the outcome at the horizon is unknown. Events precede censoring at one
    time, so the weighted share with the event equals the Kaplan-Meier or Aalen-Johansen risk.
    """
    times, index = np.unique(outcome.time, return_inverse=True)
    censored = outcome.status == CENSORED
    lost = np.bincount(index[censored], minlength=len(times))
    staying = len(index) - np.cumsum(np.bincount(index))
    uncensored = np.cumprod(1 - lost / np.maximum(staying + lost, 1))
    just_before = np.concatenate(([1.0], uncensored))
    known = ~censored | (outcome.time >= horizon)
    chance = just_before[np.minimum(index, np.searchsorted(times, horizon))]
    return outcome.event & (outcome.time <= horizon), known / chance
