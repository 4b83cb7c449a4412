"""The study's patients beside a second cohort's, risk factor by risk factor."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort, Kind, RiskFactor
from analytics.hierarchy.model import Cut
from analytics.survival.curves import Risk, median_follow_up, outcome_curves

_LEVELS_SHOWN = 12
_NOTABLE = 0.1
_BEYOND_CHANCE = 1.95
"""The two-sample Kolmogorov-Smirnov limit at p = 0.001."""


@dataclass(frozen=True)
class Side:
    """One cohort's `known` values, of which `count` are at the row's level or up to its limit."""

    known: int
    count: int
    quartiles: tuple[float, ...] = ()

    @property
    def share(self) -> float:
        return self.count / max(self.known, 1)


@dataclass(frozen=True)
class MixRow:
    """A number, or one `level` of another factor. `limit` is where a number's shares differ most.

    `difference` is standardised: the second cohort's mean less the study's, over the root of their
    mean variance. `is_lowest` says that nobody in either cohort is below the limit.
    """

    factor: RiskFactor
    own: Side
    second: Side
    difference: float | None
    level: int | None = None
    limit: float | None = None
    is_lowest: bool = False

    @property
    def label(self) -> str:
        return self.factor.title if self.level is None else self.factor.phrase(self.level)

    @property
    def gap(self) -> float:
        """Between the two shares, or 0 if it is small or could be chance."""
        if not (self.own.known and self.second.known):
            return 0.0
        gap = abs(self.own.share - self.second.share)
        chance = _BEYOND_CHANCE * np.sqrt(1 / self.own.known + 1 / self.second.known)
        return gap if gap >= max(_NOTABLE, chance) else 0.0


@dataclass(frozen=True)
class Totals:
    """`risk` is observed at the view's horizon."""

    patients: int
    events: int
    median_follow_up: float | None
    risk: Risk


@dataclass(frozen=True)
class CaseMix:
    own: Totals
    second: Totals
    rows: tuple[MixRow, ...]

    @property
    def most_different(self) -> list[MixRow]:
        """The widest gap of each risk factor that has one, the widest first."""
        widest: dict[str, MixRow] = {}
        for row in sorted(self.rows, key=lambda row: -row.gap):
            widest.setdefault(row.factor.name, row)
        return [row for row in widest.values() if row.gap]


def _standardised(own: Floats, second: Floats) -> float | None:
    spread = np.sqrt((own.var() + second.var()) / 2) if len(own) and len(second) else 0
    return float((second.mean() - own.mean()) / spread) if spread else None


def _rows(factor: RiskFactor, *columns: Floats) -> list[MixRow]:
    both = own, second = [np.sort(column[~np.isnan(column)]) for column in columns]
    if factor.kind is Kind.NUMBER:
        limits = np.union1d(own, second) if len(own) else np.append(second, np.inf)
        counts = [np.searchsorted(each, limits, side="right") for each in both]
        at = int(np.abs(counts[0] * len(second) - counts[1] * len(own)).argmax())
        quartiles = [np.quantile(x, (0.25, 0.5, 0.75)).tolist() if len(x) else () for x in both]
        a, b = (
            Side(len(x), int(count[at]), tuple(q))
            for x, count, q in zip(both, counts, quartiles, strict=True)
        )
        return [MixRow(factor, a, b, _standardised(own, second), None, float(limits[at]), at == 0)]
    sizes = np.bincount(own[own >= 0].astype(int), minlength=len(factor.levels))
    common = np.sort(np.argsort(-sizes, kind="stable")[:_LEVELS_SHOWN]).tolist()
    rows = []
    for level in [1] if factor.kind is Kind.YES_NO else common:
        has = [(each == level).astype(float) for each in both]
        a, b = (Side(len(each), int(each.sum())) for each in has)
        rows.append(MixRow(factor, a, b, _standardised(*has), level))
    return rows


def _totals(cohort: Cohort, cut: Cut) -> Totals:
    outcome = cohort.outcome.since(cut.origin)
    risk = outcome_curves(outcome, grid=np.array([cut.horizon])).risk_at(0)
    return Totals(len(cohort), int(outcome.event.sum()), median_follow_up(outcome), risk)


def case_mix(own: Cohort, second: Cohort, cut: Cut) -> CaseMix:
    """`second` has the study's variables, and NaN for those that its file lacks."""
    rows = (r for f in own.factors for r in _rows(f, own.values[f.name], second.values[f.name]))
    return CaseMix(_totals(own, cut), _totals(second, cut), tuple(rows))
