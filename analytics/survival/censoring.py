"""Weights that let a risk at the horizon be scored although some patients were censored."""

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import CENSORED, Outcome
from analytics.survival.baseline import hazard_steps
from analytics.survival.tally import moments_before, tally

_MOST_BANDS, _A_BAND = 5, 200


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
        known &= (outcome.entry < horizon) & (last > (outcome.origin or 0.0))
    weight = known * stands_for[np.searchsorted(times, last)]
    return outcome.event & (outcome.time <= horizon), weight


def known_by_band(outcome: Outcome, horizon: float, risk: Floats) -> tuple[Bools, Floats]:
    """`known_at` for delayed entry: within bands of predicted `risk`.

    Late entrants often have worse risk factors, and they alone reach the horizon. Weighted as one,
    they would make a high risk look harmless. The weights then stand for these very patients, had
    each been event-free at the origin.
    """
    had_event, weight = known_at(outcome, horizon)
    bands = int(np.clip(len(risk) // _A_BAND, 2, _MOST_BANDS))
    band = np.searchsorted(np.quantile(risk, np.arange(1, bands) / bands), risk)
    for rows in (band == own for own in np.unique(band)):
        weight[rows] = known_at(outcome.take(rows), horizon)[1]
    return had_event, weight


def pooled_risk(outcome: Outcome, horizon: float, risk: Floats) -> float:
    """What the patients' observed risk would be, if each had their predicted `risk`.

    With delayed entry that is not the mean: a pooled curve follows whoever is at risk at each time.
    """
    times, moment = np.unique(outcome.time, return_inverse=True)
    event = outcome.event & (outcome.time <= horizon) & (outcome.time > (outcome.origin or 0))
    if outcome.entry is None or not event.any():
        return float(risk.mean())
    hazard = -np.log1p(-np.clip(risk, 1e-12, 1 - 1e-12))
    pooled, by_hazard = (
        hazard_steps(moment, event, each, entered=moments_before(times, outcome.entry)).sum()
        for each in (np.ones(len(risk)), hazard)
    )
    return float(-np.expm1(-pooled / by_hazard))
