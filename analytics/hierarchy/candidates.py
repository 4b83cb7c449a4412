"""Where a risk factor may be split, and patients' values as the bins between those places."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort, Kind, RiskFactor, Threshold
from analytics.kernels import kernel_in_place

BINS_PER_WORD = 4
"""A patient's bins are padded to whole 64-bit words, which move faster."""

_BLOCK = 1024
_TAIL = np.array([0.001, 0.004, 0.008, 0.015, 0.028])
_BOUNDS = np.concatenate([_TAIL, np.linspace(0.05, 0.95, 21), 1 - _TAIL[::-1]])
"""One threshold lies between each two of these quantiles: closer in the tails, where risk is."""


@dataclass(frozen=True)
class Candidates:
    """Each factor's thresholds, ascending; none for a yes/no factor or a category.

    A number's bin counts the thresholds that it passes, and a level's bin is its code. Two more
    bins follow: missing, then a level that the cohort did not have. `units` are those in which a
    view puts thresholds into words; the thresholds themselves stay in the study's. A view's
    words send a missing value on only where `fewest_missing` training patients lacked it.
    """

    factors: tuple[RiskFactor, ...]
    thresholds: tuple[tuple[Threshold, ...], ...]
    units: tuple[str, ...] = ()
    fewest_missing: int = 1

    def missing_bin(self, index: int) -> int:
        factor = self.factors[index]
        if factor.kind is Kind.NUMBER:
            return len(self.thresholds[index]) + 1
        return len(factor.levels) if factor.kind is Kind.CATEGORY else 2

    def bins(self, values: Mapping[str, Floats], patients: int) -> Ints:
        """[patient, factor]. A factor that `values` lacks is missing for everyone."""
        return np.ascontiguousarray(self.columns(values, patients).T)

    def columns(self, values: Mapping[str, Floats], patients: int) -> Ints:
        """`bins` as [factor, patient]."""
        words = max(ceil(len(self.factors) / BINS_PER_WORD), 1)
        bins = np.zeros((words * BINS_PER_WORD, patients), dtype=np.uint16)
        for index, factor in enumerate(self.factors):
            missing = self.missing_bin(index)
            column = values.get(factor.name)
            if column is None:
                bins[index] = missing
            elif factor.kind is Kind.NUMBER:
                edges = np.array([threshold.edge for threshold in self.thresholds[index]])
                _count_passed(np.ascontiguousarray(column, float), edges, bins[index])
            else:
                unseen = np.where(column < 0, missing + 1, column)
                bins[index] = np.where(np.isnan(column), missing, unseen)
        return bins


@kernel_in_place(plain=4_000)
def _count_passed(values: Floats, edges: Floats, passed: Ints) -> None:
    """Each threshold meets a block of values, which the processor compares many at a time."""
    for first in range(0, len(values), _BLOCK):
        block, counts = values[first : first + _BLOCK], passed[first : first + _BLOCK]
        for i in range(len(block)):
            counts[i] = len(edges) + 1 if np.isnan(block[i]) else 0
        for threshold in range(len(edges)):
            edge = edges[threshold]
            for i in range(len(block)):
                counts[i] += block[i] >= edge


def _roundest(low: float, high: float) -> float:
    """The roundest number in (low, high], and of those the nearest to the middle."""
    top = floor(log10(max(abs(low), abs(high))))
    for power in range(top, top - 15, -1):
        for digit in (5, 1):
            middle = round((low + high) / 2 / (digit * 10.0**power))
            for multiple in (middle, middle + 1):
                number = float(f"{multiple * digit}e{power}")
                if low < number <= high:
                    return number
    return high


def _thresholds(values: Floats, cutoffs: tuple[Threshold, ...]) -> tuple[Threshold, ...]:
    known = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(known):
        return ()
    distinct = known[np.concatenate(([True], known[1:] != known[:-1]))]
    if len(distinct) <= len(_BOUNDS):
        bounds = distinct
    else:
        bounds, repeats = np.unique(known[(_BOUNDS * len(known)).astype(int)], return_counts=True)
        # A common value, such as no alcohol at all, can be set apart from its neighbours.
        common = np.searchsorted(distinct, bounds[repeats > 1])
        bounds = np.union1d(
            bounds, distinct[np.clip([common - 1, common + 1], 0, len(distinct) - 1)]
        )
    round_ones = [Threshold(_roundest(low, high)) for low, high in pairwise(bounds.tolist())]
    # Of thresholds that part the patients alike, the clinical one stays.
    by_place = {int(np.searchsorted(known, t.edge)): t for t in (*round_ones, *cutoffs)}
    return tuple(by_place[place] for place in sorted(by_place) if 0 < place < len(known))


def find_candidates(cohort: Cohort) -> Candidates:
    """Round numbers near the training patients' quantiles, and each factor's clinical cut-offs."""
    training = np.flatnonzero(~cohort.held_out)
    return Candidates(
        cohort.factors,
        tuple(
            _thresholds(cohort.values[factor.name].take(training), factor.cutoffs)
            if factor.kind is Kind.NUMBER
            else ()
            for factor in cohort.factors
        ),
    )
