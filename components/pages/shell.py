"""The frame around every page: header, tabs, routing and messages."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from analytics.errors import UserError
from components.pages import all_pages
from components.server import library
from components.server.address import SHARED_PARAMETERS, Address
from components.text.risks import update_note
from components.widgets.controls import go_button
from components.widgets.job import waiting
from components.widgets.navigation import URL
from components.widgets.text import icon, notice

_THEME = {
    "primaryColor": "cutline",
    "primaryShade": 6,
    "defaultRadius": "md",
    "fontFamily": "var(--font)",
    "colors": {
        "cutline": [
            *("#eef3fc", "#dbe5f8", "#b5c9f0", "#8dabe8", "#6a91e0"),
            *("#3f6cc9", "#2b56ad", "#234893", "#1d3b79", "#162d5d"),
        ]
    },
}


def tab_icon(assets: Path) -> str:
    """Inline and a bitmap, since a browser loads the icon again whenever the URL changes."""
    logo = b64encode((assets / "icons" / "tab.png").read_bytes()).decode()
    return f'<link rel="icon" href="data:image/png;base64,{logo}">'


def layout() -> Component:
    pages = all_pages().values()
    tabs = [
        dcc.Link(page.title, href=page.path, id={"tab": page.path}) for page in pages if page.needs
    ]
    header = html.Header(
        [
            dcc.Link([icon("logo"), "Cutline"], href="studies", className="brand", title="Studies"),
            html.Span(id="study-title", className="study-title"),
            html.Nav(tabs, id="tabs", hidden=True, **{"aria-label": "Pages of this study"}),
            html.Button(
                icon("theme"),
                className="button quiet theme-switch",
                title="Light or dark",
                **{"data-action": "theme", "aria-label": "Switch between light and dark"},
            ),
        ],
        className="top",
    )
    unreachable = html.Div(
        [
            html.H2("Cutline cannot be reached"),
            html.P("This page has been cleared, since what it showed may be out of date."),
            html.P(
                "Start Cutline again, or check your connection. The page then comes back by "
                "itself. If it does not, open the link that Cutline prints when it starts.",
                className="muted",
            ),
        ],
        className="card waiting",
    )
    routing = {"live": {page.path: page.live for page in pages}, "shared": SHARED_PARAMETERS}
    return dmc.MantineProvider(
        [
            dcc.Location(id="url", refresh=False),
            dcc.Store(id="routing", data=routing),
            dcc.Store(id="route"),
            dcc.Store(id="refresh"),
            header,
            html.Main(id="page"),
            html.Div(unreachable, id="unreachable", role="alert"),
            html.Div(id="message", className="message", role="alert"),
        ],
        theme=_THEME,
        defaultColorScheme="auto",
    )


def _body(address: Address) -> Component | list[Component]:
    page = all_pages().get(address.page)
    if page is None:
        raise UserError("There is no such page.")
    if page.needs and not address.study.has(page.needs):
        return waiting(address, page.needs)
    if page.needs in ("hierarchy", "comparison") and "risks" in address.parameters:
        back = go_button("Show the study's own risks", {"risks": None}, "quiet")
        return [notice([update_note(address.cut), " ", back], "warn updated"), page.layout(address)]
    return page.layout(address)


def render(route: Any, refreshed: Any, pathname: str, search: str) -> tuple[Component, str, bool]:
    address = Address.parse(pathname, search)
    title = ""
    try:
        library.start_example(address.parameters.get("study", ""))
        title = address.study.title if "study" in address.parameters else ""
        body = _body(address)
    except UserError as error:
        start = Address(address.page, {"study": address.parameters["study"]} if title else {})
        way_out = dcc.Link("Start again", href=start.href(None if title else "studies"))
        body = html.Div(
            [html.H1("This cannot be shown"), notice([str(error), " ", way_out], "bad")]
        )
    # A new key makes React build the page afresh, so no control keeps the last page's state.
    return html.Div(body, key=f"{route}{refreshed}"), title, not title


def register(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("cutline", "route"),
        Output("route", "data"),
        Output({"tab": ALL}, "href"),
        Output({"tab": ALL}, "className"),
        Input("url", "pathname"),
        Input("url", "search"),
        State("routing", "data"),
        State("route", "data"),
    )
    app.callback(
        Output("page", "children"),
        Output("study-title", "children"),
        Output("tabs", "hidden"),
        Input("route", "data"),
        Input("refresh", "data"),
        *URL,
        prevent_initial_call=True,
    )(render)
    for page in all_pages().values():
        if page.register:
            page.register(app)
