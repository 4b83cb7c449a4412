"""Survival curves for groups of patients, on any of four scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.follow_up import PER_YEAR
from analytics.survival.curves import FEW_AT_RISK, Curves
from components.figures.style import (
    NEUTRAL,
    Figure,
    Trace,
    axis,
    figure,
    plain,
    points,
    translucent,
)

_ONE_PANE_HOLDS = 10
_PANE_TITLES = ("Highest risk", "Upper middle", "Lower middle", "Lowest risk")
_FIXED_LABELS = {"automargin": False, "tickangle": 0, "ticklabeloverflow": "allow"}
"""Plotly then need not measure the tick labels."""


class Scale(StrEnum):
    RISK = "risk"
    SURVIVAL = "survival"
    HAZARD = "hazard"
    LOGLOG = "loglogs"


@dataclass(frozen=True)
class Line:
    """One group of `curves`. `tag` is written at its end, and `id` is what a click on it gives."""

    curves: Curves
    group: int
    name: str
    colour: str
    tag: str = ""
    id: int | None = None
    band: bool = False
    faint: bool = False
    dotted: bool = False


def population_line(curves: Curves) -> Line:
    return Line(curves, 0, "All patients", NEUTRAL, tag="All", dotted=True)


def shown_time(last_time: float, unit: str) -> tuple[float, str]:
    """What to divide times by, and the unit that results: years, if follow-up runs to two."""
    if unit in PER_YEAR and last_time >= 2 * PER_YEAR[unit]:
        return PER_YEAR[unit], "years"
    return 1.0, unit


def scale_title(scale: Scale, competing: bool) -> str:
    cause = "cause-specific " if competing else ""
    return {
        Scale.RISK: "Cumulative incidence, Aalen-Johansen (%)"
        if competing
        else "Risk, 1 − Kaplan-Meier (%)",
        Scale.SURVIVAL: "Free of the event, 1 − Aalen-Johansen (%)"
        if competing
        else "Free of the event, Kaplan-Meier (%)",
        Scale.HAZARD: f"Cumulative {cause}hazard",
        Scale.LOGLOG: f"Log cumulative {cause}hazard",
    }[scale]


def _values(line: Line, scale: Scale) -> Floats:
    """Estimate, lower and upper limit as three rows. NaN where there is nothing to draw."""
    band = line.curves.risk if scale in (Scale.RISK, Scale.SURVIVAL) else line.curves.hazard
    values = np.array([band.estimate[line.group], band.lower[line.group], band.upper[line.group]])
    if scale is Scale.LOGLOG:
        return np.log(np.where((values > 0) & (line.curves.time > 0), values, np.nan))
    if scale is Scale.HAZARD:
        return values
    return 100 * values if scale is Scale.RISK else 100 - 100 * values


def _corners(time: Floats, values: Floats) -> dict[str, Any]:
    """A step curve needs only its ends and the points where it changes."""
    known = ~np.isnan(values)
    time, values = time[known], values[known]
    keep = np.ones(len(values), bool)
    keep[1:-1] = values[1:-1] != values[:-2]
    return {"x": points(time[keep], 4), "y": points(values[keep], 4)}


def _line_traces(line: Line, scale: Scale, time: Floats, values: Floats) -> list[Trace]:
    steady = line.curves.at_risk[line.group] >= FEW_AT_RISK
    width = 2.6 if line.band else 1.3 if line.faint else 1.8
    style = {"color": line.colour, "width": width, "shape": "hv"}
    value = {Scale.HAZARD: "%{y:.3f}", Scale.LOGLOG: "%{y:.2f}"}.get(scale, "%{y:.1f}%")
    common = {
        "mode": "lines",
        "line": {**style, "dash": "dot" if line.dotted else "solid"},
        "name": plain(line.name),
        "meta": [plain(line.name), line.id],
        "hovertemplate": f"%{{meta[0]}}<br>{value} at %{{x:.1f}}<extra></extra>",
    }
    traces = []
    if line.band:
        lower, upper = (_corners(time[steady], limit[steady]) for limit in values[1:])
        edge = {"mode": "lines", "line": {**style, "width": 0}, "hoverinfo": "skip"}
        fill = {"fill": "tonexty", "fillcolor": translucent(line.colour, 0.16)}
        traces += [{**edge, **lower}, {**edge, **upper, **fill}]
    traces.append({**common, **_corners(time[steady], values[0, steady])})
    return traces


def _tails(lines: Sequence[Line], scale: Scale, time: Floats) -> Trace:
    """The faded ends of some lines, as one trace in the middle one's colour. Traces are slow."""
    x: list[float | None] = []
    y: list[float | None] = []
    for line in lines:
        fading = np.append(line.curves.at_risk[line.group, 1:] < FEW_AT_RISK, True)
        corners = _corners(time[fading], _values(line, scale)[0, fading])
        x, y = [*x, *corners["x"], None], [*y, *corners["y"], None]
    style = {"color": translucent(lines[len(lines) // 2].colour, 0.3), "width": 1.5, "shape": "hv"}
    return {"mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}


def _spread(wanted: Floats, gap: float, top: float) -> Floats:
    """Positions near the wanted ones, at least `gap` apart and not above `top`."""
    order = np.argsort(wanted)
    steps = gap * np.arange(len(wanted))
    raised = np.maximum.accumulate(wanted[order] - steps) + steps
    placed = np.empty_like(wanted)
    placed[order] = np.minimum(raised, top - steps[::-1])
    return placed


def _pane(
    lines: Sequence[Line], scale: Scale, time: Floats, tag_gap: float
) -> tuple[list[Trace], list[float]]:
    """Traces, and a range that the steady part of the curves fills: tails may leave it."""
    traces, ends, seen = [], [], [np.zeros(int(scale is not Scale.LOGLOG))]
    if scale is Scale.SURVIVAL:
        seen[0] += 100
    for line in sorted(lines, key=lambda line: line.band):
        values = _values(line, scale)
        traces += _line_traces(line, scale, time, values)
        steady = line.curves.at_risk[line.group] >= min(
            FEW_AT_RISK, line.curves.patients[line.group]
        )
        drawn = values[0, steady & np.isfinite(values[0])]
        plenty = steady & (line.curves.at_risk[line.group] >= line.curves.patients[line.group] / 50)
        seen += [drawn, values[:, plenty & line.band].ravel()]
        if len(drawn) and line.tag:
            ends.append((line, drawn[-1]))
    extent = np.concatenate(seen)
    extent = extent[np.isfinite(extent)]
    low, high = (float(extent.min()), float(extent.max())) if len(extent) else (-1.0, 0.0)
    span = high - low or 1.0
    heights = _spread(np.array([end for _, end in ends]), tag_gap * span, high)
    traces.append(
        {
            "mode": "text",
            "x": [float(time[-1])] * len(ends),
            "y": points(heights),
            "text": [
                f" <b>{plain(end.tag)}</b>" if end.band else f" {plain(end.tag)}" for end, _ in ends
            ],
            "customdata": [line.id for line, _ in ends],
            "textposition": "middle right",
            "textfont": {"color": [line.colour for line, _ in ends]},
            "cliponaxis": False,
            "hoverinfo": "none",
        }
    )
    return traces, [low - 0.03 * span, high + 0.05 * span]


def curves_figure(
    lines: Sequence[Line],
    scale: Scale,
    time_unit: str,
    reference: Line | None = None,
    horizon: float | None = None,
) -> Figure:
    """Lines share one time grid. More than ten, given by falling risk, go into four panes.

    `reference` appears in every pane. A curve fades where fewer than ten are at risk.
    """
    curves = lines[0].curves
    divisor, unit = shown_time(float(curves.time[-1]), time_unit)
    time = curves.time / divisor
    logged = scale is Scale.LOGLOG
    time_title = f"Follow-up ({unit or 'time'}{', log scale' if logged else ''})"
    time_range = time[[0, -1]]
    if logged:
        risen = np.any([line.curves.hazard.estimate[line.group] > 0 for line in lines], axis=0)
        time_range = np.log10([0.95 * time[max(int(risen.argmax()), 1)], time[-1] or 1])
    parts = np.array_split(np.arange(len(lines)), 4 if len(lines) > _ONE_PANE_HOLDS else 1)
    many = len(parts) > 1
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    for index, part in enumerate(parts):
        own = [lines[i] for i in part] + ([reference] if reference else [])
        drawn, value_range = _pane(own, scale, time, min(0.11 if many else 0.05, 1 / len(own)))
        alike = [own[: len(part)]] if many else [[line] for line in own]
        tails = (_tails(group, scale, time) for group in alike)
        drawn += [tail for tail in tails if len(set(tail["x"]) - {None}) > 1]
        # Panes of a column share one time axis, drawn below the lower one. Axes are slow too.
        x, y = _numbered(index % 2), _numbered(index)
        traces += [{**trace, "xaxis": f"x{x}", "yaxis": f"y{y}"} for trace in drawn]
        across = ([0, 0.4], [0.6, 1])[index % 2] if many else [0, 1]
        up = ([0.55, 1], [0, 0.45])[index // 2] if many else [0, 1]
        layout[f"yaxis{y}"] = axis(
            "", type="linear", range=value_range, domain=up, anchor=f"x{x}", **_FIXED_LABELS
        )
        if many:
            place = {"x": across[0], "y": up[1], "xanchor": "left", "yanchor": "bottom"}
            layout["annotations"].append(_label(f"<b>{_PANE_TITLES[index]}</b>", **place))
        if horizon is not None:
            at = {"x0": horizon / divisor, "x1": horizon / divisor, "y0": 0, "y1": 1}
            dashes = {"color": NEUTRAL, "width": 1, "dash": "3px,3px"}
            layout["shapes"].append(
                {"type": "line", "xref": f"x{x}", "yref": f"y{y} domain", "line": dashes, **at}
            )
        if up[0] == 0:
            labels = (
                {"minorloglabels": "complete", "automargin": False} if logged else _FIXED_LABELS
            )
            layout[f"xaxis{x}"] = axis(
                time_title,
                type="log" if logged else "linear",
                range=time_range.tolist(),
                domain=across,
                anchor=f"y{y}",
                **labels,
            )
    beside = {"x": 0, "y": 0.5, "xanchor": "right", "xshift": -36, "textangle": -90}
    layout["annotations"].append(_label(scale_title(scale, curves.competing), **beside))
    right = 20 + 7 * max(len(line.tag) for line in [*lines, reference or lines[0]])
    return figure(traces, margin={"l": 60, "r": right, "t": 24, "b": 44}, **layout)


def _numbered(index: int) -> str:
    """Plotly's axes are x, x2, x3 and so on."""
    return str(index + 1) if index else ""


def _label(text: str, **place: Any) -> dict[str, Any]:
    return {"text": text, "xref": "paper", "yref": "paper", "showarrow": False, **place}
