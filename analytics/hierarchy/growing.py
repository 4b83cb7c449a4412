"""Growing the hierarchy, always splitting the node with the highest SSR next."""

import heapq

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import choose_split
from analytics.hierarchy.tree import RIGHT, Tree
from analytics.kernels import kernel

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS, _FIRST_ROW = range(7)


@kernel
def _events_and_ssr(event: Bools, rows: Ints) -> tuple[int, float]:
    """SSR = sum over events of (1 - 1/Y), with Y of the node's patients still at risk."""
    events, ssr = 0, 0.0
    for i in range(len(rows)):
        if event[rows[i]]:
            events += 1
            ssr += 1 - 1 / (len(rows) - i)
    return events, ssr


@kernel
def _count_bins(bins: Ints, rows: Ints, width: int) -> Ints:
    counts = np.zeros((bins.shape[1], width), np.int32)
    for row in rows:
        for factor in range(bins.shape[1]):
            counts[factor, bins[row, factor]] += 1
    return counts


@kernel
def _partition(bins: Ints, factor: int, sides: Ints, rows: Ints, spare: Ints) -> int:
    """Move the left child's rows to the front, keeping time order. Returns how many they are."""
    left = right = np.uint32(0)
    for row in rows:
        goes_right = np.uint32(sides[bins[row, factor]] & RIGHT)
        rows[left] = spare[right] = row
        left, right = np.uint32(left + 1 - goes_right), np.uint32(right + goes_right)
    for i in range(right):
        rows[left + i] = spare[i]
    return np.int64(left)  # type: ignore[return-value]


@kernel
def _grow(
    bins: Ints,
    event: Bools,
    step: Ints,
    rows: Ints,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
    most_leaves: int,
) -> tuple[Ints, Floats, Ints, Ints]:
    table, ssr = np.full((2 * most_leaves, 7), -1, np.int64), np.zeros(2 * most_leaves)
    all_sides, nodes = [np.int8(0) for _ in range(0)], 1
    spare, inverse = np.empty_like(rows), 1 / np.maximum(np.arange(len(rows) + 1), 1)
    width = known.max() + 2 if len(known) else 0
    table[0, _PATIENTS], table[0, _FIRST_ROW] = len(rows), 0
    table[0, _EVENTS], ssr[0] = _events_and_ssr(event, rows)
    waiting = [(-ssr[0], 0)]
    while waiting and nodes < 2 * most_leaves - 1:
        node = heapq.heappop(waiting)[1]
        first, size = table[node, _FIRST_ROW], table[node, _PATIENTS]
        if table[node, _EVENTS] == 0 or size < 2 * min_size:
            continue
        own = rows[first : first + size]
        counts = _count_bins(bins, own, width)
        factor, sides = choose_split(
            bins, event, step, own, counts, known, category, logrank, min_size, inverse
        )
        if factor < 0:
            continue
        table[node, _CHILD], table[node, _FACTOR] = nodes, factor
        table[node, _SIDE_START] = len(all_sides)
        all_sides.extend(sides)
        left = _partition(bins, factor, sides, own, spare)
        for start, stop in ((first, first + left), (first + left, first + size)):
            table[nodes, _PARENT], table[nodes, _FIRST_ROW] = node, start
            table[nodes, _PATIENTS] = stop - start
            table[nodes, _EVENTS], ssr[nodes] = _events_and_ssr(event, rows[start:stop])
            heapq.heappush(waiting, (-ssr[nodes], nodes))
            nodes += 1
    leaf = np.full(len(bins), -1, np.int32)
    for node in range(nodes):
        if table[node, _CHILD] < 0:
            first = table[node, _FIRST_ROW]
            for row in rows[first : first + table[node, _PATIENTS]]:
                leaf[row] = node
    return table[:nodes], ssr[:nodes].copy(), np.array(all_sides), leaf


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
    table, ssr, sides, leaf = _grow(
        patients.bins,
        patients.outcome.event,
        patients.step,
        rows.astype(np.uint32),
        np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64),
        np.array([factor.kind is Kind.CATEGORY for factor in candidates.factors], bool),
        criterion is Criterion.LOGRANK,
        min_size,
        most_leaves or max(len(rows) // min_size, 1),
    )
    parent, child, factor, side_start, size, events, _ = np.ascontiguousarray(table.T)
    tree = Tree(parent, child, factor, side_start, size, events, ssr, sides)
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))[0]
    return tree, leaf
