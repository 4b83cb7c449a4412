"""A second cohort in sentences, and their methods, for the page, report and terminal."""

from dataclasses import dataclass

import numpy as np

from analytics.cohort.model import Kind
from analytics.comparison.case_mix import MixRow, Side
from analytics.comparison.external import Validation
from analytics.comparison.hazards import Ratio
from analytics.comparison.transfer import FEWEST_PATIENTS, SAID, is_off
from analytics.comparison.verdict import FEWEST_EVENTS
from analytics.survival.concordance import Estimate
from analytics.survival.curves import Z95
from analytics.wording import counted, listed
from components.text.evidence import span, with_events
from components.text.numbers import percent, risk_text

METHODS = {
    "verdict": (
        "The ranking carried over if the concordance reaches 0.55 and its 99% interval tops 0.5. "
        "The order carried over if no group has a higher observed risk than a group that was "
        f"predicted to be above it, among groups of {FEWEST_PATIENTS} or more patients.",
        "Observed over expected is the cohort's observed risk at the horizon (Kaplan-Meier, or "
        "Aalen-Johansen with competing events) over its mean predicted risk. The calibration slope "
        "is the Cox coefficient of log(−log(1 − predicted risk)): below 1, the predictions lie too "
        "far apart. Both are 1 when the risks are right.",
        "A ratio is off if its 95% interval excludes 1 and it lies outside 0.90 to 1.11. The "
        "absolute risks did not carry over if either of the two is off, or observed over expected "
        "is off in half of the groups (two at least). Otherwise they did, unless one of the two "
        "intervals reaches 0.5 or 2.",
    ),
    "cohorts": (
        "Median (quartiles), or the share of the patients whose value is known. The standardised "
        "difference is the second cohort's mean less the study's, in standard deviations: beyond "
        "0.1 either way is usually thought to matter. A risk factor is pointed out where the share "
        "at a level, or up to a value, differs by 10 points or more and beyond chance.",
    ),
}


@dataclass(frozen=True)
class VerdictPart:
    """One of the verdict's three parts. `held` is None where these patients cannot tell."""

    subject: str
    held: bool | None
    detail: str

    @property
    def title(self) -> str:
        return f"{self.subject.capitalize()} {SAID[self.held]}."


def _ranking(found: Validation) -> str:
    here, there = found.accuracies.models[0].concordance, found.own_concordance
    before = ""
    if here and there and found.verdict.useful is not None:
        fell = there.estimate - here.estimate > Z95 * np.hypot(here.se, there.se)
        value = (
            f", {there.estimate:.2f}, is clearly higher" if fell else f" is {there.estimate:.2f}"
        )
        before = f"The study's own {found.own_on} concordance{value}."
    return f"{found.verdict.advice} {before}".strip()


def _order(found: Validation) -> str:
    transfer, names = found.transfer, found.calibration.names
    if transfer.order_held is None:
        return (
            f"That takes {FEWEST_EVENTS} events, and two {names.plural} of {FEWEST_PATIENTS} or "
            "more patients who were followed to the horizon."
        )
    rest = len(found.calibration.groups) - transfer.judged
    unjudged = f" {names.counted(rest)} had too few patients, or too short a follow-up, to judge."
    if (worst := transfer.reversal) is None:
        said = f"The observed risks of {names.counted(transfer.judged)} are in the predicted order."
    else:
        low, high = (names.listed([group.id]) for group in (worst.lower, worst.higher))
        said = (
            f"{low[0].upper()}{low[1:]} should be below {high}, but its observed risk is "
            f"{risk_text(worst.lower.observed)} against {risk_text(worst.higher.observed)}."
        ) + " Their intervals overlap, so this could be chance." * (not worst.is_clear)
    return said + unjudged * bool(rest)


def _with_limits(x: Ratio | Estimate) -> str:
    return f"{x.estimate:.2f} (95% CI {x.lower:.2f} to {x.upper:.2f})".replace("-", "−")


def _risks(found: Validation) -> str:
    transfer, calibration = found.transfer, found.calibration
    at = span("at", calibration, found)
    if (ratio := transfer.observed_over_expected) is None:
        return f"These patients were not followed enough to give a risk {at}."
    said = (
        f"{at.capitalize()}, {percent(calibration.predicted)} was predicted and "
        f"{risk_text(calibration.observed)} observed: observed over expected is "
        f"{_with_limits(ratio)}"
    )
    if found.apparent:
        said += ", because the risks were fitted to these patients"
    elif is_off(ratio):
        said += f", so the predictions are too {'low' if ratio.estimate > 1 else 'high'}"
    if slope := transfer.slope:
        said += f". The calibration slope is {_with_limits(slope)}"
        apart = "far apart" if slope.estimate < 1 else "close together"
        said += f", so the predictions lie too {apart}" * is_off(slope)
    if transfer.missed:
        said += f". The prediction is off in {calibration.names.listed(transfer.missed)}"
    return f"{said}."


def findings(found: Validation) -> list[VerdictPart]:
    """What is behind `found.verdict.headline`, in its order: what failed comes first."""
    parts = found.transfer.parts(found.calibration.names.plural).items()
    details = (_ranking(found), _order(found), _risks(found))
    each = (VerdictPart(*part, detail) for part, detail in zip(parts, details, strict=True))
    return sorted(each, key=lambda finding: list(SAID).index(finding.held))


def judged_sentence(found: Validation) -> str:
    """Who the figures are about, and whether they are an independent test."""
    totals = found.case_mix.second
    judged = with_events(counted(totals.patients, "patient"), totals.events, found)
    if found.apparent:
        return (
            f"{judged}. The risks were updated to these patients, or to some of them, so "
            "this is no independent test of the absolute risks, Brier score or net benefit."
        )
    return f"{judged}. Nothing was fitted to them."


def _condition(row: MixRow) -> str:
    factor = row.factor
    if factor.kind is not Kind.NUMBER:
        return factor.phrase(row.level or 0)
    limit = float(f"{row.limit:.4g}")
    return f"{factor.label} {'=' if row.is_lowest else '≤'} {limit:g} {factor.unit}".strip()


def _share(side: Side) -> str:
    return percent(side.share) if side.count else "nobody"


def differences_sentence(found: Validation) -> str:
    """Where the two cohorts differ most."""
    gaps = [
        f"{_condition(row)} ({_share(row.second)}{f' in {found.name},' * first} against "
        f"{_share(row.own)}{' in the study' * first})"
        for row, first in zip(found.case_mix.most_different, (True, False, False), strict=False)
    ]
    if not gaps:
        return "The two cohorts differ clearly in none of the risk factors that both have."
    return f"The cohorts differ most in {listed(gaps)}."
