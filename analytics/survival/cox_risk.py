"""From risk factors to a patient's score and absolute risk, by cause-specific Cox models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import COMPETING, Outcome, RiskFactor
from analytics.errors import NotEstimable
from analytics.survival.cox import CoxModel, fit_cox
from analytics.survival.cox_design import Design, fit_design

_MOST_STEPS = 100


def absolute_risk(event: CoxModel, competing: CoxModel | None, x: Floats, horizon: float) -> Floats:
    """The chance of the event by the horizon, before any competing event.

    Over a step in which the two hazards grow by a and b, a share 1 - exp(-(a + b)) of those still
    free leave, a / (a + b) of them by the event, as in R's multi-state `survfit`. Beyond 100 event
    times, neighbouring ones share a step.
    """
    ratio = _hazard_ratio(event, x)
    if competing is None:
        return -np.expm1(-ratio * event.baseline_at(horizon))
    times = np.union1d(event.times, competing.times)
    times = times[times <= horizon]
    if len(times) > _MOST_STEPS:
        times = times[np.linspace(0, len(times) - 1, _MOST_STEPS).astype(int)]
    steps = (np.diff(model.baseline_at(times), prepend=0.0) for model in (event, competing))
    other_ratio = _hazard_ratio(competing, x)
    risk, free = np.zeros(len(x)), np.ones(len(x))
    for own_step, other_step in zip(*steps, strict=True):
        own = ratio * own_step
        both = own + other_ratio * other_step
        leaving = -free * np.expm1(-both)
        risk += leaving * own / np.maximum(both, np.finfo(float).tiny)
        free -= leaving
    return np.minimum(risk, 1.0)


def _hazard_ratio(model: CoxModel, x: Floats) -> Floats:
    return np.exp(np.clip(model.linear_predictor(x), -200, 200))


@dataclass(frozen=True)
class RiskModel:
    """`competing` is the same model for the competing event, where there were any."""

    design: Design
    event: CoxModel
    competing: CoxModel | None

    @property
    def notes(self) -> tuple[str, ...]:
        own = self.design.notes + self.event.notes
        others = self.competing.notes if self.competing else ()
        return own + tuple(f"Competing event: {note}" for note in others if note not in own)

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """The log of the (cause-specific) hazard ratio. Higher means a higher risk."""
        return self.event.linear_predictor(self.design.matrix(values))

    def risk(self, values: Mapping[str, Floats], horizon: float) -> Floats:
        return absolute_risk(self.event, self.competing, self.design.matrix(values), horizon)


def fit_risk_model(
    variables: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    outcome: Outcome,
    splines: bool = False,
) -> RiskModel | NotEstimable:
    """Fit on training patients whose `values` are already imputed."""
    design = fit_design(variables, values, splines)
    x = design.matrix(values)
    event = fit_cox(x, outcome.time, outcome.event, design.names)
    if isinstance(event, NotEstimable):
        return event
    other = fit_cox(x, outcome.time, outcome.status == COMPETING, design.names)
    return RiskModel(design, event, other if isinstance(other, CoxModel) else None)
