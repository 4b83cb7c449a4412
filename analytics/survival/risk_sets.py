"""Who is at risk and who has the event, by group, at each event time: what tests of groups read."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import EVENT
from analytics.kernels import kernel_in_place
from analytics.survival.tally import Tally


@dataclass(frozen=True)
class RiskSets:
    """`at_risk` and `events` are [time, group]. A competing event counts as censoring.

    Where `merged`, a row holds several neighbouring event times, and `time` is the last of them.
    Where patients carry known hazard ratios, `at_risk` sums those, as `failing` does for `events`.
    """

    time: Floats
    at_risk: Floats
    events: Floats
    failing: Floats
    merged: bool

    def take(self, groups: Bools | Ints) -> "RiskSets":
        """Only these groups, at the times when one of them has an event."""
        rows = self.events[:, groups].any(axis=1)
        at_risk, events, failing = (
            table[:, groups][rows] for table in (self.at_risk, self.events, self.failing)
        )
        return RiskSets(self.time[rows], at_risk, events, failing, self.merged)


@dataclass(frozen=True)
class Timeline:
    """The rows of a table of risk sets, and the last one that each row of a tally is at risk in.

    With delayed entry, `row_before` is the last one that it has not yet entered.
    """

    time: Floats
    last_row: Ints
    event: Bools
    count: Floats
    merged: bool
    row_before: Ints | None = None

    def _sums(self, group: Ints, groups: int, weight: Floats) -> tuple[Floats, Floats]:
        shape = len(self.time), groups
        at_risk, events = _table(self.last_row, self.event, group, weight, *shape)
        if self.row_before is not None:
            waiting = _table(self.row_before, self.event, group, weight, *shape)[0]
            at_risk = np.where(at_risk - waiting > 1e-12 * at_risk, at_risk - waiting, 0.0)
        return at_risk, events

    def risk_sets(self, group: Ints, groups: int, ratio: Floats | None = None) -> RiskSets:
        """`group` and the known hazard `ratio` follow the tally's rows. Negative groups are out."""
        at_risk, events = self._sums(group, groups, self.count)
        failing = events
        if ratio is not None:
            at_risk, failing = self._sums(group, groups, self.count * ratio)
        return RiskSets(self.time, at_risk, events, failing, self.merged)


@kernel_in_place(plain=60_000)
def _fill(
    last_row: Ints, event: Bools, group: Ints, count: Floats, at_risk: Floats, events: Floats
) -> None:
    for i in range(len(group)):
        if group[i] >= 0 and last_row[i] >= 0:
            at_risk[last_row[i], group[i]] += count[i]
            events[last_row[i], group[i]] += count[i] * event[i]
    for row in range(len(at_risk) - 2, -1, -1):
        for g in range(at_risk.shape[1]):
            at_risk[row, g] += at_risk[row + 1, g]


def _table(
    last_row: Ints, event: Bools, group: Ints, count: Floats, rows: int, groups: int
) -> tuple[Floats, Floats]:
    at_risk, events = np.zeros((2, rows, groups))
    _fill(last_row, event, group, count, at_risk, events)
    return at_risk, events


def timeline(counts: Tally, most_times: int) -> Timeline:
    """Beyond `most_times` event times, neighbours are tied at the middle one of them.

    Half of the breaks then follow the events and half the clock, so that no row is long in either.
    """
    event = counts.status == EVENT
    times = np.unique(counts.time[event])
    ends = np.arange(len(times))
    if merged := len(times) > most_times:
        by_rank = np.linspace(0, len(times) - 1, most_times // 2).astype(int)
        clock = np.linspace(times[0], times[-1], most_times // 2)
        ends = np.union1d(by_rank, np.searchsorted(times, clock, side="right") - 1)
    middles = times[(np.concatenate(([0], ends + 1))[:-1] + ends) // 2]
    last_row = np.searchsorted(middles, counts.time, side="right") - 1
    last_row[event] = np.searchsorted(times[ends], counts.time[event])
    before = None
    if counts.entry is not None:
        before = np.searchsorted(middles, counts.entry, side="right") - 1
        before = np.minimum(before, last_row - event)
    return Timeline(times[ends], last_row, event, counts.count.astype(float), merged, before)


def risk_sets(counts: Tally, groups: int, most_cells: int = 600_000) -> RiskSets:
    return timeline(counts, most_cells // groups).risk_sets(counts.group, groups)
