"""Choosing one node's split."""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.hierarchy.rules import logrank_scores, martingale_scores
from analytics.hierarchy.tree import GUESSED, LEFT, RIGHT
from analytics.kernels import kernel

_EQUAL = 1e-9
"""Scores this close are equal, and the first candidate wins: by factor, then by threshold."""


@kernel(error_model="numpy")
def _levels_by_risk(bins: Ints, event: Bools, step: Ints, factor: int, levels: int) -> Ints:
    """Levels by rising observed over expected events, under the node's Nelson-Aalen estimate."""
    observed, expected = np.zeros(levels + 2), np.zeros(levels + 2)
    hazard, seen = 0.0, -1
    for row in range(len(event)):
        if event[row] and step[row] != seen:
            seen, j = step[row], row
            while j < len(event) and step[j] == seen:
                hazard += 1 / (len(event) - j)
                j += 1
        observed[bins[row, factor]] += event[row]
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
def _best(
    score: Floats, start: Ints, sizes: Ints, patients: int, min_size: int
) -> tuple[int, int, int, int]:
    """The winner's place among active factors (-1 if none), slot, missing side and left size."""
    top, best = 0.0, (-1, 0, 0, 0)
    for a in range(len(start) - 1):
        unknown, left = sizes[start[a + 1] - 1], 0
        for s in range(start[a], start[a + 1] - 2):
            left += sizes[s]
            for joins in range(2 if unknown else 1):
                size = left + joins * unknown
                if score[joins, s] > top + _EQUAL * (1 + top) and _big_enough(
                    size, patients, min_size
                ):
                    top, best = (
                        score[joins, s],
                        (a, int(np.int64(s)), LEFT if joins else RIGHT, size),
                    )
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
    event: Bools,
    step: Ints,
    counts: Ints,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
    inverse: Floats,
) -> tuple[int, Ints]:
    """The best factor for a node's patients, or -1, and the side that each of its bins goes to.

    `counts` is the node's patients by [factor, bin], and `known[factor]` the missing bin.
    """
    slot = np.empty(counts.shape, np.uint32)
    at_risk = np.empty(known.sum() + 2 * len(known), np.int32)
    active, start = np.empty(len(known), np.uint32), np.zeros(len(known) + 1, np.uint32)
    ascending = np.arange(counts.shape[1])
    used = 0
    for f in range(len(known)):
        order = ascending[: known[f]]
        if category[f]:
            order = _levels_by_risk(bins, event, step, f, known[f])
        stop = _make_slots(counts[f], order, len(event), min_size, slot[used], at_risk, start[used])
        if stop - start[used] > 2:
            active[used] = f
            start[used + 1] = stop
            used += 1
    active, start, sizes = active[:used], start[: used + 1], at_risk[: start[used]]
    if logrank:
        score = logrank_scores(bins, event, step, active, slot, start, sizes.copy())
        for a, own in enumerate(active):
            if category[own]:
                # Levels were ordered by the outcome, so by chance alone each adds about 1.
                score[:, start[a] : start[a + 1]] -= np.count_nonzero(counts[own, : known[own]]) - 2
    else:
        score = martingale_scores(bins, event, active, slot, start, sizes.copy(), inverse)
    a, last_left, missing, left = _best(score, start, sizes, len(event), min_size)
    if a < 0:
        return -1, np.empty(0, np.int8)
    f = int(np.int64(active[a]))
    larger = LEFT if 2 * left >= len(event) else RIGHT
    return f, _sides(counts[f, : known[f] + 2], slot[a], last_left, missing, larger, category[f])
