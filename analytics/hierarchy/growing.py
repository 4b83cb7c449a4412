"""Growing the hierarchy, always splitting the node with the highest SSR next."""

import heapq

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.gaps import gap_of_rows, gap_table, tabulate, worth_a_table
from analytics.hierarchy.partition import partition
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import choose_split
from analytics.hierarchy.tree import LEFT, RIGHT, Tree
from analytics.kernels import kernel

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS, _FIRST_ROW, _FIRST_EVENT = range(8)
_ROWS_PER_BIN = 10
"""A node this large gets its counts by subtraction, and they take less room than its rows."""


@kernel
def _ssr(events: Ints, patients: int) -> float:
    """SSR = sum over events of (1 - 1/Y), with Y of the node's patients still at risk."""
    ssr = 0.0
    for row in events:
        ssr += 1 - 1 / (patients - row)
    return ssr


@kernel
def _count_bins(bins: Ints, factors: int, width: int) -> Ints:
    counts = np.zeros((factors, width), np.int32)
    for row in range(len(bins)):
        for factor in range(factors):
            counts[factor, bins[row, factor]] += 1
    return counts


@kernel
def _grow(
    bins: Ints,
    origin: Ints,
    events: Ints,
    moments: Ints,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
    most_leaves: int,
) -> tuple[Ints, Floats, Ints]:
    """Rearranges the first four arrays, so that each node's patients and events lie together.

    `events` are rows, counted from their node's first. `bins` and `origin` end in spare rows, half
    as many as the patients.
    """
    table, ssr = np.full((2 * most_leaves, 8), -1, np.int64), np.zeros(2 * most_leaves)
    all_sides, nodes, patients = [np.int8(0) for _ in range(0)], 1, (2 * len(origin) + 2) // 3
    width = known.max() + 2 if len(known) else 1
    table[0, _PATIENTS], table[0, _EVENTS], table[0, _FIRST_ROW:] = patients, len(events), 0
    ssr[0] = _ssr(events, patients)
    waiting, counted = [(-ssr[0], 0)], {0: _count_bins(bins[:patients], len(known), width)}
    gap, times = gap_of_rows(origin, events, moments)
    no_gaps = np.zeros((0, 0, 0), np.int32)
    tabled = {0: no_gaps}
    while waiting and nodes < 2 * most_leaves - 1:
        node = heapq.heappop(waiting)[1]
        first, size = table[node, _FIRST_ROW], table[node, _PATIENTS]
        if table[node, _EVENTS] == 0 or size < 2 * min_size:
            continue
        first_event = table[node, _FIRST_EVENT]
        own, own_events = bins[first : first + size], events[first_event:][: table[node, _EVENTS]]
        own_moments = moments[first_event:][: len(own_events)]
        counts = counted.pop(node) if node in counted else _count_bins(own, len(known), width)
        gaps = tabled.pop(node) if node in tabled else no_gaps
        if not worth_a_table(own, times, width):
            gaps = no_gaps
        elif not len(gaps):
            gaps = gap_table(own, origin[first:], gap, times, width)
        factor, sides = choose_split(
            own, own_events, own_moments, gaps, counts, known, category, logrank, min_size
        )
        if factor < 0:
            continue
        table[node, _CHILD], table[node, _FACTOR] = nodes, factor
        table[node, _SIDE_START] = len(all_sides)
        all_sides.extend(sides)
        small = RIGHT if sides[-1] & RIGHT == LEFT else LEFT
        stay, staying_events = partition(
            bins[first:],
            origin[first:],
            size,
            patients - first,
            own_events,
            own_moments,
            factor,
            sides & RIGHT == small,
        )
        for side in (LEFT, RIGHT):
            start, stop = (stay, size) if side == small else (0, stay)
            begin, end = (staying_events, len(own_events)) if side == small else (0, staying_events)
            table[nodes, _PARENT] = node
            table[nodes, _FIRST_ROW], table[nodes, _PATIENTS] = first + start, stop - start
            table[nodes, _FIRST_EVENT], table[nodes, _EVENTS] = first_event + begin, end - begin
            ssr[nodes] = _ssr(own_events[begin:end], stop - start)
            heapq.heappush(waiting, (-ssr[nodes], nodes))
            nodes += 1
        if len(gaps):
            tabulate(gaps, own[stay:], origin[first + stay :], gap, -1)
            tabled[nodes - 1 - small] = gaps
        if size > _ROWS_PER_BIN * width:
            moved = _count_bins(own[stay:], len(known), width)
            counted[nodes - 1 - small] = counts - moved
            if size - stay > _ROWS_PER_BIN * width:
                counted[nodes - 2 + small] = moved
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
    origin = np.zeros(len(rows) + len(rows) // 2, np.int32)
    origin[: len(rows)] = rows
    bins = np.empty((len(origin), patients.bins.shape[1]), np.uint16)
    # With any other mode, take fills a buffer first.
    patients.bins.take(rows, axis=0, out=bins[: len(rows)], mode="clip")
    events = np.flatnonzero(patients.outcome.event[rows])
    table, ssr, sides = _grow(
        bins,
        origin,
        events,
        np.unique(patients.step[rows[events]], return_inverse=True)[1],
        np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64),
        np.array([factor.kind is Kind.CATEGORY for factor in candidates.factors], bool),
        criterion is Criterion.LOGRANK,
        min_size,
        most_leaves or max(len(rows) // min_size, 1),
    )
    parent, child, factor, side_start, size, events, first, _ = np.ascontiguousarray(table.T)
    tree = Tree(parent, child, factor, side_start, size, events, ssr, sides)
    leaves = np.flatnonzero(child < 0)
    leaves = leaves[np.argsort(first[leaves])]
    leaf = np.full(len(patients.bins), -1, np.int32)
    leaf[origin[: len(rows)]] = np.repeat(leaves, size[leaves])
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))[0]
    return tree, leaf
