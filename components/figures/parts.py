"""Ticks, lines and layouts that several figures have."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from components.figures.lettering import note, shortened, wrapped
from components.figures.style import ACCENT, NEUTRAL, Figure, Trace, axis, figure, plain, points

Corners = Sequence[tuple[float, float]]
Pane = tuple[str, list[Trace], dict[str, Any], dict[str, Any]]
"""Its title, its traces, and its axes across and up."""

ROUND = [float(f"{step}e{power}") for power in range(-6, 9) for step in (1, 2, 5)]
PANES_A_ROW = 3
_PANE_WIDTH = 108


def round_ticks(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten: no more than `most` steps."""
    span = high - low or 1.0
    power = 10.0 ** np.floor(np.log10(span / most))
    step = next(power * each for each in (1, 2, 5, 10) if span / (power * each) < most + 1)
    first, last = int(np.ceil(low / step)), int(np.floor(high / step + 1e-9))
    return [round(float(step * i), 12) for i in range(first, last + 1)]


def ticks_apart(place: Callable[[float], Any], top: float, gap: float) -> list[float]:
    """Round values from 0, for a bent axis: their `place`s on it are at least `gap` apart."""
    ticks = [0.0]
    for value in ROUND:
        if value <= top and place(value) - place(ticks[-1]) >= gap:
            ticks.append(value)
    return ticks


def dashed_line(at: float, on: str = "x", colour: str = NEUTRAL) -> dict[str, Any]:
    """A shape across the plot, at a value of the axis `on`."""
    own, other = ("x", "y") if on[0] == "x" else ("y", "x")
    ends = {f"{own}0": at, f"{own}1": at, f"{other}0": 0, f"{other}1": 1}
    line = {"color": colour, "width": 1, "dash": "3px,3px"}
    return {"type": "line", f"{own}ref": on, f"{other}ref": "paper", "line": line, **ends}


def outlines(shapes: Iterable[Corners], **style: Any) -> Trace:
    """Many separate lines or areas as one trace."""
    corners = [corner for shape in shapes for corner in (*shape, (np.nan, np.nan))]
    x, y = np.reshape(corners, (-1, 2)).T
    return {"mode": "lines", "x": points(x, 4), "y": points(y, 4), "hoverinfo": "skip", **style}


def diagram(notes: list[Any], lines: list[Corners], width: float, height: float) -> Figure:
    """Boxes and lines, in pixels from the top left. Scale it, but do not stretch it."""
    hidden = {"visible": False, "fixedrange": True}
    return figure(
        [outlines(lines, line={"color": NEUTRAL, "width": 1.2})],
        annotations=[each | {"xref": "x", "yref": "y"} for each in notes],
        xaxis={"range": [0, width], **hidden},
        yaxis={"range": [height, 0], **hidden},
        margin=dict.fromkeys("lrtb", 0),
        width=width,
        height=round(height),
    )


def named_rows(labels: Sequence[str], longest: int = 34) -> dict[str, Any]:
    """An axis of named rows, the first on top. Numbers keep two rows of one name apart."""
    short = [t if len(t) <= longest else f"{t[: longest - 1]}…" for t in labels]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [f"{plain(t)} " for t in short]}
    return axis("", range=[len(labels) - 0.5, -0.5], showline=False, **ticks)


def bars_figure(rows: Sequence[tuple[str, float, str]], across: dict[str, Any]) -> Figure:
    """For each label, a share as a percentage with a text at its end."""
    labels = [label for label, _, _ in rows]
    bars = {
        **{"type": "bar", "orientation": "h", "width": 0.62, "marker": {"color": ACCENT}},
        "x": points([100 * share for _, share, _ in rows]),
        "y": list(range(len(rows))),
        "text": [plain(text) for _, _, text in rows],
        **{"textposition": "outside", "cliponaxis": False, "customdata": list(map(plain, labels))},
        "hovertemplate": "%{customdata}<br>%{x:.1f}%<extra></extra>",
    }
    up, margin = named_rows(labels, 40) | {"showgrid": False}, {"l": 16, "r": 96, "t": 4, "b": 44}
    return figure([bars], xaxis=across, yaxis=up, margin=margin)


def panes_figure(panes: Sequence[Pane]) -> Figure:
    """Small plots in rows, each under a title of two lines at most."""
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, (title, own, across, up) in enumerate(panes):
        n = str(index + 1) if index else ""
        traces += [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in own]
        layout |= {f"xaxis{n}": across, f"yaxis{n}": up}
        first, *rest = wrapped(title, _PANE_WIDTH)
        text = "<br>".join(
            map(plain, filter(None, (first, shortened(" ".join(rest), _PANE_WIDTH))))
        )
        pane = {"xref": f"x{n} domain", "yref": f"y{n} domain", "borderpad": 2}
        layout["annotations"].append(note(text, 0.5, 1, "center", "bottom") | pane)
    grid = {"rows": -(-len(panes) // PANES_A_ROW), "columns": min(PANES_A_ROW, len(panes))}
    gaps = {"pattern": "independent", "xgap": 0.24, "ygap": 0.42}
    return figure(traces, grid=grid | gaps, margin={"l": 36, "r": 12, "t": 34, "b": 44}, **layout)
