"""Dividing a node's patients between its children, in place and in time order."""

import numpy as np

from analytics.arrays import Bools, Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.kernels import kernel

_BLOCK = 512
"""Rows that stay in the fastest cache while each of their words is moved."""


@kernel
def partition(
    bins: Ints,
    origin: Ints,
    size: int,
    spare: int,
    events: Ints,
    moments: Ints,
    factor: int,
    moves: Bools,
) -> tuple[int, int]:
    """Of the first `size` rows, put last those whose bin of `factor` `moves`; likewise the events.

    They wait in the rows from `spare` on. Each side's `events` then count from its own first row.
    Returns how many rows and how many events stayed.
    """
    words, per_row = bins.ravel().view(np.int64), np.uint64(bins.shape[1] // BINS_PER_WORD)
    to, aside = np.empty(_BLOCK, np.uint64), np.empty((2, len(events)), np.int64)
    stay, away, event, events_stay = np.uint64(0), np.uint64(spare), 0, 0
    for block in range(0, size, _BLOCK):
        first, rows = np.uint64(block), np.uint64(min(_BLOCK, size - block))
        for i in range(rows):
            # Arithmetic, since a branch here would be mispredicted.
            goes = np.uint64(moves[bins[first + i, np.uint64(factor)]])
            to[i] = stay + goes * (away - stay)
            origin[to[i]] = origin[first + i]
            stay, away = stay + np.uint64(1) - goes, away + goes
        for word in range(per_row):
            for i in range(rows):
                words[to[i] * per_row + word] = words[(first + i) * per_row + word]
        while event < len(events) and events[event] < block + _BLOCK:
            row = np.int64(to[events[event] - block])
            events[events_stay], moments[events_stay] = row, moments[event]
            aside[0, event - events_stay], aside[1, event - events_stay] = (
                row - spare,
                moments[event],
            )
            event, events_stay = event + 1, events_stay + (row < spare)
    moved = away - np.uint64(spare)
    for i in range(moved):
        origin[stay + i] = origin[np.uint64(spare) + i]
    for i in range(moved * per_row):
        words[stay * per_row + i] = words[np.uint64(spare) * per_row + i]
    for event in range(events_stay, len(events)):
        events[event], moments[event] = aside[0, event - events_stay], aside[1, event - events_stay]
    return int(np.int64(stay)), events_stay
