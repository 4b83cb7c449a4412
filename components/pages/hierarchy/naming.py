"""Saving views and naming clusters."""

from dataclasses import replace
from typing import Any
from uuid import uuid4

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.studies import names
from components.pages.hierarchy.screen import LOOK
from components.server.address import Address, view_parameters
from components.server.settings import current_settings, require_writable
from components.widgets.controls import menu
from components.widgets.text import icon


def _field(name: str, label: str, value: str = "") -> Component:
    field = dmc.TextInput(id=f"{name}-name", label=label, value=value, size="xs", debounce=True)
    save = html.Button("Save", id=f"{name}-save", className="button primary")
    return html.Div([field, save], className="row naming")


def cluster_name_menu(node: int, name: str) -> Component | None:
    if current_settings().read_only:
        return None
    return menu(
        "Name", _field("cluster", f"A name for cluster {node}", name), dcc.Store("named", data=node)
    )


def views_menu(address: Address) -> Component:
    writable = not current_settings().read_only
    items = []
    stored = names.read_names(address.study)
    for name, view in stored.views.items():
        look = {each: stored.looks.get(name, {}).get(each) for each in LOOK}
        link = dcc.Link(name, href=address.href(**view_parameters(view) | look))
        forget = html.Button(
            "Remove", id={"forget-view": name}, className="save", **{"aria-label": f"Remove {name}"}
        )
        items.append(html.Div([link, forget if writable else None], className="row saved-view"))
    return menu(
        [icon("bookmark"), "Views"],
        *(items or [html.Span("No view has been saved.", className="muted")]),
        _field("view", "Save this view as") if writable else None,
    )


def editable(pressed: Any, search: str) -> Address:
    if not pressed:
        raise PreventUpdate
    require_writable()
    return Address.parse("hierarchy", search)


def save_view(clicks: int, submits: int, name: str, search: str) -> str:
    address = editable(clicks or submits, search)
    cut = address.cut
    view = replace(address.view, criterion=cut.hierarchy.name, best=False)
    look = {each: value for each, value in address.parameters.items() if each in LOOK}
    view = view if view.cut else replace(view, clusters=cut.clusters)
    names.save_view(address.study, name, view, look)
    return uuid4().hex


def forget_view(clicks: list[int], search: str) -> str:
    names.forget_view(editable(any(clicks), search).study, ctx.triggered_id["forget-view"])
    return uuid4().hex


def name_cluster(clicks: int, submits: int, name: str, node: int, search: str) -> str:
    address = editable(clicks or submits, search)
    names.name_cluster(address.study, address.cut.hierarchy.name, int(node), name)
    return uuid4().hex


def _on_saving(name: str) -> list[Any]:
    field = f"{name}-name"
    return [Input(f"{name}-save", "n_clicks"), Input(field, "n_submit"), State(field, "value")]


def register(app: Dash) -> None:
    for callback, inputs in (
        (save_view, _on_saving("view")),
        (forget_view, [Input({"forget-view": ALL}, "n_clicks")]),
        (name_cluster, [*_on_saving("cluster"), State("named", "data")]),
    ):
        redraw = Output("refresh", "data", allow_duplicate=True)
        app.callback(redraw, *inputs, State("url", "search"), prevent_initial_call=True)(callback)
