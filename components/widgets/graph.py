"""The one way a figure gets on a page."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from components.figures.style import CONFIG, Figure


def graph(figure: Figure, name: str, height: int | str = 320, **properties: Any) -> Component:
    """`name` describes the figure to a screen reader and names its SVG and PNG downloads."""
    saves = [
        html.Button(
            kind.upper(),
            className="save",
            **{"data-figure": kind, "aria-label": f"Download {name} as {kind.upper()}"},
        )
        for kind in ("svg", "png")
    ]
    plot = dcc.Graph(
        figure=figure, config=CONFIG, responsive=True, style={"height": height}, **properties
    )
    return html.Figure(
        [plot, html.Div(saves, className="saves")], className="figure", **{"aria-label": name}
    )
