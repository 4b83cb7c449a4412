"""A simulated register of people with new type 2 diabetes. It has no clusters.

Its size, share of women and nine means are those reported for the Swedish National Diabetes
Register. The spreads, correlations, gaps and hazards are invented, to be plausible.
"""

import numpy as np
import pandas as pd

from analytics.arrays import Floats

PEOPLE = 114_231
_WOMEN = 0.431

MEASUREMENTS = {
    # role: column, mean, SD, skew (the sigma of a log-normal), decimals, share missing
    "age": ("Age (years)", 62.8, 10.5, 0.12, 0, 0.0),
    "bmi": ("BMI (kg/m2)", 30.5, 5.4, 0.25, 1, 0.08),
    "hba1c": ("HbA1c (mmol/mol)", 54.3, 16.0, 0.6, 0, 0.03),
    "sbp": ("Systolic BP (mmHg)", 137.2, 17.0, 0.14, 0, 0.04),
    "dbp": ("Diastolic BP (mmHg)", 79.6, 10.0, 0.05, 0, 0.04),
    "hdl": ("HDL (mmol/L)", 1.2, 0.35, 0.3, 2, 0.12),
    "ldl": ("LDL (mmol/L)", 3.1, 0.95, 0.2, 1, 0.14),
    "triglycerides": ("Triglycerides (mmol/L)", 2.0, 1.3, 0.65, 1, 0.12),
    "egfr": ("eGFR (mL/min/1.73 m2)", 84.8, 21.0, 0.06, 0, 0.06),
}
_CORRELATIONS = {
    ("age", "bmi"): -0.25,
    ("age", "hba1c"): -0.18,
    ("age", "sbp"): 0.2,
    ("age", "dbp"): -0.22,
    ("age", "hdl"): 0.24,
    ("age", "triglycerides"): -0.2,
    ("age", "egfr"): -0.5,
    ("bmi", "dbp"): 0.16,
    ("bmi", "hdl"): -0.2,
    ("bmi", "triglycerides"): 0.2,
    ("hba1c", "hdl"): -0.14,
    ("hba1c", "ldl"): 0.1,
    ("hba1c", "triglycerides"): 0.22,
    ("hba1c", "egfr"): 0.2,
    ("sbp", "dbp"): 0.46,
    ("dbp", "ldl"): 0.12,
    ("dbp", "egfr"): 0.12,
    ("hdl", "triglycerides"): -0.44,
    ("ldl", "triglycerides"): 0.16,
}


def _latent(rng: np.random.Generator, people: int) -> dict[str, Floats]:
    """One Gaussian cloud. Each measurement is a rising function of one of its coordinates."""
    roles = list(MEASUREMENTS)
    correlation = np.eye(len(roles))
    for (first, second), r in _CORRELATIONS.items():
        i, j = roles.index(first), roles.index(second)
        correlation[i, j] = correlation[j, i] = r
    cloud = np.linalg.cholesky(correlation) @ rng.standard_normal((len(roles), people))
    z = dict(zip(roles, np.clip(cloud, -3.2, 3.4), strict=True))
    age = np.tanh(z["age"] / 2.4)  # Short tails: the register starts at 40.
    return z | {"age": age / age.std()}


def _time_to(rng: np.random.Generator, yearly: float, log_ratio: Floats) -> Floats:
    """Weibull times whose hazard rises slowly with follow-up."""
    return (rng.exponential(size=len(log_ratio)) / (yearly * np.exp(log_ratio))) ** (1 / 1.15)


def simulate_register(people: int = PEOPLE, seed: int = 1) -> pd.DataFrame:
    """Outcomes are death, and a cardiovascular event with death competing (status 2)."""
    rng = np.random.default_rng(seed)
    z, man = _latent(rng, people), rng.random(people) >= _WOMEN
    frame = pd.DataFrame({"id": np.arange(1, people + 1), "Sex": np.where(man, "Male", "Female")})
    for role, (column, mean, sd, skew, decimals, missing) in MEASUREMENTS.items():
        skewed = np.expm1(skew * z[role] - skew**2 / 2) / np.sqrt(np.expm1(skew**2))
        values = (mean + sd * skewed).round(decimals)
        frame[column] = np.where(rng.random(people) < missing, np.nan, values)
    shared = 0.3 * man + 0.14 * z["hba1c"] - 0.1 * z["hdl"]
    frail = 0.06 * (z["bmi"] - 0.3) ** 2 + 0.05 * (z["egfr"] - 0.5) ** 2
    death = _time_to(rng, 0.0075, shared + frail + 1.0 * z["age"])
    vascular = 0.16 * z["sbp"] + 0.14 * z["ldl"] - 0.1 * z["egfr"]
    cvd = _time_to(rng, 0.0065, shared + vascular + 0.95 * z["age"])
    end = rng.triangular(1.0, 4.8, 11.5, people)
    frame["Years to death"] = np.minimum(end, death).round(3)
    frame["Died"] = (death < end).astype(int)
    first = np.stack([end, cvd, death])
    frame["Years to CVD"] = first.min(axis=0).round(3)
    frame["CVD status"] = first.argmin(axis=0)
    return frame
