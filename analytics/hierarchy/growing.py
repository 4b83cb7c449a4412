"""Growing the hierarchy."""

import heapq

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.candidates import BINS_PER_WORD
from analytics.hierarchy.gaps import gap_tables, retabulate
from analytics.hierarchy.partition import compact, partition, scattered
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import Room, choose_split
from analytics.hierarchy.tree import RIGHT, Tree, node_sums
from analytics.kernels import kernel_in_place, kernel_part

_PARENT, _CHILD, _FACTOR, _SIDE_START, _PATIENTS, _EVENTS, _MISSING = range(7)
_ROW, _EVENT, _BLOCK, _BLOCK_END = range(7, 11)
"""Where a node's rows and events begin, and the block of bins that its rows number."""


@kernel_part
def _tally(
    counts: Ints, sums: Floats, level: int, bins: Ints, origin: Ints, rows: Ints, guide: Floats
) -> None:
    """Move `rows` from the tables of the level before to this level's, which are [factor, bin]."""
    own, own_sums = counts[level], sums[level]
    for factor in range(len(own)):
        for b in range(own.shape[1]):
            own[factor, b] = 0
            if len(guide):
                own_sums[factor, b] = 0.0
    # A word at a time, as in `compact`.
    for first in range(0, len(rows), 512):
        some = rows[first : first + 512]
        for word in range(np.uint64(len(own) // BINS_PER_WORD)):
            for i in range(len(some)):
                row = some[i]
                expected = guide[origin[row]] if len(guide) else 0.0
                for place in range(np.uint64(BINS_PER_WORD)):
                    at = word * np.uint64(BINS_PER_WORD) + place
                    b = bins[row, at]
                    own[at, b] += 1
                    if len(guide):
                        own_sums[at, b] += expected
    for factor in range(len(own) * (level > 0)):
        for b in range(own.shape[1]):
            counts[level - 1, factor, b] -= own[factor, b]
            if len(guide):
                sums[level - 1, factor, b] -= own_sums[factor, b]


@kernel_in_place
def _grow(
    binned: tuple[Ints, Ints, Ints, Ints],
    patients: tuple[Ints, Ints, Ints, Floats, Ints],
    stack: tuple[Ints, Ints, Floats, Ints],
    rule: tuple[Ints, Bools, bool, int, int],
    room: Room,
    spare: tuple[Ints, Ints],
    result: tuple[Ints, Floats, Ints, Ints],
) -> int:
    """Fill in the nodes, their SSRs and sides, and each patient's leaf. Returns how many nodes.

    Depth first and the smaller child first, which leaves a node's patients in the cache for its
    children. Each level of the stack has tables for its waiting node: the smaller child is counted
    into the next level, and the larger one has what remains. A block of bins lies in the first
    ones or in their `copies`, and `origins` numbers the rows of both, end to end.
    """
    first_bins, columns, copies, origins = binned
    all_rows, all_events, all_moments, guide, gap = patients
    waiting, counts, sums, gaps = stack
    known, category, logrank, min_size, few = rule
    table, ssr, all_sides, leaf = result
    level, nodes, filled, fresh = np.int64(0), 1, 0, True
    while level >= 0:
        node = waiting[level]
        own = table[node]
        size, first, stop = own[_PATIENTS], own[_BLOCK], own[_BLOCK_END]
        rows = all_rows[own[_ROW] : own[_ROW] + size]
        own_events = slice(own[_EVENT], own[_EVENT] + own[_EVENTS])
        events, moments = all_events[own_events], all_moments[own_events]
        bins, origin = copies[first - len(leaf) :] if first else first_bins, origins[first:]
        if scattered(size, stop - first, len(columns)):
            copy, own_origin = copies[stop - len(leaf) :], origins[stop:]
            compact(bins, origin, rows, copy, own_origin)
            bins, origin, first, stop = copy, own_origin, stop, stop + size
        if fresh:
            _tally(counts, sums, level, bins, origin, rows, guide)
            if table[waiting[level - (level > 0)], _PATIENTS] > few:
                retabulate(gaps, level, size > few, bins, origin, rows, gap)
        # SSR = sum over events of (1 - 1/Y), with Y of the node's patients still at risk.
        for event in range(len(events)):
            ssr[node] += 1 - 1 / (size - events[event])
        due, factor, sides = np.float64(len(events) * (len(guide) == 0)), -1, all_sides[filled:]
        for b in range(sums.shape[2] * (sums.shape[1] > 0)):
            due += sums[level, 0, b]
        if due >= 1 and size >= 2 * min_size:
            own_gaps = gaps[level] if size > few else gaps[0][:0]
            factor = choose_split(
                bins, rows, events, moments, own_gaps, counts[level], sums[level], due,
                known, category, logrank, min_size, room, sides,
            )  # fmt: skip
        if factor < 0:
            for i in range(size):
                leaf[origin[rows[i]]] = node
            level, fresh = level - 1, False
            continue
        missing = known[factor]
        own[_CHILD], own[_FACTOR], own[_SIDE_START] = nodes, factor, filled
        table[nodes + (sides[missing] & RIGHT), _MISSING] = counts[level, factor, missing]
        large = np.int64(sides[missing + 1] & RIGHT)
        column = bins[:, factor] if first else columns[factor]
        stay, kept = partition(rows, events, moments, column, sides, 1 - large, *spare)
        for moved in range(2):
            waiting[level + moved] = nodes + (large ^ moved)
            child = table[waiting[level + moved]]
            child[_PARENT], child[_BLOCK], child[_BLOCK_END] = node, first, stop
            child[_ROW], child[_EVENT] = own[_ROW] + stay * moved, own[_EVENT] + kept * moved
            child[_PATIENTS] = size - stay if moved else stay
            child[_EVENTS] = len(events) - kept if moved else kept
        level, nodes, filled, fresh = level + 1, nodes + 2, filled + missing + 2, True
    return nodes


def _grown(
    patients: Patients, rows: Ints, guide: Floats, logrank: bool, min_size: int
) -> tuple[Ints, Floats, Ints, Ints]:
    """The nodes in the order grown, their SSRs and sides, and each patient's leaf."""
    candidates, bins = patients.candidates, patients.bins
    known = np.array([candidates.missing_bin(i) for i in range(len(candidates.factors))], np.int64)
    category = np.array(
        [f.kind is Kind.CATEGORY and not f.ordered for f in candidates.factors], bool
    )
    width, levels = int(known.max(initial=0)) + 2, len(rows).bit_length() + 1
    events = np.flatnonzero(patients.outcome.event[rows])
    steps = patients.step[rows[events]]
    moments = np.cumsum(np.diff(steps, prepend=steps[:1]) > 0, dtype=np.int64)
    gaps, gap, few = gap_tables(bins, rows, events, moments, width, wanted=not len(guide))
    copies = np.empty((len(bins) // 2, bins.shape[1]), bins.dtype)
    counts = np.empty((levels, bins.shape[1], width), np.int32)
    sums = np.empty((levels, bins.shape[1] if len(guide) else 0, width))
    table = np.full((2 * max(len(rows) // min_size, 1), _BLOCK_END + 1), -1, np.int64)
    table[0, [_PATIENTS, _EVENTS]], table[0, _ROW:] = (len(rows), len(events)), (0, 0, 0, len(bins))
    ssr, leaf = np.zeros(len(table)), np.full(len(bins), -1, np.int32)
    sides = np.empty(len(table) // 2 * width, np.int8)
    nodes = _grow(
        (bins, patients.columns, copies, np.arange(len(bins) + len(copies), dtype=np.uint32)),
        (rows.astype(np.uint32), events, moments, guide, gap),
        (np.zeros(levels, np.int64), counts, sums, gaps),
        (known, category, logrank, min_size, few),
        Room.of(known, bins.shape[1] // BINS_PER_WORD, width),
        (np.empty(len(rows), np.uint32), np.empty((2, len(events)), np.int64)),
        (table, ssr, sides, leaf),
    )
    factors = table[:nodes, _FACTOR]
    used = (known[factors[factors >= 0]] + 2).sum()
    return table[:nodes, :_ROW], ssr[:nodes], sides[:used].copy(), leaf


def by_falling_height(child: Ints, height: Floats) -> Ints:
    """The nodes in the order of their ids: the next to be split is always the highest so far."""
    first_child, key = child.tolist(), (-height).tolist()
    order, waiting = [0], [(key[0], 0)] * (first_child[0] >= 0)
    while waiting:
        left = first_child[order[heapq.heappop(waiting)[1]]]
        for node in left, left + 1:
            if first_child[node] >= 0:
                heapq.heappush(waiting, (key[node], len(order)))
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
    by_patient = np.zeros(0 if guide is None else len(patients.step))
    if guide is not None:
        by_patient[rows] = guide
    logrank = criterion is Criterion.LOGRANK
    table, height, sides, leaf = _grown(patients, rows, by_patient, logrank, min_size)
    if guide is not None:
        height = _deviances(table, leaf[rows], guide)
    order = by_falling_height(table[:, _CHILD], height)
    parent, child, factor, side_start, size, events, missing = table[order].T.copy()
    ids = np.append(np.argsort(order), -1)
    counts = size, events, missing.clip(0)
    tree = Tree(ids[parent], ids[child], factor, side_start, *counts, height[order], sides)
    leaf = ids.astype(np.int32)[leaf]
    if also is not None:
        leaf[also] = tree.descend(patients.bins.take(also, axis=0))
    return tree, leaf
