"""Variables made from other columns: BMI, eGFR, bands, and conditions from the spec."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from analytics.cohort.model import Kind, RiskFactor, Threshold
from analytics.cohort.roles import ROLES
from analytics.errors import UserError
from analytics.intake.expressions import Expression, apply, column
from analytics.intake.settings import Condition
from analytics.intake.source import Source
from analytics.intake.spelling import key_of
from analytics.wording import quoted


@dataclass(frozen=True)
class Variable:
    """A column of the file has the `codes` of its source."""

    factor: RiskFactor
    expression: Expression
    codes: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, source: Source) -> "Variable":
        return cls(source.factor, column(source.name), source.codes)


def by_role(variables: Iterable[Variable]) -> dict[str, Variable]:
    """The first variable with each role."""
    return {v.factor.role: v for v in reversed(list(variables)) if v.factor.role}


def in_standard_unit(variable: Variable) -> Expression:
    """As `Role.standard` gives it, operation for operation."""
    role, unit = ROLES[variable.factor.role or ""], variable.factor.unit
    if unit not in role.other_units:
        return variable.expression
    slope, offset = role.other_units[unit]
    scaled = apply("*", variable.expression, slope)
    scaled = apply("+", scaled, offset) if offset else scaled
    return apply("floor", apply("+", scaled, 0.5)) if role.whole else scaled


def _measurement(role: str, expression: Expression) -> Variable:
    about = ROLES[role]
    factor = RiskFactor(role, about.label, Kind.NUMBER, about.unit, role, cutoffs=about.cutoffs)
    return Variable(factor, expression)


def _bmi(height: Expression, weight: Expression) -> Expression:
    """To six decimals, so that rounding error puts nobody below a limit that they are at."""
    millionths = apply("/", apply("*", weight, 1e10), apply("*", height, height))
    return apply("/", apply("floor", apply("+", millionths, 0.5)), 1e6)


def _egfr(creatinine: Expression, age: Expression, sex: Expression) -> Expression:
    """CKD-EPI 2021."""

    def for_one_sex(kappa: float, alpha: float, scale: float) -> Expression:
        exponent = apply("if", apply("<", creatinine, kappa), alpha, -1.2)
        return apply("*", apply("power", apply("/", creatinine, kappa), exponent), scale)

    men, women = for_one_sex(0.9, -0.302, 142), for_one_sex(0.7, -0.241, 142 * 1.012)
    return apply("*", apply("if", sex, men, women), apply("power", 0.9938, age))


_FORMULAS: dict[str, tuple[tuple[str, ...], Callable[..., Expression]]] = {
    "bmi": (("height", "weight"), _bmi),
    "egfr": (("creatinine", "age", "sex"), _egfr),
}


def from_parts(roles: dict[str, Variable]) -> list[Variable]:
    """BMI and eGFR, where the file has their parts but not the thing itself."""
    return [
        _measurement(role, formula(*(in_standard_unit(roles[part]) for part in parts)))
        for role, (parts, formula) in _FORMULAS.items()
        if role not in roles and all(part in roles for part in parts)
    ]


def _band_names(edges: Sequence[Threshold]) -> tuple[str, ...]:
    """ "< 20", "20 to < 50" and "≥ 50"."""
    lows = [f"{'> ' * edge.strict}{edge.value:.12g}" for edge in edges]
    highs = [f"{'' if edge.strict else '< '}{edge.value:.12g}" for edge in edges]
    between = (f"{low} to {high}" for low, high in zip(lows, highs[1:], strict=False))
    return "≤ " * edges[0].strict + highs[0], *between, "≥ " * (not edges[-1].strict) + lows[-1]


def banded(variable: Variable, edges: Sequence[Threshold]) -> Variable:
    """A number as an ordered category. Each edge begins a band."""
    own = variable.factor
    if own.kind is not Kind.NUMBER:
        raise UserError(f'Column "{own.name}" is not read as numbers, so it has no bands.')
    band: Expression | float = 0.0
    for code, edge in enumerate(edges, 1):
        reached = apply(">" if edge.strict else ">=", variable.expression, edge.value)
        band = expression = apply("if", reached, float(code), band)
    levels = tuple(f"{name} {own.unit}".strip() for name in _band_names(edges))
    factor = RiskFactor(
        f"{own.name} (bands)", f"{own.label} band", Kind.CATEGORY, levels=levels, ordered=True
    )
    return Variable(factor, expression)


def _operand(variable: Variable, value: object) -> float:
    """A spec's value as the number or level code that it stands for."""
    factor = variable.factor
    if factor.kind is Kind.NUMBER:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", str(value)):
            raise UserError(
                f'Column "{factor.name}" holds numbers, so "{value}" is no value of it.'
            )
        return float(str(value))
    codes = {key_of(level): float(code) for code, level in enumerate(factor.levels)}
    codes |= variable.codes
    key = str(value) if str(value) in codes else key_of(value)
    if key not in codes:
        levels = quoted(factor.levels or ("no", "yes"))
        raise UserError(f'Column "{factor.name}" has no value "{value}". It has {levels}.')
    return codes[key]


def condition(given: Condition, find: Callable[[str], Variable]) -> Expression:
    """`find` gives the variable of a name."""
    if not given.column:
        parts = (condition(part, find) for part in given.all or given.any)
        return apply("all" if given.all else "any", *parts)
    variable = find(given.column)
    operator, subject = given.operator or "", variable.expression
    if operator in ("missing", "present"):
        missing = apply("missing", subject)
        return missing if operator == "missing" else apply("not", missing)
    operands = [_operand(variable, value) for value in given.value]
    if operator in ("=", "!="):
        equal = apply("any", *(apply("=", subject, operand) for operand in operands))
        return equal if operator == "=" else apply("not", equal)
    if variable.factor.kind is not Kind.NUMBER or len(operands) > 1:
        raise UserError(
            f'"{operator}" compares a column of numbers with one number, and cannot be used so on '
            f'"{given.column}". For levels, use "=" with one value or a list.'
        )
    return apply(operator, subject, operands[0])
