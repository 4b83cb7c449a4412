"""One patient, placed from raw measurements as far as they are known.

Unlike `predict`, this never follows a missing value down a branch: it stops, and says what to ask.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from analytics.apply.individual import Individual
from analytics.apply.ranges import Ranges, far_off
from analytics.arrays import Floats
from analytics.cohort.model import RiskFactor
from analytics.cohort.units import factor_units, from_unit, in_unit
from analytics.errors import UserError
from analytics.intake.expressions import Expression, apply, evaluate
from analytics.intake.recipe import Recipe
from analytics.intake.source import Source
from analytics.studies.views import StudyView

_NUMBER = re.compile(r"[+-]?(\d{1,15}[.,]?\d*|[.,]\d+)")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Placement:
    """`node` settles the patient's group if `placed`, and else is the split not passed.

    `asked` are the columns in play, in the order met, and `deciding` those of them that have no
    value and would settle that split. With none, the study has not seen the value given.
    `factors` holds the value of each risk factor that was used.
    """

    node: int
    placed: bool
    asked: tuple[str, ...]
    deciding: tuple[str, ...]
    factors: dict[str, float]


def typed_number(text: str) -> float:
    text = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(text):
        raise UserError("Type a number, without its unit.")
    if _THOUSANDS.fullmatch(text):
        raise UserError("That comma could mark thousands. Leave it out, or use a decimal point.")
    return float(text.replace(",", "."))


def read_measurement(source: Source, text: str, unit: str) -> float:
    """A typed number in the study's unit. Nothing typed is NaN."""
    factor = source.factor
    if not text.strip():
        return np.nan
    if unit not in factor_units(factor):
        raise UserError("Type a number, and choose one of its units.")
    value = np.array(from_unit(factor, typed_number(text), unit))
    if source.low is not None and source.high is not None and np.isnan(source.possible(value)):
        low, high = (f"{in_unit(factor, end, unit):.4g}" for end in (source.low, source.high))
        limits = f"{float(low):g} to {float(high):g} {unit}".rstrip()
        raise UserError(f"{factor.label} must be from {limits}. Check the number and its unit.")
    return float(value)


def _blank_is_unknown(expression: Expression) -> Expression:
    """A factor such as "HDL is missing" must not turn true just because nothing is typed yet."""
    parts = tuple(map(_blank_is_unknown, expression.of))
    return apply("*", *parts, 0) if expression.op == "missing" else replace(expression, of=parts)


def _deciding(expression: Expression, columns: Mapping[str, Floats]) -> set[str]:
    """The columns with no value that keep the expression from having one."""
    if not np.isnan(evaluate(expression, columns)):
        return set()
    if expression.op == "column":
        return {expression.column}
    return {name for part in expression.of for name in _deciding(part, columns)}


def place(
    cut: StudyView, recipe: Recipe, ranges: Ranges, measurements: Mapping[str, float]
) -> Placement:
    """`measurements` are numbers or level codes by column. Absent or NaN is unknown."""
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    columns = {name: np.array(measurements.get(name, np.nan)) for name in recipe.sources}
    node, asked, factors = 0, dict[str, None](), dict[str, float]()
    while cut.grouping.of_node[node] < 0:
        index = int(tree.factor[node])
        name = candidates.factors[index].name
        expression = _blank_is_unknown(recipe.expression(name))
        value, deciding = evaluate(expression, columns), _deciding(expression, columns)
        in_play = [c for c in expression.columns if c in deciding or not np.isnan(columns[c])]
        asked |= dict.fromkeys(in_play)
        own, left = candidates.bins({name: value[None]}, 1)[0, index], int(tree.child[node])
        below = [child for child in (left, left + 1) if tree.bins_to(child, candidates)[own]]
        far = far_off(recipe, ranges, name, columns | {name: value})
        if not np.isnan(value):
            factors[name] = float(value)
        if np.isnan(value) or far or not below:
            unknown = tuple(column for column in in_play if column in deciding)
            return Placement(node, False, tuple(asked), unknown, factors)
        node = below[0]
    return Placement(node, True, tuple(asked), (), factors)


@dataclass(frozen=True)
class OwnRisk:
    """`risk` is None until the `wanted` factors are given. It takes the `lacking` as typical."""

    risk: float | None
    wanted: list[RiskFactor]
    lacking: list[RiskFactor]
    factors: dict[str, float]


def own_risk(
    model: Individual,
    horizon: float,
    recipe: Recipe,
    ranges: Ranges,
    measurements: Mapping[str, float],
) -> OwnRisk:
    """As in `place`, a value not given is unknown, even if training patients lacked it too."""
    columns = {name: np.array([measurements.get(name, np.nan)]) for name in recipe.sources}
    names = [factor.name for factor in model.factors]
    values = {n: evaluate(_blank_is_unknown(recipe.expression(n)), columns) for n in names}
    doubtful = {
        name: np.isnan(value) | far_off(recipe, ranges, name, columns | values)
        for name, value in values.items()
    }
    lacking = model.unusable(values, doubtful)
    risk = float(model.risks(values, lacking, horizon)[0])
    return OwnRisk(
        risk=None if np.isnan(risk) else risk,
        wanted=model.wanted(lacking[:, 0]) if np.isnan(risk) else [],
        lacking=[model.factors[index] for index in np.flatnonzero(lacking)],
        factors={name: float(value[0]) for name, value in values.items()},
    )
