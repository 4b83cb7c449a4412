"""What the Cohort page shows, summed up once so that it needs no pass over the patients."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import COMPETING, Cohort, Kind, Outcome, RiskFactor
from analytics.cohort.units import in_unit, shown_unit
from analytics.survival.curves import Curves, median_follow_up, median_time, outcome_curves

_LEVELS_SHOWN = 12


@dataclass(frozen=True)
class Spread:
    """A variable in one group: quartiles of a number, or counts of the levels that are shown."""

    known: int
    quartiles: tuple[float, ...] = ()
    counts: tuple[int, ...] = ()


@dataclass(frozen=True)
class BaselineRow:
    """A row of the baseline table. A yes/no factor has one level: its yes."""

    variable: RiskFactor
    is_factor: bool
    levels: tuple[str, ...]
    everyone: Spread
    with_event: Spread
    without_event: Spread
    missing: int

    def shown(self, units: tuple[str, ...]) -> "BaselineRow":
        """In the first of a view's `units` that fits."""
        unit = shown_unit(self.variable, units)
        everyone, with_event, without = (
            replace(own, quartiles=tuple(in_unit(self.variable, q, unit) for q in own.quartiles))
            for own in (self.everyone, self.with_event, self.without_event)
        )
        variable = replace(self.variable, unit=unit)
        return BaselineRow(
            variable, self.is_factor, self.levels, everyone, with_event, without, self.missing
        )


@dataclass(frozen=True)
class FollowUpSummary:
    """`median_follow_up` is by reverse Kaplan-Meier. A median is None where it is not reached.

    So is each of the `median_limits` of `median_time`, which an older study lacks.
    """

    name: str
    events: int
    held_out_events: int
    competing_events: int | None
    is_death: bool
    median_follow_up: float | None
    median_time: float | None
    curve: Curves
    longest: float | None = None
    median_limits: tuple[float | None, ...] = ()

    def rate(self, time_unit: str) -> tuple[float, ...] | None:
        """Events per 1,000 person-years, and the exact Poisson 95% limits. None without a unit."""
        from scipy.special import gammaincinv

        years = float(self.curve.person_time[0]) / PER_YEAR.get(time_unit, np.inf)
        lower = gammaincinv(self.events, 0.025) if self.events else 0
        counts = self.events, lower, gammaincinv(self.events + 1, 0.975)
        return tuple(float(1000 * count / years) for count in counts) if years else None


def _ordered(values: Floats) -> Floats:
    """Those that are known. Sorting puts NaN last, and is faster than numpy's selection."""
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, np.nan)]


def _quartiles(ordered: Floats, without: Floats) -> Spread:
    """As R's default quantile, of what is left of one sorted array without another."""
    if not (known := len(ordered) - len(without)):
        return Spread(0)
    below, part = np.divmod(np.array([0.25, 0.5, 0.75]) * (known - 1), 1)
    ranks = np.minimum([below, below + 1], known - 1).astype(int)
    left_before = np.searchsorted(ordered, without) - np.searchsorted(without, without)
    low, high = ordered[ranks + np.searchsorted(left_before, ranks, side="right")]
    return Spread(known, tuple((low + part * (high - low)).tolist()))


def _baseline(variable: RiskFactor, is_factor: bool, values: Floats, event: Bools) -> BaselineRow:
    levels: tuple[str, ...] = ()
    if variable.kind is Kind.NUMBER:
        whole, cases, none = _ordered(values), _ordered(values[event]), values[:0]
        spreads = [_quartiles(whole, none), _quartiles(cases, none), _quartiles(whole, cases)]
    else:
        size = max(len(variable.levels), 2)
        groups = values, values[event]
        counts = [np.bincount(g[g >= 0].astype(np.intp), minlength=size) for g in groups]
        counts.append(counts[0] - counts[1])
        shown = np.sort(np.argsort(-counts[0], kind="stable")[:_LEVELS_SHOWN])
        if variable.kind is Kind.YES_NO:
            shown, levels = np.array([1]), variable.levels[1:] or (variable.label,)
        else:
            levels = tuple(variable.levels[code] for code in shown)
        spreads = [Spread(int(each.sum()), counts=tuple(each[shown].tolist())) for each in counts]
    everyone, with_event, without = spreads
    missing = len(values) - everyone.known
    return BaselineRow(variable, is_factor, levels, everyone, with_event, without, missing)


def baseline_table(cohort: Cohort) -> tuple[BaselineRow, ...]:
    event, factors = cohort.outcome.event, {factor.name for factor in cohort.factors}
    return tuple(
        _baseline(variable, variable.name in factors, cohort.values[variable.name], event)
        for variable in cohort.variables
    )


def complete_patients(cohort: Cohort) -> int:
    """Those with no risk factor missing."""
    incomplete = np.zeros(len(cohort), dtype=bool)
    for factor in cohort.factors:
        incomplete |= np.isnan(cohort.values[factor.name])
    return int((~incomplete).sum())


def follow_up_summary(outcome: Outcome, held_out: Bools) -> FollowUpSummary:
    curve = outcome_curves(outcome)
    risk = curve.risk.estimate[0]
    # With competing events, the median of one cause alone describes nobody.
    reached = not outcome.competing and bool((risk >= 0.5 - 1e-9).any())
    median = median_time(outcome) if reached else (None,)
    return FollowUpSummary(
        name=outcome.name,
        events=int(outcome.event.sum()),
        held_out_events=int(outcome.event[held_out].sum()),
        competing_events=int((outcome.status == COMPETING).sum()) if outcome.competing else None,
        is_death=outcome.is_death,
        median_follow_up=median_follow_up(outcome),
        median_time=median[0],
        curve=curve,
        longest=float(outcome.duration.max()),
        median_limits=median[1:],
    )
