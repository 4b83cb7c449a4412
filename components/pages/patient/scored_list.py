"""A list of patients in, and the same rows out with their group and risks."""

from dash import ALL, Input, Output, html
from dash.development.base_component import Component

from analytics.apply.scoring import score_table
from analytics.errors import UserError
from analytics.hierarchy.prediction import factors_needed
from analytics.studies.views import StudyView
from analytics.wording import counted, quoted
from components.server.address import Address
from components.tables.spreadsheets import XLSX_ROWS
from components.widgets import ui
from components.widgets.callbacks import action
from components.widgets.upload import drop_zone, find_upload


def list_card(cut: StudyView) -> Component:
    factors = factors_needed(cut, cut.grouping)
    sources = cut.study.intake().recipe.sources_of(factor.name for factor in factors)
    needs = f"It needs {quoted((s.name for s in sources), 12)}, as in the study's own file."
    if cut.stage.smooth:
        needs += " An individual risk needs the other risk factors too."
    return ui.card(
        "Score a list",
        drop_zone("patient-list", "Choose or drop a file of patients"),
        html.Div(id="patient-scored", className="stack", role="status"),
        ui.small(needs) if sources else None,
        className="patient-list",
    )


def _download(address: Address, token: str, kind: str, label: str) -> Component:
    """The rows go by a route, not through the page."""
    href = address.href(f"export/scored.{kind}", upload=token)
    words = [ui.icon("download"), label]
    return html.A(words, id={"scored": kind}, href=href, download="", className="button")


@action(Output("patient-scored", "children"), Input("patient-list", "data"))
def check(address: Address, token: str) -> list[Component]:
    """Scores the list, to say what is wrong with it before the download does it again."""
    upload = find_upload(token)
    try:
        scored = score_table(address.cut, upload.table())
    except UserError as error:
        upload.discard()
        return [ui.notice(str(error), "bad")]
    kinds = {"csv": "CSV"} | ({"xlsx": "Excel"} if len(scored.frame) <= XLSX_ROWS else {})
    links = [_download(address, token, kind, label) for kind, label in kinds.items()]
    done = html.Strong(f"{counted(len(scored.frame), 'row')} scored")
    return [ui.div("row", done, *links), *(ui.notice(note, "warn") for note in scored.notes)]


@action(
    Output("patient-scored", "children", allow_duplicate=True), Input({"scored": ALL}, "n_clicks")
)
def downloaded(address: Address) -> Component:
    return ui.notice("Downloading. Cutline keeps no copy of the list.", "good")
