"""Paper A's Table 2, for the clusters of the view."""

from dataclasses import replace
from typing import Any

import dash_ag_grid as dag
import pandas as pd
from dash.development.base_component import Component

from analytics.hierarchy.clusters import GroupSummary
from analytics.hierarchy.model import Part
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.tables.clusters import cells, group_frame, headings
from components.widgets.controls import switch

Row = dict[str, Any]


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
    return switch("Columns", "columns", choices, "all" if _all_columns(screen) else None)


def _number(field: str, header: str, width: int, tooltip: str | None = None) -> Row:
    """Sorted by its value, and shown as the text that `_row` has put beside it."""
    return {
        "field": field,
        "headerName": header,
        "headerTooltip": tooltip,
        "width": width,
        "type": "rightAligned",
        "cellDataType": False,
        "sortingOrder": ["desc", "asc"],
        "valueFormatter": {"function": f"params.data.text.{field}"},
    }


def columns(screen: Screen) -> list[Row]:
    names, whose = headings(screen.address.cut.by_cluster), screen.whose
    shown = [
        {"field": "id", "headerName": "Cluster", "width": 124, "cellRenderer": "ClusterName"},
        {"field": "class", "headerName": "Class", "width": 70, "hide": not screen.grouping.classes},
        {"field": "path", "headerName": "Risk-factor path", "flex": 1, "minWidth": 220}
        | {"cellRenderer": "ClusterPath"},
        _number("patients", f"Patients{whose}", 88),
        _number("events", f"Events{whose}", 78),
        _number("predicted", f"Predicted risk {screen.horizon}", 108) | {"cellClass": "strong"},
        _number("observed", f"Observed risk{whose} (95% CI)", 135),
    ]
    if "held_out" in names and screen.counted is not Part.HELD_OUT:
        shown.append(_number("held_out", "Held-out risk (95% CI), and patients", 195))
    if _all_columns(screen):
        shown += [
            _number(
                "ssr", names["ssr"], 90, "The height in the dendrogram, from training patients"
            ),
            _number("hazard", names["hazard"], 115, "Nelson-Aalen, at the end of follow-up"),
            _number("rate", "Events per 1,000 person-years", 145),
        ]
    return shown


def _row(cluster: GroupSummary) -> Row:
    own = cells(cluster)
    worded = [step for step in cluster.rule[0] if step.text]
    return {
        # What the patients have comes first: a long path is mostly what they do not have.
        "has": "; ".join(step.short for step in worded if not step.absence),
        "lacks": "; ".join(step.short for step in worded if step.absence),
        "text": {field: text for field, (_, text) in own.items()},
        **{field: value for field, (value, _) in own.items()},
    }


def rows(screen: Screen, fragile: dict[int, float]) -> list[Row]:
    return [
        _row(cluster)
        | {
            "colour": screen.colours[cluster.id],
            "class": screen.class_of[cluster.id].tag if screen.class_of else "",
            "name": cluster.name,
            "selected": cluster.id in screen.selected,
            "fragile": fragile_note(fragile[cluster.id]) if cluster.id in fragile else "",
        }
        for cluster in screen.clusters
    ]


def fragile_note(share: float) -> str:
    return f"Came back in only {share:.0%} of hierarchies regrown on resampled patients"


def download(address: Address) -> pd.DataFrame:
    part, classes = Screen(address).counted, address.cut.by_class
    frame = group_frame(replace(address.cut, classes=None), part)
    if classes:
        number = {node: group.id for group in classes.groups for node in group.nodes}
        frame["class"] = frame["id"].map(number)
    return frame.assign(part=part.value)
