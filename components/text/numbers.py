"""Numbers as a clinician reads them: the same on a page, in the report and in the terminal."""

from analytics.hierarchy.settings import Criterion
from analytics.survival.concordance import Estimate
from analytics.survival.curves import Risk

NOT_ESTIMABLE = "not estimable"
RULE_NAMES = {
    Criterion.MARTINGALE: "Martingale",
    Criterion.LOGRANK: "Log-rank",
    Criterion.GUIDED: "Guided",
}


def height_name(criterion: Criterion) -> str:
    """What a node's height is under this rule."""
    return "Deviance" if criterion is Criterion.GUIDED else "SSR"


def _points(share: float) -> str:
    """Percentage points to two figures or so, never rounded to a false 0 or 100."""
    points = 100 * share
    if points == 0 or points == 100:
        return f"{points:.0f}"
    if points < 0.01 or points > 99.4:
        return "<0.01" if points < 1 else ">99"
    return f"{points:.{0 if points >= 9.95 else 1 if points >= 0.095 else 2}f}"


def percent(share: float) -> str:
    return f"{_points(share)}%"


def risk_text(risk: Risk) -> str:
    """With its 95% interval, and a star where `risk.note` says that few were at risk."""
    if risk.estimate is None or risk.lower is None or risk.upper is None:
        return NOT_ESTIMABLE
    interval = f"{_points(risk.lower)}–{_points(risk.upper)}"
    return f"{percent(risk.estimate)} ({interval}){'*' if risk.note else ''}"


def interval_text(concordance: Estimate) -> str:
    return f"{max(concordance.lower, 0):.3f}–{min(concordance.upper, 1):.3f}"


def concordance_text(concordance: Estimate | None) -> str:
    if concordance is None:
        return NOT_ESTIMABLE
    return f"{concordance.estimate:.3f} ({interval_text(concordance)})"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def figure_text(value: float) -> str:
    """Three significant figures, with no exponent and no digits lost before the point."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{float(f'{value:.3g}'):g}"


def in_sentence(label: str) -> str:
    """A label as it reads in mid-sentence: "Diabetes" loses its capital, and "CVD" keeps them."""
    return label[:1].lower() + label[1:] if label.partition(" ")[0][1:].islower() else label
