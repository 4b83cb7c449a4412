"""The frame around every page: header, tabs, routing and messages."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, dcc, html
from dash.development.base_component import Component

from analytics.errors import UserError
from components.pages import cohort, evidence, hierarchy, kmeans, new_study, patient, studies
from components.server import library
from components.server.address import SHARED_PARAMETERS, Address
from components.text.risks import update_note
from components.widgets import ui
from components.widgets.callbacks import PAGE_STORE, callback, in_browser
from components.widgets.job import waiting

PAGES = {
    module.PAGE.path: module.PAGE
    for module in (studies, new_study, cohort, hierarchy, kmeans, evidence, patient)
}
_SHADES = "#eef3fc #dbe5f8 #b5c9f0 #8dabe8 #6a91e0 #3f6cc9 #2b56ad #234893 #1d3b79 #162d5d"
_THEME = {
    "primaryColor": "cutline",
    "primaryShade": 6,
    "defaultRadius": "md",
    "fontFamily": "var(--font)",
    "colors": {"cutline": _SHADES.split()},
}


def tab_icon(assets: Path) -> str:
    """Inline and a bitmap, since a browser loads the icon again whenever the URL changes."""
    logo = b64encode((assets / "icons" / "tab.png").read_bytes()).decode()
    return f'<link rel="icon" href="data:image/png;base64,{logo}">'


def layout() -> Component:
    tabs = [dcc.Link(p.title, href=p.path, id={"tab": p.path}) for p in PAGES.values() if p.needs]
    theme = {"title": "Light or dark", "aria_label": "Switch between light and dark"}
    header = [
        dcc.Link([ui.icon("logo"), "Cutline"], href="studies", className="brand", title="Studies"),
        html.Span(id="study-title", className="study-title"),
        html.Nav(tabs, id="tabs", hidden=True, **{"aria-label": "Pages of this study"}),
        ui.button(ui.icon("theme"), "quiet", data_action="theme", **theme),
    ]
    unreachable = ui.div(
        "card waiting",
        html.H2("Cutline cannot be reached"),
        html.P("This page has been cleared, since what it showed may be out of date."),
        ui.muted(
            "Start Cutline again, or check your connection. The page then comes back by itself. "
            "If it does not, open the link that Cutline prints when it starts."
        ),
    )
    routing = {"live": {p.path: p.live for p in PAGES.values()}, "shared": SHARED_PARAMETERS}
    parts = [
        dcc.Location(id="url", refresh=False),
        dcc.Store(id="routing", data=routing),
        *(dcc.Store(id=name) for name in ("route", "navigation", PAGE_STORE)),
        html.Header(header, className="top"),
        html.Main(id="page"),
        html.Div(unreachable, id="unreachable", role="alert"),
        html.Div(id="message", className="message", role="alert"),
    ]
    return dmc.MantineProvider(parts, theme=_THEME, defaultColorScheme="auto")


def _body(address: Address) -> Component | list[Component]:
    page = PAGES.get(address.page)
    if page is None:
        raise UserError("There is no such page.")
    if page.needs and not address.study.has(page.needs):
        return waiting(address, page.needs)
    if page.needs in ("hierarchy", "comparison") and "risks" in address.parameters:
        back = ui.go("Show the study's own risks", {"risks": None}, "quiet")
        updated = ui.notice([update_note(address.cut), " ", back], "warn updated")
        return [updated, page.layout(address)]
    return page.layout(address)


in_browser("cutline.navigate", Input("navigation", "data"), prevent_initial_call=True)
in_browser(
    "cutline.route",
    Output("route", "data"),
    Output({"tab": ALL}, "href"),
    Output({"tab": ALL}, "className"),
    Input("url", "pathname"),
    Input("url", "search"),
    State("routing", "data"),
    State("route", "data"),
)


@callback(
    Output("page", "children"),
    Output("study-title", "children"),
    Output("tabs", "hidden"),
    Input("route", "data"),
    Input(PAGE_STORE, "data"),
)
def render(address: Address, route: Any, refreshed: Any) -> tuple[Component, str, bool]:
    title = ""
    try:
        library.start_example(address.parameters.get("study", ""))
        title = address.study.title if "study" in address.parameters else ""
        body = _body(address)
    except UserError as error:
        start = Address(address.page, {"study": address.parameters["study"]} if title else {})
        way_out = dcc.Link("Start again", href=start.href(None if title else "studies"))
        body = [html.H1("This cannot be shown"), ui.notice([str(error), " ", way_out], "bad")]
    # A new key makes React build the page afresh, so no control keeps the last page's state.
    return html.Div(body, key=f"{route}{refreshed}"), title, not title
