"""Derived variables as small trees of data, which numpy evaluates and `sql.py` prints.

True is 1, false is 0 and unknown is NaN. Logic is three-valued, as in SQL: "any" is true once one
part is true, whatever else is missing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from analytics.arrays import Floats

ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    "power": np.power,
    "floor": np.floor,
}
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "=": np.equal,
}


@dataclass(frozen=True)
class Expression:
    """`op` is "column", "constant", "missing", "not", "any", "all", "if", or a key above."""

    op: str
    of: tuple["Expression", ...] = ()
    column: str = ""
    value: float | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        own = (self.column,) if self.op == "column" else ()
        return tuple(dict.fromkeys(own + tuple(c for part in self.of for c in part.columns)))


def column(name: str) -> Expression:
    return Expression("column", column=name)


def apply(op: str, *parts: Expression | float | None) -> Expression:
    """Numbers become constants, and None the missing value."""
    of = tuple(p if isinstance(p, Expression) else Expression("constant", value=p) for p in parts)
    return of[0] if op in ("any", "all") and len(of) == 1 else Expression(op, of)


def evaluate(expression: Expression, columns: Mapping[str, Floats]) -> Floats:
    op = expression.op
    if op == "column":
        return columns[expression.column]
    if op == "constant":
        return np.array(np.nan if expression.value is None else expression.value, dtype=float)
    parts = [evaluate(part, columns) for part in expression.of]
    if op in ARITHMETIC:
        with np.errstate(all="ignore"):
            return ARITHMETIC[op](*parts)
    if op in COMPARISONS:
        return np.where(np.isnan(parts[0] + parts[1]), np.nan, COMPARISONS[op](*parts))
    if op in ("any", "all"):
        decisive = float(op == "any")
        decided = reduce(np.logical_or, (part == decisive for part in parts))
        return np.where(decided, decisive, np.where(np.isnan(sum(parts)), np.nan, 1 - decisive))
    if op == "if":
        return np.where(parts[0] == 1, parts[1], np.where(parts[0] == 0, parts[2], np.nan))
    return 1 - parts[0] if op == "not" else np.isnan(parts[0]).astype(np.float64)
