"""Showing a risk factor in another unit than the study's."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from analytics.cohort.model import Kind, RiskFactor, Threshold
from analytics.cohort.roles import ROLES
from analytics.errors import UserError

_UNITS = {
    unit.casefold(): unit for role in ROLES.values() if role.other_units for unit in role.units
}


def checked_units(units: Iterable[str]) -> tuple[str, ...]:
    """As Cutline spells them."""
    found = []
    for unit in units:
        key = unit.strip().casefold().replace("umol", "µmol".casefold())
        if key not in _UNITS:
            raise UserError(f'"{unit[:20]}" is not among the units: {", ".join(_UNITS.values())}.')
        found.append(_UNITS[key])
    return tuple(found)


def factor_units(factor: RiskFactor) -> tuple[str, ...]:
    """The units in which a measurement can be given or shown, the study's first."""
    known = ROLES[factor.role].units if factor.role else ()
    return tuple(dict.fromkeys((factor.unit, *(known if factor.unit in known else ()))))


def shown_unit(factor: RiskFactor, units: Iterable[str]) -> str:
    """The first of `units` that fits the factor, or else its own."""
    return next((unit for unit in units if unit in factor_units(factor)), factor.unit)


def in_unit(factor: RiskFactor, value: float, unit: str) -> float:
    """A value in the study's unit, converted to another of `factor_units`."""
    if unit == factor.unit:
        return value
    return float(ROLES[factor.role or ""].convert(np.array(value), factor.unit, unit))


def displayed(factor: RiskFactor, units: Iterable[str]) -> tuple[str, float, float]:
    """Its title in the unit shown, and the slope and offset that take a value there."""
    unit = shown_unit(factor, units)
    offset = in_unit(factor, 0.0, unit)
    return replace(factor, unit=unit).title, in_unit(factor, 1.0, unit) - offset, offset


def from_unit(factor: RiskFactor, value: float, unit: str) -> float:
    """A value given in `unit`, as `predict` takes it."""
    if unit == factor.unit:
        return value
    return float(ROLES[factor.role or ""].as_in(factor, np.array(value), unit))


@lru_cache(maxsize=4096)
def threshold_in(factor: RiskFactor, threshold: Threshold, unit: str) -> Threshold:
    """The smallest value, as finely as that unit is reported, that `predict` takes to pass.

    Plain conversion would not do: 5.59 mmol/L of glucose counts as 101 mg/dL, which is 5.61.
    """
    if unit == factor.unit:
        return threshold
    role = ROLES[factor.role or ""]
    steps = 100 if role.limits(role.usual, unit)[1] < 50 else 10
    near = round(in_unit(factor, threshold.value, unit) * steps)
    tried = range(near - 200, near + 200)
    first = bisect_left(tried, threshold.edge, key=lambda n: from_unit(factor, n / steps, unit))
    return Threshold((tried.start + first) / steps)


def threshold_from(factor: RiskFactor, value: float, unit: str) -> Threshold:
    """One given in `unit`, in the study's, with no more decimals than it takes to read the same."""
    exact = Threshold(from_unit(factor, value, unit))
    short = (Threshold(float(np.floor(exact.value * 10**d)) / 10**d) for d in range(6))
    return next((t for t in short if threshold_in(factor, t, unit).value == value), exact)


def with_limits_in(factor: RiskFactor, text: str, units: Iterable[str]) -> str:
    """A band of glucose, such as "100 < FPG ≤ 110 mg/dL", is yes/no with its limits in words."""
    glucose = RiskFactor("fpg", "FPG", Kind.NUMBER, "mg/dL", "fpg")
    unit = shown_unit(glucose, units)
    if factor.scale != glucose.name or unit == glucose.unit:
        return text

    def highest_within(limit: re.Match[str]) -> str:
        return f"{threshold_in(glucose, Threshold(float(limit[0]), True), unit).value - 0.01:.2f}"

    return re.sub(r"[\d.]+", highest_within, text).replace(glucose.unit, unit)
