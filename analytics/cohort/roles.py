"""What a column means clinically, and the units that it may come in."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort, Kind, RiskFactor, Threshold


@dataclass(frozen=True)
class Role:
    """`unit` is the standard one; for each other unit, standard = value * slope + offset.

    A role with no unit is a plain number, or yes/no. Sex is 1 for men. `possible`, `usual`
    (where a cohort's median lies) and the `clinical` limits are in the standard unit.
    """

    label: str
    unit: str = ""
    possible: tuple[float, float] = (0.0, 1e9)
    usual: tuple[float, float] = (0.0, 1e9)
    clinical: tuple[float, ...] = ()
    other_units: dict[str, tuple[float, float]] = field(default_factory=dict)
    kind: Kind = Kind.NUMBER
    phrases: tuple[str, ...] = ()

    @property
    def units(self) -> tuple[str, ...]:
        return (self.unit, *self.other_units)

    @property
    def whole(self) -> bool:
        """Glucose and lipids are reported in whole mg/dL."""
        return "mmol/L" in self.other_units

    @cached_property
    def cutoffs(self) -> tuple[Threshold, ...]:
        return tuple(Threshold(float(limit)) for limit in self.clinical)

    def convert(self, values: Floats, source: str, target: str) -> Floats:
        slope, offset = self.other_units.get(source, (1.0, 0.0))
        back_slope, back_offset = self.other_units.get(target, (1.0, 0.0))
        if source == target:
            return values
        # 1.15 m is 115 cm, not 114.99999999999999.
        return np.round((values * slope + offset - back_offset) / back_slope, 10)

    def standard(self, values: Floats, unit: str) -> Floats:
        """In the standard unit, ready for a cut-off: 5.551 mmol/L of glucose is 100, not 99.9."""
        converted = self.convert(values, unit, self.unit)
        return np.floor(converted + 0.5) if self.whole and unit != self.unit else converted

    def as_in(self, factor: RiskFactor, values: Floats, unit: str) -> Floats:
        """In a study's unit. A value at one of its clinical limits stays at it: 100 mg/dL of
        glucose is 5.6 mmol/L, not 5.56."""
        if factor.unit == self.unit:
            return self.standard(values, unit)
        converted = self.convert(values, unit, factor.unit)
        for own, printed in zip(self.cutoffs, self.cutoffs_in(factor.unit), strict=True):
            if unit == self.unit and printed in factor.cutoffs:
                at_limit = (values >= own.value) & (converted < printed.value)
                converted = np.where(at_limit, printed.value, converted)
        return converted

    def limits(self, span: tuple[float, float], unit: str) -> tuple[float, float]:
        low, high = self.convert(np.array(span, dtype=float), self.unit, unit)
        return float(f"{low:.4g}"), float(f"{high:.4g}")

    def cutoffs_in(self, unit: str) -> tuple[Threshold, ...]:
        """As guidelines print them in that unit: 126 mg/dL of glucose is 7.0 mmol/L.

        HDL's limits need two decimals, 1.03 and 1.29, or 1.0 mmol/L (39 mg/dL) would pass.
        """
        if unit == self.unit:
            return self.cutoffs
        values = self.convert(np.array(self.clinical, dtype=float), self.unit, unit)
        return tuple(
            Threshold(round(float(value), 2 if value < 1.5 else 1 if value < 20 else 0))
            for value in values
        )


def _yes_no(label: str, no: str = "", yes: str = "") -> Role:
    return Role(label, kind=Kind.YES_NO, phrases=(no, yes or label) if no else ())


_CHOLESTEROL = {"mmol/L": (38.67, 0.0)}
_GLUCOSE = {"mmol/L": (18.0, 0.0)}
_TRIGLYCERIDES = {"mmol/L": (88.57, 0.0)}
_LENGTH = {"m": (100.0, 0.0), "in": (2.54, 0.0)}

ROLES = {
    "age": Role("Age", "years", (0, 125), (1, 105), (45, 65)),
    "age_at_diagnosis": Role("Age at diagnosis", "years", (0, 125), (1, 105)),
    "sex": _yes_no("Sex", "Women", "Men"),
    "height": Role("Height", "cm", (30, 260), (120, 200), (), _LENGTH),
    "weight": Role("Weight", "kg", (0.3, 650), (2, 125), (), {"lb": (0.45359237, 0.0)}),
    "waist": Role("Waist", "cm", (20, 300), (55, 140), (), {"in": (2.54, 0.0)}),
    "bmi": Role("BMI", "kg/m²", (7, 200), (14, 60), (25, 30)),
    "fpg": Role("FPG", "mg/dL", (10, 2700), (55, 400), (100, 110, 126), _GLUCOSE),
    "glucose": Role("Glucose", "mg/dL", (10, 2700), (55, 600), (), _GLUCOSE),
    "hba1c": Role("HbA1c", "%", (2, 25), (4, 14), (5.7, 6.5), {"mmol/mol": (0.09148, 2.152)}),
    "sbp": Role("Systolic BP", "mmHg", (30, 320), (80, 200), (130, 140)),
    "dbp": Role("Diastolic BP", "mmHg", (10, 220), (45, 115), (85, 90)),
    "cholesterol": Role("Total cholesterol", "mg/dL", (1, 2000), (100, 400), (), _CHOLESTEROL),
    "hdl": Role("HDL", "mg/dL", (1, 450), (20, 110), (40, 50), _CHOLESTEROL),
    "ldl": Role("LDL", "mg/dL", (1, 1200), (40, 300), (130,), _CHOLESTEROL),
    "triglycerides": Role("Triglycerides", "mg/dL", (1, 15000), (30, 900), (150,), _TRIGLYCERIDES),
    "creatinine": Role("Creatinine", "mg/dL", (0.05, 40), (0.3, 12), (), {"µmol/L": (1 / 88.4, 0)}),
    "egfr": Role("eGFR", "mL/min/1.73 m²", (0.5, 300), (4, 150), (60,)),
    "homa2_b": Role("HOMA2-B", "%", (0, 2000), (5, 400)),
    "homa2_ir": Role("HOMA2-IR", "", (0, 200), (0.2, 20)),
    "bp_drugs": Role("Blood pressure drugs", "", (0, 15), (0, 6)),
    "lipid_drugs": Role("Cholesterol drugs", "", (0, 10), (0, 4)),
    "diabetes": _yes_no("Diabetes at baseline", "No diabetes at baseline"),
    "family_diabetes": _yes_no("Family history of diabetes", "No family history of diabetes"),
    "hypertension": _yes_no("Hypertension", "No hypertension"),
    "bp_treated": _yes_no("Treated for hypertension", "Not treated for hypertension"),
    "hyperlipidemia": _yes_no("Hyperlipidemia", "No hyperlipidemia"),
    "lipid_treated": _yes_no("On a cholesterol drug", "Not on a cholesterol drug"),
    "obesity": _yes_no("Obesity", "No obesity"),
    "smoker": _yes_no("Smoker", "Non-smoker"),
    "smoking": Role("Smoking", kind=Kind.CATEGORY),
    "renal": _yes_no("Renal disease", "No renal disease"),
    "chf": _yes_no("Heart failure", "No heart failure"),
    "ihd": _yes_no("Ischemic heart disease", "No ischemic heart disease"),
    "mi": _yes_no("Prior myocardial infarction", "No prior myocardial infarction"),
    "angina": _yes_no("Angina or ischemia", "No angina or ischemia"),
    "aspirin": _yes_no("Aspirin use", "No aspirin use"),
}


def measure(cohort: Cohort, role: str) -> Floats | None:
    """The cohort's values for a role in its standard unit, or None where no column has it."""
    variable = cohort.with_role(role)
    if variable is None:
        return None
    return ROLES[role].standard(cohort.values[variable.name], variable.unit)
