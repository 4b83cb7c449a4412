"""The Cohort page's figures."""

from collections.abc import Sequence

from analytics.intake.summary import BaselineRow, FollowUpSummary
from components.figures.curves import Line, Scale, curves_figure
from components.figures.parts import bars_figure
from components.figures.style import ACCENT, Figure, axis
from components.text.numbers import percent

MOST_BARS = 15


def overall_curve(follow_up: FollowUpSummary, time_unit: str) -> Figure:
    line = Line(follow_up.curve, 0, "All patients", ACCENT, band=True)
    return curves_figure([line], Scale.RISK, time_unit)


def missing_figure(rows: Sequence[BaselineRow], patients: int) -> Figure:
    """A bar for each of the first rows, which come by falling number of missing values."""
    bars = [
        (row.variable.label, share, f"{percent(share)} ({row.missing:,})")
        for row in rows[:MOST_BARS]
        for share in [row.missing / patients]
    ]
    return bars_figure(bars, axis("Missing (% of patients)", range=[0, 100]))
