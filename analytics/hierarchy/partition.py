"""Dividing a node's patients between its children, and keeping each child's close in memory."""

import numpy as np

from analytics.arrays import Ints
from analytics.kernels import kernel

_CACHED_BYTES = 200_000
"""Bins that take less room than this stay in the cache however they are read."""


@kernel
def partition(
    rows: Ints, events: Ints, moments: Ints, column: Ints, moves: Ints, spare: Ints
) -> tuple[int, int]:
    """Put last, in order, the rows and events whose bin in `column` moves. Returns how many stay.

    Each side's `events` then count from its own first row. A row is written to both sides, since a
    branch would be mispredicted.
    """
    aside = np.empty((2, len(events)), np.int64)
    stay, away, events_stay, gone = np.uint64(0), np.uint64(0), 0, 0
    for event in range(len(events) + 1):
        stop = events[event] + 1 if event < len(events) else len(rows)
        goes = np.uint64(0)
        for place in range(np.uint64(gone), np.uint64(stop)):
            row = rows[place]
            goes = np.uint64(moves[column[row]])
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
    return int(np.int64(stay)), events_stay


@kernel
def compacted(bins: Ints, origin: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """`bins` and `origin`; or, where `rows` are few among them, copies that `rows` now number."""
    if 3 * len(rows) > len(bins) or bins.nbytes < _CACHED_BYTES:
        return bins, origin
    words = bins.view(np.int64)
    own, own_origin = np.empty((len(rows), words.shape[1]), np.int64), origin[rows]
    # A word at a time: the shorter the loop, the more of its reads from memory overlap.
    for first in range(0, len(rows), 256):
        for word in range(words.shape[1]):
            for i in range(np.uint64(first), np.uint64(min(first + 256, len(rows)))):
                own[i, word] = words[rows[i], word]
    for i in range(len(rows)):
        rows[i] = i
    return own.view(np.uint16), own_origin
