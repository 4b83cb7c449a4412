"""One patient, placed from raw measurements as far as they are known.

Unlike `predict`, this never follows a missing value down a branch: it stops, and says what to ask.
It asks nothing more once the values given settle the group.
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
    """`node` is as far as the path can be followed. `group` indexes the view's groups, or is -1.

    A patient can have a class short of the path's end, where every way on leads to it.
    `asked` are the columns in play, in the order met, and `deciding` those of them that have no
    value and would settle the split at `node`. With none, the study has not seen the value given.
    `factors` holds the value of each risk factor that was used.
    """

    node: int
    group: int
    asked: tuple[str, ...]
    deciding: tuple[str, ...]
    factors: dict[str, float]

    @property
    def placed(self) -> bool:
        return self.group >= 0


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


@dataclass(frozen=True)
class _Fork:
    """A split that the patient meets. `ways` are both sides if a value is unknown, and neither if
    the study cannot judge it."""

    node: int
    ways: list[int]
    in_play: list[str]
    deciding: list[str]
    factors: dict[str, float]


def _fork(
    cut: StudyView, recipe: Recipe, ranges: Ranges, columns: dict[str, Floats], node: int
) -> _Fork:
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    index, left = int(tree.factor[node]), int(tree.child[node])
    name = candidates.factors[index].name
    expression = _blank_is_unknown(recipe.expression(name))
    value, unknown = evaluate(expression, columns), _deciding(expression, columns)
    in_play = [c for c in expression.columns if c in unknown or not np.isnan(columns[c])]
    own = candidates.bins({name: value[None]}, 1)[0, index]
    ways = [side for side in (left, left + 1) if tree.bins_to(side, candidates)[own]]
    if np.isnan(value):
        ways = [left, left + 1] if unknown else []
    if far_off(recipe, ranges, name, columns | {name: value}):
        ways = []
    factors = {} if np.isnan(value) else {name: float(value)}
    return _Fork(node, ways, in_play, [c for c in in_play if c in unknown], factors)


def place(
    cut: StudyView, recipe: Recipe, ranges: Ranges, measurements: Mapping[str, float]
) -> Placement:
    """`measurements` are numbers or level codes by column. Absent or NaN is unknown."""
    columns = {name: np.array(measurements.get(name, np.nan)) for name in recipe.sources}
    forks, groups, ahead = list[_Fork](), set[int](), [0]
    while ahead and len(groups) < 2:
        node = ahead.pop()
        if (group := int(cut.grouping.of_node[node])) < 0:
            forks.append(_fork(cut, recipe, ranges, columns, node))
            ahead += forks[-1].ways
        if group >= 0 or not forks[-1].ways:
            groups.add(group)
    group = min(groups) if len(groups) == 1 else -1
    stop = next((fork for fork in forks if len(fork.ways) != 1), None)
    deciding: list[str] = []
    if stop and group < 0:
        forks, deciding = forks[: forks.index(stop) + 1], stop.deciding
    asked = (c for fork in forks for c in fork.in_play if c in deciding or c not in fork.deciding)
    factors = {name: value for fork in forks for name, value in fork.factors.items()}
    node = stop.node if stop else node
    return Placement(node, group, tuple(dict.fromkeys(asked)), tuple(deciding), factors)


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
