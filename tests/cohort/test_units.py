import numpy as np
import pytest

from analytics.cohort.model import Kind, RiskFactor, Threshold
from analytics.cohort.roles import ROLES
from analytics.cohort.units import checked_units, shown_unit, threshold_in, with_limits_in
from analytics.errors import UserError


def factor(role, unit):
    return RiskFactor(role, role, Kind.NUMBER, unit, role, cutoffs=ROLES[role].cutoffs_in(unit))


@pytest.mark.parametrize(
    ("role", "own", "value", "unit", "shown"),
    [
        ("fpg", "mg/dL", 101, "mmol/L", 5.59),  # 100.5 / 18 = 5.583
        ("fpg", "mmol/L", 5.6, "mg/dL", 100),  # the clinical limit, not 100.8
        ("fpg", "mmol/L", 5.3, "mg/dL", 95.4),
        ("hba1c", "%", 5.7, "mmol/mol", 38.8),
        ("height", "cm", 115, "m", 1.15),
        ("weight", "kg", 80, "lb", 176.4),
    ],
)
def test_thresholds_worked_by_hand(role, own, value, unit, shown):
    assert threshold_in(factor(role, own), Threshold(value), unit) == Threshold(shown)


@pytest.mark.parametrize("name", [name for name, role in ROLES.items() if role.other_units])
def test_a_typed_value_passes_the_shown_threshold_exactly_when_it_passes_the_stored_one(name):
    role = ROLES[name]
    for own in role.units:
        measured, usual = factor(name, own), role.limits(role.usual, own)
        values = [float(f"{v:.3g}") for v in np.linspace(*usual, 25)]
        stored = [*measured.cutoffs, *(Threshold(v, s) for v in values for s in (False, True))]
        for unit in set(role.units) - {own}:
            top = role.limits(role.usual, unit)[1]
            steps = 100 if unit in ("mmol/L", "%", "m") or top == 12 else 10
            typed = np.arange(int(1.1 * top * steps)) / steps
            read = role.as_in(measured, typed, unit)
            for threshold in stored:
                by_hand = typed >= threshold_in(measured, threshold, unit).edge
                assert (by_hand == (read >= threshold.edge)).all(), (own, unit, threshold)


def test_a_factor_takes_the_first_unit_that_fits_it():
    units = checked_units(["UMOL/L", " mg/dl", "lb"])
    own = {"creatinine": "mg/dL", "fpg": "mmol/L", "age": "years", "hdl": "g/L"}
    shown = [shown_unit(factor(role, unit), units) for role, unit in own.items()]
    assert shown == ["µmol/L", "mg/dL", "years", "g/L"]
    with pytest.raises(UserError, match=r'"stone" is not among the units: .*mmol/L'):
        checked_units(["stone"])


def test_a_band_of_glucose_has_its_limits_converted():
    """5.58 mmol/L is 100.44 mg/dL and counts as 100; 6.13 is 110.34, and 6.14 counts as 111."""
    band = RiskFactor("table1.fpg_between", "100 < FPG ≤ 110 mg/dL", Kind.YES_NO, scale="fpg")
    assert with_limits_in(band, band.label, ["mmol/L"]) == "5.58 < FPG ≤ 6.13 mmol/L"
    assert with_limits_in(band, band.label, ["lb"]) == band.label
