"""The smooth model laid open: hazard ratios, the shape of each number's effect, the equation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.units import in_unit, shown_unit
from analytics.comparison.hazards import Ratio, ratio_from_log
from analytics.survival.smooth import Effects, SmoothModel

_SHAPE_POINTS = 41


@dataclass(frozen=True)
class Contrasted:
    """The hazard ratio of one `value` of a risk factor `against` another, with the rest equal."""

    variable: str
    label: str
    value: str
    against: str
    hazard_ratio: Ratio


@dataclass(frozen=True)
class Shape:
    """A number's hazard ratio at each of `values`, against its median, the `reference`."""

    variable: str
    label: str
    reference: float
    values: tuple[float, ...]
    hazard_ratios: tuple[Ratio, ...]


@dataclass(frozen=True)
class Term:
    """One row of the equation. `part` is "event", "competing" or "baseline"; `use` says how."""

    part: str
    term: str
    coefficient: float
    variable: str = ""
    unit: str = ""
    level: str = ""
    lowest: float | None = None
    highest: float | None = None
    if_missing: float | None = None
    knot: float | None = None
    competing_coefficient: float | None = None
    use: str = ""


@dataclass(frozen=True)
class Explanation:
    """Risk factors go by falling strength. The `equation` gives the risk at `horizon`."""

    hazard_ratios: tuple[Contrasted, ...]
    shapes: tuple[Shape, ...]
    horizon: float
    equation: tuple[Term, ...]


def _terms_at(effects: Effects, name: str, values: Sequence[float] | Floats) -> Floats:
    """[value, term]: those of one variable, with the others' at 0."""
    given = dict.fromkeys(effects.terms.places, np.zeros(len(values)))
    x, place = effects.terms.matrix(given | {name: np.array(values)}), effects.terms.places[name]
    x[:, : place.start] = x[:, place.stop :] = 0
    return x


def _ratios(
    effects: Effects, name: str, values: Sequence[float] | Floats, reference: float
) -> list[Ratio]:
    x = _terms_at(effects, name, values) - _terms_at(effects, name, [reference])
    errors = np.sqrt(np.maximum((x @ effects.covariance * x).sum(axis=1), 0))
    return list(map(ratio_from_log, x @ effects.coefficients, errors))


def _level(factor: RiskFactor, code: float) -> str:
    return (factor.levels or ("no", "yes"))[int(code)]


def _codes(effects: Effects, factor: RiskFactor) -> Floats:
    """The levels that the model has seen."""
    terms = effects.terms
    if factor.name not in terms.numbers:
        return next(each.codes for each in terms.levels if each.variable == factor.name)
    i = terms.numbers.index(factor.name)
    return np.arange(terms.low[i], terms.high[i] + 1)


def _limits(effects: Effects, name: str) -> tuple[float, float, float, Floats]:
    """A number's lowest, highest and median value, and its knots, in its own unit."""
    terms, i = effects.terms, effects.terms.numbers.index(name)
    knots = terms.fill[i] + terms.knots[i] * terms.scale[i]
    return float(terms.low[i]), float(terms.high[i]), float(terms.fill[i]), knots


def _contrasted(effects: Effects, factor: RiskFactor, unit: str) -> Iterator[Contrasted]:
    """A number's fairly high value against a fairly low one, or each level against the first."""
    if factor.kind is Kind.NUMBER:
        lowest, highest, _, knots = _limits(effects, factor.name)
        pairs = (knots[[1, 3]], knots[[0, 4]], (lowest, highest))
        rounded = ([float(f"{v:.{n}g}") for v in pair] for pair in pairs for n in (3, 6))
        values = next((pair for pair in rounded if pair[0] < pair[1]), [lowest])
        digits = 10 if unit == factor.unit else 3
        texts = [f"{in_unit(factor, value, unit):,.{digits}g}" for value in values]
    else:
        values = _codes(effects, factor).tolist()
        texts = [_level(factor, code) for code in values]
    ratios = _ratios(effects, factor.name, [*values, np.nan], values[0])
    flag = effects.terms.places[factor.name].stop - 1
    texts += ["missing"] * bool(effects.covariance[flag, flag])
    for text, ratio in zip(texts[1:], ratios[1:], strict=False):
        yield Contrasted(factor.name, replace(factor, unit=unit).title, text, texts[0], ratio)


