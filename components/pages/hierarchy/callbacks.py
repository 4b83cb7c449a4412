"""Redrawing on release: first the curves, which people watch, then the rest."""

from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State
from dash.exceptions import PreventUpdate

from analytics.hierarchy.view import View
from analytics.studies.comparison import fragile_clusters
from components.address import Address
from components.cache import memoised
from components.figures.dendrogram import cut_marks
from components.pages.hierarchy import cluster_table, cut_line
from components.pages.hierarchy.curves_panel import curves_panel, part_switch, scale_switch
from components.pages.hierarchy.detail import detail
from components.pages.hierarchy.headline import byline, headline
from components.pages.hierarchy.screen import Screen

_ROWS_WITHOUT_SCROLLING = 12


def draw_curves(search: str, pathname: str) -> tuple[Any, ...]:
    screen = Screen(Address.parse(pathname, search))
    if screen.address.page != "hierarchy":
        raise PreventUpdate
    return (
        cut_line.view_data(screen),
        *curves_panel(screen),
        cut_line.standing_note(screen),
        cut_line.interval_note(screen),
    )


def draw_rest(view: dict[str, Any] | None) -> tuple[Any, ...]:
    if not view:
        raise PreventUpdate
    screen = Screen(Address("hierarchy", view["parameters"]))
    study, cut = screen.address.study, screen.address.cut
    fragile = memoised(
        study,
        ("hierarchy", "comparison"),
        ("fragile", cut.key),
        lambda: fragile_clusters(study, cut),
    )
    return (
        cluster_table.rows(screen, fragile),
        cluster_table.columns(screen),
        {"--rows": min(len(cut.nodes), _ROWS_WITHOUT_SCROLLING)},
        cluster_table.column_switch(screen),
        detail(screen, fragile),
        headline(screen),
        byline(screen),
        scale_switch(screen),
        part_switch(screen),
        cut_marks(cut, screen.height),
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
        Output("curves", "figure"),
        *_children("at-risk", "curves-note", "standing", "interval"),
        Input("url", "search"),
        State("url", "pathname"),
    )(draw_curves)
    app.callback(
        Output("cluster-table", "rowData"),
        Output("cluster-table", "columnDefs"),
        Output("table-frame", "style"),
        *_children("column-switch", "detail", "headline", "byline", "scale-switch", "part-switch"),
        Output("cut-marks", "data"),
        Input("view-data", "data"),
    )(draw_rest)
    app.callback(
        Input("refused-horizon", "data"), State("url", "search"), prevent_initial_call=True
    )(explain_horizon)

    def in_browser(function: str, *arguments: Any) -> None:
        app.clientside_callback(ClientsideFunction("hierarchy", function), *arguments)

    in_browser("show", Input("tree-data", "data"), Input("view-data", "data"))
    in_browser("finish", Input("cut-marks", "data"), State("cluster-table", "rowData"))
    in_browser("curveClicked", Input("curves", "clickData"), State("curves", "figure"))
    in_browser("tradeoffClicked", Input("tradeoff", "clickData"), State("tradeoff", "figure"))
    for name in ("ssr", "count", "horizon"):
        field = f"{name}-field"
        in_browser(
            f"{name}Typed", Input(field, "n_submit"), Input(field, "n_blur"), State(field, "value")
        )
