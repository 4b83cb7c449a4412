"""The smooth model: a Cox model of splines, with ridge penalties that the data choose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import COMPETING, Kind, Outcome, RiskFactor
from analytics.survival.baseline import Baseline, exposures, hazard_steps
from analytics.survival.cox import PartialLikelihood
from analytics.survival.newton import Point, improved
from analytics.survival.prediction import Forecast, Prediction
from analytics.survival.smooth_terms import Terms, choose_terms, penalised_columns
from analytics.survival.tally import moments_before

MOST_FACTORS = 60
"""Beyond this many, the model takes those with the strongest link to the outcome."""

_MOST_EVENTS = 10_000
_OTHERS_AN_EVENT = 5
_FEWEST_OTHERS = 4_000
_PENALTIES = (0.5, 1e6)
_FEW_COLUMNS = 60
"""Beyond these, scipy's Cholesky factors repay the tenth of a second that it takes to import."""
_MANY_EVENTS = 2_000
"""With more, the first and longest steps are taken on an eighth of the patients."""
_ROUNDS = 25
_SETTLED = 0.05
"""A step's squared length in standard errors. So short a one leaves the curvature as it is."""


@dataclass(frozen=True)
class Effects:
    """Log hazard ratios for one kind of event, by term. `centre` is the mean training score."""

    terms: Terms
    coefficients: Floats
    covariance: Floats
    centre: float

    def score(self, values: Mapping[str, Floats]) -> Floats:
        return self._centred(self.terms.sums(values, self.coefficients))

    def _centred(self, sums: Floats) -> Floats:
        return np.clip(sums - self.centre, -30, 30)

    def swapped(self, values: Mapping[str, Floats], others: Mapping[str, Floats]) -> Floats:
        """[variable, patient]: scores with one of `others` swapped in at a time, and then none."""
        own, other = (self.terms.matrix(each) * self.coefficients for each in (values, others))
        change, places = other - own, self.terms.places
        moves = (change[:, places.get(name, slice(0))].sum(axis=1) for name in (*others, ""))
        return self._centred(own.sum(axis=1) + np.array(list(moves)))


@dataclass(frozen=True)
class SmoothModel:
    """Missing values need no imputing. `competing` is the model for competing events, if any."""

    event: Effects
    competing: Effects | None
    baseline: Baseline

    @property
    def variables(self) -> set[str]:
        return {name for each in (self.event, self.competing) if each for name in each.terms.places}

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """The log of the (cause-specific) hazard ratio against an average training patient."""
        return self.event.score(values)

    def since(self, origin: float | None) -> "SmoothModel":
        return replace(self, baseline=self.baseline.since(origin))

    def predict(self, values: Mapping[str, Floats], horizon: float) -> Prediction:
        return self.from_scores(lambda effects: effects.score(values), horizon)

    def from_scores(self, scores: Callable[[Effects], Floats], horizon: float) -> Prediction:
        score, other = scores(self.event), self.competing
        forecast = Forecast(np.exp(score), np.exp(scores(other)) if other else None, self.baseline)
        return Prediction(score, forecast.risk(horizon), (), forecast)

    def risk(self, values: Mapping[str, Floats], horizon: float) -> Floats:
        return self.predict(values, horizon).risk


