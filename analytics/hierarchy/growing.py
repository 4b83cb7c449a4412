"""Growing the hierarchy."""

import heapq

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.gaps import gap_of_rows, gap_table, tabulate, worth_a_table
from analytics.hierarchy.partition import compacted, partition
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import choose_split
from analytics.hierarchy.tree import LEFT, RIGHT, Tree, node_sums
from analytics.kernels import kernel

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS, _MISSING = range(7)


@kernel
def _ssr(events: Ints, patients: int) -> float:
    """SSR = sum over events of (1 - 1/Y), with Y of the node's patients still at risk."""
    ssr = 0.0
    for place in events:
        ssr += 1 - 1 / (patients - place)
    return ssr


@kernel
def _count_bins(bins: Ints, rows: Ints, factors: int, width: int) -> Ints:
    counts = np.zeros((factors, width), np.int32)
    for row in rows:
        for factor in range(factors):
            counts[factor, bins[row, factor]] += 1
    return counts


@kernel
def _sum_bins(
    bins: Ints, origin: Ints, rows: Ints, guide: Floats, factors: int, width: int
) -> Floats:
    sums = np.zeros((factors if len(guide) else 0, width))
    for row in rows if len(guide) else rows[:0]:
        expected = guide[origin[row]]
        for factor in range(factors):
            sums[factor, bins[row, factor]] += expected
    return sums


@kernel
def _grow(
    bins: Ints,
    columns: Ints,
    rows: Ints,
    events: Ints,
    moments: Ints,
    guide: Floats,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
) -> tuple[Ints, Floats, Ints, Ints]:
    """The nodes, their SSRs and sides, and each patient's leaf. Uses up `rows` and the events.

    Depth first, which leaves a node's patients in the cache for its children. A waiting node has
    its rows of some `bins`, which are rows `origin` of the first ones.
    """
    table = np.full((2 * max(len(rows) // min_size, 1), 7), -1, np.int64)
    ssr, all_sides, nodes = np.zeros(len(table)), [np.int8(0) for _ in range(0)], 1
    leaf, spare = np.full(len(bins), -1, np.int32), np.empty_like(rows)
    factors, width = len(known), known.max() + 2 if len(known) else 1
    origin, no_gaps = np.arange(len(bins), dtype=np.uint32), np.zeros((0, 0, 0), np.int32)
    gap, times = gap_of_rows(rows, events, moments)
    gaps = no_gaps if len(guide) else gap_table(bins, origin, rows, gap, times, width)
    counts = _count_bins(bins, rows, factors, width)
    sums = _sum_bins(bins, origin, rows, guide, factors, width)
    waiting = [(0, (bins, origin, counts, sums, gaps), (rows, events, moments))]
    while waiting:
        node, (bins, origin, counts, sums, gaps), (rows, events, moments) = waiting.pop()
        table[node, _PATIENTS], table[node, _EVENTS] = len(rows), len(events)
        ssr[node], factor, sides = _ssr(events, len(rows)), -1, np.empty(0, np.int8)
        if not worth_a_table(len(rows), times, width):
            gaps = no_gaps
        due = sums[0].sum() if len(sums) else len(events)
        if due >= 1 and len(rows) >= 2 * min_size:
            factor, sides = choose_split(
                bins, rows, events, moments, gaps, counts, sums, known, category, logrank, min_size
            )
        if factor < 0:
            for row in rows:
                leaf[origin[row]] = node
            continue
        table[node, _CHILD], table[node, _FACTOR] = nodes, factor
        table[node, _SIDE_START], table[nodes : nodes + 2, _PARENT] = len(all_sides), node
        table[nodes + (sides[known[factor]] & RIGHT), _MISSING] = counts[factor, known[factor]]
        all_sides.extend(sides)
        small = RIGHT if sides[-1] & RIGHT == LEFT else LEFT
        column = columns[factor] if len(bins) == len(leaf) else bins[:, factor]
        moves = (sides & RIGHT == small).view(np.uint8)
        stay, kept = partition(rows, events, moments, column, moves, spare)
        # The smaller child is counted, and the larger one has what remains.
        moved = rows[stay:]
        own, own_origin = compacted(bins, origin, moved)
        own_counts, own_gaps = _count_bins(own, moved, factors, width), no_gaps
        own_sums = _sum_bins(own, own_origin, moved, guide, factors, width)
        if len(gaps):
            own_gaps = gap_table(own, own_origin, moved, gap, times, width)
            if len(own_gaps):
                gaps -= own_gaps
            else:
                tabulate(gaps, own, own_origin, moved, gap, -1)
        bins, origin = compacted(bins, origin, rows[:stay])
        counts -= own_counts
        sums -= own_sums
        staying = (rows[:stay], events[:kept], moments[:kept])
        leaving = (moved, events[kept:], moments[kept:])
        waiting.append((nodes + 1 - small, (bins, origin, counts, sums, gaps), staying))
        waiting.append((nodes + small, (own, own_origin, own_counts, own_sums, own_gaps), leaving))
        nodes += 2
    return table[:nodes], ssr[:nodes], np.array(all_sides), leaf


@kernel
def by_falling_height(child: Ints, height: Floats) -> Ints:
    """The nodes in the order of their ids: the next to be split is always the highest so far."""
    order, waiting = [0], [(-height[0], 0)]
    while waiting:
        left = child[order[heapq.heappop(waiting)[1]]]
        for node in range(left, left + 2 if left >= 0 else left):
            heapq.heappush(waiting, (-height[node], len(order)))
            order.append(node)
    return np.array(order)


def _deviances(table: Ints, leaf: Ints, expected: Floats) -> Floats:
    """Each node's 2 x sum of m log(m / mean m). Rounding error must not lift a child's."""
    parent = table[:, _PARENT].copy()
    m, own = (node_sums(parent, leaf, each) for each in (expected, expected * np.log(expected)))
    return np.maximum(2 * (own - m * np.log(m / table[:, _PATIENTS])), 0).round(9)


def grow(
    patients: Patients,
    rows: Ints,
    criterion: Criterion,
    min_size: int,
    also: Ints | None = None,
    guide: Floats | None = None,
) -> tuple[Tree, Ints]:
    """The hierarchy of `rows`, and each patient's leaf: -1 unless among `rows` or `also`.

    Both children of a split hold at least `min_size` rows, and a node with no events is a leaf.
    The guided rule reads `guide` in their place: each row's risk by the smooth model.
    """
    candidates = patients.candidates
    events = np.flatnonzero(patients.outcome.event[rows])
    by_patient = np.zeros(0 if guide is None else len(patients.step))
    if guide is not None:
        by_patient[rows] = guide
    table, height, sides, leaf = _grow(
        patients.bins,
        patients.columns,
        rows.astype(np.uint32),
        events,
        np.unique(patients.step[rows[events]], return_inverse=True)[1],
        by_patient,
        np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64),
        np.array([f.kind is Kind.CATEGORY and not f.ordered for f in candidates.factors], bool),
        criterion is Criterion.LOGRANK,
        min_size,
    )
    if guide is not None:
        height = _deviances(table, leaf[rows], guide)
    order = by_falling_height(table[:, _CHILD], height)
    parent, child, factor, side_start, size, events, missing = table[order].T.copy()
    ids = np.append(np.argsort(order), -1)
    counts = size, events, missing.clip(0)
    tree = Tree(ids[parent], ids[child], factor, side_start, *counts, height[order], sides)
    leaf = ids.astype(np.int32)[leaf]
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))[0]
    return tree, leaf
