"""The simulated register as an example: its table and the spec that reads it."""

import pandas as pd

from analytics.cohort.register import MEASUREMENTS, PEOPLE, simulate_register
from analytics.studies.spec import Spec, make_spec


def register_example(people: int = PEOPLE) -> tuple[pd.DataFrame, Spec]:
    cvd = {"time": "Years to CVD", "event": "CVD status", "event_value": 1, "competing_value": 2}
    spec = {
        "outcomes": [
            {"name": "Death", "time": "Years to death", "event": "Died", "is_death": True},
            {"name": "Cardiovascular disease", **cvd},
        ],
        "id": "id",
        "time_unit": "years",
        "columns": {column: {"role": role} for role, (column, *_) in MEASUREMENTS.items()},
        "simulated": True,
    }
    return simulate_register(people), make_spec(spec)
