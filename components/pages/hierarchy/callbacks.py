"""Redrawing when the view changes. The figures have a route of their own: see drawings.py."""

from math import ceil, floor
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State
from dash.exceptions import PreventUpdate

from analytics.errors import UserError
from analytics.studies.comparison import fragile_clusters, hazards_reading
from components.figures.curves import Scale, shown_time
from components.pages.hierarchy import classes, cluster_table, cut_line
from components.pages.hierarchy.detail import detail
from components.pages.hierarchy.headline import byline, headline
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.server.cache import memoised
from components.widgets.controls import switch

_ROWS_WITHOUT_SCROLLING = 12
_SCALE_NAMES = {
    Scale.RISK: "Risk",
    Scale.SURVIVAL: "Survival",
    Scale.HAZARD: "Cum. hazard",
    Scale.LOGLOG: "LOGLOGS",
}


def _curves_note(screen: Screen) -> str:
    if screen.scale is not Scale.LOGLOG:
        return ""
    cut = screen.address.cut
    return memoised(cut.study, ("hierarchy",), ("hazards", cut.key), lambda: hazards_reading(cut))


def draw(search: str, pathname: str) -> tuple[Any, ...]:
    screen = Screen(Address.parse(pathname, search))
    if screen.address.page != "hierarchy":
        raise PreventUpdate
    study, cut = screen.address.study, screen.address.cut
    fragile = memoised(
        study,
        ("hierarchy", "comparison"),
        ("fragile", cut.key),
        lambda: fragile_clusters(cut),
    )
    parts = screen.parts
    return (
        cut_line.view_data(screen),
        cluster_table.rows(screen, fragile),
        cluster_table.columns(screen),
        {"--rows": min(len(cut.nodes), _ROWS_WITHOUT_SCROLLING)},
        # A selected cluster's detail comes up to the dendrogram.
        {"order": 1 if screen.selected else 0},
        cluster_table.column_switch(screen),
        detail(screen, fragile),
        headline(screen),
        byline(screen),
        switch("Curve", "curves", _SCALE_NAMES, screen.scale),
        switch("Patients shown", "part", parts, screen.part) if len(parts) > 1 else None,
        _curves_note(screen),
        classes.number_switch(screen),
        classes.class_card(screen),
        *cut_line.notes(screen),
    )


def explain_horizon(refused: float | None, search: str) -> None:
    """In the unit of the field. The shell shows the error."""
    if refused:
        stage = Address.parse("hierarchy", search).hierarchies
        divisor, unit = shown_time(stage.last_time, stage.time_unit)
        first = ceil(100 * stage.first_event / divisor) / 100
        last = floor(100 * stage.last_training_time / divisor) / 100
        if stage.origin is not None:
            raise UserError(
                f"Choose an origin from {ceil(100 * stage.first_entry / divisor) / 100:g}, when "
                f"the first patient entered, and a later horizon from {first:g} to {last:g}."
            )
        raise UserError(
            f"Choose a horizon from {first:g} to {f'{last:g} {unit}'.strip()}. An earlier one has "
            "no event before it, and a later one is past the end of follow-up."
        )


def _children(*ids: str) -> list[Output]:
    return [Output(name, "children") for name in ids]


def register(app: Dash) -> None:
    app.callback(
        Output("view-data", "data"),
        Output("cluster-table", "rowData"),
        Output("cluster-table", "columnDefs"),
        Output("table-frame", "style"),
        Output("classes", "style"),
        *_children("column-switch", "detail", "headline", "byline", "scale-switch", "part-switch"),
        *_children("curves-note", "class-switch", "classes"),
        *_children("standing", "judged-on", "interval", "class-read-out"),
        Input("url", "search"),
        State("url", "pathname"),
    )(draw)
    app.callback(
        Input("refused-horizon", "data"), State("url", "search"), prevent_initial_call=True
    )(explain_horizon)

    def in_browser(function: str, *arguments: Any) -> None:
        app.clientside_callback(ClientsideFunction("hierarchy", function), *arguments)

    in_browser("show", Input("tree-data", "data"), Input("view-data", "data"))
    in_browser("describe", Input("cluster-table", "rowData"))
    in_browser("tradeoffClicked", Input("tradeoff", "clickData"))
