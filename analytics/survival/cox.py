"""The Cox model with Efron ties, as R's `coxph`.

The Newton step is written here because models are fitted while a page waits, and on millions of
patients: lifelines loops over event times in Python and takes seconds to import. R is the oracle
in the tests.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.errors import NotEstimable
from analytics.kernels import kernel_in_place
from analytics.survival.newton import Point, maximise
from analytics.wording import quoted

_REDUNDANT = 1e-4
"""A column is left out when the columns before it explain all but this share of its variance."""
_PRIOR_SD = 2.5
"""Of a log hazard ratio that the data would make infinite: for yes against no, or for 2 SD."""
_EVENTS_PER_COLUMN = 2
_CHUNK = 2048
"""Patients whose weighted columns stay in the cache until they are multiplied."""


@dataclass(frozen=True)
class CoxModel:
    """Arrays follow the columns that were given; `notes` say what was repaired, and where.

    A column that was left out is false in `estimated`, with 0 for its coefficient and covariance.
    One that was shrunk towards no effect is true in `penalised`. `log_likelihood` has no penalty
    in it. `baseline` is the cumulative hazard of a patient at `centre`, just after each of `times`.
    """

    names: tuple[str, ...]
    coefficients: Floats
    covariance: Floats
    estimated: Bools
    penalised: Bools
    log_likelihood: float
    null_log_likelihood: float
    centre: Floats
    times: Floats
    baseline: Floats
    notes: tuple[str, ...]

    def linear_predictor(self, x: Floats) -> Floats:
        """The log hazard ratio against `centre`. Equal rows give exactly equal results."""
        return _combine(np.ascontiguousarray(x, dtype=np.float64), self.centre, self.coefficients)

    def baseline_at(self, times: Floats | float) -> Floats:
        """Times `exp(linear_predictor)`, this is a patient's cumulative hazard."""
        steps = np.concatenate(([0.0], self.baseline))
        return steps[np.searchsorted(self.times, times, side="right")]


def _combine(x: Floats, centre: Floats, coefficients: Floats) -> Floats:
    """Summed row by row: BLAS may round equal rows differently, which would break ties."""
    terms = x - centre
    terms *= coefficients
    return terms.sum(axis=1)


@kernel_in_place
def _sweep(
    x: Floats,
    time: Floats,
    event: Bools,
    weight: Floats,
    entry: Floats,
    by_entry: Ints,
    before: Ints,
    steps: Floats,
    means: Floats,
    by_patient: Floats,
    by_column: Floats,
) -> None:
    """The j-th of d tied events, from 0, faces the weight at risk less j/d of that of the d."""
    n, p = x.shape
    whole, spared, at_risk, failing = by_patient[0], by_patient[1], by_column[0], by_column[1]
    total, start, done, out = 0.0, 0, 0, 0
    while start < n:
        while out < len(by_entry) and entry[by_entry[out]] >= time[start]:
            i = by_entry[out]
            before[i], total, out = start, total - weight[i], out + 1
            for c in range(p):
                at_risk[c] -= weight[i] * x[i, c]
        stop, d, failed = start, 0, 0.0
        while stop < n and time[stop] == time[start]:
            total += weight[stop]
            for c in range(p):
                at_risk[c] += weight[stop] * x[stop, c]
            if event[stop]:
                d, failed = d + 1, failed + weight[stop]
                for c in range(p):
                    failing[c] += weight[stop] * x[stop, c]
            stop += 1
        if d:
            gone = 0.0
            total = failed if total < failed else total  # Subtracting may have rounded it too low.
            for j in range(d):
                steps[done] = step = 1 / (total - failed * j / d)
                whole[stop - 1] += step
                gone += step * j / d
                for c in range(p):
                    means[done, c] = (at_risk[c] - failing[c] * (j / d)) * step
                done += 1
            for i in range(start, stop):
                spared[i] = gone * event[i]
            for c in range(p):
                failing[c] = 0.0
        start = stop


def _risk_sets(
    x: Floats, time: Floats, event: Bools, weight: Floats, entry: Floats, by_entry: Ints
) -> tuple[Floats, Floats, Floats]:
    """Each event's hazard step and mean of x, and each patient's expected events. Times descend.

    `by_entry` is the patients by descending `entry`, and empty without delayed entry.
    """
    (n, p), events = x.shape, np.count_nonzero(event)
    before, steps, means = np.full(len(by_entry), n), np.empty(events), np.empty((events, p))
    whole, spared = both = np.zeros((2, n))
    _sweep(x, time, event, weight, entry, by_entry, before, steps, means, both, np.zeros((2, p)))
    hazard = np.cumsum(whole[::-1])[::-1]
    if len(before):
        spared += np.append(hazard, 0.0)[before]
    return steps, means, weight * (hazard - spared)


@dataclass(frozen=True)
class _Point(Point):
    steps: Floats


