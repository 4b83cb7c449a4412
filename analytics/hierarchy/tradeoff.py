"""Concordance at every cut, built up split by split.

For clusters A and B, let lead(A, B) be the pairs in which A's patient has the event first, minus
those in which B's does. Concordance is 1/2 + sum of sign(risk_A - risk_B) lead(A, B) / (2 pairs). A
split changes only the terms between a child and the clusters whose risk it passes.
"""

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel


@kernel(inline="always")
def _count_up_to(steps: Ints, first: int, stop: int, step: int) -> int:
    """How many of the ascending steps[first:stop] are at most `step`. Bisects without branches."""
    at, size = first, stop - first
    while size > 1:
        half = size >> 1
        at += half if steps[np.uint64(at + half - 1)] <= step else 0
        size -= half
    return at - first + (size > 0 and steps[np.uint64(at)] <= step)


@kernel(inline="always")
def _outlived(events: Ints, event_span: Ints, a: int, steps: Ints, span: Ints, b: int) -> int:
    """Pairs of an event in node a and a patient of node b at a later step."""
    first_event, event_stop, first, stop = (
        event_span[a, 0],
        event_span[a, 1],
        span[b, 0],
        span[b, 1],
    )
    pairs = 0
    if event_stop - first_event <= stop - first:
        for i in range(first_event, event_stop):
            pairs += stop - first - _count_up_to(steps, first, stop, events[i])
    else:
        for i in range(first, stop):
            pairs += _count_up_to(events, first_event, event_stop, steps[i] - 1)
    return pairs


@kernel
def _divide(
    steps: Ints, place: Ints, span: Ints, node: int, child: int, boundary: int, spare: Ints
) -> None:
    """Give a node's children their parts of its span, keeping the steps in order."""
    first, stop = span[node, 0], span[node, 1]
    left, right = np.uint32(first), np.uint32(0)
    for i in range(np.uint32(first), np.uint32(stop)):
        step, at = steps[i], place[i]
        steps[left] = spare[0, right] = step
        place[left] = spare[1, right] = at
        left, right = np.uint32(left + (at < boundary)), np.uint32(right + (at >= boundary))
    for i in range(right):
        steps[left + i], place[left + i] = spare[0, i], spare[1, i]
    span[child, 0], span[child, 1] = first, left
    span[child + 1, 0], span[child + 1, 1] = left, stop


@kernel
def _along_cuts(
    splits: Ints, first_leaf: Ints, rank: Ints, by_rank: Ints, steps: Ints, place: Ints, at: Ints
) -> Floats:
    """`place` is each patient's leaf from the left, and `at` says which patients had the event."""
    events, event_place = steps[at], place[at]
    span, event_span = np.zeros((len(rank), 2), np.int64), np.zeros((len(rank), 2), np.int64)
    span[0, 1], event_span[0, 1] = len(steps), len(events)
    pairs = _outlived(events, event_span, 0, steps, span, 0)
    if pairs == 0:
        return np.empty(0)
    rank_start = np.searchsorted(rank[by_rank], np.arange(rank.max() + 2))
    position = np.argsort(by_rank)
    is_cluster, spare = np.zeros(len(rank), np.bool_), np.empty((2, len(steps)), np.int32)
    concordance, total = np.full(len(splits) + 1, 0.5), 0
    for j, node in enumerate(splits):
        left = 2 * j + 1
        _divide(steps, place, span, node, left, first_leaf[left + 1], spare)
        _divide(events, event_place, event_span, node, left, first_leaf[left + 1], spare)
        is_cluster[position[node]] = False
        for child in (left, left + 1):
            low, high = min(rank[node], rank[child]), max(rank[node], rank[child])
            for p in range(rank_start[low], rank_start[high + 1] if low < high else 0):
                if is_cluster[p]:
                    other = by_rank[p]
                    turn = np.sign(rank[child] - rank[other]) - np.sign(rank[node] - rank[other])
                    total += turn * _outlived(events, event_span, child, steps, span, other)
                    total -= turn * _outlived(events, event_span, other, steps, span, child)
        turn = np.sign(rank[left] - rank[left + 1])
        total += turn * _outlived(events, event_span, left, steps, span, left + 1)
        total -= turn * _outlived(events, event_span, left + 1, steps, span, left)
        is_cluster[position[left]] = is_cluster[position[left + 1]] = True
        concordance[j + 1] += total / pairs / 2
    return concordance


def concordance_by_cut(
    tree: Tree, predicted: Floats, patients: Patients, rows: Ints, leaf: Ints
) -> Floats:
    """For 1, 2, ... clusters, among `rows`, whose leaves are `leaf`. Empty if no pair compares."""
    rank = np.unique(predicted, return_inverse=True)[1]
    first_leaf = tree.spans[:, 0].astype(np.int32)
    return _along_cuts(
        np.ascontiguousarray(tree.splits),
        first_leaf,
        rank,
        np.argsort(rank),
        patients.step[rows],
        first_leaf[leaf],
        np.flatnonzero(patients.outcome.event[rows]),
    )
