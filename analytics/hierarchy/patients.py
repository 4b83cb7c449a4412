"""Patients as the hierarchy's kernels read them."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Ints
from analytics.cohort.model import CENSORED, EVENT, Cohort, Outcome
from analytics.hierarchy.candidates import Candidates
from analytics.kernels import kernel
from analytics.survival.tally import Tally


@dataclass(frozen=True)
class Patients:
    """Binned and in time order; at one time events come first, then competing events.

    `step` rises whenever time or status does, so an event is compared with exactly the patients at
    later steps. `position` is each one's place in the cohort. A subset is an ascending array of
    rows, in which a row may repeat.
    """

    candidates: Candidates
    bins: Ints
    outcome: Outcome
    step: Ints
    position: Ints

    def tally(self, rows: Ints, group: Ints) -> Tally:
        time, status = self.outcome.time[rows], self.outcome.status[rows]
        return Tally(time, status, group.astype(np.int32), np.ones(len(rows), np.int32))

    def counts(self, group: Ints) -> Tally:
        """Everyone by step and `group`, less those in a negative one."""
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


def order_patients(cohort: Cohort, candidates: Candidates) -> Patients:
    outcome = cohort.outcome
    by_time = np.argsort(outcome.time)
    time, status = outcome.time[by_time], outcome.status[by_time]
    moment = np.cumsum(np.concatenate(([False], time[1:] != time[:-1])))
    step = 3 * moment + (status != EVENT) + (status == CENSORED)
    # Sorting step and position as one number settles ties alike on every machine.
    step, position = np.divmod(np.sort(step * len(cohort) + by_time), len(cohort))
    bins = candidates.bins(cohort.values, len(cohort)).take(position, axis=0)
    return Patients(candidates, bins, outcome.take(position), step.astype(np.int32), position)
