"""Counts at a few round times, redacted and rounded, and the risks that follow from them alone."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import CENSORED, COMPETING, EVENT
from analytics.disclosure.counts import REDACTED_UP_TO, ROUNDED_TO, rounded, rounded_group
from analytics.survival.curves import risk_by_step
from analytics.survival.tally import Tally


@dataclass(frozen=True)
class LifeTable:
    """One group, at ascending `times` from the origin. Counts are rounded, and 0 where redacted.

    `followed` are those still event-free and in follow-up. `events` and `competing` are running
    totals: rounding each interval on its own would add up the errors. With delayed entry,
    `entered` are all its patients, who are more than those followed at the origin.
    """

    times: Floats
    followed: Ints
    events: Ints
    competing: Ints
    all_events: int
    entered: int | None = None

    @property
    def patients(self) -> int:
        return int(self.followed[0]) if self.entered is None else self.entered


def life_tables(counts: Tally, groups: int, times: Floats) -> list[LifeTable]:
    """Events at time 0 fall in the first interval, so `followed` starts with everyone."""
    whole = counts.take(counts.group >= 0)
    patients, all_events = (
        np.bincount(whole.group, whole.count * each, groups) for each in (1, whole.status == EVENT)
    )
    entered = [None] * groups if whole.entry is None else rounded_group(patients).tolist()
    counts, ever = whole.from_origin(), rounded(all_events).tolist()
    ended_by = np.searchsorted(times, counts.time, side="left")
    censored_by = np.searchsorted(times, counts.time, side="right")
    interval = np.maximum(np.where(counts.status == CENSORED, censored_by, ended_by), 1)
    cell = counts.group.astype(np.int64) * (len(times) + 1) + interval

    def running(rows: Bools | slice) -> Ints:
        summed = np.bincount(cell[rows], counts.count[rows], groups * (len(times) + 1))
        return summed.reshape(groups, -1).cumsum(axis=1).astype(np.int64)

    left = running(slice(None))
    followed = rounded_group(left[:, -1:] - left[:, :-1])
    events, competing = (rounded(running(counts.status == s)) for s in (EVENT, COMPETING))
    return [
        LifeTable(times, followed[g], events[g, :-1], competing[g, :-1], ever[g], entered[g])
        for g in range(groups)
    ]


def _by_interval(running: Ints, exposure: Floats) -> Floats:
    """Each rise of a rounded total, shared by person-time among the intervals since the last.

    Put whole into the interval where it shows, events from when many were followed would be set
    against the few who are left.
    """
    rises, elapsed = np.flatnonzero(np.diff(running, prepend=-1)), np.append(0, exposure.cumsum())
    even = np.interp(elapsed, elapsed[rises], running[rises])
    return np.diff(np.minimum(even, np.where(running, running + ROUNDED_TO // 2, REDACTED_UP_TO)))


def risks(table: LifeTable, competing: bool) -> Floats:
    """Actuarial risk and its log-log 95% limits, as three rows. NaN where a count is withheld.

    Those censored in an interval count as half, and so do those who enter in it.
    """
    result = np.full((3, len(table.times)), np.nan)
    known = int(np.argmin(np.append(table.followed, 0) > 0))
    if known < 2:
        return result
    start, end = table.followed[: known - 1], table.followed[1:known]
    exposure = (start + end) / 2 * np.diff(table.times[:known])
    d, other = (_by_interval(total[:known], exposure) for total in (table.events, table.competing))
    ended = d + other
    lost = np.maximum(start - end - ended, 0 if table.entered is None else -np.inf)
    y = np.maximum(start - lost / 2, ended + 1)
    shown = np.flatnonzero(table.events[1:known])
    result[:, shown + 1] = risk_by_step(y, d, ended, competing)[:, shown]
    return result
