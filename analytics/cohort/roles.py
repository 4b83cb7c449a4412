"""What a column means clinically, and the units that it may come in."""

from dataclasses import dataclass, field

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort


@dataclass(frozen=True)
class Role:
    """`unit` is the standard one; for each other unit, standard = value * slope + offset.

    A role with no unit is a plain number, or yes/no. Sex is 1 for men.
    """

    label: str
    unit: str = ""
    other_units: dict[str, tuple[float, float]] = field(default_factory=dict)
    whole: bool = False

    @property
    def units(self) -> tuple[str, ...]:
        return (self.unit, *self.other_units)

    def convert(self, values: Floats, source: str, target: str) -> Floats:
        slope, offset = self.other_units.get(source, (1.0, 0.0))
        back_slope, back_offset = self.other_units.get(target, (1.0, 0.0))
        return values if source == target else (values * slope + offset - back_offset) / back_slope

    def standard(self, values: Floats, unit: str) -> Floats:
        """In the standard unit, ready for a cut-off: 5.551 mmol/L of glucose is 100, not 99.9."""
        converted = self.convert(values, unit, self.unit)
        return np.floor(converted + 0.5) if self.whole and unit != self.unit else converted


_CHOLESTEROL = {"mmol/L": (38.67, 0.0)}

ROLES = {
    "age": Role("Age", "years"),
    "age_at_diagnosis": Role("Age at diagnosis", "years"),
    "sex": Role("Sex"),
    "bmi": Role("BMI", "kg/m²"),
    "fpg": Role("FPG", "mg/dL", {"mmol/L": (18.0, 0.0)}, whole=True),
    "hba1c": Role("HbA1c", "%", {"mmol/mol": (0.09148, 2.152)}),
    "sbp": Role("Systolic BP", "mmHg"),
    "dbp": Role("Diastolic BP", "mmHg"),
    "hdl": Role("HDL", "mg/dL", _CHOLESTEROL, whole=True),
    "ldl": Role("LDL", "mg/dL", _CHOLESTEROL, whole=True),
    "triglycerides": Role("Triglycerides", "mg/dL", {"mmol/L": (88.57, 0.0)}, whole=True),
    "egfr": Role("eGFR", "mL/min/1.73 m²"),
    "homa2_b": Role("HOMA2-B", "%"),
    "homa2_ir": Role("HOMA2-IR"),
    "diabetes": Role("Diabetes at baseline"),
    "family_diabetes": Role("Family history of diabetes"),
    "bp_treated": Role("Treated for hypertension"),
}


def measure(cohort: Cohort, role: str) -> Floats | None:
    """The cohort's values for a role in its standard unit, or None where no column has it."""
    variable = cohort.with_role(role)
    if variable is None:
        return None
    return ROLES[role].standard(cohort.values[variable.name], variable.unit)
