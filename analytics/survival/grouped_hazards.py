"""Cox models (Efron ties) for patients who come in a few groups, and the test of proportionality.

They read a table of risk sets, not patients, so a page can afford one for each cluster.
"""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.survival.newton import Point, maximise
from analytics.survival.risk_sets import RiskSets
from analytics.survival.significance import ChiSquared, score_test


@dataclass(frozen=True)
class GroupedFit(Point):
    """The partial likelihood at `beta`; `x` is groups by columns.

    The j-th of a time's d events, from 0, faces the weight at risk less f = j/d of that of the d.
    For that weight w, `sums` holds by time the sums over j of 1/w, f/w, 1/w^2, f/w^2 and f^2/w^2.
    """

    x: Floats
    at_risk: Floats
    failing: Floats
    sums: Floats

    @property
    def expected(self) -> Floats:
        """Events, as [time, group]."""
        return self.at_risk * self.sums[0, :, None] - self.failing * self.sums[1, :, None]

    def weighted_information(self, by_time: Floats | float) -> Floats:
        once, part, square, cross, part_square = self.sums * by_time
        a, b = self.at_risk @ self.x, self.failing @ self.x
        outer = a.T @ (a * square[:, None] - b * cross[:, None])
        outer += b.T @ (b * part_square[:, None] - a * cross[:, None])
        return (self.x.T * (once @ self.at_risk - part @ self.failing)) @ self.x - outer

    def inverse_information(self) -> Floats:
        return self.covariance(np.zeros(len(self.beta)))

    def cumulative_hazard(self, group: int) -> Floats:
        """Just after each time."""
        return np.cumsum(self.sums[0]) * np.exp(self.x[group] @ self.beta)


def fit_groups(sets: RiskSets, x: Floats, start: Floats | None = None) -> GroupedFit:
    tied = sets.events.sum(axis=1).astype(np.int64)
    row = np.repeat(np.arange(len(tied)), tied)
    f = (np.arange(len(row)) - (np.cumsum(tied) - tied)[row]) / tied[row]
    events = sets.events.sum(axis=0)

    def at(coefficients: Floats) -> GroupedFit:
        eta = x @ coefficients
        at_risk, failing = sets.at_risk * np.exp(eta), sets.failing * np.exp(eta)
        step = 1 / (at_risk.sum(axis=1)[row] - f * failing.sum(axis=1)[row])
        terms = (step, f * step, step**2, f * step**2, (f * step) ** 2)
        sums = np.array([np.bincount(row, term, len(tied)) for term in terms], dtype=float)
        likelihood = float(events @ eta + np.log(step).sum())
        fit = GroupedFit(coefficients, likelihood, events, events, x, at_risk, failing, sums)
        gradient = (events - fit.expected.sum(axis=0)) @ x
        return replace(fit, gradient=gradient, information=fit.weighted_information(1.0))

    none = np.zeros(x.shape[1])
    return maximise(at, x, at(none if start is None else start), none)


def fit_against(sets: RiskSets, reference: int) -> GroupedFit:
    """One log hazard ratio for each group but the reference."""
    return fit_groups(sets, np.delete(np.eye(sets.events.shape[1]), reference, axis=1))


@dataclass(frozen=True)
class Drift:
    """`z` is positive for a group whose hazard rises over time against that of the others."""

    test: ChiSquared
    z: Floats


def proportional_hazards(sets: RiskSets) -> Drift | None:
    """The score test for hazard ratios that change with 1 - Kaplan-Meier, as R's `cox.zph`.

    Every group needs events. None where they do not spread over time enough to tell.
    """
    fit = fit_against(sets, 0)
    free = np.cumprod(1 - sets.events.sum(axis=1) / np.maximum(sets.at_risk.sum(axis=1), 1))
    clock = 1 - np.concatenate(([1.0], free[:-1]))
    clock -= np.average(clock, weights=sets.events.sum(axis=1))
    clock /= clock.std() or 1.0
    score = clock @ (sets.events - fit.expected)
    mixed = fit.weighted_information(clock)
    variance = fit.weighted_information(clock**2) - mixed @ fit.inverse_information() @ mixed
    test = score_test(score[1:], variance)
    # The scores sum to zero, which gives the first group's variance.
    own = np.concatenate(([variance.sum()], np.diag(variance)))
    return Drift(test, score / np.sqrt(np.maximum(own, 1e-9))) if test else None
