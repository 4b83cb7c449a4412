"""Choosing one node's split."""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.hierarchy.rules import guided_scores, scores, sum_left, tied
from analytics.hierarchy.tree import GUESSED, LEFT, RIGHT
from analytics.kernels import kernel

_EQUAL = 1e-9
"""Scores this close are equal, and the first candidate wins: by factor, then by threshold."""

LIST_OF_LEVELS = 0.7
"""A list of codes or hospitals keeps this share of its score: a measurement wins a close call."""


@kernel(error_model="numpy")
def _levels_by_risk(
    bins: Ints, rows: Ints, events: Ints, moments: Ints, factor: int, levels: int
) -> Ints:
    """Levels by rising observed over expected events, under the node's Nelson-Aalen estimate."""
    observed, expected = np.zeros(levels + 2), np.zeros(levels + 2)
    hazard, event = 0.0, 0
    for place, row in enumerate(rows):
        if event < len(events) and place == events[event]:
            for own in range(place, place + tied(moments, event)):
                hazard += 1 / (len(rows) - own)
                observed[bins[rows[own], factor]] += 1
                event += 1
        expected[bins[row, factor]] += hazard
    return np.argsort((observed / np.maximum(expected, 1e-300))[:levels], kind="mergesort")


@kernel(inline="always")
def _big_enough(left: int, patients: int, min_size: int) -> bool:
    return min_size <= left <= patients - min_size


@kernel
def _make_slots(
    counts: Ints, order: Ints, patients: int, min_size: int, slot: Ints, at_risk: Ints, first: int
) -> int:
    """Merge a factor's bins into slots from `first` on. Returns the slot after its last."""
    unknown = counts[len(order)]
    s, left, may_split = first, 0, False
    at_risk[s] = 0
    for b in order:
        if may_split and counts[b]:
            s += 1
            at_risk[s] = 0
        slot[b] = s
        at_risk[s] += counts[b]
        left += counts[b]
        may_split = left > 0 and (
            _big_enough(left, patients, min_size) or _big_enough(left + unknown, patients, min_size)
        )
    slot[len(order)], at_risk[s + 1] = s + 1, unknown
    return s + 2


@kernel
def _best(score: Floats, left: Ints, patients: int, min_size: int) -> int:
    """The winning candidate, or -1."""
    bar, best = _EQUAL, -1
    for c in range(len(score)):
        if score[c] > bar and _big_enough(left[c], patients, min_size):
            bar, best = score[c] + _EQUAL * (1 + score[c]), c
    return best


@kernel
def _sides(
    counts: Ints, slot: Ints, last_left: int, missing: int, larger: int, category: bool
) -> Ints:
    """Where each bin goes. What the node did not see in training follows the larger child."""
    known = len(counts) - 2
    sides = np.full(len(counts), larger + GUESSED, np.int8)
    for b in range(known):
        if counts[b] or not category:
            sides[b] = LEFT if slot[b] <= last_left else RIGHT
    if counts[known]:
        sides[known] = missing
    if not category:
        # Several thresholds may part this node's patients alike: take the middle one.
        high = low = np.argmax(sides[:known])
        while counts[low - 1] == 0:
            low -= 1
        sides[(low + high) // 2 : high] = RIGHT
    return sides


@kernel
def choose_split(
    bins: Ints,
    rows: Ints,
    events: Ints,
    moments: Ints,
    gaps: Ints,
    counts: Ints,
    sums: Floats,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
) -> tuple[int, Ints]:
    """The best factor for a node's patients, or -1, and the side that each of its bins goes to.

    The first five are as the rules read them. `counts` is the patients by [factor, bin], and
    `known[factor]` is the missing bin. `sums` is empty unless the rule is the guided one, and
    `category` marks the factors whose levels have no order.
    """
    patients, width = len(rows), counts.shape[1]
    # Slot 0 is for the bins that pad a row.
    slot = np.zeros((bins.shape[1] // BINS_PER_WORD, width * BINS_PER_WORD), np.uint32)
    at_risk = np.zeros(known.sum() + 2 * len(known) + 1, np.int64)
    start, first = np.ones(len(known) + 1, np.uint64), np.zeros(len(known) + 1, np.uint64)
    ascending = np.arange(width)
    for f in range(len(known)):
        order = ascending[: known[f]]
        if category[f] and len(sums):
            rates = sums[f, : known[f]] / np.maximum(counts[f, : known[f]], 1)
            order = np.argsort(rates, kind="mergesort")
        elif category[f]:
            order = _levels_by_risk(bins, rows, events, moments, f, known[f])
        own, begin = (
            slot[f // BINS_PER_WORD, f % BINS_PER_WORD :: BINS_PER_WORD],
            np.int64(start[f]),
        )
        stop = _make_slots(counts[f], order, patients, min_size, own, at_risk, begin)
        start[f + 1] = stop
        first[f + 1] = np.int64(first[f]) + (stop - begin - 2) * (2 if counts[f, known[f]] else 1)
    left = np.empty(first[-1], np.int64)
    sum_left(at_risk, start, first, left)
    if len(sums):
        score = guided_scores(sums, slot, start, first, known, left, patients)
    else:
        score = scores(bins, rows, events, moments, gaps, slot, start, first, at_risk, logrank)
    for f in range(len(known)):
        if category[f] and known[f] > 2 and (logrank or len(sums)):
            # Log-rank orders levels by the outcome, so by chance alone each adds about 1.
            chance = logrank * (np.count_nonzero(counts[f, : known[f]]) - 2)
            for c in range(first[f], first[f + 1]):
                score[c] = (score[c] - chance) * LIST_OF_LEVELS
    best = _best(score, left, patients, min_size)
    if best < 0:
        return -1, np.empty(0, np.int8)
    f = int(np.count_nonzero(first <= best)) - 1
    boundary, joins = divmod(best - np.int64(first[f]), 2 if counts[f, known[f]] else 1)
    return f, _sides(
        counts[f, : known[f] + 2],
        slot[f // BINS_PER_WORD, f % BINS_PER_WORD :: BINS_PER_WORD],
        np.int64(start[f]) + boundary,
        LEFT if joins else RIGHT,
        LEFT if 2 * left[best] >= patients else RIGHT,
        category[f],
    )
