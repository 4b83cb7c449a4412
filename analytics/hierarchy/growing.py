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
from analytics.hierarchy.tree import LEFT, RIGHT, Tree
from analytics.kernels import kernel

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS = range(6)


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
def _grow(
    bins: Ints,
    columns: Ints,
    rows: Ints,
    events: Ints,
    moments: Ints,
    known: Ints,
    category: Bools,
    logrank: bool,
    min_size: int,
) -> tuple[Ints, Floats, Ints, Ints]:
    """The nodes, their SSRs and sides, and each patient's leaf. Uses up `rows` and the events.

    Depth first, which leaves a node's patients in the cache for its children. A waiting node has
    its rows of some `bins`, which are rows `origin` of the first ones.
    """
    table = np.full((2 * max(len(rows) // min_size, 1), 6), -1, np.int64)
    ssr, all_sides, nodes = np.zeros(len(table)), [np.int8(0) for _ in range(0)], 1
    leaf, spare = np.full(len(bins), -1, np.int32), np.empty_like(rows)
    factors, width = len(known), known.max() + 2 if len(known) else 1
    origin, no_gaps = np.arange(len(bins), dtype=np.uint32), np.zeros((0, 0, 0), np.int32)
    gap, times = gap_of_rows(rows, events, moments)
    gaps = gap_table(bins, origin, rows, gap, times, width)
    counts = _count_bins(bins, rows, factors, width)
    waiting = [(0, (bins, origin, counts, gaps), (rows, events, moments))]
    while waiting:
        node, (bins, origin, counts, gaps), (rows, events, moments) = waiting.pop()
        table[node, _PATIENTS], table[node, _EVENTS] = len(rows), len(events)
        ssr[node], factor, sides = _ssr(events, len(rows)), -1, np.empty(0, np.int8)
        if not worth_a_table(len(rows), times, width):
            gaps = no_gaps
        if len(events) and len(rows) >= 2 * min_size:
            factor, sides = choose_split(
                bins, rows, events, moments, gaps, counts, known, category, logrank, min_size
            )
        if factor < 0:
            for row in rows:
                leaf[origin[row]] = node
            continue
        table[node, _CHILD], table[node, _FACTOR] = nodes, factor
        table[node, _SIDE_START], table[nodes : nodes + 2, _PARENT] = len(all_sides), node
        all_sides.extend(sides)
        small = RIGHT if sides[-1] & RIGHT == LEFT else LEFT
        column = columns[factor] if len(bins) == len(leaf) else bins[:, factor]
        moves = (sides & RIGHT == small).view(np.uint8)
        stay, kept = partition(rows, events, moments, column, moves, spare)
        # The smaller child is counted, and the larger one has what remains.
        moved = rows[stay:]
        own, own_origin = compacted(bins, origin, moved)
        own_counts, own_gaps = _count_bins(own, moved, factors, width), no_gaps
        if len(gaps):
            own_gaps = gap_table(own, own_origin, moved, gap, times, width)
            if len(own_gaps):
                gaps -= own_gaps
            else:
                tabulate(gaps, own, own_origin, moved, gap, -1)
        bins, origin = compacted(bins, origin, rows[:stay])
        counts -= own_counts
        staying = (rows[:stay], events[:kept], moments[:kept])
        leaving = (moved, events[kept:], moments[kept:])
        waiting.append((nodes + 1 - small, (bins, origin, counts, gaps), staying))
        waiting.append((nodes + small, (own, own_origin, own_counts, own_gaps), leaving))
        nodes += 2
    return table[:nodes], ssr[:nodes], np.array(all_sides), leaf


@kernel
def _by_falling_ssr(child: Ints, ssr: Floats) -> Ints:
    """The nodes in the order of their ids: the next to be split is always the highest so far."""
    order, waiting = [0], [(-ssr[0], 0)]
    while waiting:
        left = child[order[heapq.heappop(waiting)[1]]]
        for node in range(left, left + 2 if left >= 0 else left):
            heapq.heappush(waiting, (-ssr[node], len(order)))
            order.append(node)
    return np.array(order)


def grow(
    patients: Patients, rows: Ints, criterion: Criterion, min_size: int, also: Ints | None = None
) -> tuple[Tree, Ints]:
    """The hierarchy of `rows`, and each patient's leaf: -1 unless among `rows` or `also`.

    Both children of a split hold at least `min_size` rows, and a node with no events is a leaf.
    """
    candidates = patients.candidates
    events = np.flatnonzero(patients.outcome.event[rows])
    table, ssr, sides, leaf = _grow(
        patients.bins,
        patients.columns,
        rows.astype(np.uint32),
        events,
        np.unique(patients.step[rows[events]], return_inverse=True)[1],
        np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64),
        np.array([factor.kind is Kind.CATEGORY for factor in candidates.factors], bool),
        criterion is Criterion.LOGRANK,
        min_size,
    )
    order = _by_falling_ssr(table[:, _CHILD], ssr)
    parent, child, factor, side_start, size, events = table[order].T.copy()
    ids = np.append(np.argsort(order), -1)
    tree = Tree(ids[parent], ids[child], factor, side_start, size, events, ssr[order], sides)
    leaf = ids.astype(np.int32)[leaf]
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))[0]
    return tree, leaf
