"""What carried over to a second cohort: the ranking, the groups' order, the absolute risks."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Outcome
from analytics.comparison.calibration import Calibrated, Calibration
from analytics.comparison.hazards import Ratio
from analytics.comparison.verdict import FEWEST_EVENTS
from analytics.errors import NotEstimable
from analytics.hierarchy.classes import hazard_of
from analytics.survival.concordance import Estimate
from analytics.survival.cox import fit_cox
from analytics.survival.curves import Risk
from analytics.wording import listed

FEWEST_PATIENTS = 10
"""A smaller group says nothing about the order, or about its own risk."""
NEAR = 0.9
"""A ratio between this and its inverse is near enough to 1, however narrow its interval."""
WIDE = 2.0
"""An interval that reaches this, or its inverse, cannot vouch for the risks."""
SAID = {False: "did not carry over", None: "cannot be judged", True: "carried over"}
"""In the order in which a verdict gives them."""


@dataclass(frozen=True)
class Reversal:
    """`lower` was predicted to have the lower risk, and had the higher one."""

    lower: Calibrated
    higher: Calibrated

    @property
    def is_clear(self) -> bool:
        """Whether their 95% intervals lie apart."""
        return (self.lower.observed.lower or 0) > (self.higher.observed.upper or 0)


@dataclass(frozen=True)
class Transfer:
    """Each `held` is None where these patients cannot tell.

    `judged` counts the groups that are large enough and were followed to the horizon. `missed` are
    those of them whose prediction is off, and `reversal` is the worst among them.
    """

    ranking_held: bool | None
    order_held: bool | None
    risks_held: bool | None
    observed_over_expected: Ratio | None
    slope: Estimate | None
    judged: int
    missed: tuple[int, ...]
    reversal: Reversal | None

    def parts(self, groups: str) -> dict[str, bool | None]:
        """Whether each held, by its name. `groups` is "classes" or "clusters"."""
        return {
            "the ranking": self.ranking_held,
            f"the order of the {groups}": self.order_held,
            "the absolute risks": self.risks_held,
        }

    def headline(self, groups: str, cohort: str) -> str:
        clauses: list[str] = []
        for held, said in SAID.items():
            if subjects := listed(k for k, own in self.parts(groups).items() if own is held):
                where = f" {'in' if held is None else 'to'} {cohort}" * (not clauses)
                clauses.append(f"{subjects} {said}{where}")
        return f"T{'; '.join(clauses)[1:]}."


def is_off(ratio: Ratio | Estimate | None) -> bool:
    """Whether it differs from 1 both clearly and by enough to matter."""
    if ratio is None:
        return False
    return not (ratio.lower <= 1 <= ratio.upper or NEAR <= ratio.estimate <= 1 / NEAR)


def _is_wide(ratio: Ratio | Estimate | None) -> bool:
    return ratio is not None and (ratio.lower <= 1 / WIDE or ratio.upper >= WIDE)


def _over(observed: Risk, expected: float) -> Ratio | None:
    if observed.estimate is None or observed.lower is None or observed.upper is None:
        return None
    limits = (observed.estimate, observed.lower, observed.upper)
    return Ratio(*(each / expected for each in limits)) if expected else None


def calibration_slope(risk: Floats, outcome: Outcome) -> Estimate | None:
    """The Cox coefficient of log(-log(1 - risk)), over the whole follow-up."""
    x = np.log(np.maximum(hazard_of(risk), 1e-12))[:, None]
    fit = fit_cox(x, outcome.time, outcome.event, ["risk"], outcome.entry)
    if isinstance(fit, NotEstimable) or not fit.estimated[0] or fit.penalised[0]:
        return None
    return Estimate(float(fit.coefficients[0]), float(np.sqrt(fit.covariance[0, 0])))


def _worst_reversal(groups: list[Calibrated]) -> Reversal | None:
    """A clear one if there is any, and then the widest."""
    predicted, seen, lower, upper = np.array(
        [(g.predicted, g.observed.estimate, g.observed.lower, g.observed.upper) for g in groups]
    ).T
    gap = (seen[:, None] - seen) * (predicted[:, None] < predicted)
    first, second = np.unravel_index(
        np.argmax((gap > 0) * (gap + (lower[:, None] > upper))), gap.shape
    )
    return Reversal(groups[first], groups[second]) if gap[first, second] > 0 else None


def read_transfer(
    useful: bool | None, calibration: Calibration, risk: Floats, outcome: Outcome, fitted: bool
) -> Transfer:
    """`useful` is the verdict on the ranking, and `risk` each patient's at the horizon.

    Risks that were `fitted` to these patients can fail here, but cannot pass.
    """
    enough = outcome.event.sum() >= FEWEST_EVENTS
    groups = [group for group in calibration.estimable if group.patients >= FEWEST_PATIENTS]
    ordered = enough and len(groups) > 1
    reversal = _worst_reversal(groups) if ordered else None
    overall = _over(calibration.observed, calibration.predicted)
    slope = calibration_slope(risk, outcome)
    missed = tuple(group.id for group in groups if is_off(_over(group.observed, group.predicted)))
    risks_held: bool | None = None
    if enough and overall:
        if is_off(overall) or is_off(slope) or len(missed) >= max(2, len(groups) / 2):
            risks_held = False
        elif not (fitted or any(map(_is_wide, (overall, slope)))):
            risks_held = True
    order_held = reversal is None if ordered else None
    return Transfer(useful, order_held, risks_held, overall, slope, len(groups), missed, reversal)
