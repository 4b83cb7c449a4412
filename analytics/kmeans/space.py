"""The space in which patients are clustered: imputed values as z-scores.

Throughout this package `z` is variables by patients, so that kernels run along contiguous rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.imputation import Imputation, fit_imputation
from analytics.cohort.model import Cohort, RiskFactor

MANY_VARIABLES = 20
_SMALLEST_SAMPLE = 2_000


@dataclass(frozen=True)
class Space:
    variables: tuple[RiskFactor, ...]
    imputation: Imputation
    mean: Floats
    sd: Floats

    def z_scores(self, values: Mapping[str, Floats], keys: Ints | None = None) -> Floats:
        """Impute and scale any patients. `keys` are as for `Imputation.fill`."""
        z = _stack(self.variables, self.imputation.fill(values, keys))
        z -= self.mean[:, None]
        z /= self.sd[:, None]
        return z

    def in_units(self, centres: Floats) -> Floats:
        """Points, with variables along the last axis, in their original units."""
        return centres * self.sd + self.mean


def _stack(variables: Sequence[RiskFactor], values: Mapping[str, Floats]) -> Floats:
    return np.array([values[v.name] for v in variables], dtype=np.float64)


def fit_space(cohort: Cohort, variables: Sequence[RiskFactor], seed: int) -> tuple[Space, Floats]:
    """Learn the imputation and scaling from these patients, and give their z-scores too."""
    imputation = fit_imputation(variables, cohort.values, seed)
    return scaled(variables, imputation, imputation.fill(cohort.values, cohort.rows))


def scaled(
    variables: Sequence[RiskFactor], imputation: Imputation, filled: Mapping[str, Floats]
) -> tuple[Space, Floats]:
    z = _stack(variables, filled)
    mean, sd = z.mean(axis=1), np.array([row.std(ddof=1) for row in z])
    z -= mean[:, None]
    z /= sd[:, None]
    return Space(tuple(variables), imputation, mean, sd), z


def sample_rows(z: Floats, most: int, seed: int) -> Ints:
    """Everyone, or `most` patients at random; fewer beyond 20 variables, to bound the work."""
    variables, patients = z.shape
    most = min(most, max(most * MANY_VARIABLES // variables, _SMALLEST_SAMPLE))
    if patients <= most:
        return np.arange(patients)
    return np.sort(np.random.default_rng(seed).choice(patients, most, replace=False))


def principal_axes(z: Floats, most: int | None = None) -> tuple[Floats, Floats]:
    """The largest variances and their axes as rows, each with its main loading positive."""
    from scipy.linalg import eigh  # Late, so that a helper can be given this stage the sooner.

    mean, wanted = z.mean(axis=1), (max(len(z) - most, 0), len(z) - 1) if most else None
    covariance = z @ z.T / z.shape[1] - np.outer(mean, mean)
    variances, axes = (
        eigh(covariance, subset_by_index=wanted) if most else np.linalg.eigh(covariance)
    )
    axes = axes.T[::-1]
    main = axes[np.arange(len(axes)), np.abs(axes).round(9).argmax(axis=1)]
    return np.maximum(variances[::-1], 0), axes * np.sign(main)[:, None]
