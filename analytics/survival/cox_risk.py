"""From risk factors to a patient's score and absolute risk, by cause-specific Cox models."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import COMPETING, Outcome, RiskFactor
from analytics.errors import NotEstimable
from analytics.survival.baseline import Baseline
from analytics.survival.cox import CoxModel, fit_cox
from analytics.survival.cox_design import Design, fit_design
from analytics.survival.prediction import Forecast, Prediction

_CHUNK = 20_000


@dataclass(frozen=True)
class RiskModel:
    """`competing` is the same model for the competing event, where there were any."""

    design: Design
    event: CoxModel
    competing: CoxModel | None
    origin: float | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        own = self.design.notes + self.event.notes
        others = self.competing.notes if self.competing else ()
        return own + tuple(f"Competing event: {note}" for note in others if note not in own)

    def score(self, values: Mapping[str, Floats]) -> Floats:
        """The log of the (cause-specific) hazard ratio. Higher means a higher risk."""
        return self.event.linear_predictor(self.design.matrix(values))

    def predict(
        self, values: Mapping[str, Floats], horizon: float, notes: tuple[str, ...] = ()
    ) -> Prediction:
        """In chunks of patients, since the design of a whole cohort may not fit in memory."""
        models = [model for model in (self.event, self.competing) if model]
        chunks = (
            self.design.matrix({name: x[start : start + _CHUNK] for name, x in values.items()})
            for start in range(0, len(next(iter(values.values()))), _CHUNK)
        )
        logs = np.hstack([[model.linear_predictor(x) for model in models] for x in chunks])
        ratio, *other = np.exp(np.clip(logs, -200, 200))
        time = np.unique(np.concatenate([model.times for model in models]))
        competing = self.competing.baseline_at(time) if self.competing else 0 * time
        baseline = Baseline(time, self.event.baseline_at(time), competing, origin=self.origin)
        forecast = Forecast(ratio, other[0] if other else None, baseline)
        return Prediction(logs[0], forecast.risk(horizon), notes, forecast)

    def risk(self, values: Mapping[str, Floats], horizon: float) -> Floats:
        return self.predict(values, horizon).risk


def fit_risk_model(
    variables: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    outcome: Outcome,
    splines: bool | Collection[str] = False,
) -> RiskModel | NotEstimable:
    """Fit on training patients whose `values` are already imputed. `splines` may name a few."""
    if isinstance(splines, bool):
        design = fit_design(variables, values, splines)
    else:
        parts = [fit_design([v], values, v.name in splines) for v in variables]
        design = Design(sum((p.terms for p in parts), ()), sum((p.notes for p in parts), ()))
    x = design.matrix(values)
    event = fit_cox(x, outcome.time, outcome.event, design.names, outcome.entry)
    if isinstance(event, NotEstimable):
        return event
    other = fit_cox(x, outcome.time, outcome.status == COMPETING, design.names, outcome.entry)
    return RiskModel(design, event, other if isinstance(other, CoxModel) else None, outcome.origin)
