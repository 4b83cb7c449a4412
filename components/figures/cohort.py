"""The Cohort page's figures."""

from collections.abc import Sequence

from analytics.intake.summary import BaselineRow, FollowUpSummary
from components.figures.curves import Line, Scale, curves_figure
from components.figures.style import ACCENT, Figure, axis, figure, plain, points
from components.text.numbers import percent

MOST_BARS = 15


def overall_curve(follow_up: FollowUpSummary, time_unit: str) -> Figure:
    line = Line(follow_up.curve, 0, "All patients", ACCENT, band=True)
    return curves_figure([line], Scale.RISK, time_unit)


def missing_figure(rows: Sequence[BaselineRow], patients: int) -> Figure:
    """A bar for each of the first rows, which come by falling number of missing values."""
    rows = rows[:MOST_BARS]
    shares = [row.missing / patients for row in rows]
    places = list(range(len(rows)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": points([100 * share for share in shares]),
        "y": places,
        "width": 0.62,
        "text": [plain(f"{percent(s)} ({r.missing:,})") for r, s in zip(rows, shares, strict=True)],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": ACCENT},
        "hoverinfo": "skip",
    }
    labels = [plain(row.variable.label[:40]) + " " for row in rows]
    return figure(
        [bars],
        xaxis=axis("Missing (% of patients)", range=[0, 100]),
        yaxis=axis("", tickvals=places, ticktext=labels, autorange="reversed", showgrid=False),
        margin={"l": 16, "r": 96, "t": 4, "b": 44},
    )
