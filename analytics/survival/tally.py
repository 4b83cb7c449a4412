"""Follow-up as counts in time order: what the survival kernels read."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import CENSORED, Outcome


@dataclass(frozen=True)
class Tally:
    """`count` patients of `group` left follow-up at `time` with `status`. Times ascend.

    `entry` and `origin` are as in an `Outcome`.
    """

    time: Floats
    status: Ints
    group: Ints
    count: Ints
    entry: Floats | None = None
    origin: float | None = None

    def take(self, rows: Bools | Ints) -> "Tally":
        status, group, count = self.status[rows], self.group[rows], self.count[rows]
        entry = None if self.entry is None else self.entry[rows]
        return Tally(self.time[rows], status, group, count, entry, self.origin)

    def since(self, origin: float | None) -> "Tally":
        return replace(self, origin=origin)

    def as_outcome(self) -> Outcome:
        """With delayed entry, where each row is one patient."""
        return Outcome("", self.time, self.status, entry=self.entry, origin=self.origin)

    def signed(self) -> tuple["Tally", Ints]:
        """With each entry as a censoring of minus so many, and the row that each row comes from.

        The counts from any time on then add up to the number at risk, as without delayed entry.
        """
        rows = np.arange(len(self.time))
        if self.entry is None:
            return self, rows
        time, count = np.append(self.time, self.entry), np.append(self.count, -self.count)
        status = np.append(self.status, np.full_like(self.status, CENSORED))
        order = np.argsort(time, kind="stable")
        return Tally(time, status, np.tile(self.group, 2), count).take(order), order % len(rows)

    def from_origin(self) -> "Tally":
        """`signed`, for a curve: whoever is in follow-up at the origin is there from the start."""
        if self.entry is None:
            return self
        signed = self.signed()[0]
        origin = self.entry.min(initial=np.inf) if self.origin is None else self.origin
        return signed.take(signed.time > origin)

    def regrouped(self, new_group: Ints) -> "Tally":
        """Group g becomes `new_group[g]`. Kernels skip a negative group."""
        return replace(self, group=new_group.astype(np.int32)[self.group])


def _pooled(outcome: Outcome) -> Tally:
    """One row for all who are alike, for which no patients need be reordered."""
    times, counts = zip(
        *(np.unique(outcome.time[outcome.status == s], return_counts=True) for s in range(3)),
        strict=True,
    )
    time, count = np.concatenate(times, dtype=np.float64), np.concatenate(counts, dtype=np.int32)
    status = np.repeat(np.arange(3, dtype=np.int8), [*map(len, times)])
    rows = Tally(time, status, np.zeros_like(count), count, origin=outcome.origin)
    return rows.take(np.argsort(time, kind="stable"))


def tally(outcome: Outcome, group: Ints | None = None) -> Tally:
    """One row a patient, in groups that count from 0.

    Without groups everyone is in group 0, and but for delayed entry those alike share a row.
    """
    if group is None and outcome.entry is None:
        return _pooled(outcome)
    order = np.argsort(outcome.time)
    n = len(order)
    return Tally(
        outcome.time[order].astype(np.float64, copy=False),
        outcome.status[order].astype(np.int8, copy=False),
        np.zeros(n, np.int32) if group is None else group[order].astype(np.int32, copy=False),
        np.ones(n, np.int32),
        None if outcome.entry is None else outcome.entry[order],
        outcome.origin,
    )


def moments_before(times: Floats, entry: Floats | None) -> Ints | None:
    """The last of the ascending `times` at which each patient is not yet at risk, or -1."""
    return None if entry is None else np.searchsorted(times, entry, side="right") - 1
