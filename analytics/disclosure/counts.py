"""Rules for single counts, and for counts that add up to a known total."""

from typing import Any

import numpy as np

from analytics.arrays import Bools, Ints

SMALLEST_GROUP = 11
REDACTED_UP_TO = 7
ROUNDED_TO = 5
SMALLEST_ROUNDED_GROUP = 13
"""The least that rounds to 15. A rounded 10 could stand for a group of 8."""


def is_small(counts: Any) -> Bools:
    """A group of nobody describes nobody."""
    return (np.asarray(counts) > 0) & (np.asarray(counts) < SMALLEST_GROUP)


def rounded(counts: Any) -> Ints:
    """To the nearest five, with 0 for a redacted count."""
    counts = np.asarray(counts, dtype=np.int64)
    nearest = (counts + ROUNDED_TO // 2) // ROUNDED_TO * ROUNDED_TO
    return np.where(counts <= REDACTED_UP_TO, 0, nearest)


def rounded_group(patients: Any) -> Ints:
    """As `rounded`, with 0 also for a group that could be too small to describe."""
    return np.where(np.asarray(patients) < SMALLEST_ROUNDED_GROUP, 0, rounded(patients))


def withheld(counts: Any, least: int = SMALLEST_GROUP) -> Bools:
    """The small parts of a total, with the next smallest if they need it to reach `least`.

    The total less the rest then gives no small group. If all together are too few, the caller must
    hide the total too.
    """
    counts = np.asarray(counts, dtype=np.int64)
    hidden = counts < least
    if not counts[hidden].any():
        return np.zeros(len(counts), dtype=bool)
    if counts[hidden].sum() < least and not hidden.all():
        hidden[np.flatnonzero(~hidden)[np.argmin(counts[~hidden])]] = True
    return hidden
