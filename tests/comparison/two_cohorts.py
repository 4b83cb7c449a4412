"""Simulated: one population in two files, the second with other names, units and codes."""

import numpy as np
import pandas as pd

from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages


def patients(n, seed):
    rng = np.random.default_rng(seed)
    age, fpg = rng.normal(55, 10, n).round(), rng.normal(98, 9, n).round()
    steatosis = (rng.random(n) < 0.3).astype(int)
    event = rng.exponential(30 * np.exp(-0.03 * (age - 55) - 0.08 * (fpg - 98) - 1.2 * steatosis))
    censor = rng.uniform(3, 10, n)
    outcome = {"years": np.minimum(event, censor).round(2) + 0.003, "diabetes": event < censor}
    return pd.DataFrame({"age": age, "fpg": fpg, "steatosis": steatosis, **outcome})


def in_other_terms(frame):
    return pd.DataFrame(
        {
            "Age (years)": frame.age,
            "Fasting glucose (mmol/L)": (frame.fpg / 18).round(3),
            "Ultrasound": frame.steatosis,
            "Follow-up (days)": frame.years * 365.25,
            "Status": frame.diabetes.map({True: "converted", False: "remained"}),
        }
    )


def fit_study(path, frame, stages=("hierarchy", "comparison"), **settings):
    spec = {"time": "years", "event": "diabetes", "comparison": {"bootstraps": 5}}
    study = create_study(path, path.name, Table(frame), make_spec(spec | settings))
    run_stages(study, stages)
    return study
