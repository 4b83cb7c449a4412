"""Redrawing when the view changes. The curves have a route of their own: see assets/curves.js."""

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State
from dash.exceptions import PreventUpdate

from analytics.hierarchy.view import View
from analytics.studies.comparison import fragile_clusters
from components.figures.dendrogram import cut_marks
from components.pages.hierarchy import cluster_table, curves_panel, cut_line
from components.pages.hierarchy.detail import detail
from components.pages.hierarchy.headline import byline, headline
from components.pages.hierarchy.screen import Screen
from components.server.address import Address
from components.server.cache import memoised

_ROWS_WITHOUT_SCROLLING = 12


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
    return (
        cut_line.view_data(screen),
        cut_marks(cut, screen.height),
        cluster_table.rows(screen, fragile),
        cluster_table.columns(screen),
        {"--rows": min(len(cut.nodes), _ROWS_WITHOUT_SCROLLING)},
        cluster_table.column_switch(screen),
        detail(screen, fragile),
        headline(screen),
        byline(screen),
        curves_panel.scale_switch(screen),
        curves_panel.part_switch(screen),
        curves_panel.numbers_at_risk(screen),
        curves_panel.note(screen),
        cut_line.standing_note(screen),
        cut_line.interval_note(screen),
    )


def explain_horizon(refused: list[float] | None, search: str) -> None:
    """Settling it raises the `UserError` that the shell shows."""
    if refused:
        Address.parse("hierarchy", search).hierarchies.settle(View(horizon=refused[0]))


def _children(*ids: str) -> list[Output]:
    return [Output(name, "children") for name in ids]


def register(app: Dash) -> None:
    app.callback(
        Output("view-data", "data"),
        Output("cut-marks", "data"),
        Output("cluster-table", "rowData"),
        Output("cluster-table", "columnDefs"),
        Output("table-frame", "style"),
        *_children("column-switch", "detail", "headline", "byline", "scale-switch", "part-switch"),
        *_children("at-risk", "curves-note", "standing", "interval"),
        Input("url", "search"),
        State("url", "pathname"),
    )(draw)
    app.callback(
        Input("refused-horizon", "data"), State("url", "search"), prevent_initial_call=True
    )(explain_horizon)

    def in_browser(function: str, *arguments: Any) -> None:
        app.clientside_callback(ClientsideFunction("hierarchy", function), *arguments)

    in_browser("show", Input("tree-data", "data"), Input("view-data", "data"))
    in_browser("finish", Input("cut-marks", "data"), State("cluster-table", "rowData"))
    in_browser("curveClicked", Input("curves", "clickData"))
    in_browser("tradeoffClicked", Input("tradeoff", "clickData"))
    for name in ("ssr", "count", "horizon"):
        field = f"{name}-field"
        in_browser(
            f"{name}Typed", Input(field, "n_submit"), Input(field, "n_blur"), State(field, "value")
        )
