"""The forest plot: models' concordances, and their paired differences from one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analytics.survival.concordance import Estimate
from components.figures.style import (
    ACCENT,
    CUT,
    NEUTRAL,
    Figure,
    Trace,
    axis,
    figure,
    plain,
    points,
)


@dataclass(frozen=True)
class Model:
    label: str
    concordance: Estimate | None
    difference: Estimate | None


def dashed_line(at: float, on: str = "x", colour: str = NEUTRAL) -> dict[str, Any]:
    """A dashed line across the plot, at a value of the axis `on`."""
    own, other = ("x", "y") if on[0] == "x" else ("y", "x")
    ends = {f"{own}0": at, f"{own}1": at, f"{other}0": 0, f"{other}1": 1}
    line = {"color": colour, "width": 1, "dash": "4px,3px"}
    return {"type": "line", f"{own}ref": on, f"{other}ref": "paper", "line": line, **ends}


def named_rows(labels: Sequence[str], longest: int = 34) -> dict[str, Any]:
    """An axis of named rows, the first on top. Numbers keep two rows of one name apart."""
    short = [t if len(t) <= longest else f"{t[: longest - 1]}…" for t in labels]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [f"{plain(t)} " for t in short]}
    return axis("", range=[len(labels) - 0.5, -0.5], showline=False, **ticks)


def _interval(row: int, label: str, value: Estimate, pane: str, colour: str) -> Trace:
    return {
        "mode": "markers",
        "xaxis": pane,
        "x": points([value.estimate]),
        "y": [row],
        "marker": {"color": colour, "size": 9, "symbol": "square"},
        "error_x": {"array": points([value.upper - value.estimate]), "color": colour, "width": 0},
        "meta": [plain(label), f"{value.lower:.3f} to {value.upper:.3f}"],
        "hovertemplate": "%{meta[0]}<br>%{x:.3f} (%{meta[1]})<extra></extra>",
    }


def forest_height(forest: Figure) -> int:
    return 92 + 25 * max(len(forest["layout"]["yaxis"]["tickvals"]), 3)


def forest_figure(models: Sequence[Model], reference: Model, on: str, difference: str) -> Figure:
    """Of the estimable models. `on` is, say, "held-out"; `difference` titles the second pane."""
    drawn = [model for model in models if model.concordance]
    traces = [
        _interval(row, model.label, value, pane, CUT if model is reference else ACCENT)
        for row, model in enumerate(drawn)
        for value, pane in ((model.concordance, "x"), (model.difference, "x2"))
        if value
    ]
    lines = [dashed_line(0.5), dashed_line(0, "x2", CUT)]
    if reference.concordance:
        lines.append(dashed_line(reference.concordance.estimate, "x", CUT))
    return figure(
        traces,
        xaxis=axis(f"{on.capitalize()} concordance", domain=[0, 0.52]),
        xaxis2=axis(difference, domain=[0.6, 1], anchor="y", nticks=5),
        yaxis=named_rows([model.label for model in drawn]),
        margin={"l": 56, "r": 16, "t": 24, "b": 62},
        shapes=lines,
        annotations=[
            {"text": "chance", "x": 0.5, "y": 1, "yref": "paper", "yanchor": "bottom"}
            | {"showarrow": False, "font": {"size": 11}}
        ],
    )
