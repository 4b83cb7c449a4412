"""Kaplan-Meier, Nelson-Aalen and Aalen-Johansen for many groups in one pass.

They are drawn again whenever the cut moves: lifelines is too slow for that, and jitters tied times.
"""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import CENSORED, COMPETING, EVENT, Outcome
from analytics.kernels import kernel_in_place, kernel_part
from analytics.survival.tally import Tally, tally

Z95 = 1.959963984540054
FEW_AT_RISK = 10
"""With fewer at risk than this, a risk is flagged and a curve fades."""

_GRID_POINTS = 160


@dataclass(frozen=True)
class Band:
    """Estimates with 95% limits, as [group, time]. NaN where not estimable."""

    estimate: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Risk:
    """A group's observed risk at one time. Without an estimate, `note` says why.

    With delayed entry, `at_risk` is the fewest since the origin.
    """

    estimate: float | None
    lower: float | None
    upper: float | None
    at_risk: int
    note: str = ""


@dataclass(frozen=True)
class Curves:
    """Each group's curves on a grid of times, and its totals over the whole follow-up.

    `risk` is 1 - Kaplan-Meier, or the Aalen-Johansen incidence when `competing`. `hazard` is the
    (cause-specific) Nelson-Aalen cumulative hazard, and `final_hazard` its value at the end.
    With delayed entry these run from the origin, and `low` is `fewest`.
    """

    time: Floats
    at_risk: Ints
    risk: Band
    hazard: Band
    patients: Ints
    events: Ints
    person_time: Floats
    final_hazard: Floats
    competing: bool
    low: Ints | None = None

    @property
    def fewest(self) -> Ints:
        """The fewest at risk up to each time, which is what an estimate rests on."""
        return self.at_risk if self.low is None else self.low

    def risk_at(self, group: int, point: int = 0) -> Risk:
        """The risk at `time[point]`."""
        at_risk = int(self.fewest[group, point])
        band = self.risk
        risk, lower, upper = (
            float(a[group, point]) for a in (band.estimate, band.lower, band.upper)
        )
        if np.isnan(risk):
            why = "nobody was followed this long"
            why = why if self.low is None else "nobody was at risk for part of this time"
            return Risk(None, None, None, at_risk, why if self.patients[group] else "no patients")
        few = f"fewer than {FEW_AT_RISK} at risk" if at_risk < FEW_AT_RISK else ""
        return Risk(risk, lower, upper, at_risk, few)


@kernel_part(inline="always")
def _advance(state: Floats, g: int, n: float, d: float, ended: float) -> None:
    """One Aalen-Johansen step for row g, which holds S, F and the three terms of var F.

    With Y = n at risk, d events, a = d + competing events, and S, F event-free survival and
    incidence: F += S d/Y; S *= 1 - a/Y. With g = a/(Y (Y - a)) and q = S- d/Y^2, the delta method
    gives var F(t) = sum of (F(t) - F)^2 g + S-^2 d (Y - d)/Y^3 - 2 (F(t) - F) q, kept as a
    quadratic in F(t). Without competing events that is Kaplan-Meier with Greenwood's formula.
    """
    s = state[g, 0]
    state[g, 0] = s * (1 - ended / n)
    state[g, 1] += s * d / n
    f, q = state[g, 1], s * d / (n * n)
    greenwood = ended / (n * (n - ended)) if n > ended else 0.0
    state[g, 2] += greenwood
    state[g, 3] -= 2 * (f * greenwood + q)
    state[g, 4] += f * f * greenwood + s * q * (n - d) / n + 2 * f * q


@kernel_in_place(plain=120_000)
def _sweep(
    time: Floats,
    status: Ints,
    group: Ints,
    count: Ints,
    grid: Floats,
    sums: Floats,
    at_risk: Ints,
    totals: Floats,
    leaving: Floats,
) -> None:
    """Fill in running sums at each grid time, numbers at risk and their lowest yet, and totals.

    The sums are the five of `_advance`, then H and its variance, and run in their spare last row.
    With Y at risk and d events: H += sum over j < d of 1/(Y - j), and its variance the squares
    (R's ctype=2). `totals` are patients, events and person-time, and then Y and the lowest Y.
    """
    state, y, low, groups = sums[len(grid)], totals[3], totals[4], len(leaving)
    for i in range(len(time)):
        if group[i] >= 0:
            totals[0, group[i]] += count[i]
            totals[2, group[i]] += count[i] * time[i]
    for g in range(groups):
        y[g] = low[g] = totals[0, g]
        state[g, 0] = 1.0
    start = counted = summed = 0
    while True:
        now = time[start] if start < len(time) else np.nan
        while counted < len(grid) and grid[counted] <= now:
            for g in range(groups):
                at_risk[counted, g, 0], at_risk[counted, g, 1] = y[g], low[g]
            counted += 1
        while summed < len(grid) and not grid[summed] >= now:
            for g in range(groups):
                for term in range(7):
                    sums[summed, g, term] = state[g, term]
            summed += 1
        if start == len(time):
            return
        stop = start
        while stop < len(time) and time[stop] == now:
            if group[stop] >= 0:
                leaving[group[stop], status[stop]] += count[stop]
            stop += 1
        # Whichever is shorter: every group, or the groups of the rows at this time.
        every = groups < stop - start
        for i in range(groups if every else stop - start):
            g = i if every else group[start + i]
            if g < 0:
                continue
            d = leaving[g, EVENT]
            ended = d + leaving[g, COMPETING]
            if ended > 0:
                for j in range(np.int64(d)):
                    state[g, 5] += 1 / (y[g] - j)
                    state[g, 6] += 1 / ((y[g] - j) * (y[g] - j))
                _advance(state, g, y[g], d, ended)
                totals[1, g] += d
            y[g] -= ended + leaving[g, CENSORED]
            if y[g] < low[g]:
                low[g] = y[g]
            leaving[g, 0] = leaving[g, 1] = leaving[g, 2] = 0.0
        start = stop


