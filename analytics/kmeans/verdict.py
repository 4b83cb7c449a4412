"""Are there distinct clusters? Only if patients thin out between them.

Skew alone beats a Gaussian reference, so elbow, silhouette, gap and Hopkins cannot decide. Here
centres are fitted on half the patients. On the other half, each pair of clusters is projected on
the line that best separates it and tested for a valley, with Hartigan's dip test. A valley must
then show in the first half too, and among patients who are not at a cap or a detection limit. Pairs
with none are joined. The verdict is the largest number of groups left, over k.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.kmeans.lloyd import MOST_CLUSTERS, kmeans, nearest, refine
from analytics.kmeans.space import MANY_VARIABLES, principal_axes, sample_rows

SIGNIFICANCE = 0.001
SHALLOWEST = 0.6
"""A valley's floor is at most this share of its lower peak: large cohorts make any ripple count."""
FEW_VALUES = 10
"""A variable with fewer distinct values makes valleys of its own, and is left out."""

_CONFIRMED_AT = 0.05
_LEVEL = 0.75
_TESTED_ON = 20_000
_SMALLEST_SHARE = 0.02
_FEWEST_IN_CLUSTER = 5
_OUTLIER = 6.0
_SMALLEST_PILE = 0.005
_STARTS = 4
_BINS = 48


@dataclass(frozen=True)
class Valley:
    """Patients of two clusters along the line between them, with the centres at 0 and 1.

    `depth` is the density at the floor over that at the lower peak, so 1 means no valley.
    """

    edges: Floats
    counts: Ints
    p_value: float
    depth: float

    def found(self, significance: float = SIGNIFICANCE) -> bool:
        return self.p_value < significance and self.depth <= SHALLOWEST


@dataclass(frozen=True)
class ClusterVerdict:
    """`distinct_clusters` is 1 when none were found.

    `valley` is the weakest between the groups found or, with none, the best split in two.
    `shares` are the groups' sizes, and `separation` each variable's share of variance that lies
    between them. `left_out` holds the positions of few-valued variables.
    """

    distinct_clusters: int
    patients: int
    left_out: tuple[int, ...]
    valley: Valley | None = None
    shares: tuple[float, ...] = ()
    separation: tuple[float, ...] = ()


@dataclass(frozen=True)
class _Model:
    """Centres in the space `metric @ z`."""

    metric: Floats
    centres: Floats


