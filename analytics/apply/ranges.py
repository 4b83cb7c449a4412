"""What a study saw of each number, and which new values lie too far from that to be believed."""

from collections.abc import Mapping

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Cohort, Kind
from analytics.intake.recipe import Recipe

Range = tuple[float, float]
Ranges = Mapping[str, Range]

_MARGIN = 2
_NEARLY_TEN = 8


def cohort_ranges(cohort: Cohort) -> dict[str, Range]:
    """The lowest and highest value of each number, by name."""
    ends = {
        v.name: (np.fmin.reduce(cohort.values[v.name]), np.fmax.reduce(cohort.values[v.name]))
        for v in cohort.variables
        if v.kind is Kind.NUMBER
    }
    return {name: (float(low), float(high)) for name, (low, high) in ends.items() if low <= high}


def outside(values: Floats, ends: Range) -> Bools:
    return (values < ends[0]) | (values > ends[1])


def _widened(low: float, high: float) -> Range:
    if high <= 0:
        return _MARGIN * low, 0.0
    least = _MARGIN * low if low < 0 else min(low / _MARGIN, high / _NEARLY_TEN)
    # Rounded, since the SQL shows them and an extreme is one patient's value.
    return float(f"{least:.2g}"), float(f"{max(high * _MARGIN, low * _NEARLY_TEN):.2g}")


def believable(recipe: Recipe, ranges: Ranges, factor: str) -> dict[str, Range]:
    """Limits for the factor and the numbers behind it.

    Beyond them a value is well outside the study's range, and could be in a unit ten times off.
    """
    names = (factor, *recipe.expression(factor).columns)
    return {name: _widened(*ranges[name]) for name in names if name in ranges}


def far_off(recipe: Recipe, ranges: Ranges, factor: str, values: Mapping[str, Floats]) -> Bools:
    """The rows whose factor, or a number behind it, is not `believable`."""
    found = np.zeros(np.shape(values[factor]), dtype=bool)
    for name, ends in believable(recipe, ranges, factor).items():
        found |= outside(values[name], ends)
    return found
