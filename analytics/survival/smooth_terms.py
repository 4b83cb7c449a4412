"""The terms of the smooth model: a spline for each number, an indicator for each level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Kind, RiskFactor
from analytics.kernels import kernel_in_place
from analytics.survival.cox_design import MOST_LEVELS

LINEAR, CURVATURE, FLAG = range(3)
"""The kinds of column. Each has a penalty of its own."""

_QUANTILES = np.array([0.005, 0.05, 0.275, 0.5, 0.725, 0.95, 0.995])
"""The winsorising limits, and between them the five knots."""

_BENDS = np.array([0.1, 0.3, 1.0])
"""The prior size of a number's three curves, from the wiggliest to the single broad bend."""

WIDTH = 7
"""A number's terms: z, (z - knot)^3 beyond each of five knots, and whether it is missing."""


@dataclass(frozen=True)
class Levels:
    """An indicator for each of `codes`. A missing value is the last, and rarer levels have none."""

    variable: str
    codes: Floats

    def columns(self, values: Floats) -> Floats:
        return np.column_stack([values[:, None] == self.codes, np.isnan(values)]).astype(float)


@dataclass(frozen=True)
class Terms:
    """Arrays follow `numbers`, which include yes/no factors and ordered levels.

    A value is held between `low` and `high`, or is `fill` if missing. Then z = (value - fill) /
    `scale`, and `knots` are [number, 5] on that scale.
    """

    numbers: tuple[str, ...]
    low: Floats
    high: Floats
    fill: Floats
    scale: Floats
    knots: Floats
    levels: tuple[Levels, ...]

    @property
    def places(self) -> dict[str, slice]:
        """Where each variable's terms are."""
        widths = dict.fromkeys(self.numbers, WIDTH)
        widths |= {each.variable: len(each.codes) + 1 for each in self.levels}
        ends = np.cumsum([0, *widths.values()]).tolist()
        return {name: slice(*ends[i : i + 2]) for i, name in enumerate(widths)}

    def of_numbers(self, x: Floats) -> Floats:
        """[number, patient] becomes [number, term, patient]."""
        low, high, fill, scale = np.array([self.low, self.high, self.fill, self.scale])[..., None]
        terms = np.empty((len(x), WIDTH, x.shape[1]))
        terms[:, -1] = missing = np.isnan(x)
        terms[:, 0] = z = np.where(missing, 0.0, (x.clip(low, high) - fill) / scale)
        for k, knot in enumerate(self.knots.T, 1):
            beyond = np.maximum(z - knot[:, None], 0)
            np.multiply(beyond * beyond, beyond, out=terms[:, k])
        return terms

    def matrix(self, values: Mapping[str, Floats]) -> Floats:
        """[patient, term]."""
        x = _stacked(self.numbers, values)
        numbers = self.of_numbers(x).reshape(-1, x.shape[1]).T
        return np.hstack([numbers, *(each.columns(values[each.variable]) for each in self.levels)])

    def sums(self, values: Mapping[str, Floats], coefficients: Floats) -> Floats:
        """`matrix(values) @ coefficients` without the matrix. Equal patients get equal sums."""
        total, places = np.zeros(len(next(iter(values.values())))), self.places
        for i, name in enumerate(self.numbers):
            limits = self.low[i], self.high[i], self.fill[i], self.scale[i]
            column = np.ascontiguousarray(values[name], dtype=float)
            _add_spline(total, column, *limits, self.knots[i], coefficients[places[name]])
        for each in self.levels:
            own, column = coefficients[places[each.variable]], values[each.variable]
            at = np.searchsorted(each.codes, column).clip(max=len(each.codes) - 1)
            total += np.where(np.isnan(column), own[-1], own[at] * (each.codes[at] == column))
        return total


@kernel_in_place(plain=30_000)
def _add_spline(
    total: Floats,
    values: Floats,
    low: float,
    high: float,
    fill: float,
    scale: float,
    knots: Floats,
    weights: Floats,
) -> None:
    """A kernel, since every fold scores every patient, and numpy needs twenty passes for this."""
    for i in range(len(values)):
        missing = np.isnan(values[i])
        held = low if values[i] < low else high if values[i] > high else values[i]
        z = 0.0 if missing else (held - fill) / scale
        own = weights[0] * z
        for k in range(5):
            beyond = z - knots[k] if z > knots[k] else 0.0
            own += weights[1 + k] * (beyond * beyond * beyond)
        total[i] += own + weights[6] * missing