def _with_limits(sums: Floats, competing: bool) -> tuple[Floats, Floats, Floats]:
    """The risk and its log-log limits, from rows that begin with the five of `_advance`."""
    _, risk, square, linear, constant = sums[:5]
    risk = np.where(risk > 1 - 1e-12, 1.0, risk)
    se = np.sqrt(np.maximum((square * risk + linear) * risk + constant, 0))
    p = risk if competing else 1 - risk
    with np.errstate(all="ignore"):
        spread = np.exp(Z95 * se / np.abs(p * np.log(p)))
        lower, upper = p**spread, p ** (1 / spread)
    return (risk, lower, upper) if competing else (risk, 1 - upper, 1 - lower)


def risk_by_step(at_risk: Floats, events: Floats, ended: Floats, competing: bool) -> Floats:
    """Risk and its limits, as three rows, after each step of a table with fractional counts."""
    state, sums = np.eye(1, 5), []
    for step in zip(at_risk, events, ended, strict=True):
        _advance(state, 0, *step)
        sums.append(state[0].copy())
    return np.array(_with_limits(np.transpose(sums), competing))


def curves(counts: Tally, groups: int, grid: Floats, competing: bool = False) -> Curves:
    """Curves for groups 0 to `groups` - 1 at the ascending times in `grid`.

    At risk at t means time >= t. Risk intervals are log-log, as in R. A risk of 0 or 1 has no such
    interval, and gets the exact binomial bound from the patients whose outcome is known. Past a
    group's last follow-up nothing is estimable, unless none of its patients was censored.
    With delayed entry the same goes for all that follows a time when nobody was at risk.
    """
    grid = np.asarray(grid, dtype=np.float64)
    rows = counts.from_origin()
    sums, at_risk = np.zeros((len(grid) + 1, groups, 7)), np.zeros((len(grid), groups, 2), np.int64)
    totals, leaving = np.zeros((5, groups)), np.zeros((groups, 3))
    _sweep(rows.time, rows.status, rows.group, rows.count, grid, sums, at_risk, totals, leaving)
    sums, final_hazard = sums[:-1], sums[-1, :, 5]
    risk, lower, upper = _with_limits(sums.T, competing)
    hazard, hazard_variance = sums.T[5:]
    at_risk, fewest = at_risk.T
    patients, events, person_time = totals[:3]
    with np.errstate(all="ignore"):
        none, everyone = risk == 0, risk == 1
        lower = np.select([none, everyone], [0.0, 0.025 ** (1 / events[:, None])], lower)
        upper = np.select([none, everyone], [1 - 0.025 ** (1 / fewest), 1.0], upper)
        spread = np.where(hazard > 0, np.exp(Z95 * np.sqrt(hazard_variance) / hazard), 1.0)
    complete = patients > 0
    complete[rows.group[(rows.status == CENSORED) & (rows.group >= 0)]] = False
    known = np.where((fewest > 0) | complete[:, None], 1.0, np.nan)
    if counts.entry is not None:
        patients, events, person_time = (
            np.bincount(np.maximum(counts.group + 1, 0), counts.count * each, groups + 1)[1:]
            for each in (1, counts.status == EVENT, counts.time - counts.entry)
        )
    return Curves(
        time=grid,
        at_risk=at_risk,
        risk=Band(risk * known, lower * known, upper * known),
        hazard=Band(hazard * known, hazard / spread * known, hazard * spread * known),
        patients=patients.astype(np.int64),
        events=events.astype(np.int64),
        person_time=person_time,
        final_hazard=final_hazard,
        competing=competing,
        low=None if counts.entry is None else fewest,
    )


def time_grid(last_time: float, origin: float | None = None) -> Floats:
    """Even steps for drawing a curve. They also keep exact event times off a page or report."""
    return np.linspace(origin or 0.0, last_time, _GRID_POINTS + 1)


def outcome_curves(
    outcome: Outcome, group: Ints | None = None, groups: int = 1, grid: Floats | None = None
) -> Curves:
    """`curves` straight from patients, by default for everyone over the whole follow-up."""
    grid = time_grid(float(outcome.time.max()), outcome.origin) if grid is None else grid
    return curves(tally(outcome, group), groups, grid, outcome.competing)


def median_time(outcome: Outcome) -> tuple[float | None, ...]:
    """When Kaplan-Meier reaches a half, and its 95% limits: when those of the curve do.

    Each is None where that never happens. A plateau there is averaged.
    """
    since = -np.inf if outcome.origin is None else outcome.origin
    times = np.unique(outcome.time[outcome.event & (outcome.time > since)])
    only_events = replace(outcome, status=outcome.event.astype(np.int8), competing=False)
    band = outcome_curves(only_events, grid=times).risk

    def half(risk: Floats) -> float | None:
        reached, passed = times[risk >= 0.5 - 1e-9], times[risk > 0.5 + 1e-9]
        if not len(reached):
            return None
        return float(reached[0] + (passed[0] if len(passed) else reached[0])) / 2

    # A risk of 1 has no log-log interval, and may rest on one patient.
    lower = np.where(band.estimate[0] < 1, band.lower[0], np.nan)
    return half(band.estimate[0]), half(band.upper[0]), half(lower)


def median_follow_up(outcome: Outcome) -> float | None:
    """By reverse Kaplan-Meier: censoring is the event."""
    censored = (outcome.status == CENSORED).astype(np.int8)
    return median_time(Outcome(outcome.name, outcome.duration, censored))[0]
