"""Risk factors as the yes/no items that association rules are made of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Kind, RiskFactor, Threshold

MOST_ITEMS = 40
_QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Item:
    """Met by `low <= value < high`, where None is no limit. A missing value never meets it."""

    variable: str
    text: str
    low: float | None
    high: float | None

    def met(self, values: Mapping[str, Floats]) -> Bools:
        column = values[self.variable]
        low, high = -np.inf if self.low is None else self.low, self.high
        return column >= low if high is None else (column >= low) & (column < high)


def _level(factor: RiskFactor, code: int) -> Item:
    return Item(factor.name, factor.phrase(code), code, code + 1)


def _sides(factor: RiskFactor, threshold: Threshold) -> tuple[Item, Item]:
    unit = factor.unit if factor.unit in ("", "%") else f" {factor.unit}"
    below, above = (
        f"{factor.label} {sign} {threshold.value:.15g}{unit}"
        for sign in ("≤>" if threshold.strict else "<≥")
    )
    return (
        Item(factor.name, above, threshold.edge, None),
        Item(factor.name, below, None, threshold.edge),
    )


def _thresholds(factor: RiskFactor, known: Floats, fewest: int) -> list[Threshold]:
    """The clinical cut-offs that part these patients, or else their quartiles."""
    clinical = [
        t for t in factor.cutoffs if fewest <= (known >= t.edge).sum() <= len(known) - fewest
    ]
    if clinical or not len(known):
        return clinical
    rounded = {
        float(f"{quartile:.3g}") if np.ptp(known) > abs(quartile) / 10 else float(quartile)
        for quartile in np.quantile(known, _QUARTILES, method="nearest")
    }
    return [Threshold(value, strict=bool(value <= known.min())) for value in sorted(rounded)]


def _choices(factor: RiskFactor, column: Floats, fewest: int) -> Iterator[tuple[Item, ...]]:
    """Each tuple holds the sides of one yes/no question."""
    known = column[~np.isnan(column)]
    if factor.kind is Kind.NUMBER:
        yield from (_sides(factor, t) for t in _thresholds(factor, known, fewest))
    elif factor.kind is Kind.YES_NO:
        yield _level(factor, 1), _level(factor, 0)
    else:
        counts = np.bincount(known[known >= 0].astype(int))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_ITEMS])
        yield from ((_level(factor, int(code)),) for code in commonest)


def choose_items(
    factors: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    event: Bools,
    expected: Floats,
    fewest: int,
) -> tuple[list[Item], int]:
    """The riskier side of each question: the strongest of them, and how many there were.

    Items of one factor stay together, in the factors' order. Of those that the same patients meet,
    such as a level and the factor derived from it, the first stays.
    """
    by_patients: dict[bytes, tuple[float, Item]] = {}
    residual = event - expected
    for factor in factors:
        for sides in _choices(factor, values[factor.name], fewest):
            scored = [
                (float(residual @ met / np.sqrt(expected @ met + 1e-9)), item, met)
                for item in sides
                for met in [item.met(values)]
                if fewest <= met.sum() < len(met)
            ]
            if scored:
                z, item, met = max(scored, key=lambda side: side[0])
                by_patients.setdefault(sha256(np.packbits(met).tobytes()).digest(), (z, item))
    found = list(by_patients.values())
    strongest = np.argsort([-abs(z) for z, _ in found], kind="stable")[:MOST_ITEMS]
    return [found[i][1] for i in np.sort(strongest)], len(found)
