"""Putting another file's patients into the clusters, and seeing who changed cluster."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.apply.kmeans import Assigned, assign_table, read_centres
from analytics.errors import UserError
from analytics.wording import counted
from components.pages.kmeans.clusters import chosen
from components.server.address import Address
from components.tables import kmeans as tables
from components.tables.spreadsheets import csv_text
from components.text.kmeans import moves_reading
from components.widgets import ui
from components.widgets.callbacks import action, callback, redraw_page
from components.widgets.upload import drop_zone, find_upload, forget_uploads

_CHOICES = (("kmeans-file", "data"), ("kmeans-centres", "data"), ("kmeans-z-scores", "checked"))
_CHOSEN = [State(*choice) for choice in _CHOICES]


def layout() -> Component:
    shape = "A row for each cluster, and a column for each variable"
    z_scores = dmc.Checkbox(label="My centres are z-scores", id="kmeans-z-scores", checked=False)
    own = ui.div("row muted small", html.Span("This study's centres:"), ui.downloads("centres"))
    centres = [
        drop_zone("kmeans-centres", "Your own centres (optional)", shape),
        ui.div("kmeans-foot", z_scores, own),
    ]
    return ui.card(
        "Assign another file",
        ui.muted(
            "Each patient goes to the nearest centre. If the file is a later visit of the same "
            "patients, with their ids, you also see who changed cluster."
        ),
        ui.div("columns", drop_zone("kmeans-file", "Patients to assign"), html.Div(centres)),
        html.Div(id="kmeans-assigned", role="status"),
        dcc.Download(id="kmeans-download"),
    )


def _assign(address: Address, file: str, centres: str | None, z_scores: bool) -> Assigned:
    study = address.study
    own = read_centres(study, find_upload(centres).table(), z_scores) if centres else None
    return assign_table(study, find_upload(file).table(), chosen(address)[1].k, own)


def _result(assigned: Assigned, whose: str) -> list[Any]:
    moves = assigned.moves()
    shown = [ui.table(tables.assigned_table(assigned), "Assigned patients")]
    if moves.any():
        crossed = tables.cross_table_text(moves, "In the study", "Now", assigned.names)
        shown.append(ui.table(crossed, "Who changed cluster"))
    placed = f"{counted(int(assigned.sizes.sum()), 'patient')} assigned to {whose} centres."
    return [
        html.P([html.Strong(placed), " ", moves_reading(moves, assigned.moves(True))]),
        *map(ui.small, assigned.notes),
        ui.div("columns", *shown),
    ]


@callback(
    Output("kmeans-assigned", "children"),
    *(Input(*choice) for choice in _CHOICES),
    Input("kmeans-k", "data"),
)
def show(address: Address, file: str, centres: str | None, z_scores: bool, k: int) -> Component:
    if not (file or centres):
        raise PreventUpdate
    parts, save = [ui.notice("Now add the patients to assign.")], None
    try:
        if file:
            assigned = _assign(address, file, centres, z_scores)
            parts = _result(assigned, "your" if centres else f"this study's {k}")
            save = ui.button("Download each patient's cluster", "primary", id="kmeans-save")
    except UserError as error:
        parts = [ui.notice(str(error), "bad")]
    remove = ui.button("Remove the files", id="kmeans-forget")
    return ui.div("stack", *parts, ui.div("row", save, remove))


@action(Output("kmeans-download", "data"), Input("kmeans-save", "n_clicks"), *_CHOSEN)
def download(address: Address, file: str, centres: str | None, z_scores: bool) -> dict[str, Any]:
    frame = _assign(address, file, centres, z_scores).frame()
    marked = address.study.spec.marked(frame, "study_data")
    return dcc.send_bytes(csv_text(marked).encode("utf-8-sig"), "assigned-clusters.csv")


@action(Input("kmeans-forget", "n_clicks"), *_CHOSEN[:2])
def forget(address: Address, *tokens: str | None) -> None:
    redraw_page()
    forget_uploads(*tokens)
