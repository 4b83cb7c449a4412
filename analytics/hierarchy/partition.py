"""Dividing a node's patients between its children, and keeping each child's close in memory."""

import numpy as np

from analytics.arrays import Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.hierarchy.tree import RIGHT
from analytics.kernels import kernel_part

_CACHED_BINS = 100_000
"""Fewer bins than this stay in the cache however they are read."""


@kernel_part
def partition(
    rows: Ints,
    events: Ints,
    moments: Ints,
    column: Ints,
    sides: Ints,
    side: int,
    spare: Ints,
    aside: Ints,
) -> tuple[np.int64, int]:
    """Put last, in order, the rows and events whose bin goes to `side`. Returns how many stay.

    Each side's `events` then count from its own first row. A row is written to both sides, since a
    branch would be mispredicted.
    """
    stay, away, events_stay, gone = np.uint64(0), np.uint64(0), 0, 0
    for event in range(len(events) + 1):
        stop = events[event] + 1 if event < len(events) else len(rows)
        goes = np.uint64(0)
        for place in range(np.uint64(gone), np.uint64(stop)):
            row = rows[place]
            goes = np.uint64((sides[column[row]] & RIGHT) == side)
            rows[stay] = spare[away] = row
            stay, away = stay + np.uint64(1) - goes, away + goes
        if event < len(events):
            moment, events_away = moments[event], event - events_stay
            events[events_stay], moments[events_stay] = np.int64(stay) - 1, moment
            aside[0, events_away], aside[1, events_away] = np.int64(away) - 1, moment
            events_stay, gone = events_stay + (goes == 0), stop
    for i in range(away):
        rows[stay + i] = spare[i]
    for event in range(events_stay, len(events)):
        events[event], moments[event] = aside[0, event - events_stay], aside[1, event - events_stay]
    return np.int64(stay), events_stay


@kernel_part(inline="always")
def scattered(rows: int, among: int, factors: int) -> bool:
    """Whether rows are so few among their block of bins that a copy is the quicker to read."""
    return 3 * rows <= among and among * factors >= _CACHED_BINS


@kernel_part
def compact(bins: Ints, origin: Ints, rows: Ints, own: Ints, own_origin: Ints) -> None:
    """Copy the bins of `rows`, and their origins. `rows` then number the copies."""
    # A word at a time: the shorter the loop, the more of its reads from memory overlap.
    for first in range(0, len(rows), 256):
        stop = first + 256 if first + 256 < len(rows) else len(rows)
        for word in range(np.uint64(bins.shape[1] // BINS_PER_WORD)):
            at = word * np.uint64(BINS_PER_WORD)
            for i in range(np.uint64(first), np.uint64(stop)):
                source, copy = bins[rows[i], at:], own[i, at:]
                copy[0], copy[1], copy[2], copy[3] = source[0], source[1], source[2], source[3]
    for i in range(len(rows)):
        own_origin[i], rows[i] = origin[rows[i]], i