def _shape(effects: Effects, factor: RiskFactor, unit: str) -> Shape:
    lowest, highest, median, _ = _limits(effects, factor.name)
    values = np.union1d(np.linspace(lowest, highest, _SHAPE_POINTS), median)
    ratios = _ratios(effects, factor.name, values, median)
    reference, *shown = (in_unit(factor, value, unit) for value in (median, *values.tolist()))
    return Shape(factor.name, replace(factor, unit=unit).title, reference, (*shown,), (*ratios,))


_X = "x is the value, held between lowest and highest, or if_missing where there is none."


def _equation(part: str, effects: Effects, factors: Sequence[RiskFactor]) -> Iterator[Term]:
    adds = f"Add to the {part} score: coefficient"
    yield Term(part, "constant", -effects.centre, use=f"{adds}.")
    for factor in (f for f in factors if f.name in effects.terms.places):
        name, own = factor.name, effects.coefficients[effects.terms.places[factor.name]]
        if factor.kind is Kind.NUMBER:
            lowest, highest, median, knots = _limits(effects, name)
            scale = float(effects.terms.scale[effects.terms.numbers.index(name)])
            about = name, factor.unit, "", lowest, highest, median
            use = f"{adds} × (x − if_missing). {_X}"
            yield Term(part, "line", float(own[0] / scale), *about, use=use)
            for knot, weight in zip(knots.tolist(), own[1:-1].tolist(), strict=True):
                use = f"{adds} × (x − knot)³, if x is above the knot."
                if weight:
                    yield Term(part, "cube", weight / scale**3, *about, knot, use=use)
        else:
            codes = _codes(effects, factor)
            sums = _terms_at(effects, name, codes) @ effects.coefficients
            for code, value in zip(codes, sums.tolist(), strict=True):
                use = f"{adds}, if the patient has this level."
                yield Term(part, "level", value, name, level=_level(factor, code), use=use)
        missing = float(_terms_at(effects, name, [np.nan])[0] @ effects.coefficients)
        # A number's cubes are already counted at `if_missing`.
        missing = float(own[-1]) if factor.kind is Kind.NUMBER else missing
        if missing:
            yield Term(part, "missing", missing, name, use=f"{adds}, if the value is missing.")


def _baseline(model: SmoothModel, horizon: float) -> Iterator[Term]:
    origin = model.baseline.origin
    span = f"by time {horizon:g}" if origin is None else f"from time {origin:g} to {horizon:g}"
    use = f"The risk {span} is 1 − exp(−coefficient × exp(event score))."
    if model.competing:
        use = (
            f"For the risk {span}, start from risk = 0 and free = 1, and take the "
            "steps in order: a = coefficient × exp(event score); b = competing_coefficient × "
            "exp(competing score); leaving = free × (1 − exp(−a − b)); add leaving × a / (a + b) "
            "to risk; take leaving from free."
        )
    for _, own, other in model.baseline.steps(horizon):
        competing = float(other) if model.competing else None
        yield Term("baseline", "step", float(own), competing_coefficient=competing, use=use)


def explain(
    model: SmoothModel, factors: Sequence[RiskFactor], horizon: float, units: Sequence[str] = ()
) -> Explanation:
    """Intervals are those of the penalised fit. The equation keeps the study's own units."""
    effects = model.event
    used = [factor for factor in factors if factor.name in effects.terms.places]
    rows = {f.name: list(_contrasted(effects, f, shown_unit(f, units))) for f in used}

    def strength(factor: RiskFactor) -> float:
        ratios = (row.hazard_ratio for row in rows[factor.name] if row.value != "missing")
        return max((max(r.lower, 1 / r.upper) for r in ratios), default=0.0)

    ranked = sorted((f for f in used if rows[f.name]), key=strength, reverse=True)
    competing = _equation("competing", model.competing, factors) if model.competing else ()
    return Explanation(
        hazard_ratios=tuple(row for factor in ranked for row in rows[factor.name]),
        shapes=tuple(
            _shape(effects, f, shown_unit(f, units)) for f in ranked if f.kind is Kind.NUMBER
        ),
        horizon=horizon,
        equation=(*_equation("event", effects, factors), *competing, *_baseline(model, horizon)),
    )
