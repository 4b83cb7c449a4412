"""Patients as the hierarchy's kernels read them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analytics.arrays import Floats, Ints
from analytics.cohort.model import CENSORED, EVENT, Cohort, Outcome
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.settings import Criterion
from analytics.kernels import kernel
from analytics.survival.tally import Tally, moments_before, tally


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
        row, own, count = _count(self.step, group.astype(np.int32, copy=False))
        return Tally(self.outcome.time[row], self.outcome.status[row], own, count)


@kernel
def _count(step: Ints, group: Ints) -> tuple[Ints, Ints, Ints]:
    """For each step and group that has patients: a row at that step, the group, and how many."""
    row, own, count = np.empty_like(group), np.empty_like(group), np.zeros_like(group)
    cell, cells = np.full(group.max() + 1, -1, np.int32), 0
    for i in range(len(step)):
        g = group[i]
        if g >= 0:
            if cell[g] < 0 or step[row[cell[g]]] != step[i]:
                row[cells], own[cells] = i, g
                cell[g] = cells
                cells += 1
            count[cell[g]] += 1
    return row[:cells], own[:cells].copy(), count[:cells].copy()


@kernel
def _sort_by_step(step: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """A counting sort, which keeps ties in order: each row's position before it, and its bins."""
    free = np.zeros(step.max() + 2, np.uint32)
    for own in step:
        free[own + 1] += 1
    free = np.cumsum(free)
    position, bins = np.empty(len(step), np.int64), np.empty(columns.shape[::-1], np.uint16)
    for i in range(len(step)):
        row = free[step[i]]
        free[step[i]] += 1
        position[row] = i
        for factor in range(len(columns)):
            bins[row, factor] = columns[factor, i]
    return position, bins


@kernel
def _transposed(bins: Ints) -> Ints:
    columns = np.empty(bins.shape[::-1], np.uint16)
    for first in range(0, len(bins), 256):
        for factor in range(len(columns)):
            for row in range(np.uint64(first), np.uint64(min(first + 256, len(bins)))):
                columns[factor, row] = bins[row, factor]
    return columns


def order_patients(cohort: Cohort, candidates: Candidates) -> Patients:
    status = cohort.outcome.status
    moment, times = pd.factorize(cohort.outcome.time, sort=True)
    step = 3 * moment.astype(np.int32) + (status != EVENT) + (status == CENSORED)
    position, bins = _sort_by_step(step, candidates.columns(cohort.values, len(cohort)))
    step.sort()
    entry = None if cohort.outcome.entry is None else cohort.outcome.entry[position]
    outcome = replace(cohort.outcome, time=times[step // 3], status=status[position], entry=entry)
    columns, entered = _transposed(bins), moments_before(times, entry)
    return Patients(candidates, bins, columns, outcome, step, position, cohort.values, entered)
