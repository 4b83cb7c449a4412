"""A large node's patients without the event, counted by bin in each gap between two event times.

The martingale rule peels small groups off a large node dozens of times. With this table a rule need
not read the remaining patients each time, and the table is kept up by subtracting those who left.
It is [gap, word of a row, 4 x bin + place in the word], and ends in a spare row.
"""

import numpy as np

from analytics.arrays import Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.kernels import kernel


@kernel
def gap_of_rows(rows: Ints, events: Ints, moments: Ints) -> tuple[Ints, int]:
    """Each row's gap, and the number of event times. Gap t ends at time t.

    Rows with the event, or after the last one, have gap -1.
    """
    gap, first = np.full(rows[-1] + 1, -1, np.int32), 0
    for event, place in enumerate(events):
        for row in rows[first:place]:
            gap[row] = moments[event]
        first = place + 1
    return gap, moments[-1] + 1 if len(events) else 0


@kernel
def worth_a_table(patients: int, times: int, width: int) -> bool:
    """Where the table has fewer cells than the patients have bins, it is the quicker to read."""
    return times * width < patients


@kernel
def tabulate(gaps: Ints, bins: Ints, origin: Ints, rows: Ints, gap: Ints, amount: int) -> None:
    for row in rows:
        own = gap[origin[row]]
        if own >= 0:
            for word in range(gaps.shape[1]):
                for place in range(BINS_PER_WORD):
                    cell = bins[row, word * BINS_PER_WORD + place] * BINS_PER_WORD + place
                    gaps[own, word, cell] += amount


@kernel
def gap_table(bins: Ints, origin: Ints, rows: Ints, gap: Ints, times: int, width: int) -> Ints:
    """Empty unless it is worth making."""
    if not worth_a_table(len(rows), times, width):
        return np.zeros((0, 0, 0), np.int32)
    gaps = np.zeros((times + 1, bins.shape[1] // BINS_PER_WORD, width * BINS_PER_WORD), np.int32)
    tabulate(gaps, bins, origin, rows, gap, 1)
    return gaps
