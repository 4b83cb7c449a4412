"""Putting another file's patients into the clusters, and seeing who changed cluster."""

from typing import Any

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.apply.kmeans import Assigned, assign_table, read_centres
from analytics.errors import UserError
from analytics.wording import counted
from components.pages.kmeans.chosen import chosen
from components.pages.kmeans.clusters import numbers_table
from components.server.address import Address
from components.tables import kmeans as tables
from components.tables.spreadsheets import csv_text
from components.text.kmeans import moves_reading
from components.widgets.job import redraw_page
from components.widgets.navigation import URL
from components.widgets.tables import table_downloads
from components.widgets.text import card, notice, small
from components.widgets.upload import drop_zone, find_upload, forget_uploads

_CHOICES = (("kmeans-file", "data"), ("kmeans-centres", "data"), ("kmeans-z-scores", "checked"))


def layout() -> Component:
    patients = drop_zone("kmeans-file", "Patients to assign")
    centres = [
        drop_zone(
            "kmeans-centres",
            "Your own centres (optional)",
            "A row for each cluster, and a column for each variable",
        ),
        html.Div(
            [
                dmc.Checkbox(label="My centres are z-scores", id="kmeans-z-scores", checked=False),
                html.Div(
                    [html.Span("This study's centres:"), table_downloads("centres")],
                    className="row muted small",
                ),
            ],
            className="kmeans-foot",
        ),
    ]
    return card(
        "Assign another file",
        html.P(
            "Each patient goes to the nearest centre. If the file is a later visit of the same "
            "patients, with their ids, you also see who changed cluster.",
            className="muted",
        ),
        html.Div([patients, html.Div(centres)], className="columns"),
        html.Div(id="kmeans-assigned", role="status"),
        dcc.Download(id="kmeans-download"),
    )


def _assign(address: Address, file: str, centres: str | None, z_scores: bool) -> Assigned:
    study = address.study
    own = read_centres(study, find_upload(centres).table(), z_scores) if centres else None
    return assign_table(study, find_upload(file).table(), chosen(address)[1].k, own)


def _result(assigned: Assigned, whose: str) -> list[Any]:
    moves = assigned.moves()
    shown = [numbers_table(tables.assigned_table(assigned), "Assigned patients")]
    if moves.any():
        crossed = tables.cross_table_text(moves, "In the study", "Now", assigned.names)
        shown.append(numbers_table(crossed, "Who changed cluster"))
    placed = f"{counted(int(assigned.sizes.sum()), 'patient')} assigned to {whose} centres."
    return [
        html.P([html.Strong(placed), " ", moves_reading(moves, assigned.moves(True))]),
        *(small(note) for note in assigned.notes),
        html.Div(shown, className="columns"),
    ]


def show(
    file: str | None, centres: str | None, z_scores: bool, k: int, pathname: str, search: str
) -> list[Any]:
    if not (file or centres):
        raise PreventUpdate
    buttons = [html.Button("Remove the files", id="kmeans-forget", className="button")]
    try:
        if file:
            assigned = _assign(Address.parse(pathname, search), file, centres, z_scores)
            parts = _result(assigned, "your" if centres else f"this study's {k}")
            label = "Download each patient's cluster"
            buttons.insert(0, html.Button(label, id="kmeans-save", className="button primary"))
        else:
            parts = [notice("Now add the patients to assign.")]
    except UserError as error:
        parts = [notice(str(error), "bad")]
    return [html.Div([*parts, html.Div(buttons, className="row")], className="stack")]


def download(
    clicks: int | None, file: str, centres: str | None, z_scores: bool, *where: str
) -> dict[str, Any]:
    if not clicks:
        raise PreventUpdate
    address = Address.parse(*where)
    frame = _assign(address, file, centres, z_scores).frame()
    marked = address.study.spec.marked(frame, "study_data")
    return dcc.send_bytes(csv_text(marked).encode("utf-8-sig"), "assigned-clusters.csv")


def forget(clicks: int | None, *tokens: str | None) -> None:
    if clicks:
        redraw_page()
        forget_uploads(*tokens)


def register(app: Dash) -> None:
    states = [State(*choice) for choice in _CHOICES]
    app.callback(
        Output("kmeans-assigned", "children"),
        *(Input(*choice) for choice in _CHOICES),
        Input("kmeans-k", "data"),
        *URL,
        prevent_initial_call=True,
    )(show)
    app.callback(
        Output("kmeans-download", "data"),
        Input("kmeans-save", "n_clicks"),
        *states,
        *URL,
        prevent_initial_call=True,
    )(download)
    app.callback(Input("kmeans-forget", "n_clicks"), *states[:2], prevent_initial_call=True)(forget)
