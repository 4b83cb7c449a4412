"""K-means by Lloyd's algorithm, from greedy k-means++ starts.

A stage makes hundreds of fits, side by side. This kernel's sums do not depend on the number of
threads, so every worker finds the same centres. scikit-learn, the oracle in the tests, is slower,
and takes a second to import. The search runs in single precision, with its sums in double.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.kernels import kernel_in_place, kernel_part
from analytics.kmeans.space import MANY_VARIABLES, sample_rows
from analytics.work import repeat

MOST_CLUSTERS = 10
STARTS = 10
STARTS_ON = 10_000
"""The final starts are run on up to this many patients; the best is then refined on everyone."""

_RESAMPLED_STARTS_ON = 2_000
_OVERSHOOT = 1.8
"""Lloyd's steps creep on data with no clusters. Longer ones, below 2, still descend."""
_BLOCK = 256
_ITERATIONS = 300


@dataclass(frozen=True)
class Partition:
    """`centres` is clusters by variables, and `within` the sum of squared distances to them."""

    centres: Floats
    labels: Ints
    within: float


class _Room(NamedTuple):
    """What the kernels work in. The last two are from an earlier pass."""

    labels: Ints
    distances: Floats
    trial: Floats
    before: Ints
    least: Floats

    @classmethod
    def of(cls, z: Floats) -> "_Room":
        labels, distances = np.full((2, len(z.T)), -1, np.int32), np.empty((2, len(z.T)), z.dtype)
        return cls(labels[0], distances[0], np.zeros(_BLOCK, z.dtype), labels[1], distances[1])


@kernel_in_place(fastmath={"contract"})
def _assign(z: Floats, centres: Floats, labels: Ints, distances: Floats, trial: Floats) -> None:
    """Each patient's nearest centre, the first of equals, and the squared distance to it.

    Unsigned positions and three variables a pass let the inner loops run as vector instructions.
    `trial` is a block of zeros.
    """
    variables, patients = z.shape
    for first in range(0, patients, _BLOCK):
        start, size = np.uint64(first), np.uint64(min(_BLOCK, patients - first))
        for i in range(size):
            labels[start + i], distances[start + i] = 0, np.inf
        for cluster in range(len(centres)):
            for v in range(0, variables - 2, 3):
                a, b, c = centres[cluster, v], centres[cluster, v + 1], centres[cluster, v + 2]
                for i in range(size):
                    j = start + i
                    x, y, w = z[v, j] - a, z[v + 1, j] - b, z[v + 2, j] - c
                    trial[i] += x * x + y * y + w * w
            for v in range(variables - variables % 3, variables):
                a = centres[cluster, v]
                for i in range(size):
                    x = z[v, start + i] - a
                    trial[i] += x * x
            for i in range(size):
                # A choice here would be compiled to masked stores, which some processors crawl at.
                j = start + i
                labels[j] = max(labels[j], np.int32(cluster * (trial[i] < distances[j])))
                distances[j], trial[i] = min(trial[i], distances[j]), 0.0


@kernel_part(fastmath={"reassoc"})
def _total(distances: Floats) -> float:
    total = 0.0
    for i in range(len(distances)):
        total += distances[i]
    return total


@kernel_part
def _passing(weights: Floats, wanted: float) -> int:
    """The first patient at whom the running total reaches `wanted`."""
    i = 0
    for step in (256, 16, 1):
        while i + step < len(weights):
            block = _total(weights[i : i + step])
            if block >= wanted:
                break
            i, wanted = i + step, wanted - block
    return i


@kernel_part(forceinline=True)
def _join(sums: Floats, patient: Floats, sign: float) -> None:
    for v in range(len(patient)):
        sums[v] += sign * patient[v]
    sums[len(patient)] += sign


@kernel_in_place
def _iterate(
    z: Floats, centres: Floats, tolerance: float, stride: float, room: _Room, sums: Floats
) -> None:
    """Move `centres` by `stride` times the way to their patients' means.

    It ends on the means, once few patients change cluster or the sum of squares hardly falls.
    `sums` is [cluster, variable], and ends with a column of sizes.
    """
    (variables, patients), last = z.shape, np.inf
    labels, distances, trial, before, _ = room
    for _ in range(_ITERATIONS):
        _assign(z, centres, labels, distances, trial)
        moved, within = 0, _total(distances)
        for i in range(patients):
            new, old = labels[i], before[i]
            if new != old:
                moved, before[i] = moved + 1, new
                _join(sums[new], z[:, i], 1.0)
                if old >= 0:
                    _join(sums[old], z[:, i], -1.0)
        settled = moved <= tolerance * patients or abs(last - within) < tolerance * within / 20
        beyond, last = 0.0 if settled or moved == patients else stride - 1, within
        for c in range(len(centres)):
            for v in range(variables * (sums[c, variables] > 0)):
                mean = sums[c, v] / sums[c, variables]
                centres[c, v] = mean + beyond * (mean - centres[c, v])
        if settled:
            break


