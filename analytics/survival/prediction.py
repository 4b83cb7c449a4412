"""What any model says about some patients."""

from dataclasses import dataclass, replace

from analytics.arrays import Floats
from analytics.survival.baseline import Baseline


@dataclass(frozen=True)
class Forecast:
    """Each patient's hazard ratios, for the event and for any competing one, on a baseline."""

    ratio: Floats
    competing_ratio: Floats | None
    baseline: Baseline

    def since(self, origin: float | None) -> "Forecast":
        return replace(self, baseline=self.baseline.since(origin))

    def risk(self, horizon: float) -> Floats:
        other = self.ratio if self.competing_ratio is None else self.competing_ratio
        return self.baseline.risk(self.ratio[None], other, horizon)


@dataclass(frozen=True)
class Prediction:
    """One value a patient: a score that ranks them, and the absolute risk at the horizon.

    `forecast` gives the risk at every other horizon.
    """

    score: Floats
    risk: Floats
    notes: tuple[str, ...]
    forecast: Forecast | None = None
