"""Choosing one node's split."""

from typing import NamedTuple

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.hierarchy.rules import guided_scores, scores, sum_left, tied
from analytics.hierarchy.tree import GUESSED, LEFT, RIGHT
from analytics.kernels import kernel_part

_EQUAL = 1e-9
"""Scores this close are equal, and the first candidate wins: by factor, then by threshold."""

LIST_OF_LEVELS = 0.7
"""A list of codes or hospitals keeps this share of its score: a measurement wins a close call."""


class Room(NamedTuple):
    """What a choice is worked out in. The rules describe the first four."""

    slot: Ints
    start: Ints
    first: Ints
    at_risk: Ints
    whole: Ints
    real: Floats

    @classmethod
    def of(cls, known: Ints, words: int, width: int) -> "Room":
        # Slot 0 is for the bins that pad a row.
        slot = np.zeros((words, width * BINS_PER_WORD), np.uint32)
        start, first = np.ones(len(known) + 1, np.uint64), np.zeros(len(known) + 1, np.uint64)
        slots = int(known.sum()) + 2 * len(known) + 1
        whole, real = np.zeros((2, 2 * slots), np.int64), np.zeros((3, 2 * slots))
        return cls(slot, start, first, np.zeros(slots, np.int64), whole, real)


@kernel_part
def _level_rates(
    column: Ints, rows: Ints, events: Ints, moments: Ints, rate: Floats, expected: Floats
) -> None:
    """Each level's observed over expected events in billionths, by the node's Nelson-Aalen."""
    for level in range(len(rate)):
        rate[level] = expected[level] = 0.0
    hazard, event = 0.0, 0
    for place in range(len(rows)):
        if event < len(events) and place == events[event]:
            for own in range(place, place + tied(moments, event)):
                hazard += 1 / (len(rows) - own)
                rate[column[rows[own]]] += 1
                event += 1
        expected[column[rows[place]]] += hazard
    for level in range(len(rate)):
        # Rounded, so that the order of two equal levels does not hang on the last bit.
        rate[level] = np.rint(1e9 * rate[level] / (expected[level] if expected[level] else 1.0))


@kernel_part
def _sort(order: Ints, rate: Floats) -> None:
    """By rate, then by level. Shell's sort, since numba's own takes seconds to compile."""
    step = len(order)
    while step > 1:
        step = (step + 2) // 3
        for i in range(step, len(order)):
            level, at = order[i], i
            while at >= step:
                other = order[at - step]
                if rate[other] < rate[level] or (rate[other] == rate[level] and other < level):
                    break
                order[at], at = other, at - step
            order[at] = level


@kernel_part(inline="always")
def _big_enough(left: int, patients: int, min_size: int) -> bool:
    return (min_size <= left) & (left <= patients - min_size)


@kernel_part
def _make_slots(
    counts: Ints, order: Ints, patients: int, min_size: int, slot: Ints, at_risk: Ints, first: int
) -> int:
    """Merge a factor's bins into slots from `first` on. Returns the slot after its last."""
    unknown = counts[len(order)]
    s, left, may_split = first, 0, False
    at_risk[s] = 0
    for i in range(len(order)):
        b = order[i]
        if may_split and counts[b]:
            s += 1
            at_risk[s] = 0
        slot[b] = s
        at_risk[s] += counts[b]
        left += counts[b]
        may_split = left > 0 and (
            _big_enough(left, patients, min_size) | _big_enough(left + unknown, patients, min_size)
        )
    slot[len(order)], at_risk[s + 1] = s + 1, unknown
    return s + 2


