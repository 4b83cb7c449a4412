"""The usual measures of clustering, each beside what data with no clusters would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.kmeans.lloyd import STARTS, kmeans, nearest, refine
from analytics.kmeans.space import principal_axes
from analytics.work import repeat

STABLE = 0.75
"""Hennig's bound on the bootstrap Jaccard overlap of a cluster that comes back."""

_RESAMPLES = (10, 20, 30, 40, 50)
"""Unless a number is asked for, resampling stops at the first of these that settles the answer."""
_GAP_ERROR, _OVERLAP_ERRORS = 0.005, (0.035, 0.05)
_HOPKINS_POINTS = 1_000
_BOOTSTRAP_STARTS = 3


@dataclass(frozen=True)
class Gap:
    """For k = 1, 2, ...: the gap, and its standard error s(k)."""

    gap: Floats
    se: Floats
    references: int
    patients: int

    @property
    def maximum(self) -> int:
        return int(self.gap.argmax()) + 1

    @property
    def first_within_se(self) -> int:
        """Tibshirani's rule: the smallest k with Gap(k) >= Gap(k + 1) - s(k + 1)."""
        return int(np.append(self.gap[:-1] >= (self.gap - self.se)[1:], True).argmax()) + 1


def one_cloud(z: Floats, seed: int) -> Floats:
    """As many simulated patients from one Gaussian cloud with the same covariance."""
    variances, axes = principal_axes(z)
    noise = np.random.default_rng((seed, 1)).standard_normal(z.shape)
    return (axes.T * np.sqrt(variances)) @ noise


def _within(z: Floats, starts: int, seed: int, k: int) -> float:
    return kmeans(z, k, starts, np.random.default_rng((seed, k))).within


def elbow(z: Floats, most: int, seed: int) -> Floats:
    """The share of the total sum of squares that is left within k = 1 to `most` clusters."""
    within = np.array(repeat(partial(_within, z, STARTS, seed), range(1, most + 1)))
    return within / within[0]


def _error(runs: Floats) -> Floats:
    return runs.std(axis=0, ddof=1) / np.sqrt(len(runs))


def _reference(sides: Floats, patients: int, most: int, seed: int, number: int) -> list[float]:
    rng = np.random.default_rng((seed, 2, number))
    box = rng.uniform(0, sides[:, None], size=(len(sides), patients))
    return [kmeans(box, k, 1, rng).within for k in range(1, most + 1)]


def gap_statistic(
    z: Floats,
    centres: Sequence[Floats],
    references: int | None,
    seed: int,
    finished: Callable[[float], None] | None = None,
) -> Gap:
    """As R's `clusGap(d.power=2)`: uniform references in the principal-component box.

    `centres`, for k = 1, 2, ..., are refined on `z`, which may be a sample of their patients.
    The gap is settled when the references' mean is known to its second decimal.
    """
    sides = np.ptp(principal_axes(z)[1] @ z, axis=1)
    work = partial(_reference, sides, z.shape[1], len(centres), seed)
    observed = np.log(np.maximum([refine(z, start).within for start in centres], 1e-9))
    within: list[list[float]] = []
    for count in (references,) if references else _RESAMPLES:
        within += repeat(work, range(len(within), count), finished if references else None)
        logs = np.log(np.maximum(within, 1e-9))
        if _error(logs).max() <= _GAP_ERROR:
            break
    se = _error(logs) * np.sqrt(count + 1)
    return Gap(logs.mean(axis=0) - observed, se, count, z.shape[1])


def hopkins(z: Floats, seed: int) -> float:
    """u / (u + w): summed distances to the nearest patient, from uniform points and from patients.

    Near 1 means clumped, and uniform data give 0.5.
    """
    rng = np.random.default_rng((seed, 3))
    count = min(_HOPKINS_POINTS, max(z.shape[1] // 10, 2))
    probes = rng.choice(z.shape[1], count, replace=False)
    uniform = rng.uniform(z.min(axis=1), z.max(axis=1), (count, len(z))).T
    others = np.delete(z, probes, axis=1).T
    u, w = (np.sqrt(nearest(points, others)[1]).sum() for points in (uniform, z[:, probes]))
    return float(u / (u + w))


def cross_table(first: Ints, second: Ints, rows: int, columns: int) -> Ints:
    """How many patients have each pair of labels."""
    return np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)


def _best_overlaps(z: Floats, labels: Ints, k: int, rng: np.random.Generator) -> Floats:
    drawn = rng.integers(0, len(z.T), size=len(z.T))
    again = kmeans(z.take(drawn, axis=1), k, _BOOTSTRAP_STARTS, rng).labels
    one_draw = np.full(len(drawn), -1)
    one_draw[drawn] = again
    both = cross_table(labels[one_draw >= 0], one_draw[one_draw >= 0], k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / np.maximum(either, 1)).max(axis=1)


def _overlaps(z: Floats, bootstraps: int | None, seed: int, centres: Floats) -> Floats:
    labels, k = nearest(z, centres)[0], len(centres)
    rng = np.random.default_rng((seed, 4, k))
    runs: list[Floats] = []
    while len(runs) < (bootstraps or _RESAMPLES[-1]):
        runs.append(_best_overlaps(z, labels, k, rng))
        if not bootstraps and len(runs) in _RESAMPLES:
            margin = np.abs(np.mean(runs, axis=0) - STABLE) / 3
            if (_error(np.array(runs)) <= margin.clip(*_OVERLAP_ERRORS)).all():
                break
    return np.array(runs)


def stability(
    z: Floats,
    centres: Sequence[Floats],
    bootstraps: int | None,
    seed: int,
    finished: Callable[[float], None] | None = None,
) -> list[Floats]:
    """For each k, as [sample, cluster]: the Jaccard overlap with the best match (Hennig).

    Every bootstrap sample is clustered afresh. A cluster none of whose patients was drawn scores 0.
    A k is settled when each cluster's mean is known closely, and most closely near `STABLE`.
    """
    return repeat(partial(_overlaps, z, bootstraps, seed), centres, finished)
