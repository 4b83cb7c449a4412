"""The flow chart, in the dendrogram's place. assets/steering.js measures it and takes clicks."""

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from components.figures.flow_chart import Box, flow_boxes, flow_chart, flow_key
from components.figures.style import figure
from components.pages.hierarchy.detail import drilled, merged
from components.pages.hierarchy.screen import MOST_SELECTED, Screen
from components.server.address import Address
from components.widgets.controls import switch
from components.widgets.graph import graph

_MOST_BOXES = 160
_BLANK = figure([], xaxis={"visible": False}, yaxis={"visible": False})


def is_shown(screen: Screen) -> bool:
    return screen.address.parameters.get("tree") == "flow"


def tree_switch(screen: Screen) -> Component:
    choices = {None: "Dendrogram", "flow": "Flow chart"}
    chosen = "flow" if is_shown(screen) else None
    return html.Div(switch("Drawn as", "tree", choices, chosen), id="tree-switch")


def panel() -> Component:
    sheet = html.Div(graph(_BLANK, "Flow chart", "100%", id="flow-plot"), id="flow-sheet")
    return html.Div(
        [html.P(id="flow-hint", className="muted small"), sheet, dcc.Store(id="flow-width")],
        id="flow",
        tabIndex="0",
        **{"data-testid": "flow-chart"},
    )


def _on_click(screen: Screen, box: Box) -> dict[str, str | None]:
    """The changes to the URL."""
    cut = screen.address.cut
    if not box.colour:
        return merged(cut, box.node)
    if not screen.grouping.classes:
        return drilled(cut, box.node) or {"select": str(box.node)}
    within = cut.nodes[cut.hierarchy.tree.owner([box.node])[cut.nodes] == 0][:MOST_SELECTED]
    return {"classes": "none", "class": None, "select": ",".join(map(str, within))}


def draw(search: str, width: int | None, pathname: str) -> tuple[Any, ...]:
    screen = Screen(Address.parse(pathname, search))
    if screen.address.page != "hierarchy" or not width:
        raise PreventUpdate
    grouping = screen.grouping
    if (grouping.of_node[screen.address.cut.hierarchy.tree.splits] < 0).sum() > _MOST_BOXES / 2:
        return _BLANK, {"height": 0}, "Too many boxes to read. Choose fewer clusters."
    boxes = flow_boxes(grouping, screen.address.study.cohort())
    drawn = flow_chart(boxes, flow_key(grouping), min(max(int(width), 200), 4000), screen.selected)
    layout = drawn["layout"]
    layout["meta"] = {str(box.node): _on_click(screen, box) for box in boxes}
    opens = "see its clusters" if grouping.classes else "split it further"
    hint = f"Click a coloured box to {opens}, or another to merge all below it."
    return drawn, {"width": layout["width"], "height": layout["height"]}, hint


def register(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("steering", "measure"), Output("flow-width", "data"), Input("flow", "id")
    )
    app.callback(
        Output("flow-plot", "figure"),
        Output("flow-sheet", "style"),
        Output("flow-hint", "children"),
        Input("url", "search"),
        Input("flow-width", "data"),
        State("url", "pathname"),
    )(draw)
