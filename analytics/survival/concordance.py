"""Harrell's concordance with its infinitesimal-jackknife standard error.

As R's `concordance(..., reverse=TRUE)`: a higher score means a higher risk, tied scores count a
half, an event precedes a censoring at the same time, and tied events are not compared. A competing
event counts as censoring. With delayed entry, only patients at risk together are compared.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import EVENT, Outcome
from analytics.kernels import kernel_in_place
from analytics.survival.curves import Z95
from analytics.survival.fenwick import add, below
from analytics.survival.tally import Tally, tally


@dataclass(frozen=True)
class Estimate:
    estimate: float
    se: float

    @property
    def lower(self) -> float:
        return self.estimate - Z95 * self.se

    @property
    def upper(self) -> float:
        return self.estimate + Z95 * self.se


@kernel_in_place(plain=40_000)
def _pairs(
    time: Floats, status: Ints, rank: Ints, count: Ints, by_rank: Ints, pairs: Floats
) -> None:
    """For one patient of each row: their comparable pairs, and how many of those are concordant.

    `by_rank` is room for the later and the earlier patients, as Fenwick trees and as they are.
    """
    later, earlier, later_at, earlier_at = by_rank[0], by_rank[1], by_rank[2], by_rank[3]
    comparable, concordant = pairs[0], pairs[1]
    remaining, failed, start = 0, 0, 0
    for i in range(len(time)):
        later_at[rank[i]] += count[i]
        remaining += count[i]
    for r in range(len(later) - 1):
        add(later, np.int32(r), later_at[r])
    while start < len(time):
        stop = start
        while stop < len(time) and time[stop] == time[start]:
            stop += 1
        # The events leave, and are then compared with all who remain. The others leave last.
        for turn in range(3):
            for i in range(start, stop):
                if (status[i] == EVENT) == (turn == 2):
                    continue
                own = rank[i]
                if turn == 1:
                    add(earlier, own, count[i])
                    earlier_at[own] += count[i]
                    failed += count[i]
                    comparable[i] += remaining
                    concordant[i] += below(later, own) + later_at[own] / 2
                else:
                    add(later, own, np.int32(-count[i]))
                    later_at[own] -= count[i]
                    remaining -= count[i]
                    comparable[i] = failed
                    concordant[i] = failed - below(earlier, own) - earlier_at[own] / 2
        start = stop


def influences(counts: Tally, score: Floats) -> tuple[float, Floats] | None:
    """Concordance, and the influence on it of one patient of each row; `score` is by group."""
    distinct, rank = np.unique(score, return_inverse=True)
    ranked, row = counts.regrouped(rank).signed()
    both = np.zeros((2, len(row)))
    by_rank = np.zeros((4, len(distinct) + 1), np.int32)
    _pairs(ranked.time, ranked.status, ranked.group, ranked.count, by_rank, both)
    comparable, concordant = both[0], both[1]
    if counts.entry is not None:
        # A patient's pairs are those up to their exit, less those up to their entry.
        sign = np.sign(ranked.count)
        comparable, concordant = (np.bincount(row, sign * n) for n in (comparable, concordant))
    pairs = float((comparable * counts.count).sum()) / 2
    if pairs == 0:
        return None
    estimate = float((concordant * counts.count).sum()) / 2 / pairs
    return estimate, (concordant - estimate * comparable) / pairs


def group_concordance(counts: Tally, score: Floats) -> Estimate | None:
    """Concordance when each group has one score. None where no pair can be compared."""
    if not (result := influences(counts, score)):
        return None
    estimate, influence = result
    return Estimate(estimate, float(np.sqrt((influence**2 * counts.count).sum())))


def concordance(outcome: Outcome, score: Floats) -> Estimate | None:
    """Concordance of one score a patient. None where no pair can be compared."""
    return group_concordance(tally(outcome, np.arange(len(score))), score)


@dataclass(frozen=True)
class Ranking:
    """A concordance with each patient's influence on it, so that two can be paired."""

    estimate: float
    influence: Floats

    @property
    def with_error(self) -> Estimate:
        return Estimate(self.estimate, float(np.linalg.norm(self.influence)))


def within_folds(outcome: Outcome, folds: Iterable[tuple[Ints, Ints, Floats]]) -> Ranking | None:
    """The mean of the folds' concordances. Each is its rows, their groups, and each group's score.

    Scores from different fits are never compared. Folds may share patients, as repeats do.
    """
    estimates, influence = [], np.zeros(len(outcome.time))
    for rows, group, score in folds:
        order = np.argsort(outcome.time[rows], kind="stable")
        own, ones = outcome.take(rows[order]), np.ones(len(rows), np.int32)
        counts = Tally(own.time, own.status, group[order], ones, own.entry)
        if result := influences(counts, score):
            estimates.append(result[0])
            influence[rows[order]] += result[1]
    return Ranking(float(np.mean(estimates)), influence / len(estimates)) if estimates else None