def _sample(event: Bools) -> tuple[Ints, Floats]:
    """Evenly spaced patients of a large cohort, and the log of how many each stands for."""
    cases, others = np.flatnonzero(event), np.flatnonzero(~event)
    kept = min(len(cases), _MOST_EVENTS)
    spare = min(len(others), max(_OTHERS_AN_EVENT * kept, _FEWEST_OTHERS))
    parts = (
        own[np.arange(n) * len(own) // max(n, 1)] for own, n in ((cases, kept), (others, spare))
    )
    rows = np.sort(np.concatenate(list(parts)))
    weight = len(others) / spare * kept / len(cases) if spare else 1.0
    return rows, np.where(event[rows], 0.0, np.log(weight))


def _strength(factor: RiskFactor, values: Floats, observed: Floats, expected: Floats) -> float:
    """The chi-squared of events by fifth or level, beyond what chance would give."""
    if factor.kind is Kind.NUMBER:
        known = np.sort(values[~np.isnan(values)])
        group = np.searchsorted(known[np.arange(1, 5) * len(known) // 5], values, side="right")
        group[np.isnan(values)] = 5
    else:
        group = np.nan_to_num(values + 1).astype(int)
    seen, due = np.bincount(group, observed), np.bincount(group, expected)
    groups = np.count_nonzero(due)
    return float((((seen - due) ** 2 / np.maximum(due, 1e-9)).sum() - groups + 1) / groups**0.5)


def _strongest(
    factors: Sequence[RiskFactor], values: Mapping[str, Floats], outcome: Outcome, weight: Floats
) -> list[RiskFactor]:
    usable = [factor for factor in factors if not np.isnan(values[factor.name]).all()]
    if len(usable) <= MOST_FACTORS:
        return usable
    (times, moment), event = np.unique(outcome.time, return_inverse=True), outcome.event
    expected = weight * exposures(moment, event, weight, moments_before(times, outcome.entry))
    strength = [_strength(f, values[f.name], event.astype(float), expected) for f in usable]
    chosen = np.argsort(np.negative(strength), kind="stable")[:MOST_FACTORS]
    return [usable[index] for index in np.sort(chosen)]


def _solved(point: Point, penalty: Floats) -> tuple[Floats, Callable[[], Floats]]:
    """The Newton step, and what works out the variances."""
    if len(penalty) <= _FEW_COLUMNS:
        return point.step(penalty), lambda: point.covariance(penalty).diagonal()
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(point.curvature(penalty).T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The curvature is not positive definite.")

    def variances() -> Floats:
        # The covariance is root @ root.T. A whole inverse would take twice as long.
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T
        return np.vecdot(root, root)

    gradient = point.gradient - penalty * point.beta
    return lapack.dpotrs(factor, gradient, lower=True)[0], variances


def _retuned(point: Point, penalty: Floats, kinds: Ints) -> tuple[Floats, Floats]:
    """MacKay's update at the likelihood's quadratic: the new penalties and their Newton step.

    A kind's penalty is its effective degrees of freedom over its sum of squared coefficients.
    """
    step, variances = _solved(point, penalty)
    for _ in range(2):
        freedom = np.bincount(kinds, 1 - penalty * variances())
        squares = np.bincount(kinds, (point.beta + step) ** 2) + 1e-12
        penalty = (freedom / squares).clip(*_PENALTIES)[kinds]
        step, variances = _solved(point, penalty)
    return penalty, step


def _maximum(likelihood: PartialLikelihood, kinds: Ints) -> tuple[Point, Floats]:
    """With the penalties that it chose."""
    beta, penalty = np.zeros(len(kinds)), np.full(len(kinds), 30.0)
    if np.count_nonzero(likelihood.event) > _MANY_EVENTS:
        # Not its penalties: one that few patients have driven up would hardly come down again.
        beta = _maximum(likelihood.thinned(8), kinds)[0].beta
    point = likelihood.at(beta)
    for _ in range(_ROUNDS if len(kinds) and likelihood.event.any() else 0):
        penalty, step = _retuned(point, penalty, kinds)
        if step @ (point.gradient - penalty * point.beta) < _SETTLED:
            return replace(point, beta=point.beta + step), penalty
        point = improved(likelihood.at, likelihood.x, point, penalty, step) or point
    return point, penalty


def fit_effects(
    factors: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    rows: Ints,
    outcome: Outcome,
    with_covariance: bool = True,
) -> Effects:
    """On `rows` of `values`, whose times ascend. With no event, nothing has any effect."""
    event = outcome.event
    sample, offset = _sample(event) if event.any() else (np.arange(len(rows)), np.zeros(len(rows)))
    rows, outcome, offset = rows[sample[::-1]], outcome.take(sample[::-1]), offset[::-1]
    own, event = {factor.name: values[factor.name].take(rows) for factor in factors}, outcome.event
    terms = choose_terms(_strongest(factors, own, outcome, np.exp(offset)), own)
    x, back, kinds = penalised_columns(terms, own)
    likelihood = PartialLikelihood(x, outcome.time, event, offset, outcome.entry)
    point, penalty = _maximum(likelihood, kinds)
    coefficients = back @ point.beta
    centre = float(np.average(terms.sums(own, coefficients), weights=np.exp(offset)))
    covariance = back @ point.covariance(penalty) @ back.T if with_covariance else np.empty((0, 0))
    return Effects(terms, coefficients, covariance, centre)


def fit_smooth(
    factors: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    outcome: Outcome,
    rows: Ints | None = None,
) -> SmoothModel:
    """On training patients. `outcome` is that of `rows` of the `values`, by default of all."""
    order = np.lexsort((~outcome.event, outcome.time))
    outcome, rows = outcome.take(order), order if rows is None else rows[order]
    is_new = np.diff(outcome.time, prepend=-np.inf) > 0
    time, moment = outcome.time[is_new], np.cumsum(is_new) - 1
    entered = moments_before(time, outcome.entry)

    def fitted(event: Bools) -> tuple[Effects, Floats]:
        effects = fit_effects(factors, values, rows, replace(outcome, status=event.view(np.int8)))
        ratio = np.exp(effects.score(values)[rows])
        return effects, hazard_steps(moment, event, ratio, entered=entered)

    effects, steps = fitted(outcome.event)
    others = outcome.status == COMPETING
    competing, other_steps = fitted(others) if others.any() else (None, 0 * steps)
    baseline = Baseline.from_steps(time, steps, other_steps).since(outcome.origin)
    return SmoothModel(effects, competing, baseline)
