"""What all figures share: colours, layout, safe text and Plotly's settings.

Figures are drawn for white paper, which is how they download. figures.css recolours the text and
grid on a dark page, so a figure needs no theme.
"""

from html import escape
from typing import Any

import numpy as np

from analytics.arrays import Floats

Figure = dict[str, Any]
Trace = dict[str, Any]

CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "displayModeBar": False,
    "showTips": False,
}

INK = "#1c2433"
NEUTRAL = "#7d8697"
ACCENT = "#3f6cc9"
CUT = "#c2259c"
GROUPS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#8f7fd1", "#999933", "#a6512e", "#7d8697"),
)
"""For groups with no order. The first six are Okabe and Ito's colour-blind-safe set."""

_RISK_DOUBLINGS = (-3.0, -1.2, 0.0, 1.0, 2.2, 3.8)
_RISK_COLOURS = np.array(
    [(35, 94, 190), (64, 156, 214), (146, 146, 156), (226, 160, 48), (224, 98, 28), (186, 28, 44)]
)
"""Blue through grey, at the population's risk, to red: no green, and none lost on either theme."""


def risk_colours(relative_risks: Floats) -> list[str]:
    """For risks as multiples of the population's."""
    doublings = np.log2(np.maximum(relative_risks, 1e-6))
    channels = [
        np.interp(doublings, _RISK_DOUBLINGS, c).round().astype(int) for c in _RISK_COLOURS.T
    ]
    return [f"#{r:02x}{g:02x}{b:02x}" for r, g, b in zip(*channels, strict=True)]


def risk_colour(relative_risk: float) -> str:
    return risk_colours(np.array([relative_risk]))[0]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str) -> str:
    """Users' text for a label, name, `meta` or `customdata`. It never goes in a `hovertemplate`."""
    return escape(text, quote=False)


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
            "font": {
                "family": "Segoe UI, Helvetica, Arial, sans-serif",
                "size": 12,
                "color": INK,
            },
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
    layout = drawn["layout"]
    larger = {
        "font": {**layout["font"], "size": layout["font"]["size"] * times},
        "margin": {side: size * times for side, size in layout["margin"].items()},
        "annotations": [
            {**note, "xshift": note.get("xshift", 0) * times}
            for note in layout.get("annotations", ())
        ],
    }
    return {**drawn, "layout": layout | larger}
