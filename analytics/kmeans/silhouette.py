"""Exact silhouettes for every k in one pass over the pairs, in memory linear in the patients.

Patients are sorted by their labels under all the partitions together. Distances to a run of
patients who share every label are summed once, and the sum is then credited to each partition.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.kernels import kernel
from analytics.work import repeat

_BLOCK = 256
_TASKS = 32


@kernel(fastmath={"contract"})
def _add_distances(block: Floats, points: Floats, squares: Floats, total: Floats) -> None:
    """Add each patient's distances to `points`. Variables go three at a time, padded with 0."""
    last = len(block) - 3
    for point in points:
        for v in range(0, len(block), 3):
            x, y, z = block[v], block[v + 1], block[v + 2]
            a, b, c = point[v], point[v + 1], point[v + 2]
            if v < last:
                for i in range(len(total)):
                    squares[i] += (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
            else:
                for i in range(len(total)):
                    rest = (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
                    total[i] += np.sqrt(squares[i] + rest)
                    squares[i] = 0.0


@kernel
def _distance_sums(block: Floats, points: Floats, edges: Ints, slots: Ints, width: int) -> Floats:
    """[cluster, patient of the block]: the summed distance. Run r is in the clusters `slots[r]`."""
    size = block.shape[1]
    sums, squares, total = np.zeros((width, size)), np.zeros_like(block[0]), np.zeros_like(block[0])
    for run in range(len(slots)):
        total[:] = 0.0
        _add_distances(block, points[edges[run] : edges[run + 1]], squares, total)
        for slot in slots[run]:
            row = sums[slot]
            for i in range(size):
                row[i] += total[i]
    return sums


def _widths(sums: Floats, labels: Ints, sizes: Ints) -> Floats:
    """(b - a) / max(a, b), and 0 for a patient who is alone in a cluster."""
    own = (labels, np.arange(len(labels)))
    inside = sums[own] / np.maximum(sizes[labels] - 1, 1)
    means = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], np.inf)
    means[own] = np.inf
    outside = means.min(axis=0)
    larger = np.maximum(inside, outside)
    defined = (sizes[labels] > 1) & (larger > 0) & np.isfinite(larger)
    return np.divide(outside - inside, larger, out=np.zeros(len(labels)), where=defined)


def _some_widths(points: Floats, labels: Ints, edges: Ints, starts: Ints) -> Floats:
    sizes = [np.bincount(row) for row in labels]
    offsets = np.cumsum([0, *map(len, sizes)])
    slots = np.ascontiguousarray(labels[:, edges[:-1]].T + offsets[:-1])
    blocks = (np.ascontiguousarray(points[start : start + _BLOCK].T) for start in starts)
    sums = np.hstack([_distance_sums(b, points, edges, slots, offsets[-1]) for b in blocks])
    own = labels[:, starts[0] : starts[-1] + _BLOCK]
    parts = zip(np.split(sums, offsets[1:-1]), own, sizes, strict=True)
    return np.array([_widths(*part) for part in parts])


def silhouettes(
    z: Floats, partitions: Sequence[Ints], finished: Callable[[float], None] | None = None
) -> Floats:
    """[partition, patient]: the silhouette width. Labels count from 0."""
    variables, patients = z.shape
    order = np.lexsort(partitions)
    labels = np.array([partition[order] for partition in partitions])
    edges = np.flatnonzero(np.r_[True, np.diff(labels).any(axis=0), True])
    points = np.zeros((patients, variables + -variables % 3), z.dtype)
    points[:, :variables] = z.T[order]
    starts = np.arange(0, patients, _BLOCK)
    tasks = np.array_split(starts, min(_TASKS, len(starts)))
    widths = np.empty(labels.shape)
    widths[:, order] = np.hstack(
        repeat(partial(_some_widths, points, labels, edges), tasks, finished)
    )
    return widths
