"""Patients as the hierarchy's kernels read them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import CENSORED, EVENT, Cohort, Outcome
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.settings import Criterion
from analytics.kernels import kernel_in_place
from analytics.survival.tally import Tally, moments_before, tally

_BLOCK = 4096
"""Rows that are transposed at once, within the cache."""


@dataclass(frozen=True)
class Patients:
    """Binned and in time order; at one time events come first, then competing events.

    `step` rises whenever time or status does, so an event is compared with exactly the patients at
    later steps. `position` is each one's place in the cohort and its `values`. A subset is an
    ascending array of rows, in which a row may repeat. `columns` is `bins` transposed.
    With delayed entry, `entered` is the last moment, or `step // 3`, before each was at risk.
    """

    candidates: Candidates
    bins: Ints
    columns: Ints
    outcome: Outcome
    step: Ints
    position: Ints
    values: Mapping[str, Floats]
    entered: Ints | None = None

    @property
    def rules(self) -> list[Criterion]:
        """Those that can be grown: the others take everyone to be at risk from the start."""
        return list(Criterion) if self.entered is None else [Criterion.GUIDED]

    def entered_by(self, rows: Ints) -> Ints | None:
        return None if self.entered is None else self.entered[rows]

    def counts(self, group: Ints) -> Tally:
        """Everyone by step and `group`, less those in a negative one."""
        if self.entered is not None:
            return tally(self.outcome.take(group >= 0), group[group >= 0])
        kept, groups = group >= 0, int(group.max()) + 1
        cells = np.sort(self.step[kept].astype(np.int64) * groups + group[kept])
        first = np.flatnonzero(np.diff(cells, prepend=-1))
        row, own = np.flatnonzero(kept)[first], (cells[first] % max(groups, 1)).astype(np.int32)
        count = np.diff(first, append=len(cells)).astype(np.int32)
        return Tally(self.outcome.time[row], self.outcome.status[row], own, count)


@kernel_in_place
def _sort_by_step(step: Ints, free: Ints, unsorted: Ints, position: Ints, bins: Ints) -> None:
    """A counting sort, which keeps ties in order. `free` is each step's first row."""
    for i in range(len(step)):
        row = free[step[i]]
        free[step[i]] += 1
        position[row] = i
        for factor in range(len(unsorted)):
            bins[row, factor] = unsorted[factor, i]


def order_patients(cohort: Cohort, candidates: Candidates) -> Patients:
    status = cohort.outcome.status
    times, moment = np.unique(cohort.outcome.time, return_inverse=True)
    step = 3 * moment.astype(np.int32) + (status != EVENT) + (status == CENSORED)
    columns, size = candidates.columns(cohort.values, len(cohort)), np.bincount(step)
    position, bins = np.empty(len(step), np.int64), np.empty(columns.shape[::-1], np.uint16)
    _sort_by_step(step, np.cumsum(size) - size, columns, position, bins)
    for first in range(0, len(bins), _BLOCK):
        columns[:, first : first + _BLOCK] = bins[first : first + _BLOCK].T
    step.sort()
    entry = None if cohort.outcome.entry is None else cohort.outcome.entry[position]
    outcome = replace(cohort.outcome, time=times[step // 3], status=status[position], entry=entry)
    entered = moments_before(times, entry)
    return Patients(candidates, bins, columns, outcome, step, position, cohort.values, entered)
