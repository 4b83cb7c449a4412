"""The Cox models on a set of variables, with and without splines, and their imputation.

They depend on the patients and the set alone, so every page that shows one shows the same number.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.imputation import Imputation, fit_imputation
from analytics.cohort.model import Cohort, Kind, RiskFactor
from analytics.comparison.accuracy import Entry
from analytics.errors import NotEstimable
from analytics.survival.cox_design import MOST_LEVELS
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.wording import quoted

_MOST_CELLS = 40_000_000
_MOST_WORK = 4e10
"""Limits on patients x columns, for memory, and on patients x columns squared, for time."""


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
    return [v for v in map(cohort.with_role, ("age", "sex")) if v]


def _fit_cox(
    training: Cohort,
    variables: Sequence[RiskFactor],
    imputation: Imputation,
    splines: bool,
    seed: int,
) -> Sampled:
    widths = {Kind.YES_NO: 1, Kind.NUMBER: 3 if splines else 1}
    columns = sum(widths.get(v.kind) or min(len(v.levels), MOST_LEVELS) for v in variables)
    most = min(_MOST_CELLS / max(columns, 1), _MOST_WORK / max(columns, 1) ** 2)
    sample, notes = at_most(training, max(int(round(most, -3)), 10_000), seed)
    imputed = imputation.fill(sample.values, sample.rows)
    return Sampled(fit_risk_model(variables, imputed, sample.outcome, splines), notes)


def fit_regressions(training: Cohort, variables: Iterable[RiskFactor], seed: int) -> Regressions:
    """For the first outcome. Age and sex help to impute, whether or not they are `variables`."""
    names = {v.name for v in variables}
    used = [v for v in training.variables if v.name in names]
    helping = [v for v in age_and_sex(training) if v.name not in names]
    imputation = fit_imputation([*used, *helping], training.values, seed)
    cox, spline = (_fit_cox(training, used, imputation, curved, seed) for curved in (False, True))
    return Regressions(imputation, cox, spline)
