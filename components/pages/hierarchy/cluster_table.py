"""Paper A's Table 2, for the clusters of the view."""

from dataclasses import replace
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash.development.base_component import Component

from analytics.hierarchy.clusters import GroupSummary
from components.pages.hierarchy.screen import Screen, fragile
from components.server.address import Address
from components.tables.clusters import cells, group_frame, headings
from components.widgets import ui

Row = dict[str, Any]

_WIDTHS = {"patients": 84, "events": 74, "predicted": 106, "observed": 124, "held_out": 186}
_WIDTHS |= {"ssr": 90, "hazard": 115, "rate": 145}
_ABOUT = {
    "ssr": "The height in the dendrogram, from training patients",
    "hazard": "Nelson-Aalen, at the end of follow-up",
}


def grid() -> Component:
    return dag.AgGrid(
        id="cluster-table",
        getRowId="params.data.id + ''",
        rowClassRules={"selected": "params.data.selected"},
        defaultColDef={"wrapHeaderText": True, "autoHeaderHeight": True, "suppressMovable": True},
        dashGridOptions={"rowHeight": 44, "animateRows": False, "suppressScrollOnNewData": True},
        style={"height": "100%"},
    )


def _all_columns(screen: Screen) -> bool:
    return screen.address.parameters.get("columns") == "all"


def column_switch(screen: Screen) -> Component:
    choices = {None: "Main columns", "all": "All columns"}
    return ui.switch("Columns", "columns", choices, "all" if _all_columns(screen) else None)


def _number(field: str, header: str) -> Row:
    """Sorted by its value, and shown as the text that `rows` has put beside it."""
    return {
        "field": field,
        "headerName": header,
        "headerTooltip": _ABOUT.get(field),
        "width": _WIDTHS[field],
        "type": "rightAligned",
        "cellDataType": False,
        "sortingOrder": ["desc", "asc"],
        "valueFormatter": {"function": f"params.data.text.{field}"},
    }


def columns(screen: Screen) -> list[Row]:
    clusters = screen.cut.by_cluster
    numbers = screen.headings(clusters)
    if _all_columns(screen):
        numbers |= {field: headings(clusters)[field] for field in ("ssr", "hazard", "rate")}
    path = {"flex": 1, "minWidth": 220, "cellRenderer": "ClusterPath"}
    width = 78 if screen.grouping.classes else 124  # Without classes, one can be marked fragile.
    return [
        {"field": "id", "headerName": "Cluster", "width": width, "cellRenderer": "ClusterName"},
        {"field": "class", "headerName": "Class", "width": 64, "hide": not screen.grouping.classes},
        {"field": "path", "headerName": "Risk-factor path", **path},
        *(_number(field, header) for field, header in numbers.items()),
    ]


def rows(screen: Screen) -> list[Row]:
    doubts = fragile(screen.cut)
    return [_row(screen, each) | {"fragile": doubts.get(each.id, "")} for each in screen.clusters]


def _row(screen: Screen, cluster: GroupSummary) -> Row:
    own = cells(cluster)
    worded = [step for step in cluster.rule[0] if step.text]
    return {
        **{field: value for field, (value, _) in own.items()},
        "text": {field: text for field, (_, text) in own.items()},
        # What the patients have comes first: a long path is mostly what they do not have.
        "has": "; ".join(step.short for step in worded if not step.absence),
        "lacks": "; ".join(step.short for step in worded if step.absence),
        "colour": screen.colours[cluster.id],
        "class": screen.class_of[cluster.id].tag if screen.class_of else "",
        "name": cluster.name,
        "selected": cluster.id in screen.selected,
    }


def download(address: Address) -> pd.DataFrame:
    part, classes = Screen(address).counted, address.cut.by_class
    frame = group_frame(replace(address.cut, classes=None), part)
    if classes:
        number = {node: group.id for group in classes.groups for node in group.nodes}
        frame["class"] = frame["id"].map(number)
    return frame.assign(part=part.value)
