"""K-means by Lloyd's algorithm, from greedy k-means++ starts.

A stage makes hundreds of fits, side by side. This kernel's sums do not depend on the number of
threads, so every worker finds the same centres. scikit-learn, the oracle in the tests, takes 1.5 to
4 times as long for the final fits, and 2 s to import.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.kernels import kernel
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


@kernel(fastmath={"contract"})
def _assign(z: Floats, centres: Floats, labels: Ints, distances: Floats) -> None:
    """Each patient's nearest centre, the first of equals, and the squared distance to it.

    Unsigned positions and three variables a pass let the inner loops run as vector instructions.
    """
    variables, patients = z.shape
    trial = np.zeros(_BLOCK)
    distances[:] = np.inf
    for first in range(0, patients, _BLOCK):
        start, size = np.uint64(first), np.uint64(min(_BLOCK, patients - first))
        for cluster, centre in enumerate(centres):
            for v in range(0, variables - 2, 3):
                a, b, c = centre[v], centre[v + 1], centre[v + 2]
                for i in range(size):
                    j = start + i
                    trial[i] += (z[v, j] - a) ** 2 + (z[v + 1, j] - b) ** 2 + (z[v + 2, j] - c) ** 2
            for v in range(variables - variables % 3, variables):
                a = centre[v]
                for i in range(size):
                    trial[i] += (z[v, start + i] - a) ** 2
            for i in range(size):
                distance, best, label = trial[i], distances[start + i], labels[start + i]
                labels[start + i] = cluster if distance < best else label
                distances[start + i] = min(distance, best)
                trial[i] = 0.0


@kernel
def _iterate(z: Floats, centres: Floats, tolerance: float, stride: float) -> None:
    """Move `centres` by `stride` times the way to their patients' means.

    It ends on the means, once few patients change cluster or the sum of squares hardly falls.
    """
    variables, patients = z.shape
    sums, sizes = np.zeros_like(centres), np.zeros(len(centres))
    labels, before = np.zeros(patients, np.int32), np.full(patients, -1, np.int32)
    distances, last = np.empty(patients), np.inf
    for _ in range(_ITERATIONS):
        _assign(z, centres, labels, distances)
        moved, within = 0, 0.0
        for i in range(patients):
            new, old = labels[i], before[i]
            within += distances[i]
            if new != old:
                moved += 1
                before[i] = new
                sizes[new] += 1
                for v in range(variables):
                    sums[new, v] += z[v, i]
                if old >= 0:
                    sizes[old] -= 1
                    for v in range(variables):
                        sums[old, v] -= z[v, i]
        settled = moved <= tolerance * patients or abs(last - within) < tolerance * within / 20
        beyond, last = 0.0 if settled or moved == patients else stride - 1, within
        for c in range(len(centres)):
            for v in range(variables):
                if sizes[c]:
                    mean = sums[c, v] / sizes[c]
                    centres[c, v] = mean + beyond * (mean - centres[c, v])
        if settled:
            break


def nearest(z: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each patient's nearest centre, from 0, and the squared distance to it."""
    labels, distances = np.zeros(z.shape[1], np.int32), np.empty(z.shape[1])
    _assign(np.ascontiguousarray(z), np.ascontiguousarray(centres), labels, distances)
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
    """Each new centre is the best of a few patients drawn by their squared distance."""
    chosen = [rng.integers(z.shape[1])]
    distances = nearest(z, z.T[chosen])[1]
    for _ in range(k - 1):
        cumulative = np.cumsum(distances)
        drawn = np.searchsorted(cumulative, rng.random(2 + int(np.log(k))) * cumulative[-1])
        trials = [np.minimum(distances, nearest(z, z.T[[i]])[1]) for i in drawn]
        best = int(np.argmin([trial.sum() for trial in trials]))
        chosen.append(drawn[best])
        distances = trials[best]
    return z.T[chosen]


def refine(
    z: Floats, centres: Floats, tolerance: float = 1e-4, stride: float = _OVERSHOOT
) -> Partition:
    """Lloyd's algorithm from `centres`, until at most the share `tolerance` of patients move."""
    z, centres = np.ascontiguousarray(z), np.array(centres, order="C")
    _iterate(z, centres, tolerance, stride)
    labels, distances = nearest(z, centres)
    return Partition(centres, labels, float(distances.sum()))


def _leading_axes(z: Floats, rng: np.random.Generator) -> Floats:
    """Roughly the first principal axes, by power iteration: centres differ mostly along them."""
    axes = rng.standard_normal((MANY_VARIABLES, len(z)))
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
    z = np.ascontiguousarray(z)
    axes = _leading_axes(z.take(rows, axis=1), rng) if len(z) > 3 * MANY_VARIABLES else None
    few = z if axes is None else axes @ z
    sample = few.take(rows, axis=1)
    tries = [refine(sample, _start(sample, k, rng), 1e-3) for _ in range(starts if k > 1 else 1)]
    if sample.shape == z.shape:
        return min(tries, key=lambda each: each.within)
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
