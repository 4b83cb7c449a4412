"""Chi-squared tests, and correcting for having made many."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from analytics.arrays import Floats

LEVEL = 0.05


@dataclass(frozen=True)
class ChiSquared:
    statistic: float
    df: int
    p: float


def chi_squared(statistic: float, df: int) -> ChiSquared:
    statistic = max(float(statistic), 0.0)
    return ChiSquared(statistic, df, float(chdtrc(df, statistic)))


def score_test(score: Floats, variance: Floats) -> ChiSquared | None:
    """U' V^- U on the rank of V. None where V is zero."""
    spread, axes = np.linalg.eigh(variance)
    informed = spread > 1e-9 * max(spread.max(initial=0.0), 1.0)
    if not informed.any():
        return None
    return chi_squared(
        ((score @ axes)[informed] ** 2 / spread[informed]).sum(), int(informed.sum())
    )


def holm(p: Floats) -> Floats:
    """Holm's correction. A NaN is a test that could not be made: it stays, and still counts."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return corrected
