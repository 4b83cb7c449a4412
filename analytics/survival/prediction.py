"""What any model says about some patients."""

from dataclasses import dataclass

from analytics.arrays import Floats


@dataclass(frozen=True)
class Prediction:
    """One value a patient: the log hazard ratio, and the absolute risk at the horizon."""

    score: Floats
    risk: Floats
    notes: tuple[str, ...]
