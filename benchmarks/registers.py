"""The files that the speed benchmarks read: China, and simulated cohorts made larger from it."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import cohort_file
from benchmarks.measuring import CUTLINE, whole_process

DECIMALS = {"Age": 0, "BMI": 1, "SBP": 0, "DBP": 0, "FPG": 2, "Cholesterol": 2}
DECIMALS |= {"Triglyceride": 2, "HDL": 2, "LDL": 2}
VARIABLES = (*DECIMALS, "Gender", "history")
OUTCOME = ("--time", "yr_f", "--event", "diabetes")
FIT = (*OUTCOME, "--features", ",".join(VARIABLES))


@cache
def china_csv(folder: Path, times: int = 1) -> Path:
    """Above 1, simulated: patients drawn with replacement, their measurements moved by 2%."""
    frame = pd.read_csv(cohort_file("China"))
    if times > 1:
        rng = np.random.default_rng(1)
        frame = frame.sample(frac=times, replace=True, random_state=rng)
        for name, decimals in DECIMALS.items():
            frame[name] = (frame[name] * rng.normal(1, 0.02, len(frame))).round(decimals)
    path = folder / f"china-{times}.csv"
    frame.to_csv(path, index=False)
    return path


@cache
def china_study(folder: Path, times: int = 1, *options: object) -> Path:
    study = folder / "-".join(map(str, ("study", times, *options)))
    whole_process(*CUTLINE, "fit", china_csv(folder, times), "--out", study, *FIT, *options)
    return study


def untied_csv(folder: Path) -> Path:
    """China, with each follow-up longer by a random share of a day."""
    frame, path = pd.read_csv(china_csv(folder)), folder / "china-untied.csv"
    frame["yr_f"] += np.random.default_rng(1).random(len(frame)) / 365
    frame.round({"yr_f": 9}).to_csv(path, index=False)
    return path


def simulated_csv(folder: Path, patients: int, columns: int, levels: int) -> Path:
    """Simulated: three of the numeric columns, and the category if there is one, carry risk."""
    rng = np.random.default_rng(1)
    x, site = (
        rng.normal(size=(patients, columns)).round(3),
        rng.integers(levels or 1, size=patients),
    )
    log_hazard = x[:, :3].sum(axis=1) / 2 + rng.normal(0, 0.4, levels or 1)[site]
    onset, lost = rng.exponential(60 * np.exp(-log_hazard)), rng.uniform(2, 10, patients)
    frame = pd.DataFrame(x).add_prefix("marker_")
    frame = frame.assign(yr_f=np.minimum(onset, lost).round(3), diabetes=(onset <= lost) * 1)
    if levels:
        frame["occupation"] = [f"job{number}" for number in site]
    path = folder / f"simulated-{patients}-{columns}-{levels}.csv"
    frame.to_csv(path, index=False)
    return path
