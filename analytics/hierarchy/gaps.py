"""A large node's patients without the event, counted by bin in each gap between two event times.

The martingale rule peels small groups off a large node dozens of times. With this table a rule need
not read the remaining patients each time, and the table is kept up by subtracting those who left.
It is [gap, word of a row, 4 x bin + place in the word], and ends in a spare row.
"""

import numpy as np

from analytics.arrays import Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.kernels import kernel_part


def gap_tables(
    bins: Ints, rows: Ints, events: Ints, moments: Ints, width: int, wanted: bool
) -> tuple[Ints, Ints, int]:
    """Room for a table at each level of the stack, each row's gap, and the most rows that get none.

    A table is the quicker to read where it has fewer cells than the patients have bins. Gap t ends
    at time t. Rows with the event, or after the last one, have gap -1.
    """
    times = int(moments[-1]) + 1 if len(events) and wanted else len(rows) + 1
    levels = (len(rows) // (times * width)).bit_length()
    gap = np.full(len(bins) if levels else 0, -1, np.int32)
    if levels:
        gap[rows[: events[-1] + 1]] = np.repeat(moments, np.diff(events, prepend=-1))
        gap[rows[events]] = -1
    shape = times + 1 if levels else 0, bins.shape[1] // BINS_PER_WORD, width * BINS_PER_WORD
    return np.empty((max(levels, 1), *shape), np.int32), gap, times * width


@kernel_part
def retabulate(
    gaps: Ints, level: int, counted: bool, bins: Ints, origin: Ints, rows: Ints, gap: Ints
) -> None:
    """Take `rows` out of the table of the level before. If `counted`, they get one of their own."""
    own, amount = gaps[level - 1 + counted], 2 * counted - 1
    times, words, cells = own.shape
    for time in range(times * counted):
        for word in range(words):
            for cell in range(cells):
                own[time, word, cell] = 0
    for i in range(len(rows)):
        row = rows[i]
        time = gap[origin[row]]
        if time >= 0:
            for word in range(words):
                for place in range(BINS_PER_WORD):
                    cell = bins[row, word * BINS_PER_WORD + place] * BINS_PER_WORD + place
                    own[time, word, cell] += amount
    for time in range(times * counted * (level > 0)):
        for word in range(words):
            for cell in range(cells):
                gaps[level - 1, time, word, cell] -= own[time, word, cell]
