"""The Cox models on a set of variables, with and without splines, and their imputation.

They depend on the patients and the set alone, so every page that shows one shows the same number.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.imputation import Imputation, fit_imputation
from analytics.cohort.model import AGE, Cohort, Kind, Outcome, RiskFactor
from analytics.comparison.accuracy import Entry
from analytics.errors import NotEstimable
from analytics.survival.baseline import exposures
from analytics.survival.cox_design import MOST_LEVELS
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.survival.tally import moments_before
from analytics.wording import quoted

_MOST_CELLS = 40_000_000
_MOST_WORK = 4e10
"""Limits on patients x columns, for memory, and on patients x columns squared, for time."""
_MOST_NUMBERS, _MOST_SPLINES = 500, 50
"""A fit's time grows with the cube of its columns, so beyond these only the strongest are used."""


@dataclass(frozen=True)
class Sampled:
    """A model, and a note for when it was fitted on a sample."""

    model: RiskModel | NotEstimable
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Regressions:
    imputation: Imputation
    cox: Sampled
    cox_spline: Sampled

    def cox_entries(
        self,
        patients: Cohort,
        imputed: Mapping[str, Floats],
        horizon: float,
        absent: Collection[str] = (),
    ) -> list[Entry]:
        """`imputed` are the patients' values, filled in by `imputation`."""

        def entry(key: str, label: str, cox: Sampled) -> Entry:
            if isinstance(cox.model, NotEstimable):
                return Entry(key, label, cox.model)
            used = {term.variable for term in cox.model.design.terms}
            gaps = {name for name in used if imputed[name] is not patients.values[name]}
            filled = quoted(v.label for v in patients.variables if v.name in gaps)
            note = (f"Missing values of {filled} were imputed from training patients.",)
            notes = cox.notes + cox.model.notes + note * bool(gaps)
            found = lacking(patients, used, absent) or cox.model.predict(imputed, horizon, notes)
            return Entry(key, label, found)

        return [
            entry("cox", "Cox model", self.cox),
            entry("cox_spline", "Cox model with splines", self.cox_spline),
        ]


def lacking(
    patients: Cohort, needed: Iterable[str], absent: Collection[str]
) -> NotEstimable | None:
    """`absent` are variables that these patients' file lacks: a model that needs one is out."""
    names = set(needed) & set(absent)
    labels = sorted(v.label for v in patients.variables if v.name in names)
    return NotEstimable(f"The second cohort lacks {quoted(labels)}.") if labels else None


def at_most(training: Cohort, most: int, seed: int) -> tuple[Cohort, tuple[str, ...]]:
    """All the patients, or a sample and a note that says so."""
    if len(training) <= most:
        return training, ()
    rows = np.sort(np.random.default_rng(seed).choice(len(training), most, replace=False))
    note = f"Fitted on a random {most:,} of the {len(training):,} training patients."
    return training.take(rows), (note,)


def age_and_sex(cohort: Cohort) -> list[RiskFactor]:
    """On the age scale, time itself allows for age."""
    roles = ("sex",) if cohort.time_unit == AGE else ("age", "sex")
    return [v for v in map(cohort.with_role, roles) if v]


def _by_strength(names: Sequence[str], values: Mapping[str, Floats], outcome: Outcome) -> list[str]:
    """By how much of the martingale residuals a variable and its square explain."""
    (times, moment), event = np.unique(outcome.time, return_inverse=True), outcome.event
    entered = moments_before(times, outcome.entry)
    residual = event - exposures(moment, event, np.ones(len(event)), entered)

    def explained(name: str) -> float:
        x = values[name] - values[name].mean()
        if not (spread := np.sqrt(x @ x / len(x))) > 0:
            return 0.0
        x /= spread
        square = x * x
        square -= square.mean() + x * (square @ x) / len(x)
        return sum((residual @ term) ** 2 / (term @ term + 1e-9) for term in (x, square))

    return sorted(names, key=explained, reverse=True)


def _fit_cox(
    training: Cohort, variables: Sequence[RiskFactor], splines: bool, seed: int
) -> Sampled:
    numbers, notes = [v.name for v in variables if v.kind is Kind.NUMBER], []
    if len(numbers) > (_MOST_SPLINES if splines else _MOST_NUMBERS):
        numbers = _by_strength(numbers, training.values, training.outcome)
        notes += [f"Only the {_MOST_SPLINES} strongest measurements have splines."] * splines
    if weak := set(numbers[_MOST_NUMBERS:]):
        notes.append(
            f"Only the {_MOST_NUMBERS} strongest of {len(numbers):,} measurements are used."
        )
        variables = [v for v in variables if v.name not in weak]
    curved = numbers[:_MOST_SPLINES] * splines
    columns = 2 * len(curved) + sum(
        min(len(v.levels), MOST_LEVELS) if v.kind is Kind.CATEGORY else 1 for v in variables
    )
    most = min(_MOST_CELLS / max(columns, 1), _MOST_WORK / max(columns, 1) ** 2)
    sample, sampled = at_most(training, max(int(round(most, -3)), 10_000), seed)
    model = fit_risk_model(variables, sample.values, sample.outcome, curved if notes else splines)
    return Sampled(model, (*notes, *sampled))


def _in_order(cohort: Cohort, variables: Iterable[RiskFactor]) -> list[RiskFactor]:
    names = {v.name for v in variables}
    return [v for v in cohort.variables if v.name in names]


def impute(
    training: Cohort, variables: Iterable[RiskFactor], seed: int, only_for: Cohort | None = None
) -> tuple[Imputation, Cohort]:
    """With the patients filled in. Age and sex help, whether or not they are `variables`."""
    used = _in_order(training, variables)
    helping = [v for v in age_and_sex(training) if v not in used]
    others = only_for.values if only_for else None
    imputation = fit_imputation([*used, *helping], training.values, seed, others)
    return imputation, replace(training, values=imputation.fill(training.values, training.rows))


def fit_regressions(
    imputation: Imputation, filled: Cohort, variables: Iterable[RiskFactor], seed: int
) -> Regressions:
    """For the first outcome, from what `impute` gives."""
    used = _in_order(filled, variables)
    return Regressions(imputation, *(_fit_cox(filled, used, each, seed) for each in (False, True)))