@dataclass(frozen=True)
class PartialLikelihood:
    """Patients with the latest time first. `offset` is a known part of each log hazard ratio."""

    x: Floats
    time: Floats
    event: Bools
    offset: Floats | float = 0.0
    entry: Floats | None = None

    @cached_property
    def _entries(self) -> tuple[Floats, Ints]:
        entry = np.empty(0) if self.entry is None else np.ascontiguousarray(self.entry, float)
        return entry, np.argsort(-entry, kind="stable")

    def thinned(self, every: int) -> "PartialLikelihood":
        rows, offset = np.arange(0, len(self.x), every), np.broadcast_to(self.offset, len(self.x))
        entry = None if self.entry is None else self.entry[rows]
        return PartialLikelihood(
            self.x[rows], self.time[rows], self.event[rows], offset[rows], entry
        )

    def at(self, beta: Floats) -> _Point:
        eta = np.clip(self.x @ beta + self.offset, -200, 200)
        weight = np.exp(eta)
        steps, means, expected = _risk_sets(self.x, self.time, self.event, weight, *self._entries)
        information = -(means.T @ means)
        for start in range(0, len(eta), _CHUNK):
            rows = slice(start, start + _CHUNK)
            weighted = self.x[rows] * np.sqrt(np.maximum(expected[rows, None], 0))
            information += weighted.T @ weighted
        log_likelihood = float(eta[self.event].sum() + np.log(steps).sum())
        return _Point(beta, log_likelihood, (self.event - expected) @ self.x, information, steps)


def _independent(information: Floats) -> Bools:
    """The columns that add something to those before them, by a Cholesky sweep."""
    keep = np.zeros(len(information), dtype=bool)
    factor = np.zeros_like(information)
    for j in range(len(keep)):
        left = information[j:, j] - factor[j:, :j] @ factor[j, :j]
        keep[j] = left[0] > max(_REDUNDANT * information[j, j], 1e-8)
        if keep[j]:
            factor[j:, j] = left / np.sqrt(left[0])
    return keep


def _weak_prior(column: Floats) -> float:
    """The penalty for one standardised column."""
    two_valued = ((column == column.min()) | (column == column.max())).all()
    return (float(np.ptp(column)) if two_valued else 2.0) ** 2 / _PRIOR_SD**2


def _fit(
    patients: PartialLikelihood, null: _Point, names: list[str]
) -> tuple[_Point, Floats, list[str]]:
    """The maximum, with the penalty that it took to find one and a note for it."""
    columns, events = len(names), int(patients.event.sum())
    if columns > max(events / _EVENTS_PER_COLUMN, 1):
        # A prior under which the linear predictor has a variance of about 1.
        penalty = np.full(columns, float(columns))
        note = f"Too few events ({events:,}) for {columns:,} terms: all effects were shrunk."
        return maximise(patients.at, patients.x, null, penalty), penalty, [note]
    penalty = np.zeros(columns)
    while True:
        point = maximise(patients.at, patients.x, null, penalty)
        # Where the likelihood has no maximum, it flattens while the steps stay long.
        flat = np.diag(point.covariance(penalty)) > 1e4 * np.diag(null.covariance(penalty))
        runaway = (flat | (np.abs(point.step(penalty)) > 1e-3)) & (penalty == 0)
        if not runaway.any():
            break
        penalty[runaway] = [_weak_prior(patients.x[:, j]) for j in np.flatnonzero(runaway)]
    shrunk = dict.fromkeys(compress(names, penalty))
    note = (
        f"The effect of {quoted(shrunk)} would be infinite, as when a group has no events, "
        "so it was shrunk to a finite one."
    )
    return point, penalty, [note] if shrunk else []


def fit_cox(
    x: Floats, time: Floats, event: Bools, names: Sequence[str], entry: Floats | None = None
) -> CoxModel | NotEstimable:
    """Fit `x`, patients by columns, which may have no columns. `names` are what notes call them.

    Of collinear columns the earlier ones stay. For a cause-specific model, `event` is that cause.
    """
    if not event.any():
        return NotEstimable("No patient had the event.")
    order = np.argsort(-time, kind="stable")
    z = np.ascontiguousarray(np.asarray(x, dtype=np.float64)[order])
    complete = np.isfinite(z.sum(axis=0))
    if not complete.all():
        gaps = quoted(dict.fromkeys(compress(names, ~complete)))
        return NotEstimable(f"There are missing or infinite values in {gaps}.")
    centre, varies = z.mean(axis=0), np.ptp(z, axis=0) > 0
    z -= centre
    sd = np.where(varies, np.sqrt(np.einsum("ij,ij->j", z, z) / len(z)), np.inf)
    z /= sd
    patients = PartialLikelihood(z, time[order].astype(np.float64), event[order].astype(bool))
    patients = patients if entry is None else replace(patients, entry=entry[order])
    null = patients.at(np.zeros(len(names)))
    kept = _independent(null.information)
    notes = [
        f"Left out {quoted(dict.fromkeys(compress(names, columns)))}: {why}."
        for columns, why in (
            (~varies, "the same for every patient"),
            (varies & ~kept, "nothing is added to the other variables (collinear)"),
        )
        if columns.any()
    ]
    if not kept.all():
        patients = replace(patients, x=np.ascontiguousarray(z[:, kept]))
        null = patients.at(np.zeros(kept.sum()))
    point, penalty, repairs = _fit(patients, null, list(compress(names, kept)))
    back = np.eye(len(names))[:, kept] / sd[:, None]
    times, ties = np.unique(time[event.astype(bool)], return_counts=True)
    return CoxModel(
        names=tuple(names),
        coefficients=back @ point.beta,
        covariance=back @ point.covariance(penalty) @ back.T,
        estimated=kept,
        penalised=back @ penalty > 0,
        log_likelihood=point.log_likelihood,
        null_log_likelihood=null.log_likelihood,
        centre=centre,
        times=times,
        baseline=np.cumsum(point.steps[::-1])[np.cumsum(ties) - 1],
        notes=tuple(notes + repairs),
    )
