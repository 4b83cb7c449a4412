"""The models that the hierarchy is compared with. All are fitted on training patients alone."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.comparison.accuracy import Entry
from analytics.comparison.association import RuleModel, fit_rules
from analytics.comparison.framingham import framingham_points
from analytics.comparison.regression import (
    Regressions,
    Sampled,
    age_and_sex,
    at_most,
    fit_regressions,
    impute,
    lacking,
)
from analytics.errors import NotEstimable
from analytics.survival.concordance import concordance
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.survival.prediction import Prediction
from analytics.survival.smooth import SmoothModel, fit_smooth
from analytics.work import Progress, quiet

_SCORE = RiskFactor("score", "the score", Kind.NUMBER)
_MOST_MINED = 500_000
_SKIPPED = NotEstimable("They were not mined.")


@dataclass(frozen=True)
class OwnScore:
    """`direction` is -1 where a higher score went with a lower risk among training patients."""

    variable: RiskFactor
    median: float
    direction: int
    risk: RiskModel | NotEstimable


@dataclass(frozen=True)
class Comparators(Regressions):
    """`framingham` and `rule_risk` turn a score into an absolute risk.

    `framingham` is None unless the outcome is incident diabetes. An older study has no `smooth`.
    """

    framingham: RiskModel | NotEstimable | None
    rules: RuleModel | NotEstimable
    rule_risk: Sampled
    scores: tuple[OwnScore, ...]
    smooth: SmoothModel | None = None

    def predict(
        self, patients: Cohort, horizon: float, absent: Collection[str] = ()
    ) -> Iterator[Entry]:
        """`absent` are variables that these patients' file lacks: a model that needs one is out."""
        imputed = self.imputation.fill(patients.values, patients.rows)
        if self.framingham is not None:
            yield _framingham(self.framingham, patients, horizon)
        if self.rules != _SKIPPED:
            found = self._rules(patients, imputed, horizon, absent)
            yield Entry("rules", "Association rules", found)
        yield from self.cox_entries(patients, imputed, horizon, absent)
        if self.smooth:
            lacks = lacking(patients, self.smooth.variables, absent)
            found = lacks or self.smooth.predict(patients.values, horizon)
            yield Entry("smooth", "Smooth model", found)
        for own in self.scores:
            found = lacking(patients, [own.variable.name], absent) or _own_prediction(
                own, patients, horizon
            )
            yield Entry(f"score_{own.variable.name}", f"Your score: {own.variable.label}", found)

    def _rules(
        self,
        patients: Cohort,
        imputed: Mapping[str, Floats],
        horizon: float,
        absent: Collection[str],
    ) -> Prediction | NotEstimable:
        if isinstance(self.rules, NotEstimable):
            return self.rules
        notes = self.rules.notes + self.rule_risk.notes
        return lacking(patients, self.rules.variables, absent) or _from_score(
            self.rule_risk.model, self.rules.score(patients.values, imputed), horizon, notes
        )


def _from_score(
    model: RiskModel | NotEstimable, score: Floats, horizon: float, notes: tuple[str, ...]
) -> Prediction | NotEstimable:
    if isinstance(model, NotEstimable):
        return model
    return replace(model.predict({_SCORE.name: score}, horizon, notes), score=score)


def _own_prediction(own: OwnScore, patients: Cohort, horizon: float) -> Prediction | NotEstimable:
    given = patients.values[own.variable.name]
    notes = ["A higher score meant a lower risk in training, so it is ranked in reverse."]
    notes *= own.direction < 0
    if gaps := int(np.isnan(given).sum()):
        notes.append(f"It is missing for {gaps:,} of these patients, who get the training median.")
    score = own.direction * np.nan_to_num(given, nan=own.median)
    return _from_score(own.risk, score, horizon, tuple(notes))


def _fit_score(score: Floats, outcome: Outcome, splines: bool = False) -> RiskModel | NotEstimable:
    return fit_risk_model([_SCORE], {_SCORE.name: score}, outcome, splines)


def _fit_own(variable: RiskFactor, training: Cohort) -> OwnScore:
    """Splines, since nothing says that the user's scale is that of a log hazard."""
    given = training.values[variable.name]
    if np.isnan(given).all():
        return OwnScore(variable, 0.0, 1, NotEstimable("No training patient has a value of it."))
    median = float(np.nanmedian(given))
    score = np.nan_to_num(given, nan=median)
    ranking = concordance(training.outcome, score)
    direction = -1 if ranking and ranking.upper < 0.5 else 1
    return OwnScore(
        variable, median, direction, _fit_score(direction * score, training.outcome, True)
    )


def _fit_rules(
    training: Cohort, filled: Cohort, seed: int
) -> tuple[RuleModel | NotEstimable, Sampled]:
    sample, notes = at_most(training, _MOST_MINED, seed)
    imputed = at_most(filled, _MOST_MINED, seed)[0].values
    rules = fit_rules(sample.factors, age_and_sex(sample), sample.values, imputed, sample.outcome)
    if isinstance(rules, NotEstimable):
        return rules, Sampled(rules)
    return rules, Sampled(_fit_score(rules.score(sample.values, imputed), sample.outcome), notes)


def _framingham(model: RiskModel | NotEstimable, patients: Cohort, horizon: float) -> Entry:
    found = model if isinstance(model, NotEstimable) else framingham_points(patients)
    if isinstance(found, NotEstimable):
        return Entry("framingham", "Framingham score", found)
    label = "Framingham score" + " (partial)" * found.partial
    return Entry("framingham", label, _from_score(model, found.points, horizon, found.notes))


def _fit_framingham(training: Cohort) -> RiskModel | NotEstimable:
    found = framingham_points(training)
    return found if isinstance(found, NotEstimable) else _fit_score(found.points, training.outcome)


def fit_comparators(
    training: Cohort,
    diabetes: bool,
    seed: int,
    progress: Progress = quiet,
    smooth: SmoothModel | None = None,
    mine: bool = True,
    only_for: Cohort | None = None,
) -> Comparators:
    """`diabetes` says that the outcome is incident diabetes. `smooth` is these patients' model."""
    progress("Imputing missing values", 0.0)
    imputation, filled = impute(training, training.factors, seed, only_for)
    progress("Fitting Cox models", 0.15)
    cox = fit_regressions(imputation, filled, training.factors, seed)
    progress("Mining association rules", 0.7)
    rules = _fit_rules(training, filled, seed) if mine else (_SKIPPED, Sampled(_SKIPPED))
    scores = (_fit_own(v, training) for v in training.variables if v.name in training.scores)
    framingham = _fit_framingham(training) if diabetes else None
    return Comparators(
        cox.imputation, cox.cox, cox.cox_spline, framingham, *rules, tuple(scores), smooth
    )


def refit_comparators(
    diabetes: bool, horizon: float, seed: int, training: Cohort, patients: Cohort, minor: bool
) -> list[Entry]:
    """Every model, imputation included, from one fold's training patients."""
    smooth = fit_smooth(training.factors, training.values, training.outcome)
    fitted = fit_comparators(training, diabetes, seed, smooth=smooth, mine=minor, only_for=patients)
    return list(fitted.predict(patients, horizon))
