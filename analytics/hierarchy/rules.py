"""The split rules: kernels that score every candidate split of a node in one pass.

They read the node's `rows` of `bins`, in time order. `events` are the places among them of those
with the event, and `moments` number their times. `gaps` is the node's table from gaps.py, or empty.

Bins are first merged into slots, so that each boundary between a factor's slots is a candidate.
Factor f has slots `start[f]` to `start[f + 1] - 1`, the last for missing, and candidates from
`first[f]` on. Where some of its values are missing, each boundary is two candidates: missing on the
right, then on the left. `at_risk` holds each slot's patients, and is used up.

Unsigned indices spare numba its check for negative ones. A constant is passed as `np.int64`, or
numba would compile the callee again for it.
"""

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.kernels import kernel_part

_WORDS_AT_ONCE = 4
"""So many factors' sums stay in the fastest cache, through all of a node's event times."""

_EVENT = 1 << 32
"""One event, in a count whose lower half is patients: both are then summed at once."""


@kernel_part(forceinline=True)
def _add(
    bins: Ints, skip: int, rows: Ints, first: int, stop: int, slot: Ints, counts: Ints, amount: int
) -> None:
    """Add to the count of every slot of `rows[first:stop]`.

    `slot` is [word of a row after `skip`, 4 x bin + place in the word]. The inner loops have a
    fixed length, so that the compiler unrolls them.
    """
    per_word = np.uint64(BINS_PER_WORD)
    for at in range(np.uint64(first), np.uint64(stop)):
        own = bins[rows[at], np.uint64(skip) * per_word :]
        for word in range(np.uint64(_WORDS_AT_ONCE)):
            if word < np.uint64(len(slot)):
                for i in range(per_word):
                    counts[slot[word, own[word * per_word + i] * per_word + i]] += amount


@kernel_part(inline="always")
def _leave(gaps: Ints, skip: int, first: int, stop: int, slot: Ints, at_risk: Ints) -> None:
    """Take away the patients in gaps `first` to `stop` - 1, which are added up in the last row."""
    total = len(gaps) - 1
    for word in range(len(slot) if first < stop else 0):
        own = np.uint64(skip + word)
        for i in range(slot.shape[1]):
            gaps[total, own, i] = gaps[first, own, i]
        for gap in range(np.uint64(first + 1), np.uint64(stop)):
            for i in range(slot.shape[1]):
                gaps[total, own, i] += gaps[gap, own, i]
        for i in range(slot.shape[1]):
            at_risk[slot[word, i]] -= gaps[total, own, i]


@kernel_part(forceinline=True)
def sum_left(counts: Ints, start: Ints, first: Ints, left: Ints) -> None:
    """Fill `left` with the sum of the slots' counts on the left of each candidate."""
    one = np.uint64(1)
    for f in range(len(start) - 1):
        missing, at, total = start[f + 1] - one, first[f], 0
        if first[f + 1] - at < missing - start[f]:
            for s in range(start[f], missing - one):
                total += counts[s]
                left[at] = total
                at += one
        else:
            unknown = counts[missing]
            for s in range(start[f], missing - one):
                total += counts[s]
                left[at], left[at + one] = total, total + unknown
                at += one + one


@kernel_part(inline="always")
def _martingale(left: Ints, d: int, y: int, score: Floats) -> None:
    """G = H_left(end) + H_right(end) - H(end): the fall in the sum of squared martingale residuals.

    Each event adds 1/Y to the H of its own side, Y being those still at risk there. Of tied events,
    those on the left are taken first.
    """
    for j in range(d):
        parent = 1 / (y - j)
        for c in range(len(left)):
            events, patients = left[c] >> 32, left[c] & (_EVENT - 1)
            score[c] += (
                1 / np.int32(patients - j if j < events else y - patients - j + events) - parent
            )


@kernel_part(inline="always")
def _logrank(left: Ints, d: int, y: int, excess: Floats, variance: Floats) -> None:
    """The statistic is U^2 / V. Of the d events and Y at risk, d_left and L are on the left:

    U = sum of (d_left - d L/Y), and V = sum of d (Y - d)/(Y - 1) x L (Y - L)/Y^2.
    """
    share, weight = d / y, d * (y - d) / (y - (y > 1)) / (np.float64(y) * y)
    for c in range(len(left)):
        events, patients = left[c] >> 32, left[c] & (_EVENT - 1)
        excess[c] += np.int32(events) - share * np.int32(patients)
        variance[c] += weight * np.int32(patients) * np.int32(y - patients)


@kernel_part
def scores(
    bins: Ints,
    rows: Ints,
    events: Ints,
    moments: Ints,
    gaps: Ints,
    slot: Ints,
    start: Ints,
    first: Ints,
    at_risk: Ints,
    logrank: bool,
    left: Ints,
    score: Floats,
    variance: Floats,
) -> None:
    """Fill in each candidate's `score`, summed over the node's event times."""
    for c in range(len(score)):
        score[c] = variance[c] = 0.0
    for skip in range(0, len(slot), _WORDS_AT_ONCE):
        factors = slice(skip * BINS_PER_WORD, (skip + _WORDS_AT_ONCE) * BINS_PER_WORD + 1)
        own, starts, firsts = slot[skip : skip + _WORDS_AT_ONCE], start[factors], first[factors]
        some = slice(np.int64(firsts[0]), np.int64(firsts[-1]))
        event, gone, gap = np.int64(0), np.int64(0), np.int64(0)
        while event < len(events):
            place, d = events[event], tied(moments, event)
            if len(gaps):
                _leave(gaps, skip, gap, moments[event] + 1, own, at_risk)
            else:
                _add(bins, skip, rows, gone, place, own, at_risk, np.int64(-1))
            _add(bins, skip, rows, place, place + d, own, at_risk, np.int64(_EVENT))
            sum_left(at_risk, starts, firsts, left)
            _add(bins, skip, rows, place, place + d, own, at_risk, np.int64(-_EVENT - 1))
            if logrank:
                _logrank(left[some], d, len(rows) - place, score[some], variance[some])
            else:
                _martingale(left[some], d, len(rows) - place, score[some])
            event, gone, gap = event + d, place + d, moments[event] + 1
    for c in range(len(score) * logrank):
        score[c] = score[c] * score[c] / variance[c] if variance[c] > 0 else 0.0


@kernel_part
def guided_scores(
    by_slot: Floats,
    total: float,
    start: Ints,
    first: Ints,
    left: Ints,
    patients: int,
    score: Floats,
) -> None:
    """Each candidate's M_left log(M_left / N_left) + M_right log(M_right / N_right) - M log(M / N).

    N counts patients, and M is the events that the smooth model expects, here `by_slot`.
    """
    sum_left(by_slot, start, first, score)
    for c in range(len(score)):
        m, n, score[c] = score[c], left[c], 0.0
        for _ in range(2):
            if m > 1e-9 and n > 0:
                score[c] += m * np.log(m * patients / (n * total))
            m, n = total - m, patients - n


@kernel_part(inline="always")
def tied(moments: Ints, event: int) -> int:
    """How many events, from this one on, are at its time."""
    stop = event + 1
    while stop < len(moments) and moments[stop] == moments[event]:
        stop += 1
    return stop - event
