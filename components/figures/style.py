"""What all figures share: colours, layout, safe text and Plotly's settings.

Figures are drawn for white paper, which is how they download. figures.css recolours the text and
grid on a dark page, so a figure needs no theme.
"""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

Figure = dict[str, Any]
Trace = dict[str, Any]
Pixels = tuple[float, float]
"""A figure's width and height, by which its text is placed."""

CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "displayModeBar": False,
    "showTips": False,
}

_FONT = "Segoe UI, Helvetica, Arial, sans-serif"
_IN_PIXELS = {"size", "width", "xshift", "yshift", "standoff", "l", "r", "t", "b"}

INK = "#1c2433"
MUTED = "#566074"
NEUTRAL = "#7d8697"
ACCENT = "#3f6cc9"
CUT = "#c2259c"
GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8f7fd1", "#999933", "#a6512e", "#7d8697"),
)
"""For groups with no order. The first six are Okabe and Ito's colour-blind-safe set."""

_ORDERED = {
    "#386cd4": "7px,3px",
    "#1aa39b": "7px,3px",
    "#6abcf0": "7px,3px",
    "#b9a0e0": "9px,2px,2px,2px",
    "#8c6239": "9px,2px,2px,2px",
    "#e8a81c": "solid",
    "#de6a1c": "solid",
    "#cc2640": "solid",
}
"""By rising risk. Any two differ in lightness or in dashes, so they also part in greyscale."""
_FIRST_USED = (7, 0, 5, 2, 6, 1, 4, 3)
TOLD_APART = len(_ORDERED)


def group_colours(relative_risks: Sequence[float]) -> list[str]:
    """For all the groups of one view, by their rank. More than eight get shades of one ramp."""
    rank = np.argsort(np.argsort(relative_risks, kind="stable"))
    if len(rank) > TOLD_APART:
        five = [list(bytes.fromhex(colour[1:])) for colour in group_colours(range(5))]
        shades = [np.interp(4 * rank / rank.max(), range(5), each) for each in np.transpose(five)]
        return [f"#{bytes(rgb).hex()}" for rgb in np.round(shades).astype(np.uint8).T]
    used = [list(_ORDERED)[index] for index in sorted(_FIRST_USED[: len(rank)])]
    return [used[place] for place in rank] if len(rank) > 1 else [ACCENT] * len(rank)


def dashes(colour: str) -> str:
    return _ORDERED.get(colour, "solid")


def ink_on(colour: str) -> str:
    """For text on this colour. Not `INK`, which a dark page would lighten."""
    return "#111" if np.dot(list(bytes.fromhex(colour[1:])), [0.3, 0.59, 0.11]) > 140 else "#fff"


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str) -> str:
    """Users' text for a label, name, `meta` or `customdata`. It never goes in a `hovertemplate`."""
    return escape(text, quote=False).replace("%{", "%&#123;")  # Annotations are templates.


def points(values: Any, digits: int = 5) -> list[float | None]:
    """Numbers for a trace: short, with a gap where one is not finite."""
    return [v if v - v == 0 else None for v in np.asarray(values, float).round(digits).tolist()]


def axis(title: str, **settings: Any) -> dict[str, Any]:
    """`title` is escaped here, and should carry the unit."""
    return {
        "title": {"text": plain(title), "standoff": 8},
        "gridcolor": "#e9ecf2",
        "linecolor": "#c5cbd6",
        "showline": True,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,
        **settings,
    }


def figure(traces: list[Trace], **layout: Any) -> Figure:
    """A plain dict, since `go.Figure` spends longer checking a figure than we do computing it."""
    return {
        "data": traces,
        "layout": {
            "font": {"family": _FONT, "size": 12, "color": INK},
            "paper_bgcolor": "#fff",
            "plot_bgcolor": "#fff",
            "margin": {"l": 56, "r": 16, "t": 24, "b": 44},
            "showlegend": False,
            "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
            "hovermode": "closest",
            "hoverlabel": {"align": "left", "namelength": 0},
            "dragmode": False,
            **layout,
        },
    }


def enlarged(drawn: Figure, times: float) -> Figure:
    """With larger type, and margins to hold it, for the back of a lecture room."""

    def grown(part: Any) -> Any:
        if isinstance(part, dict):
            return {
                k: np.multiply(v, times).tolist() if k in _IN_PIXELS else grown(v)
                for k, v in part.items()
            }
        is_nested = isinstance(part, list) and part and isinstance(part[0], dict)
        return [grown(each) for each in part] if is_nested else part

    larger: Figure = grown(drawn)
    return larger
