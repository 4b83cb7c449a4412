"""A patient's own risk from the smooth model, where enough is known of them to give one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Cohort, Kind, RiskFactor
from analytics.hierarchy.classes import hazard_of
from analytics.hierarchy.model import Hierarchies
from analytics.survival.smooth import SmoothModel

NEGLIGIBLE = 1.25
"""The most, as a hazard ratio, that factors may matter and still be taken as typical."""
_SAMPLE = 2_000
_PATTERNS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Individual:
    """The smooth model, and what it can do without. `factors` go by falling influence.

    `shifts` is [factor, sampled training patient]: how far their log hazard moves if that factor is
    made `typical`. `levels` are those that training patients had, and `often_missing` the factors
    that `min_size` of them lacked.
    """

    model: SmoothModel
    factors: tuple[RiskFactor, ...]
    typical: dict[str, float]
    shifts: Floats
    levels: dict[str, Floats]
    often_missing: frozenset[str]

    def unusable(self, values: Mapping[str, Floats], doubtful: Mapping[str, Bools]) -> Bools:
        """[factor, row]: doubtful, a new level, or missing where the model has not learnt that."""
        found = np.array([doubtful[factor.name] for factor in self.factors])
        for own, name in zip(found, self.typical, strict=True):
            missing = np.isnan(values[name])
            own |= missing & (name not in self.often_missing)
            if name in self.levels:
                own |= ~missing & ~np.isin(values[name], self.levels[name])
        return found

    def negligible(self, lacking: Bools) -> Bools:
        """For each column of [factor, row], whether those factors together hardly matter."""
        patterns, index = np.unique(np.packbits(lacking, axis=0), axis=1, return_inverse=True)
        patterns = np.unpackbits(patterns, axis=0, count=len(lacking)).T
        parts = np.array_split(patterns, 1 + len(patterns) // _PATTERNS_AT_ONCE)
        worst = np.concatenate([np.abs(part @ self.shifts).max(axis=1) for part in parts])
        return (worst <= np.log(NEGLIGIBLE))[index.ravel()]

    def wanted(self, lacking: Bools) -> list[RiskFactor]:
        """Of the factors that one patient lacks, the most influential, until the rest may go."""
        rests = np.tril(np.ones((len(lacking), len(lacking) + 1), dtype=bool)) & lacking[:, None]
        first = int(np.argmax(self.negligible(rests)))
        return [self.factors[index] for index in np.flatnonzero(lacking[:first])]

    def risks(self, values: Mapping[str, Floats], lacking: Bools, horizon: float) -> Floats:
        """NaN where the `lacking` values matter."""
        filled = {
            name: np.where(own, typical, values[name])
            for own, (name, typical) in zip(lacking, self.typical.items(), strict=True)
        }
        risks, some = self.model.risk(filled, horizon), lacking.any(axis=0)
        risks[some] = np.where(self.negligible(lacking[:, some]), risks[some], np.nan)
        return risks


def _typical(factor: RiskFactor, known: Floats) -> float:
    by_size = factor.kind is Kind.NUMBER
    return float(np.median(known) if by_size else np.bincount(known.astype(int)).argmax())


def individual_model(stage: Hierarchies, cohort: Cohort) -> Individual | None:
    """None for an older study, which has no smooth model."""
    model = stage.smooth
    if model is None or not (used := model.variables):
        return None
    factors = [factor for factor in cohort.factors if factor.name in used]
    training = np.flatnonzero(~cohort.held_out)
    rows, typical, levels, often = [*training[:: 1 + len(training) // _SAMPLE]], {}, {}, set()
    for factor in factors:
        own = cohort.values[factor.name][training]
        known = own[~np.isnan(own)]
        typical[factor.name] = _typical(factor, known)
        # A rare yes, or a far end, could miss the sample.
        rows += [training[np.nanargmin(own)], training[np.nanargmax(own)]]
        if factor.kind is not Kind.NUMBER:
            first = pd.Series(own, training).dropna().drop_duplicates()
            levels[factor.name] = first.to_numpy()
            rows += first.index[:_SAMPLE].tolist()
        if len(own) - len(known) >= stage.min_size:
            often.add(factor.name)
    sample = {name: cohort.values[name][rows] for name in typical}
    usual = {name: np.where(np.isnan(sample[name]), np.nan, typical[name]) for name in typical}
    risks = model.since(stage.origin).from_scores(
        lambda effects: effects.swapped(sample, usual).ravel(), stage.horizon
    )
    log_hazard = np.log(hazard_of(risks.risk) + 1e-300).reshape(-1, len(rows))
    shifts = log_hazard[:-1] - log_hazard[-1]
    order = np.argsort(-np.abs(shifts).max(axis=1), kind="stable")
    ranked = tuple(factors[index] for index in order)
    typical = {factor.name: typical[factor.name] for factor in ranked}
    return Individual(model, ranked, typical, shifts[order], levels, frozenset(often))