@kernel_in_place
def _spread(z: Floats, draws: Floats, centres: Floats, room: _Room) -> None:
    """Each new centre is the best of a few patients drawn by their squared distance.

    The first centre is given. `draws` has a row of trials, from 0 to 1, for each of the others.
    """
    (labels, distances, trial, _, least), patients = room, z.shape[1]
    _assign(z, centres[:1], labels, least, trial)
    for c in range(1, len(centres)):
        total, lowest, best = _total(least), np.inf, 0
        for turn in range(draws.shape[1] + 1):
            drawn = best if turn == draws.shape[1] else _passing(least, draws[c - 1, turn] * total)
            for v in range(len(z)):
                centres[c, v] = z[v, drawn]
            _assign(z, centres[c : c + 1], labels, distances, trial)
            for i in range(patients):
                distances[i] = min(distances[i], least[i])
            left = _total(distances)
            if left < lowest:
                lowest, best = left, drawn
        for i in range(patients):
            least[i] = distances[i]


def nearest(z: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each patient's nearest centre, from 0, and the squared distance to it."""
    labels, distances = np.empty(z.shape[1], np.int32), np.empty(z.shape[1], z.dtype)
    centres, trial = np.ascontiguousarray(centres, z.dtype), np.zeros(_BLOCK, z.dtype)
    _assign(np.ascontiguousarray(z), centres, labels, distances, trial)
    return labels, distances


def distance_ratio(z: Floats, centres: Floats) -> Floats:
    """Distance to the nearest centre over that to the second: 1 is on a border, 0 at a centre."""
    first, second = np.full((2, z.shape[1]), np.inf)
    for centre in centres:
        distance = nearest(z, centre[None])[1]
        second = np.minimum(second, np.maximum(first, distance))
        first = np.minimum(first, distance)
    return np.sqrt(np.divide(first, second, out=np.ones_like(first), where=second > 0))


def _start(z: Floats, k: int, rng: np.random.Generator) -> Floats:
    centres = np.empty((k, len(z)), z.dtype)
    centres[0] = z[:, rng.integers(z.shape[1])]
    _spread(z, rng.random((k - 1, 2 + int(math.log(k)))), centres, _Room.of(z))
    return centres


def refine(
    z: Floats, centres: Floats, tolerance: float = 1e-4, stride: float = _OVERSHOOT
) -> Partition:
    """Lloyd's algorithm from `centres`, until at most the share `tolerance` of patients move."""
    z, centres, room = np.ascontiguousarray(z), np.array(centres, z.dtype, order="C"), _Room.of(z)
    _iterate(z, centres, tolerance, stride, room, np.zeros((len(centres), len(z) + 1)))
    _assign(z, centres, *room[:3])
    return Partition(centres, room.labels, float(room.distances.sum(dtype=float)))


def _leading_axes(z: Floats, rng: np.random.Generator) -> Floats:
    """Roughly the first principal axes, by power iteration: centres differ mostly along them."""
    axes = rng.standard_normal((MANY_VARIABLES, len(z)), z.dtype)
    for _ in range(2):
        axes = np.linalg.qr(z @ (axes @ z).T)[0].T
    return axes


def kmeans(
    z: Floats, k: int, starts: int, rng: np.random.Generator, starts_on: int = _RESAMPLED_STARTS_ON
) -> Partition:
    """The best of several starts, refined on everyone.

    The starts run on a sample of the patients and, with very many variables, on a few axes.
    """
    rows = sample_rows(z, starts_on, int(rng.integers(2**31)))
    z = np.ascontiguousarray(z, np.float32)
    axes = _leading_axes(z.take(rows, axis=1), rng) if len(z) > 3 * MANY_VARIABLES else None
    few = z if axes is None else axes @ z
    sample = few.take(rows, axis=1)
    tries = [refine(sample, _start(sample, k, rng), 1e-3) for _ in range(starts if k > 1 else 1)]
    if sample.shape == z.shape:
        return min(tries, key=lambda each: each.within)
    best = tries[0].centres
    if len(tries) > 1:
        best = min((each.centres for each in tries), key=lambda each: nearest(few, each)[1].sum())
    return refine(z, best if axes is None else best @ axes, 1e-3)


def _numbered_centres(z: Floats, seed: int, k: int) -> Floats | None:
    best = refine(z, kmeans(z, k, STARTS, np.random.default_rng((seed, k)), STARTS_ON).centres)
    sizes = np.bincount(best.labels, minlength=k)
    if not sizes.all():
        return None
    return best.centres[np.lexsort((best.centres[:, 0], -sizes))]


def fit_centres(
    z: Floats, most: int, seed: int, finished: Callable[[float], None] | None = None
) -> tuple[Floats, ...]:
    """Centres for k = 1 to `most`, as far as there are distinct patients, largest cluster first."""
    found = repeat(partial(_numbered_centres, z, seed), range(1, most + 1), finished)
    return tuple(takewhile(lambda centres: centres is not None, found))  # type: ignore[arg-type]
