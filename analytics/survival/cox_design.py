"""Risk factors as the columns of a Cox model: main effects, or natural splines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Kind, RiskFactor
from analytics.wording import quoted

MOST_LEVELS = 50
"""A category keeps its commonest levels, up to this many. The rest are pooled as the reference."""


@dataclass(frozen=True)
class Linear:
    variable: str
    names: tuple[str, ...]

    def columns(self, values: Floats) -> Floats:
        return values[:, None]


@dataclass(frozen=True)
class Indicators:
    """One column for each of `codes`. Any other level is the reference."""

    variable: str
    names: tuple[str, ...]
    codes: Floats

    def columns(self, values: Floats) -> Floats:
        return np.where(np.isnan(values[:, None]), np.nan, values[:, None] == self.codes)


@dataclass(frozen=True)
class Spline:
    """Spans what R's `ns(x, df=3)` does. `rotation` makes the columns uncorrelated."""

    variable: str
    names: tuple[str, ...]
    knots: Floats
    rotation: Floats

    def columns(self, values: Floats) -> Floats:
        return np.einsum("ij,jk->ik", _natural_basis(values, self.knots), self.rotation)


def _natural_basis(values: Floats, knots: Floats) -> Floats:
    """Cubic between the knots and straight outside them, by truncated powers."""
    x, at = ((a - knots[0]) / (knots[-1] - knots[0]) for a in (values, knots))
    beyond = x - at[:, None]
    cubes = np.maximum(beyond, 0) ** 2 * beyond
    bends = (cubes[:-1] - cubes[-1]) / (1 - at[:-1, None])
    return np.column_stack([x, *(bends[:-1] - bends[-1])])


@dataclass(frozen=True)
class Design:
    terms: tuple[Linear | Indicators | Spline, ...]
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """What each column is called. A spline's columns share their variable's name."""
        return tuple(name for term in self.terms for name in term.names)

    def matrix(self, values: Mapping[str, Floats]) -> Floats:
        """Patients by columns. Impute first: a missing value stays missing."""
        x = np.empty((len(next(iter(values.values()))), len(self.names)))
        start = 0
        for term in self.terms:
            x[:, start : start + len(term.names)] = term.columns(values[term.variable])
            start += len(term.names)
        return x


def _spline(variable: RiskFactor, seen: Floats) -> Linear | Spline:
    """Knots at the ends and the tertiles. A variable with few values gets fewer, or a line."""
    seen, places = np.sort(seen), np.arange(len(seen))
    knots = np.unique(np.interp(np.arange(4) * places[-1] / 3, places, seen))
    if len(knots) < 3 or np.count_nonzero(np.diff(seen)) + 1 < len(knots):
        return Linear(variable.name, (variable.title,))
    basis = _natural_basis(seen, knots)
    triangle = np.linalg.qr(basis - basis.mean(axis=0), mode="r")
    names = (variable.title,) * basis.shape[1]
    return Spline(variable.name, names, knots, np.linalg.pinv(triangle))


def _indicators(variable: RiskFactor, seen: Floats) -> Indicators:
    codes, counts = np.unique(seen, return_counts=True)
    commonest = np.sort(np.argsort(-counts, kind="stable")[: MOST_LEVELS - 1])
    codes = codes[commonest] if len(codes) > MOST_LEVELS else codes[1:]
    return Indicators(variable.name, tuple(variable.phrase(int(code)) for code in codes), codes)


def fit_design(
    variables: Sequence[RiskFactor], values: Mapping[str, Floats], splines: bool = False
) -> Design:
    """Choose levels and knots from these patients. A category's first level is its reference."""
    terms: list[Linear | Indicators | Spline] = []
    empty, pooled = [], []
    for variable in variables:
        seen = values[variable.name][~np.isnan(values[variable.name])]
        if not len(seen):
            empty.append(variable.title)
        elif variable.kind is Kind.CATEGORY:
            terms.append(_indicators(variable, seen))
            if len(np.unique(seen)) > MOST_LEVELS:
                pooled.append(variable.title)
        elif variable.kind is Kind.NUMBER and splines:
            terms.append(_spline(variable, seen))
        else:
            terms.append(Linear(variable.name, (variable.title,)))
    notes = [f"Left out {quoted(empty)}: no values."] if empty else []
    if pooled:
        notes.append(f"Pooled all but the {MOST_LEVELS - 1} commonest levels of {quoted(pooled)}.")
    return Design(tuple(terms), tuple(notes))