@kernel_part
def _sides(
    counts: Ints, slot: Ints, last_left: int, missing: int, larger: int, category: bool, sides: Ints
) -> None:
    """Where each bin goes. What the node did not see in training follows the larger child."""
    known, low, high = len(counts) - 2, 0, 0
    for b in range(known + 2):
        sides[b] = larger + GUESSED
        if b < known and (counts[b] or not category):
            sides[b] = LEFT if slot[b] <= last_left else RIGHT
            if sides[b] == LEFT:
                low, high = b + 1 if counts[b] else low, b + 1
    if counts[known]:
        sides[known] = missing
    # Several thresholds may part this node's patients alike: take the middle one.
    for b in range(high if category else (low + high) // 2, high):
        sides[b] = RIGHT


@kernel_part(inline="always")
def choose_split(
    bins: Ints,
    rows: Ints,
    events: Ints,
    moments: Ints,
    gaps: Ints,
    counts: Ints,
    sums: Floats,
    due: float,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
    room: Room,
    sides: Ints,
) -> int:
    """The best factor for a node's patients, or -1. Fills in the side that each bin goes to.

    The first five are as the rules read them. `counts` is the patients by [factor, bin], and
    `known[factor]` is the missing bin. `sums`, in all `due`, is their expected events, and empty
    unless the rule is the guided one. `category` marks the factors whose levels have no order.
    """
    slot, start, first, at_risk, whole, real = room
    patients, guided, by_slot = len(rows), len(sums) > 0, real[2]
    for f in range(len(known)):
        order, rate = whole[1, : known[f]], real[0, : known[f] + 1]
        for b in range(known[f]):
            order[b] = b
        if category[f] and (guided or known[f] > 2):  # Two levels part the patients in one way.
            if guided:
                for b in range(known[f]):
                    rate[b] = sums[f, b] / (counts[f, b] + (counts[f, b] == 0))
            else:
                _level_rates(bins[:, f], rows, events, moments, rate, real[1])
            _sort(order, rate)
        own = slot[f // BINS_PER_WORD, f % BINS_PER_WORD :: BINS_PER_WORD]
        begin = np.int64(start[f])
        stop = _make_slots(counts[f], order, patients, min_size, own, at_risk, begin)
        start[f + 1] = stop
        first[f + 1] = np.int64(first[f]) + (stop - begin - 2) * (1 + (counts[f, known[f]] > 0))
        if guided:
            for s in range(begin, stop):
                by_slot[s] = 0.0
            for b in range(known[f] + 1):
                by_slot[own[b]] += sums[f, b]
    size = np.int64(first[-1])
    left, score, variance = whole[0, :size], real[0, :size], real[1, :size]
    sum_left(at_risk, start, first, left)
    if guided:
        guided_scores(by_slot, due, start, first, left, patients, score)
    else:
        spare = whole[1, :size]
        scores(
            bins,
            rows,
            events,
            moments,
            gaps,
            slot,
            start,
            first,
            at_risk,
            logrank,
            spare,
            score,
            variance,
        )
    bar, best, factor = _EQUAL, -1, -1
    for f in range(len(known)):
        chance, share = 0, 1.0
        if category[f] and known[f] > 2 and (logrank or guided):
            # Log-rank orders levels by the outcome, so by chance alone each adds about 1.
            chance, share = -2 * logrank, LIST_OF_LEVELS
            for b in range(known[f] * logrank):
                chance += counts[f, b] > 0
        for c in range(np.int64(first[f]), np.int64(first[f + 1])):
            worth = (score[c] - chance) * share
            if worth > bar and _big_enough(left[c], patients, min_size):
                bar, best, factor = worth + _EQUAL * (1 + worth), c, f
    if factor >= 0:
        place, twice = best - np.int64(first[factor]), np.int64(counts[factor, known[factor]] > 0)
        _sides(
            counts[factor, : known[factor] + 2],
            slot[factor // BINS_PER_WORD, factor % BINS_PER_WORD :: BINS_PER_WORD],
            np.int64(start[factor]) + (place >> twice),
            LEFT if place & twice else RIGHT,
            LEFT if 2 * left[best] >= patients else RIGHT,
            category[factor],
            sides,
        )
    return factor
