"""The flow chart, in the dendrogram's place. assets/steering.js measures it and takes clicks."""

from typing import Any

from dash import Input, Output, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from components.figures.flow_chart import Box, flow_boxes, flow_chart, flow_key
from components.pages.hierarchy.detail import drilled, merged
from components.pages.hierarchy.screen import MOST_SELECTED, Screen, clusters_under
from components.server.address import Address
from components.widgets import ui
from components.widgets.callbacks import follows, in_browser

_MOST_BOXES = 160


def is_shown(screen: Screen) -> bool:
    return screen.address.parameters.get("tree") == "flow"


def tree_switch(screen: Screen) -> Component:
    choices = {None: "Dendrogram", "flow": "Flow chart"}
    chosen = "flow" if is_shown(screen) else None
    return html.Div(ui.switch("Drawn as", "tree", choices, chosen), id="tree-switch")


def panel() -> Component:
    sheet = html.Div(ui.graph(ui.BLANK, "Flow chart", "100%", id="flow-plot"), id="flow-sheet")
    parts = [html.P(id="flow-hint", className="muted small"), sheet, dcc.Store(id="flow-width")]
    return html.Div(parts, id="flow", tabIndex="0", **{"data-testid": "flow-chart"})


def _on_click(screen: Screen, box: Box) -> dict[str, str | None]:
    """The changes to the URL."""
    cut = screen.cut
    if not box.colour:
        return merged(cut, box.node)
    if not screen.grouping.classes:
        return drilled(cut, box.node) or {"select": str(box.node)}
    within = clusters_under(cut, box.node)[:MOST_SELECTED]
    return {"classes": "none", "class": None, "select": ",".join(map(str, within))}


in_browser("steering.measure", Output("flow-width", "data"), Input("flow", "id"))


@follows(
    "hierarchy",
    Output("flow-plot", "figure"),
    Output("flow-sheet", "style"),
    Output("flow-hint", "children"),
    Input("flow-width", "data"),
)
def draw(address: Address, width: int | None) -> tuple[Any, ...]:
    if not width:
        raise PreventUpdate
    screen = Screen(address)
    grouping = screen.grouping
    if (grouping.of_node[screen.cut.hierarchy.tree.splits] < 0).sum() > _MOST_BOXES / 2:
        return ui.BLANK, {"height": 0}, "Too many boxes to read. Choose fewer clusters."
    boxes = flow_boxes(grouping, address.study.cohort())
    drawn = flow_chart(boxes, flow_key(grouping), min(max(int(width), 200), 4000), screen.selected)
    layout = drawn["layout"]
    layout["meta"] = {str(box.node): _on_click(screen, box) for box in boxes}
    opens = "see its clusters" if grouping.classes else "split it further"
    hint = f"Click a coloured box to {opens}, or another to merge all below it."
    return drawn, {"width": layout["width"], "height": layout["height"]}, hint
