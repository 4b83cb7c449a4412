"""What the clusters of one k look like: their variables, their place on a map, their outcomes."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.kmeans.space import principal_axes

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
FEWEST_DESCRIBED = 5
"""The summary of a smaller cluster would give away its patients' values."""

_CELLS = 40


@dataclass(frozen=True)
class Profile:
    """[cluster, variable] in original units; `quantiles` has `QUANTILES` on a third axis.

    NaN for a cluster with fewer than `FEWEST_DESCRIBED` patients.
    """

    mean: Floats
    sd: Floats
    quantiles: Floats


@dataclass(frozen=True)
class Plane:
    """The first two principal components, and the edges of a grid over them, as two rows."""

    axes: Floats
    explained: Floats
    edges: Floats


def describe(z: Floats, labels: Ints, k: int, mean: Floats, sd: Floats) -> Profile:
    """`mean` and `sd` turn z-scores back into units."""
    summary = np.full((2 + len(QUANTILES), k, len(z)), np.nan)
    for cluster in range(k):
        own = z.compress(labels == cluster, axis=1)
        if own.shape[1] >= FEWEST_DESCRIBED:
            spread = own.mean(axis=1), own.std(axis=1, ddof=1)
            own.sort(axis=1)
            at = np.array(QUANTILES) * (own.shape[1] - 1)
            low, high = own[:, np.floor(at).astype(int)], own[:, np.ceil(at).astype(int)]
            summary[:, cluster] = np.vstack((*spread, (low + (high - low) * (at % 1)).T))
    summary *= sd
    return Profile(summary[0] + mean, summary[1], np.moveaxis(summary[2:] + mean, 0, -1))


def fit_plane(z: Floats) -> tuple[Plane, Ints]:
    """The map, and each patient's cell on it: -1 for the few outliers beyond its edge."""
    variances, axes = principal_axes(z, 2)
    position = axes @ z
    low, high = np.quantile(position, [0.002, 0.998], axis=1)
    margin = 0.08 * (high - low).max() + 1e-9
    edges = np.linspace(low - margin, high + margin, _CELLS + 1).T
    column, row = (np.digitize(p, e) - 1 for p, e in zip(position, edges, strict=True))
    inside = (np.minimum(column, row) >= 0) & (np.maximum(column, row) < _CELLS)
    plane = Plane(axes, variances / z.var(axis=1).sum(), edges)
    return plane, np.where(inside, row * _CELLS + column, -1)


def map_counts(cell: Ints, labels: Ints, k: int) -> Ints:
    """[cluster, row, column]: patients in each cell of the map."""
    counts = np.bincount((labels * _CELLS**2 + cell)[cell >= 0], minlength=k * _CELLS**2)
    return counts.reshape(k, _CELLS, _CELLS)
