"""Growing the hierarchy, always splitting the node with the highest SSR next."""

import heapq

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import choose_split
from analytics.hierarchy.tree import LEFT, RIGHT, Tree
from analytics.kernels import kernel

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS, _FIRST_ROW = range(7)
_ROWS_PER_BIN = 30
"""A node this large gets its counts by subtraction, and they take less room than its rows."""


@kernel
def _events_and_ssr(event: Bools) -> tuple[int, float]:
    """SSR = sum over events of (1 - 1/Y), with Y of the node's patients still at risk."""
    events, ssr = 0, 0.0
    for row in range(len(event)):
        if event[row]:
            events += 1
            ssr += 1 - 1 / (len(event) - row)
    return events, ssr


@kernel
def _count_bins(bins: Ints, factors: int, width: int) -> Ints:
    counts = np.zeros((factors, width), np.int32)
    for row in range(len(bins)):
        for factor in range(factors):
            counts[factor, bins[row, factor]] += 1
    return counts


@kernel
def _partition(values: Ints | Bools, right: Ints, spare: Ints | Bools, width: int) -> None:
    """Move the rows listed in `right` to the end, keeping the order. A row is `width` values."""
    size, to = len(values) // width, np.uint64(right[0] * width)
    for j in range(len(right)):
        at = np.uint64(right[j] * width)
        for i in range(np.uint64(width)):
            spare[np.uint64(j * width) + i] = values[at + i]
        stop = np.uint64((right[j + 1] if j + 1 < len(right) else size) * width)
        for i in range(at + np.uint64(width), stop):
            values[to] = values[i]
            to += np.uint64(1)
    for i in range(np.uint64(len(right) * width)):
        values[to + i] = spare[i]


@kernel
def _grow(
    bins: Ints,
    event: Bools,
    step: Ints,
    origin: Ints,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
    most_leaves: int,
) -> tuple[Ints, Floats, Ints]:
    """Rearranges the first four arrays, so that each node's patients lie together in memory."""
    table, ssr = np.full((2 * most_leaves, 7), -1, np.int64), np.zeros(2 * most_leaves)
    all_sides, nodes = [np.int8(0) for _ in range(0)], 1
    inverse = 1 / np.maximum(np.arange(len(event) + 1), 1)
    words, per_row = bins.ravel().view(np.int64), bins.shape[1] // BINS_PER_WORD
    spare, going = np.empty_like(words), np.empty(len(event) + 1, np.int64)
    width = known.max() + 2 if len(known) else 0
    table[0, _PATIENTS], table[0, _FIRST_ROW] = len(event), 0
    table[0, _EVENTS], ssr[0] = _events_and_ssr(event)
    waiting, counted = [(-ssr[0], 0)], {0: _count_bins(bins, len(known), width)}
    while waiting and nodes < 2 * most_leaves - 1:
        node = heapq.heappop(waiting)[1]
        first, size = table[node, _FIRST_ROW], table[node, _PATIENTS]
        if table[node, _EVENTS] == 0 or size < 2 * min_size:
            continue
        stop = first + size
        own = bins[first:stop]
        counts = counted.pop(node) if node in counted else _count_bins(own, len(known), width)
        factor, sides = choose_split(
            own,
            event[first:stop],
            step[first:stop],
            counts,
            known,
            category,
            logrank,
            min_size,
            inverse,
        )
        if factor < 0:
            continue
        table[node, _CHILD], table[node, _FACTOR] = nodes, factor
        table[node, _SIDE_START] = len(all_sides)
        all_sides.extend(sides)
        # Moving the smaller child out leaves long runs of the larger, which copy fast.
        small = RIGHT if sides[-1] & RIGHT == LEFT else LEFT
        moved = 0
        for row in range(size):
            going[np.uint64(moved)] = row
            moved += sides[own[row, factor]] & RIGHT == small
        _partition(words[first * per_row : stop * per_row], going[:moved], spare, per_row)
        _partition(event[first:stop], going[:moved], spare.view(np.bool_), 1)
        _partition(step[first:stop], going[:moved], spare.view(np.int32), 1)
        _partition(origin[first:stop], going[:moved], spare.view(np.int32), 1)
        for side in (LEFT, RIGHT):
            start, end = (stop - moved, stop) if side == small else (first, stop - moved)
            table[nodes, _PARENT], table[nodes, _FIRST_ROW] = node, start
            table[nodes, _PATIENTS] = end - start
            table[nodes, _EVENTS], ssr[nodes] = _events_and_ssr(event[start:end])
            heapq.heappush(waiting, (-ssr[nodes], nodes))
            if side != small and size > _ROWS_PER_BIN * width:
                counted[nodes] = counts - _count_bins(bins[stop - moved : stop], len(known), width)
            nodes += 1
    return table[:nodes], ssr[:nodes].copy(), np.array(all_sides)


def grow(
    patients: Patients,
    rows: Ints,
    criterion: Criterion,
    min_size: int,
    most_leaves: int | None = None,
    also: Ints | None = None,
) -> tuple[Tree, Ints]:
    """The hierarchy of `rows`, and each patient's leaf: -1 unless among `rows` or `also`.

    Both children of a split hold at least `min_size` rows, and a node with no events is a leaf.
    `most_leaves` stops at that cut of the full hierarchy.
    """
    candidates = patients.candidates
    origin = rows.astype(np.int32)
    table, ssr, sides = _grow(
        patients.bins.take(rows, axis=0),
        patients.outcome.event[rows],
        patients.step[rows],
        origin,
        np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64),
        np.array([factor.kind is Kind.CATEGORY for factor in candidates.factors], bool),
        criterion is Criterion.LOGRANK,
        min_size,
        most_leaves or max(len(rows) // min_size, 1),
    )
    parent, child, factor, side_start, size, events, first = np.ascontiguousarray(table.T)
    tree = Tree(parent, child, factor, side_start, size, events, ssr, sides)
    leaves = np.flatnonzero(child < 0)
    leaves = leaves[np.argsort(first[leaves])]
    leaf = np.full(len(patients.bins), -1, np.int32)
    leaf[origin] = np.repeat(leaves, size[leaves])
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))[0]
    return tree, leaf
