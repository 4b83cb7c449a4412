"""Simulated patients with a known number of clusters, for the verdict's benchmark and tests."""

from collections.abc import Callable

import numpy as np

from analytics.arrays import Floats

VARIABLES = 7
Rng = np.random.Generator


def correlated(rng: Rng, patients: int) -> Floats:
    """Variables by patients, each with SD 1 and with random correlations of up to about 0.8."""
    mixing = np.hstack([rng.normal(size=(VARIABLES, 2)), 0.8 * np.eye(VARIABLES)])
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    return mixing @ rng.normal(size=(VARIABLES + 2, patients))


def _heaped(rng: Rng, patients: int) -> Floats:
    """Like blood pressures: whole numbers, half of them rounded to a ten."""
    x = 130 + 15 * correlated(rng, patients)
    return np.where(rng.random(x.shape) < 0.5, x.round(-1), x.round())


def _rounded(rng: Rng, patients: int) -> Floats:
    steps = np.linspace(0.1, 1.0, VARIABLES)[:, None]
    return (correlated(rng, patients) / steps).round() * steps


def _rounded_and_capped(rng: Rng, patients: int) -> Floats:
    """Closely correlated, with a detection limit and a cap."""
    x = 0.95 * rng.normal(size=patients) + 0.31 * rng.normal(size=(VARIABLES, patients))
    return np.clip((5 * x).round(), -8, 8)


SINGLE_CLOUDS: dict[str, Callable[[Rng, int], Floats]] = {
    "correlated": correlated,
    "skewed": lambda rng, n: np.exp(0.8 * correlated(rng, n)),
    "heavy-tailed": lambda rng, n: correlated(rng, n) / np.sqrt(rng.chisquare(3, n) / 3),
    "rounded": _rounded,
    "skewed and rounded": lambda rng, n: (3 * np.exp(0.6 * correlated(rng, n))).round(),
    "heaped on tens": _heaped,
    "top-coded": lambda rng, n: np.minimum(correlated(rng, n), 1.7),
    "rounded and capped": _rounded_and_capped,
    "uniform": lambda rng, n: rng.random((VARIABLES, n)),
}


def _scattered(rng: Rng, k: int) -> Floats:
    centres = rng.normal(size=(k, VARIABLES))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    return centres / gaps[gaps > 0].min()


LAYOUTS: dict[str, Callable[[Rng, int], Floats]] = {
    "equally far apart": lambda rng, k: np.eye(k, VARIABLES) / np.sqrt(2),
    "scattered": _scattered,
    "in a row on one variable": lambda rng, k: np.outer(np.arange(k), np.eye(VARIABLES)[0]),
}


def planted(
    rng: Rng, patients: int, k: int, layout: str, apart: float = 5.0, smallest: float = 0.1
) -> Floats:
    """k round clusters with SD 1, the nearest two `apart`, and one with the share `smallest`."""
    rest = smallest + (1 - k * smallest) * rng.dirichlet(np.ones(k - 1))
    sizes = (patients * rng.permutation([smallest, *rest])).round().astype(int)
    centres = np.repeat(apart * LAYOUTS[layout](rng, k), sizes, axis=0)
    return (centres + rng.normal(size=centres.shape)).T


def z_scores(x: Floats) -> Floats:
    return np.ascontiguousarray((x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True))
