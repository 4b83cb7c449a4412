"""Weights that let a risk at the horizon be scored although some patients were censored."""

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import CENSORED, Outcome
from analytics.survival.tally import tally


def known_at(outcome: Outcome, horizon: float) -> tuple[Bools, Floats]:
    """Who had the event by the horizon, and each patient's inverse-probability-of-censoring weight.

    The weight is 0 where the outcome at the horizon is unknown. Events precede censoring at one
    time, so the weighted share with the event equals the Kaplan-Meier or Aalen-Johansen risk.

    Whoever is last looked at at t, their end or the horizon, stands for n S(t-) / Y(t) patients,
    with S the event-free share and Y those at risk. That also allows for delayed entry, where the
    weights rebuild those event-free at the origin. They fall short of n once nobody is at risk.
    """
    rows = tally(outcome).from_origin()
    times, index = np.unique(np.append(rows.time, horizon), return_inverse=True)
    leaving, ended = (
        np.bincount(index[:-1], rows.count * each, len(times))
        for each in (1, rows.status != CENSORED)
    )
    at_risk = np.cumsum(leaving[::-1])[::-1]
    free = np.cumprod(np.append(1.0, (at_risk - ended) / np.maximum(at_risk, 1)))[:-1]
    stands_for = len(outcome.time) * free / np.maximum(at_risk, 1)
    last = np.minimum(outcome.time, horizon)
    known = (outcome.status != CENSORED) | (outcome.time >= horizon)
    if outcome.entry is not None:
        known &= (outcome.entry < horizon) & (last > (outcome.origin or -np.inf))
    weight = known * stands_for[np.searchsorted(times, last)]
    return outcome.event & (outcome.time <= horizon), weight