def _piled(values: Floats) -> Bools:
    """Who is at a cap or a detection limit: a value commoner than the next, with few beyond it."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    beyond = np.minimum(counts.cumsum() - counts, len(values) - counts.cumsum())
    padded = np.pad(counts, 1)
    peak = counts > np.maximum(padded[:-2], padded[2:])
    return (peak & (beyond < counts / 4) & (counts >= _SMALLEST_PILE * len(values)))[which]


def _unround(values: Floats, rng: np.random.Generator) -> Floats:
    """Blur the valleys that recording makes: rounding, favourite digits and top-coding."""
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    shares = counts / len(values)
    step = np.median(np.diff(distinct[np.sort(1 + np.argsort(-counts[1:-1], kind="stable")[:5])]))
    padded = np.pad(counts, 1, mode="reflect")
    heaped = counts > 1.5 * (padded[:-2] + padded[2:])
    # Spread over 5 SD times its share, a heap is too low to be a peak of its own.
    blur = np.maximum(min(step / 2, 2.5 * shares.max()), 5 * shares * heaped)
    return values + blur[which] * rng.standard_normal(len(values))


def _adapt(z: Floats, labels: Ints) -> _Model:
    """Measure distance by the spread within clusters: z-scores shrink the gaps between them."""
    for _ in range(3):
        sizes = np.bincount(labels)
        means = np.array([np.bincount(labels, row) for row in z]) / np.maximum(sizes, 1)
        spread = z - means.take(labels, axis=1)
        variances, axes = np.linalg.eigh(spread @ spread.T / z.shape[1])
        metric = (axes / np.sqrt(variances + 0.01 + len(z) / z.shape[1])).T
        fit = refine(metric @ z, (metric @ means).T[sizes > 0], 1e-3)
        labels = fit.labels
    return _Model(metric, fit.centres)


def _models(z: Floats, rng: np.random.Generator) -> Iterator[_Model]:
    """For each k: from plain k-means, in the last k's metric, and on the most two-peaked axis.

    Many variables give way to their first principal components and the most two-peaked of them.
    """
    from diptest import dipstat

    basis = np.eye(len(z))
    if len(z) > MANY_VARIABLES:
        peaked = np.argsort([-dipstat(row) for row in z], kind="stable")[: MANY_VARIABLES // 2]
        basis = np.vstack((principal_axes(z, MANY_VARIABLES // 2)[1], basis[peaked]))
        z = basis @ z
    axis = max(np.vstack((z, principal_axes(z)[1] @ z)), key=dipstat)[None]
    metric = np.eye(len(z))
    for k in range(2, MOST_CLUSTERS + 1):
        found = [_adapt(z, kmeans(x, k, _STARTS, rng).labels) for x in (z, metric @ z, axis)]
        metric = found[1].metric
        yield from (_Model(each.metric @ basis, each.centres) for each in found)


def _position(white: Floats, first: Floats, second: Floats) -> Floats:
    line = second - first
    return (line @ white - line @ first) / (line @ line)


def _depth(counts: Ints, doubt: int = 1) -> float:
    """`doubt` is added to floor and peak. At 50, a deep valley is also over 3 standard errors."""
    smooth = np.convolve(counts, [1, 2, 3, 2, 1], "same")
    peaks = np.minimum(np.maximum.accumulate(smooth), np.maximum.accumulate(smooth[::-1])[::-1])
    return float(((smooth + doubt) / (peaks + doubt))[_BINS // 3 : 2 * _BINS // 3].min())


def _valley(position: Floats) -> Valley:
    from diptest import diptest

    position, edges = np.sort(position), np.linspace(-1.0, 2.0, _BINS + 1)
    counts = np.diff(position.searchsorted(edges))
    p_value = diptest(position, sort_x=False)[1] if len(position) > _FEWEST_IN_CLUSTER else 1.0
    return Valley(edges, counts, float(p_value), _depth(counts))


def _is_waist(white: Floats, centres: Floats, a: int, b: int, patients: int) -> bool:
    """Whether the valley vanishes in a straight tube through the border of the two clusters.

    Two clusters with a narrow border form an hourglass, whose waist looks like a valley even in a
    Gaussian cloud. A tube has no waist. If it is almost empty, the two are not neighbours.
    """
    position = _position(white, centres[a], centres[b])
    on_border = white - np.outer(centres[b] - centres[a], position - 0.5)
    tube = position[np.isin(nearest(on_border, centres)[0], (a, b))]
    return len(tube) >= max(patients / 4, _FEWEST_IN_CLUSTER) and _valley(tube).depth > _LEVEL


def _needs_piles(position: Floats, piled: Bools, weights: Floats) -> bool:
    """Whether the valley vanishes without patients at a limit of a variable that weighs in it.

    One cloud that is cut off at its limits, and not piled up there, has no valley on any line.
    """
    free = ~piled[np.abs(weights) >= np.abs(weights).max() / 4].any(axis=0)
    return not free.all() and _depth(_valley(position[free]).counts, 50) > SHALLOWEST


def _groups(model: _Model, z: Floats, tested: Bools, piled: Bools) -> tuple[Ints, Valley | None]:
    """Each patient's group, or -1 in a cluster too small to test; and a valley to show."""
    white, centres = model.metric @ z, model.centres
    labels = nearest(white, centres)[0]
    sizes = np.bincount(labels[tested], minlength=len(centres))
    testable = sizes >= max(_SMALLEST_SHARE * tested.sum(), _FEWEST_IN_CLUSTER)
    group = np.where(testable, np.arange(len(sizes)), -1)
    valleys = {}
    for a, b in combinations(np.flatnonzero(testable).tolist(), 2):
        if group[a] == group[b]:
            continue
        pair, line = np.flatnonzero((labels == a) | (labels == b)), centres[b] - centres[a]
        position = _position(white, centres[a], centres[b])[pair]
        valleys[a, b] = _valley(position.compress(tested[pair]))
        if (
            not valleys[a, b].found()
            or not _valley(position.compress(~tested[pair])).found(_CONFIRMED_AT)
            or _needs_piles(position, piled.take(pair, axis=1), line @ model.metric)
            or _is_waist(white, centres, a, b, len(pair))
        ):
            group[group == group[b]] = group[a]
    apart = [valley for (a, b), valley in valleys.items() if group[a] != group[b]]
    return group[labels], max(apart or valleys.values(), key=lambda v: v.depth, default=None)


def _separation(z: Floats, group: Ints) -> tuple[float, ...]:
    sizes = np.maximum(np.bincount(group), 1)
    between = [(np.bincount(group, row - row.mean()) ** 2 / sizes).sum() for row in z]
    return tuple(between / np.maximum(z.var(axis=1) * z.shape[1], 1e-12))


def find_verdict(z: Floats, seed: int) -> ClusterVerdict:
    rng = np.random.default_rng((seed, 5))
    z = z.take(rng.permutation(sample_rows(z, _TESTED_ON, seed)), axis=1)
    few = np.array([len(np.unique(row)) < FEW_VALUES for row in z])
    patients, left_out = z.shape[1], tuple(np.flatnonzero(few).tolist())
    if few.all():
        return ClusterVerdict(1, patients, left_out)
    blurred = np.array([_unround(row, rng) for row in z[~few]])
    # Outliers would each take a centre. No group of 3% can lie this far out.
    usual = np.flatnonzero((np.abs(z[~few]) < _OUTLIER).all(axis=0))
    if len(usual) < 4 * _FEWEST_IN_CLUSTER:
        return ClusterVerdict(1, patients, left_out)
    blurred, tested = blurred.take(usual, axis=1), np.arange(len(usual)) % 2 == 1
    piled = np.array([_piled(row)[usual] for row in z[~few]])
    models = _models(blurred.compress(~tested, axis=1), rng)
    group, valley = max(
        (_groups(model, blurred, tested, piled) for model in models),
        key=lambda found: (len(np.unique(found[0][found[0] >= 0])), found[1] is not None),
    )
    grouped = group >= 0
    sizes = np.unique(group[grouped], return_counts=True)[1]
    if len(sizes) < 2:
        return ClusterVerdict(1, patients, left_out, valley)
    shares = tuple(np.sort(sizes)[::-1] / sizes.sum())
    separation = _separation(z[:, usual[grouped]], group[grouped])
    return ClusterVerdict(len(sizes), patients, left_out, valley, shares, separation)
