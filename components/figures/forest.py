"""Forest plots: models' concordances, and their paired differences from one of them."""

from collections.abc import Sequence

from analytics.comparison.accuracy import Accuracy
from analytics.comparison.hazards import Ratio
from analytics.survival.concordance import Estimate
from components.figures.lettering import note
from components.figures.parts import dashed_line, named_rows
from components.figures.style import ACCENT, CUT, Figure, Trace, axis, figure, plain, points


def interval(row: int, label: str, value: Estimate | Ratio, colour: str = ACCENT) -> Trace:
    above, below = points([value.upper - value.estimate, value.estimate - value.lower])
    return {
        "mode": "markers",
        "x": points([value.estimate]),
        "y": [row],
        "marker": {"color": colour, "size": 9, "symbol": "square"},
        "error_x": {"array": [above], "arrayminus": [below], "color": colour, "width": 0},
        "meta": [plain(label), f"{value.lower:.3f} to {value.upper:.3f}"],
        "hovertemplate": "%{meta[0]}<br>%{x:.3f} (%{meta[1]})<extra></extra>",
    }


def forest_height(forest: Figure) -> int:
    return 92 + 25 * max(len(forest["layout"]["yaxis"]["tickvals"]), 3)


def forest_figure(
    models: Sequence[tuple[str, Accuracy]], reference: Accuracy, on: str, less: str
) -> Figure:
    """Each has its label. `on` is, say, "held-out", and `less` titles the second pane."""
    drawn = [(label, model) for label, model in models if model.concordance]
    traces = [
        interval(row, label, value, CUT if model is reference else ACCENT) | {"xaxis": pane}
        for row, (label, model) in enumerate(drawn)
        for value, pane in ((model.concordance, "x"), (model.difference, "x2"))
        if value
    ]
    lines = [dashed_line(0.5), dashed_line(0, "x2", CUT)]
    if own := reference.concordance:
        lines.append(dashed_line(own.estimate, "x", CUT))
    return figure(
        traces,
        xaxis=axis(f"{on.capitalize()} concordance", domain=[0, 0.52]),
        xaxis2=axis(less, domain=[0.6, 1], anchor="y", nticks=5),
        yaxis=named_rows([label for label, _ in drawn]),
        margin={"l": 56, "r": 16, "t": 24, "b": 62},
        shapes=lines,
        annotations=[note("chance", 0.5, 1, "center", "bottom", yshift=2, xref="x")],
    )
