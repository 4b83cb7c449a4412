"""Which variables are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import AGE, Cohort, Kind, RiskFactor
from analytics.errors import NotEstimable, UserError, unknown_name
from analytics.wording import quoted

FEWEST_VARIABLES = 2
FEWEST_PATIENTS = 20

_USUAL_NINE = ("age", "bmi", "hba1c", "sbp", "dbp", "hdl", "ldl", "triglycerides", "egfr")
_ENOUGH_OF_NINE = 5
_SAME_MEASUREMENT = 0.995
_COMPARED_ON = 5_000


@dataclass(frozen=True)
class ChosenVariables:
    variables: tuple[RiskFactor, ...]
    notes: tuple[str, ...]


def numeric_variables(cohort: Cohort) -> tuple[RiskFactor, ...]:
    """All that a user may choose from. On the age scale, age is the time."""
    numbers = (v for v in cohort.variables if v.kind is Kind.NUMBER)
    return tuple(v for v in numbers if not (v.role == "age" and cohort.time_unit == AGE))


def named_variables(cohort: Cohort, names: Sequence[str]) -> list[RiskFactor]:
    known = {v.name: v for v in cohort.variables}
    for name in names:
        if name not in known:
            raise unknown_name("variable", name, known)
        if known[name].kind is not Kind.NUMBER:
            raise UserError(f'K-means needs measurements, and "{name}" is not one. Leave it out.')
    return [known[name] for name in dict.fromkeys(names)]


def _default_variables(cohort: Cohort) -> list[RiskFactor]:
    numeric = [v for v in numeric_variables(cohort) if v.name not in cohort.scores]
    by_role = {v.role: v for v in reversed(numeric)}
    if "age_at_diagnosis" in by_role:
        by_role.setdefault("age", by_role["age_at_diagnosis"])
    usual = [by_role[role] for role in _USUAL_NINE if role in by_role]
    if len(usual) >= _ENOUGH_OF_NINE:
        return usual
    factors = [v for v in numeric if v in cohort.factors]
    return factors if len(factors) >= FEWEST_VARIABLES else numeric


def varies(values: Floats) -> bool:
    return bool(np.fmax.reduce(values) > np.fmin.reduce(values))


def _copies(variables: Sequence[RiskFactor], cohort: Cohort) -> list[RiskFactor]:
    """Variables that repeat an earlier one in another unit, and would count it twice."""
    step = -(-len(cohort) // _COMPARED_ON)
    x = np.array([cohort.values[v.name][::step] for v in variables], ndmin=2)
    seen, x = 1.0 * ~np.isnan(x), np.nan_to_num(x)
    x -= seen * (x.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
    pairs, sums = seen @ seen.T, x @ seen.T
    spread = pairs * (x**2 @ seen.T) - sums**2
    together = (pairs * (x @ x.T) - sums * sums.T) ** 2
    same = (together > _SAME_MEASUREMENT**2 * spread * spread.T) & (pairs >= FEWEST_PATIENTS)
    same &= (spread > 0) & (spread.T > 0)
    return [v for j, v in enumerate(variables) if same[j, :j].any()]


def choose_variables(cohort: Cohort, names: Sequence[str]) -> ChosenVariables | NotEstimable:
    """The named ones; else the usual nine, if five or more are there; else numeric risk factors."""
    wanted = named_variables(cohort, names) if names else _default_variables(cohort)
    constant = [v for v in wanted if not varies(cohort.values[v.name])]
    wanted = [v for v in wanted if v not in constant]
    copies = [] if names else _copies(wanted, cohort)
    variables = tuple(v for v in wanted if v not in copies)
    if len(variables) < FEWEST_VARIABLES:
        found = f"only {quoted(v.title for v in variables)}" if variables else "none"
        return NotEstimable(f"K-means needs two or more numeric variables, and there is {found}.")
    if len(cohort) < FEWEST_PATIENTS:
        return NotEstimable(f"K-means needs at least {FEWEST_PATIENTS} patients to learn from.")
    notes = tuple(
        f"Left out {quoted(v.title for v in dropped)}: {why}."
        for dropped, why in (
            (constant, "empty, or the same for every patient"),
            (copies, "the same measurement as another variable"),
        )
        if dropped
    )
    return ChosenVariables(variables, notes)
