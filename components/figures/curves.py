"""Survival curves for groups of patients, on any of four scales.

assets/painter.js draws these figures too, during a drag. It knows lines, shapes and annotations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import AGE
from analytics.survival.curves import FEW_AT_RISK, Curves, time_grid
from components.figures.curve_labels import End, end_labels, label_width, numbers_at_risk
from components.figures.lettering import ROW, note, wrapped
from components.figures.parts import ROUND, dashed_line, round_ticks
from components.figures.style import (
    MUTED,
    NEUTRAL,
    Figure,
    Pixels,
    Trace,
    axis,
    dashes,
    figure,
    plain,
    points,
    translucent,
)

MOST_BANDS = 5
_MOST_BOLD, _BOLD_OF_MANY, _MOST_THIN = 10, 5, 40
_LEFT = 70
_FIXED = {"automargin": False, "tickangle": 0, "ticklabeloverflow": "allow", "showgrid": False}
"""Plotly then need not measure the tick labels."""


class Scale(StrEnum):
    RISK = "risk"
    SURVIVAL = "survival"
    HAZARD = "hazard"
    LOGLOG = "loglogs"


@dataclass(frozen=True)
class Line:
    """One group of `curves`. `tag` and `who` label its end, and `id` is what a click on it gives.

    A `faint` line is thin, has no label, and may run off the plot.
    """

    curves: Curves
    group: int
    name: str
    colour: str
    tag: str = ""
    id: int | str | None = None
    band: bool = False
    faint: bool = False
    dotted: bool = False
    who: str = ""

    @property
    def steady(self) -> Bools:
        return self.curves.fewest[self.group] >= FEW_AT_RISK

    @property
    def telling(self) -> Bools:
        """As `steady`, but of a small group too, until nine in ten have left."""
        fewest = min(FEW_AT_RISK, self.curves.patients[self.group] / 10)
        return np.asarray(self.curves.at_risk[self.group] >= fewest)


def population_line(curves: Curves) -> Line:
    return Line(curves, 0, "All patients", NEUTRAL, tag="All", dotted=True)


def shown_time(last_time: float, unit: str) -> tuple[float, str]:
    """What to divide times by, and the unit that results: years, if follow-up runs to two."""
    if unit in PER_YEAR and last_time >= 2 * PER_YEAR[unit]:
        return PER_YEAR[unit], "years"
    return 1.0, unit


def figure_grid(last_time: float, unit: str, origin: float | None = None) -> Floats:
    """The usual grid and every time that may get a tick, as numbers at risk need."""
    divisor = shown_time(last_time, unit)[0]
    first, last = (origin or 0) / divisor, last_time / divisor
    ticks = [tick * divisor for most in range(2, 8) for tick in round_ticks(first, last, most)]
    return np.union1d(time_grid(last_time, origin), np.clip(ticks, origin or 0, last_time))


def time_title(time_unit: str, shown: str, origin: float | None, logged: bool = False) -> str:
    """`origin` is in the unit that is `shown`."""
    name = "Age" if time_unit == AGE else "Follow-up" if origin is None else "Time"
    whose = "" if origin is None else f", for those event-free at {origin:g}"
    return f"{name} ({shown or 'time'}{', log scale' * logged}){whose}"


def scale_title(scale: Scale, competing: bool) -> str:
    cause = "cause-specific " * competing
    risk = "Cumulative incidence, Aalen-Johansen" if competing else "Risk, 1 − Kaplan-Meier"
    free = "1 − Aalen-Johansen" if competing else "Kaplan-Meier"
    return {
        Scale.RISK: f"{risk} (%)",
        Scale.SURVIVAL: f"Free of the event, {free} (%)",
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


def _traces(line: Line, scale: Scale, time: Floats, values: Floats) -> list[Trace]:
    """Its band, its faded end, and last the curve itself."""
    steady, width = line.steady, 0.9 if line.faint else 1.4 if line.dotted else 2.4
    dash = "2px,3px" if line.dotted else "solid" if line.faint else dashes(line.colour)
    style = {"color": line.colour, "width": width, "shape": "hv", "dash": dash}
    common = {"mode": "lines", "meta": [plain(line.name), line.id], "hoverinfo": "skip"}
    traces: list[Trace] = []
    if line.band:
        lower, upper = (_corners(time[steady], limit[steady]) for limit in values[1:])
        edge = {**common, "line": {"width": 0, "shape": "hv"}}
        fill = {"fill": "tonexty", "fillcolor": translucent(line.colour, 0.13)}
        traces += [{**edge, **lower}, {**edge, **upper, **fill}]
    fading = np.append(~steady[1:], True)
    tail = _corners(time[fading], values[0, fading])
    if len(tail["x"]) > 1 and not (line.faint and steady.sum() > 1):
        traces.append({**common, **tail, "line": {**style, "width": width * 0.7}, "opacity": 0.4})
    value = {Scale.HAZARD: "%{y:.3f}", Scale.LOGLOG: "%{y:.2f}"}.get(scale, "%{y:.1f}%")
    own = {
        "line": style,
        "opacity": 0.35 if line.faint else 1,
        "name": plain(line.name),
        "hoverinfo": "all",
        "hovertemplate": f"%{{meta[0]}}<br>{value} at %{{x:.1f}}<extra></extra>",
    }
    return [*traces, {**common, **own, **_corners(time[steady], values[0, steady])}]


def spread_over(items: Sequence[int], most: int) -> list[int]:
    """At even steps from the first to the last."""
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(most, len(items)))]


def _thinned(lines: Sequence[Line]) -> tuple[list[Line], str]:
    """Of too many lines, a few and those with a band stay bold. Says if any are left out."""
    bold = [i for i, line in enumerate(lines) if not line.faint]
    if len(bold) > _MOST_BOLD:
        banded = {i for i in bold if lines[i].band}
        bold = [*banded, *spread_over(bold, _BOLD_OF_MANY - max(len(banded) - 3, 0))]
    thin = [i for i in range(len(lines)) if i not in bold]
    kept = sorted({*bold, *spread_over(thin, _MOST_THIN)})
    some = f"{len(kept)} of {len(lines):,} curves are drawn, spread by risk."
    return [replace(lines[i], faint=i not in bold) for i in kept], some * (len(kept) < len(lines))


def _value_range(bold: Sequence[tuple[Line, Floats]], scale: Scale) -> list[float]:
    """What the curves fill while they rest on enough patients. Their ends may leave it."""
    seen = [np.array({Scale.SURVIVAL: [100.0], Scale.LOGLOG: []}.get(scale, [0.0]))]
    for line, values in bold:
        at_risk, patients = line.curves.at_risk[line.group], line.curves.patients[line.group]
        fewest = patients / 10 if len(bold) > 1 else 0  # A lone band crowds no other curve.
        plenty = line.steady & (at_risk >= fewest) & line.band
        seen += [values[0, line.telling], values[:, plenty].ravel()]
    extent = np.concatenate(seen)
    extent = extent[np.isfinite(extent)]
    low, high = (float(extent.min()), float(extent.max())) if len(extent) else (-1.0, 0.0)
    # In steps, so that the axis seldom moves during a drag.
    step = float(np.diff(round_ticks(0, high - low or 1.0, 16)[:2])[0])
    low, high = float(np.floor(low / step) * step), float(np.ceil(high / step) * step)
    return [low - 0.015 * (high - low or 1), high + 0.025 * (high - low or 1)]


def _time_axis(lines: Sequence[Line], time: Floats, logged: bool, width: float) -> dict[str, Any]:
    most = int(np.clip(width // 62, 2, 7))
    if not logged:
        start, end = time[[0, -1]].tolist()
        return {"range": [start, end or 1], "tickvals": round_ticks(start, end, most)}
    risen = np.any([line.curves.hazard.estimate[line.group] > 0 for line in lines], axis=0)
    first, last = 0.95 * time[min(max(int(risen.argmax()), 1), len(time) - 1)] or 0.5, time[-1] or 1
    ticks = ROUND if np.log10(last / first) < most / 2 else ROUND[::3]
    within = [tick for tick in ticks if first <= tick <= last]
    return {"type": "log", "range": np.log10([first, last]).tolist(), "tickvals": within}


def _ticked(**settings: Any) -> dict[str, Any]:
    texts = [f"{tick:,.10g}".replace("-", "−") for tick in settings["tickvals"]]
    marks = {"ticks": "outside", "ticklen": 4, "tickcolor": NEUTRAL, "linecolor": NEUTRAL}
    return axis("", **{"type": "linear", "ticktext": texts, **marks, **_FIXED, **settings})


def curves_figure(
    lines: Sequence[Line],
    scale: Scale,
    time_unit: str,
    reference: Line | None = None,
    horizon: float | None = None,
    *,
    caption: str = "",
    at_risk: bool = False,
    pixels: Pixels = (560, 300),
    few: str = "0",
    title: str = "",
) -> Figure:
    """Lines share one time grid, and go by falling risk. For `at_risk` it is `figure_grid`.

    `caption` says whose curves they are. A curve fades where fewer than ten are at risk. A report
    has `few` in place of a number at risk that it has set to 0, and may have its own axis `title`.
    """
    curves = lines[0].curves
    divisor, unit = shown_time(float(curves.time[-1]), time_unit)
    time, logged = curves.time / divisor, scale is Scale.LOGLOG
    origin = None if curves.low is None else float(time[0])
    lines, left_out = _thinned(lines)
    drawn = [(line, _values(line, scale)) for line in [*lines, *filter(None, [reference])]]
    bold = [(line, values) for line, values in drawn if not line.faint]
    tagged = [line for line, _ in bold if line.tag]
    counted = tagged if at_risk and not logged else []
    words = wrapped(f"{caption} {left_out}".strip(), pixels[0] - _LEFT - 10)
    margin = {
        "l": _LEFT,
        "r": label_width([(line.tag, line.who) for line in tagged], pixels[0]),
        "t": 14 + 15 * len(list(filter(None, words))),
        "b": 46 + (ROW * len(counted) + 6 if counted else 0),
    }
    inner = (pixels[0] - margin["l"] - margin["r"], max(pixels[1] - margin["t"] - margin["b"], 60))
    across = _time_axis([line for line, _ in drawn], time, logged, inner[0])
    low, high = _value_range(bold, scale)
    ends = []
    for line, values in bold:
        inside = np.flatnonzero(line.telling & np.isfinite(values[0]))
        if line.tag and len(inside):
            at = np.log10(time[inside[-1]]) if logged else time[inside[-1]]
            x, y = np.interp(at, across["range"], [0, 1]), values[0, inside[-1]] - low
            ends.append(End(line.tag, line.who, line.colour, line.id, x, y / (high - low)))
    notes, shapes = end_labels(ends, inner, margin["r"])
    ticks = round_ticks(low, high, int(np.clip(inner[1] // 42, 2, 7)))
    upright = wrapped(title or scale_title(scale, curves.competing), inner[1] + 40, 12)
    notes += [
        note("<br>".join(upright), 0, 0.5, "center", "middle", -50, size=12, textangle=-90),
        note(time_title(time_unit, unit, origin, logged), 0.5, 0, "center", "top", 0, -22, 12),
        note("<br>".join(map(plain, words)), 0, 1, "left", "bottom", yshift=8, colour=MUTED),
    ]
    if counted:
        columns = np.searchsorted(time, np.array(across["tickvals"]) * (1 - 1e-9))
        rows = [(n.tag, n.colour, n.curves.at_risk[n.group, columns].tolist()) for n in counted]
        shares = np.interp(across["tickvals"], across["range"], [0, 1]).tolist()
        notes += numbers_at_risk(rows, shares, few)
    if horizon is not None:
        shapes.append(dashed_line(horizon / divisor, "x", translucent(NEUTRAL, 0.6)))
    in_front_last = sorted(drawn, key=lambda each: each[0].faint, reverse=True)
    return figure(
        [trace for line, values in in_front_last for trace in _traces(line, scale, time, values)],
        xaxis=_ticked(**across),
        yaxis=_ticked(range=[low, high], tickvals=ticks, showgrid=True),
        margin=margin,
        annotations=[each for each in notes if each["text"]],
        shapes=shapes,
    )
