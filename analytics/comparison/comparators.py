"""The models that the hierarchy is compared with. All are fitted on training patients alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.imputation import Imputation, fit_imputation
from analytics.cohort.model import Cohort, Kind, Outcome, RiskFactor
from analytics.comparison.association import RuleModel, fit_rules
from analytics.comparison.framingham import framingham_points
from analytics.errors import NotEstimable
from analytics.survival.concordance import concordance
from analytics.survival.cox_design import MOST_LEVELS
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.survival.prediction import Prediction
from analytics.wording import quoted
from analytics.work import Progress

_NOT_DIABETES = (
    "It predicts new diabetes only. If that is the outcome here, name the outcome "
    '"Diabetes", or put incident_diabetes = true under [comparison] in the spec.'
)
_SCORE = RiskFactor("score", "the score", Kind.NUMBER)
_MOST_CELLS = 40_000_000
_MOST_WORK = 4e10
"""Limits on patients x columns, for memory, and on patients x columns squared, for time."""
_MOST_MINED = 500_000
_CHUNK = 20_000


@dataclass(frozen=True)
class Entry:
    """One model's predictions for some patients, under its key and its name for people."""

    model: str
    label: str
    prediction: Prediction | NotEstimable


@dataclass(frozen=True)
class Sampled:
    """A model, and a note for when it was fitted on a sample."""

    model: RiskModel | NotEstimable
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class OwnScore:
    """`direction` is -1 where a higher score went with a lower risk among training patients."""

    variable: RiskFactor
    median: float
    direction: int
    risk: RiskModel | NotEstimable


@dataclass(frozen=True)
class Comparators:
    """`framingham` and `rule_risk` turn a score into an absolute risk."""

    imputation: Imputation
    cox: Sampled
    cox_spline: Sampled
    framingham: RiskModel | NotEstimable
    rules: RuleModel | NotEstimable
    rule_risk: Sampled
    scores: tuple[OwnScore, ...]

    def predict(
        self, patients: Cohort, horizon: float, absent: Collection[str] = ()
    ) -> Iterator[Entry]:
        """`absent` are variables that these patients' file lacks: a model that needs one is out."""
        titles = {v.name: v.label for v in patients.variables if v.name in absent}
        imputed = self.imputation.fill(patients.values, patients.rows)
        yield self._framingham(patients, horizon)
        yield Entry("rules", "Association rules", self._rules(patients, imputed, horizon, titles))
        gaps = _imputed_note(patients, imputed)
        for key, label, cox in (
            ("cox", "Cox model", self.cox),
            ("cox_spline", "Cox model with splines", self.cox_spline),
        ):
            yield Entry(key, label, _cox_prediction(cox, imputed, horizon, titles, gaps))
        for own in self.scores:
            found = _lacking([own.variable.name], titles) or _own_prediction(own, patients, horizon)
            yield Entry(f"score_{own.variable.name}", f"Your score: {own.variable.label}", found)

    def _framingham(self, patients: Cohort, horizon: float) -> Entry:
        model = self.framingham
        found = model if isinstance(model, NotEstimable) else framingham_points(patients)
        if isinstance(found, NotEstimable):
            return Entry("framingham", "Framingham score", found)
        label = "Framingham score" + " (partial)" * found.partial
        return Entry("framingham", label, _from_score(model, found.points, horizon, found.notes))

    def _rules(
        self,
        patients: Cohort,
        imputed: Mapping[str, Floats],
        horizon: float,
        absent: dict[str, str],
    ) -> Prediction | NotEstimable:
        if isinstance(self.rules, NotEstimable):
            return self.rules
        notes = self.rules.notes + self.rule_risk.notes
        return _lacking(self.rules.variables, absent) or _from_score(
            self.rule_risk.model, self.rules.score(patients.values, imputed), horizon, notes
        )


def _lacking(needed: Iterable[str], absent: Mapping[str, str]) -> NotEstimable | None:
    titles = sorted(absent[name] for name in needed if name in absent)
    return NotEstimable(f"The second cohort lacks {quoted(titles)}.") if titles else None


def _imputed_note(patients: Cohort, imputed: Mapping[str, Floats]) -> tuple[str, ...]:
    filled = [f.label for f in patients.factors if imputed[f.name] is not patients.values[f.name]]
    note = f"Missing values of {quoted(filled)} were imputed from training patients."
    return (note,) if filled else ()


