"""Is it worth acting on? What comes of flagging the patients above some risk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import CENSORED, EVENT, Outcome
from analytics.comparison.accuracy import Judged, known
from analytics.hierarchy.grouping import Grouping
from analytics.survival.risk_sets import timeline
from analytics.survival.tally import Tally, tally

THRESHOLDS = np.arange(1, 100) / 100
_MOST_TIMES = 3_000


def _weighted(had_event: Bools, weight: Floats, risk: Floats) -> Floats:
    passed = np.searchsorted(THRESHOLDS, np.atleast_2d(risk), side="right")
    right, wrong = (
        np.bincount(passed.ravel(), np.tile(each, len(passed)), len(THRESHOLDS) + 1)[:0:-1].cumsum()
        for each in (weight * had_event, weight * ~had_event)
    )
    return (right[::-1] - wrong[::-1] * THRESHOLDS / (1 - THRESHOLDS)) / passed.size


def net_benefits(models: Sequence[Judged], outcome: Outcome, horizon: float) -> dict[str, Floats]:
    """At each of `THRESHOLDS`, for each model that has risks, and for flagging `all`.

    With F the share whose predicted risk is p or more, and R their observed risk at the horizon, it
    is F R - F (1 - R) p / (1 - p). Repeats of a cross-validation are pooled. With delayed
    entry, F R and F (1 - R) are sums of the weights that the Brier score has.
    """
    counts = tally(outcome, np.arange(len(outcome.time)))
    ends = (counts.status != CENSORED) & (counts.time <= horizon)
    ending = timeline(replace(counts, status=EVENT * ends), _MOST_TIMES)
    failing = replace(ending, event=ends & (counts.status == EVENT))

    def benefit(risk: Floats) -> Floats:
        passed = np.searchsorted(THRESHOLDS, np.atleast_2d(risk)[:, counts.group], side="right")
        bands = int(passed.max()) + 1
        tables = np.zeros((3, len(ending.time), bands))
        for own in passed:
            ended = ending.risk_sets(own, bands)
            tables += ended.at_risk, ended.events, failing.risk_sets(own, bands).events
        at_risk, gone, events = tables[..., ::-1].cumsum(axis=2)[..., ::-1]
        at_risk = np.maximum(at_risk, 1)
        free = np.cumprod(np.vstack([np.ones(bands), 1 - gone / at_risk]), axis=0)[:-1]
        observed = (free * events / at_risk).sum(axis=0)[1:]
        flagged = np.bincount(passed.ravel())[::-1].cumsum()[::-1][1:] / passed.size
        odds = (THRESHOLDS / (1 - THRESHOLDS))[: bands - 1]
        found = flagged * (observed - (1 - observed) * odds)
        return np.pad(found, (0, len(THRESHOLDS) - len(found)))

    each = (
        benefit if outcome.entry is None else partial(_weighted, *known(models, outcome, horizon))
    )
    found = {model.model: each(model.risk) for model in models if model.concordance}
    return found | {"all": each(np.ones(len(outcome.time)))}


@dataclass(frozen=True)
class Flagged:
    """Flagging group `id` and those above it: the shares of the patients and of their events."""

    id: int
    patients: float
    events: float


def flagging(grouping: Grouping, counts: Tally) -> tuple[Flagged, ...]:
    """`counts` are the judged patients, by group. Events are those seen by the view's horizon."""
    counts, size = counts.take(counts.group >= 0), len(grouping.groups)
    if counts.entry is not None:
        cut = grouping.cut
        counts = counts.take((counts.entry < cut.horizon) & (counts.time > (cut.origin or 0)))
    early = (counts.status == EVENT) & (counts.time <= grouping.cut.horizon)
    if not early.any():
        return ()
    patients, events = (
        np.bincount(counts.group, each, size).cumsum() / each.sum()
        for each in (counts.count, counts.count * early)
    )
    return tuple(
        Flagged(group.id, float(patients[i]), float(events[i]))
        for i, group in enumerate(grouping.groups)
    )