def _stacked(names: Sequence[str], values: Mapping[str, Floats]) -> Floats:
    patients = len(next(iter(values.values())))
    return np.array([values[name] for name in names], dtype=float).reshape(-1, patients)


def _levels(name: str, values: Floats) -> Levels:
    codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return Levels(name, codes[np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])])


def choose_terms(factors: Sequence[RiskFactor], values: Mapping[str, Floats]) -> Terms:
    """From these patients' values alone. Every factor must have some."""
    unordered = {f.name for f in factors if f.kind is Kind.CATEGORY and not f.ordered}
    numbers = [f for f in factors if f.name not in unordered]
    x = np.sort(_stacked([f.name for f in numbers], values), axis=1)
    last = (~np.isnan(x)).sum(axis=1, keepdims=True) - 1
    at = np.take_along_axis(x, (last * _QUANTILES).round().astype(int), axis=1)
    # Winsorising would erase a rare yes, or a rare stage.
    coded = np.array([f.kind is not Kind.NUMBER for f in numbers], dtype=bool)
    low = np.where(coded, x[:, 0], at[:, 0])
    high = np.where(coded, np.take_along_axis(x, last, axis=1)[:, 0], at[:, -1])
    fill, spread = at[:, 3], np.nanstd(x.clip(low[:, None], high[:, None]), axis=1)
    scale = np.where(high > low, spread, 1.0)
    knots = (at[:, 1:-1] - fill[:, None]) / scale[:, None]
    levels = tuple(_levels(f.name, values[f.name]) for f in factors if f.name in unordered)
    return Terms(tuple(f.name for f in numbers), low, high, fill, scale, knots, levels)


def _natural(knots: Floats) -> Floats:
    """[number, 5, 3]: the sums of the five cubes that are straight beyond the last knot."""
    reach = np.maximum(knots[:, -1:] - knots[:, :-1], 1e-9)[:, None]
    bends = (np.eye(5)[:, :4] - np.eye(5)[:, 4:]) * np.where(reach > 1e-9, 1 / reach, 0)
    # Where the last knots coincide, the last bend is that of the knot before them.
    last = np.maximum((reach[:, 0] > 1e-9).sum(axis=1) - 1, 0)
    natural = bends[:, :, :3] - bends[np.arange(len(knots)), :, last][:, :, None]
    return natural * (np.arange(3) < last[:, None])[:, None]


def penalised_columns(terms: Terms, values: Mapping[str, Floats]) -> tuple[Floats, Floats, Ints]:
    """The columns that are fitted, [patient, column]; how they mix the terms; and their kinds.

    A number's curvature is made orthogonal to its line, so that one is shrunk without the other.
    """
    own = terms.of_numbers(_stacked(terms.numbers, values))
    own -= own.mean(axis=2, keepdims=True)
    gram = own @ own.transpose(0, 2, 1) / own.shape[2]
    mix = np.zeros((len(own), WIDTH, 5))
    mix[:, 0, 0] = mix[:, -1, -1] = 1
    curves = mix[:, :, 1:-1]
    curves[:, 1:-1] = _natural(terms.knots)
    curves[:, 0] = -(gram[:, :1] @ curves)[:, 0] / np.maximum(gram[:, 0, :1], 1e-12)
    spread, axes = np.linalg.eigh(curves.transpose(0, 2, 1) @ gram @ curves)
    unit = np.where(spread > 1e-8, np.maximum(spread, 1e-8) ** -0.5, 0) * _BENDS
    mix[:, :, 1:-1] = curves @ axes * unit[:, None]
    numbers = (mix.transpose(0, 2, 1) @ own).reshape(-1, own.shape[2])
    indicators = (each.columns(values[each.variable]).T for each in terms.levels)
    x = np.vstack([numbers, *(each - each.mean(axis=1, keepdims=True) for each in indicators)])
    kinds = [LINEAR, CURVATURE, CURVATURE, CURVATURE, FLAG] * len(own)
    for each in terms.levels:
        kinds += [LINEAR] * len(each.codes) + [FLAG]
    back, first = np.zeros((len(kinds) + 2 * len(own), len(kinds))), 5 * len(own)
    for i, block in enumerate(mix):
        back[WIDTH * i : WIDTH * (i + 1), 5 * i : 5 * (i + 1)] = block
    back[WIDTH * len(own) :, first:] = np.eye(len(kinds) - first)
    varies = np.ptp(x, axis=1) > 1e-9
    return np.ascontiguousarray(x[varies].T), back[:, varies], np.array(kinds, int)[varies]
