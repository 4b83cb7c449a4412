"""A list of patients in, and the same rows out with their group and risks."""

from typing import Any

from dash import ALL, Dash, Input, Output, ctx, html, no_update
from dash.development.base_component import Component

from analytics.apply.scoring import score_table
from analytics.errors import UserError
from analytics.hierarchy.prediction import factors_needed
from analytics.wording import counted, quoted
from components.server.address import Address
from components.tables.spreadsheets import XLSX_ROWS
from components.widgets.navigation import URL
from components.widgets.text import card, icon, notice, small
from components.widgets.upload import drop_zone, find_upload


def list_card(address: Address) -> Component:
    factors = factors_needed(address.cut, address.cut.grouping)
    sources = address.study.intake().recipe.sources_of(factor.name for factor in factors)
    needs = f"It needs {quoted((s.name for s in sources), 12)}, as in the study's own file."
    if address.hierarchies.smooth:
        needs += " An individual risk needs the other risk factors too."
    return card(
        "Score a list",
        drop_zone("patient-list", "Choose or drop a file of patients"),
        html.Div(id="patient-scored", className="stack", role="status"),
        small(needs) if sources else None,
        className="patient-list",
    )


def _download(address: Address, token: str, kind: str, label: str) -> Component:
    """The rows go by a route, not through the page."""
    href = address.href(f"export/scored.{kind}", upload=token)
    return html.A(
        [icon("download"), label], id={"scored": kind}, href=href, download="", className="button"
    )


def check(token: str, pathname: str, search: str) -> list[Component]:
    """Scores the list, to say what is wrong with it before the download does it again."""
    address, upload = Address.parse(pathname, search), find_upload(token)
    try:
        scored = score_table(address.cut, upload.table())
    except UserError as error:
        upload.discard()
        return [notice(str(error), "bad")]
    kinds = {"csv": "CSV"} | ({"xlsx": "Excel"} if len(scored.frame) <= XLSX_ROWS else {})
    links = [_download(address, token, kind, label) for kind, label in kinds.items()]
    return [
        html.Div(
            [html.Strong(f"{counted(len(scored.frame), 'row')} scored"), *links], className="row"
        ),
        *(notice(note, "warn") for note in scored.notes),
    ]


def downloaded(clicks: list[int | None]) -> Any:
    done = notice("Downloading. Cutline keeps no copy of the list.", "good")
    return done if ctx.triggered_id and any(clicks) else no_update


def register(app: Dash) -> None:
    app.callback(
        Output("patient-scored", "children"),
        Input("patient-list", "data"),
        *URL,
        prevent_initial_call=True,
    )(check)
    app.callback(
        Output("patient-scored", "children", allow_duplicate=True),
        Input({"scored": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )(downloaded)
