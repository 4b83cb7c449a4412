"""Which subtype of the ANDIS diabetes cohort (Ahlqvist et al. 2018) a cluster resembles.

The subtypes' centres are z-scores whose scaling is not published, so patients are scaled within
their own cohort and sex. That supports "resembles", never "is".
"""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort, RiskFactor
from analytics.cohort.roles import measure
from analytics.kmeans.variables import varies

SUBTYPES = {
    "SIDD": "severe insulin-deficient diabetes",
    "SIRD": "severe insulin-resistant diabetes",
    "MOD": "mild obesity-related diabetes",
    "MARD": "mild age-related diabetes",
}
_ROLES = (("hba1c",), ("bmi",), ("age_at_diagnosis", "age"), ("homa2_b",), ("homa2_ir",))
_NEEDED = 3
_CENTRES = np.array(
    [
        [  # Women
            (1.870, -0.242, -0.193, -0.974, 0.056),
            (-0.255, 0.519, 0.321, 1.356, 1.180),
            (-0.300, 0.668, -0.939, -0.036, -0.141),
            (-0.458, -0.585, 0.598, -0.146, -0.425),
        ],
        [  # Men
            (1.522, -0.428, -0.402, -0.984, -0.163),
            (-0.391, 0.540, 0.424, 1.291, 1.180),
            (-0.069, 1.031, -1.016, 0.157, 0.134),
            (-0.537, -0.478, 0.503, -0.090, -0.423),
        ],
    ]
)
_DIABETIC_SHARE = 0.9
_DIABETIC_MEDIAN_HBA1C = 6.2


@dataclass(frozen=True)
class Andis:
    """`z` holds `variables` by patients, with NaN for missing; `man` is 0.5 where not known."""

    variables: tuple[RiskFactor, ...]
    centres: Floats
    z: Floats
    man: Floats

    def resembled(self, labels: Ints, k: int) -> tuple[str | None, ...]:
        """The nearest subtype to each cluster's mean; None if the average patient is nearer."""
        return tuple(self._nearest(labels == cluster) for cluster in range(k))

    def _nearest(self, members: np.ndarray) -> str | None:
        z = self.z[:, members]
        if np.isnan(z).all(axis=1).any():
            return None
        mean, men = np.nanmean(z, axis=1), self.man[members].mean()
        distances = np.linalg.norm(
            (1 - men) * self.centres[0] + men * self.centres[1] - mean, axis=1
        )
        return (
            list(SUBTYPES)[distances.argmin()] if distances.min() < np.linalg.norm(mean) else None
        )


def _has_diabetes(cohort: Cohort, hba1c: Floats) -> bool:
    recorded = measure(cohort, "diabetes")
    if recorded is not None and not np.isnan(recorded).all():
        return bool(np.nanmean(recorded) >= _DIABETIC_SHARE)
    return bool(np.nanmedian(hba1c) >= _DIABETIC_MEDIAN_HBA1C)


def _within_sex(values: Floats, man: Floats) -> Floats:
    z = np.full(len(values), np.nan)
    for sex in np.unique(man):
        own = values[man == sex]
        if varies(own):
            z[man == sex] = (own - np.nanmean(own)) / np.nanstd(own, ddof=1)
    return z


def andis_for(cohort: Cohort, diabetes_cohort: bool | None) -> Andis | None:
    """None unless this is a diabetes cohort with at least HbA1c, BMI and age."""
    usable = {v.role: v for v in reversed(cohort.variables) if varies(cohort.values[v.name])}
    found = [next((usable[role] for role in roles if role in usable), None) for roles in _ROLES]
    hba1c = measure(cohort, "hba1c")
    if hba1c is None or not varies(hba1c) or not all(found[:_NEEDED]):
        return None
    if not (_has_diabetes(cohort, hba1c) if diabetes_cohort is None else diabetes_cohort):
        return None
    sex = measure(cohort, "sex")
    man = np.full(len(cohort), 0.5) if sex is None else np.nan_to_num(sex, nan=0.5)
    variables = tuple(filter(None, found))
    z = np.array([_within_sex(cohort.values[v.name], man) for v in variables])
    return Andis(variables, _CENTRES[:, :, [v is not None for v in found]], z, man)
