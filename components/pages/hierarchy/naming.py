"""Saving views and naming clusters."""

from dataclasses import replace

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, dcc, html
from dash.development.base_component import Component

from analytics.studies import names
from components.pages.hierarchy.screen import LOOK, UNEDITED
from components.server.address import Address, view_parameters
from components.server.library import hides_second_cohorts
from components.server.settings import current_settings
from components.widgets import ui
from components.widgets.callbacks import action, redraw_page


def _field(name: str, label: str, value: str = "") -> Component:
    field = dmc.TextInput(id=f"{name}-name", label=label, value=value, size="xs", debounce=True)
    return ui.div("row naming", field, ui.button("Save", "primary", id=f"{name}-save"))


def _on_saving(name: str) -> list[Input | State]:
    field = f"{name}-name"
    return [Input(f"{name}-save", "n_clicks"), Input(field, "n_submit"), State(field, "value")]


def cluster_name_menu(node: int, name: str) -> Component | None:
    field = _field("cluster", f"A name for cluster {node}", name)
    menu = ui.menu("Name", field, dcc.Store("named", data=node))
    return None if current_settings().read_only else menu


@action(*_on_saving("cluster"), State("named", "data"))
def name_cluster(address: Address, name: str, node: int) -> None:
    names.name_cluster(address.study, address.cut.hierarchy.name, int(node), name)
    redraw_page()


def views_menu(address: Address) -> Component:
    writable, stored, items = not current_settings().read_only, names.read_names(address.study), []
    for name, view in stored.views.items():
        if view.risks and hides_second_cohorts(address.study):
            continue  # It is named after that cohort's file, unless somebody chose otherwise.
        look = {each: stored.looks.get(name, {}).get(each) for each in LOOK}
        link = dcc.Link(name, href=address.href(**UNEDITED | view_parameters(view) | look))
        forget = ui.minor_button("Remove", f"Remove {name}", id={"forget-view": name})
        items.append(ui.div("row saved-view", link, forget if writable else None))
    return ui.menu(
        [ui.icon("bookmark"), "Views"],
        *(items or [html.Span("No view has been saved.", className="muted")]),
        _field("view", "Save this view as") if writable else None,
    )


@action(*_on_saving("view"))
def save_view(address: Address, name: str) -> None:
    view = replace(address.view, criterion=address.cut.hierarchy.name, best=False)
    look = {each: value for each, value in address.parameters.items() if each in LOOK}
    view = view if view.cut else replace(view, clusters=address.cut.clusters)
    names.save_view(address.study, name, view, look)
    redraw_page()


@action(Input({"forget-view": ALL}, "n_clicks"))
def forget_view(address: Address) -> None:
    names.forget_view(address.study, ctx.triggered_id["forget-view"])
    redraw_page()
