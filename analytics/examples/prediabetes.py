"""A simulated cohort shaped like paper A's: its Table 1 factors, and its Table 2 clusters."""

import numpy as np
import pandas as pd

from analytics.arrays import Floats

FOLLOW_UP_YEARS = 8.5
_LOST_EARLY = 0.25


# By the lowest, commonest and highest FPG, each cluster's trait ("" for the remainder), its size,
# its cumulative hazard at the end, and its Weibull shape: below 1 the events come early, above it
# late. A cluster has none of the traits before its own.
# Sizes and hazards marked with a paper's cluster id are from its Table 2. The others, and every
# shape, are invented to fill its 52,139 patients and root SSR of about 4,645.
_PLANTED = {
    (110.51, 111, 125.49): (
        ("htn_persistent", 74, 1.02, 0.7),  # 4
        ("obese", 297, 1.00, 1.0),  # 8
        ("lipid_one_drug", 212, 0.91, 1.5),  # 14
        ("", 1276, 0.42, 1.0),  # 15
    ),
    (100.51, 101, 110.49): (
        ("lipid_multi", 227, 0.47, 0.7),  # 10
        ("renal", 90, 0.46, 1.0),
        ("htn_persistent", 280, 0.45, 0.8),  # 20
        ("lipid_one_drug", 1130, 0.44, 1.3),  # 24
        ("ihd", 241, 0.41, 1.0),  # 28
        ("obese", 949, 0.37, 1.6),  # 32
        ("htn_treated", 735, 0.28, 1.0),  # 36
        ("aspirin", 493, 0.25, 1.2),  # 40
        ("", 3400, 0.16, 1.0),
    ),
    (78.0, 92, 100.49): (
        ("htn_persistent", 736, 0.15, 0.8),  # 12
        ("lipid_multi", 620, 0.145, 1.0),
        ("obese", 5200, 0.14, 1.4),
        ("lipid_one_drug", 4100, 0.12, 1.0),
        ("htn_treated", 3600, 0.10, 1.0),
        ("tobacco", 3300, 0.075, 1.2),
        ("older", 11000, 0.05, 1.0),
        ("", 14179, 0.022, 1.3),
    ),
}

_SHARES = {
    "htn_persistent": 0.02,
    "htn_treated": 0.2,
    "lipid_multi": 0.03,
    "lipid_one_drug": 0.15,
    "obese": 0.2,
    "renal": 0.012,
    "ihd": 0.05,
    "chf": 0.015,
    "aspirin": 0.16,
    "tobacco": 0.13,
    "older": 0.55,
    "male": 0.43,
}


def _evenly(rng: np.random.Generator, patients: int) -> Floats:
    """Uniform draws, one from each slice, so that a small cluster shows its planted hazard."""
    return (rng.permutation(patients) + rng.random(patients)) / patients


def _patients(
    rng: np.random.Generator,
    glucose: tuple[float, float, float],
    traits: dict[str, bool],
    n: int,
    hazard: float,
    shape: float,
) -> pd.DataFrame:
    has = {trait: rng.random(n) < share for trait, share in _SHARES.items()}
    has |= {trait: np.full(n, value) for trait, value in traits.items()}
    for milder, severer in (("htn_treated", "htn_persistent"), ("lipid_one_drug", "lipid_multi")):
        has[severer] &= not traits.get(milder)
        has[milder] &= ~has[severer]
    bp_drugs = has["htn_treated"] * rng.integers(1, 3, n) + has["htn_persistent"] * 4
    lipid_drugs = has["lipid_one_drug"] + 2 * has["lipid_multi"]
    pressure = rng.normal(0, 1, n) + 0.7 * (bp_drugs > 0)
    onset = FOLLOW_UP_YEARS * (-np.log(_evenly(rng, n)) / hazard) ** (1 / shape)
    lost = FOLLOW_UP_YEARS * np.minimum(_evenly(rng, n) / _LOST_EARLY, 1)
    return pd.DataFrame(
        {
            "age": np.where(has["older"], rng.triangular(45, 50, 92, n), rng.uniform(19, 44, n)),
            "male": has["male"],
            "bmi": np.where(
                has["obese"], 30 + rng.gamma(1.5, 3, n), rng.triangular(18, 26, 29.9, n)
            ),
            "fpg": rng.triangular(*glucose, n),
            "sbp": 120 + 12 * pressure,
            "dbp": 73 + 5 * pressure + rng.normal(0, 6, n),
            "ldl": rng.lognormal(np.log(105), 0.23, n),
            "hdl": rng.lognormal(np.log(62 - 11 * has["male"] - 4 * has["obese"]), 0.2),
            "triglycerides": rng.lognormal(np.log(95 + 25 * has["obese"]), 0.38),
            "bp_drugs": bp_drugs,
            "lipid_drugs": lipid_drugs,
            "smoker": has["tobacco"],
            **{trait: has[trait] for trait in ("renal", "chf", "ihd", "aspirin")},
            "days": np.ceil(365.25 * np.minimum(onset, lost)),
            "diabetes": onset <= lost,
        }
    )


def simulate_paper_a(seed: int = 1) -> pd.DataFrame:
    """Raw columns in mg/dL and mmHg, from which the Table 1 preset derives the factors."""
    rng = np.random.default_rng(seed)
    clusters = []
    for glucose, planted in _PLANTED.items():
        earlier: dict[str, bool] = {}
        for trait, n, hazard, shape in planted:
            clusters.append(_patients(rng, glucose, earlier | {trait: True}, n, hazard, shape))
            earlier[trait] = False
    frame = pd.concat(clusters)
    rounded = frame.round().astype(int).assign(bmi=frame["bmi"].round(1))
    return rounded.iloc[rng.permutation(len(frame))].reset_index(drop=True)