def _from_score(
    model: RiskModel | NotEstimable, score: Floats, horizon: float, notes: tuple[str, ...]
) -> Prediction | NotEstimable:
    if isinstance(model, NotEstimable):
        return model
    distinct, index = np.unique(score, return_inverse=True)
    return Prediction(score, model.risk({_SCORE.name: distinct}, horizon)[index], notes)


def _cox_prediction(
    cox: Sampled,
    imputed: Mapping[str, Floats],
    horizon: float,
    absent: Mapping[str, str],
    notes: tuple[str, ...],
) -> Prediction | NotEstimable:
    model = cox.model
    if isinstance(model, NotEstimable):
        return model
    if lacking := _lacking((term.variable for term in model.design.terms), absent):
        return lacking
    chunks = [
        {name: column[start : start + _CHUNK] for name, column in imputed.items()}
        for start in range(0, len(next(iter(imputed.values()))), _CHUNK)
    ]
    score = np.concatenate([model.score(chunk) for chunk in chunks])
    risk = np.concatenate([model.risk(chunk, horizon) for chunk in chunks])
    return Prediction(score, risk, cox.notes + model.notes + notes)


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


def _sample(training: Cohort, most: int, seed: int) -> tuple[Cohort, tuple[str, ...]]:
    if len(training) <= most:
        return training, ()
    rows = np.sort(np.random.default_rng(seed).choice(len(training), most, replace=False))
    note = f"Fitted on a random {most:,} of the {len(training):,} training patients."
    return training.take(rows), (note,)


def _fit_cox(training: Cohort, imputation: Imputation, splines: bool, seed: int) -> Sampled:
    widths = {Kind.YES_NO: 1, Kind.NUMBER: 3 if splines else 1}
    columns = sum(widths.get(f.kind) or min(len(f.levels), MOST_LEVELS) for f in training.factors)
    most = min(_MOST_CELLS / max(columns, 1), _MOST_WORK / max(columns, 1) ** 2)
    sample, notes = _sample(training, max(int(round(most, -3)), 10_000), seed)
    imputed = imputation.fill(sample.values, sample.rows)
    return Sampled(fit_risk_model(sample.factors, imputed, sample.outcome, splines), notes)


def _fit_rules(
    training: Cohort, base: list[RiskFactor], imputation: Imputation, seed: int
) -> tuple[RuleModel | NotEstimable, Sampled]:
    sample, notes = _sample(training, _MOST_MINED, seed)
    imputed = imputation.fill(sample.values, sample.rows)
    rules = fit_rules(sample.factors, base, sample.values, imputed, sample.outcome)
    if isinstance(rules, NotEstimable):
        return rules, Sampled(rules)
    return rules, Sampled(_fit_score(rules.score(sample.values, imputed), sample.outcome), notes)


def _fit_framingham(training: Cohort, applies: bool) -> RiskModel | NotEstimable:
    if training.outcome.is_death:
        return NotEstimable("It predicts new diabetes only.")
    found = framingham_points(training)
    if isinstance(found, NotEstimable):
        return found
    return _fit_score(found.points, training.outcome) if applies else NotEstimable(_NOT_DIABETES)


def fit_comparators(training: Cohort, diabetes: bool, seed: int, progress: Progress) -> Comparators:
    """`diabetes` says that the outcome is incident diabetes."""
    progress("Imputing missing values", 0.0)
    base = [v for v in map(training.with_role, ("age", "sex")) if v]
    variables = [*training.factors, *(v for v in base if v not in training.factors)]
    imputation = fit_imputation(variables, training.values, seed)
    progress("Fitting Cox models", 0.15)
    cox = _fit_cox(training, imputation, False, seed)
    progress("Fitting Cox models", 0.35)
    cox_spline = _fit_cox(training, imputation, True, seed)
    progress("Mining association rules", 0.7)
    rules, rule_risk = _fit_rules(training, base, imputation, seed)
    scores = (_fit_own(v, training) for v in training.variables if v.name in training.scores)
    framingham = _fit_framingham(training, diabetes)
    return Comparators(imputation, cox, cox_spline, framingham, rules, rule_risk, tuple(scores))
