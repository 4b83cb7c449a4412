"""Follow-up as counts in time order: what the survival kernels read."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Outcome


@dataclass(frozen=True)
class Tally:
    """`count` patients of `group` left follow-up at `time` with `status`. Times ascend."""

    time: Floats
    status: Ints
    group: Ints
    count: Ints

    def take(self, rows: Bools) -> "Tally":
        return Tally(self.time[rows], self.status[rows], self.group[rows], self.count[rows])

    def regrouped(self, new_group: Ints) -> "Tally":
        """Group g becomes `new_group[g]`. Kernels skip a negative group."""
        return replace(self, group=new_group.astype(np.int32)[self.group])


def tally(outcome: Outcome, group: Ints | None = None) -> Tally:
    """One row a patient. Groups count from 0; without them everyone is in group 0."""
    order = np.argsort(outcome.time)
    n = len(order)
    return Tally(
        outcome.time[order].astype(np.float64, copy=False),
        outcome.status[order].astype(np.int8, copy=False),
        np.zeros(n, np.int32) if group is None else group[order].astype(np.int32, copy=False),
        np.ones(n, np.int32),
    )
