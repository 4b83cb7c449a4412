"""New study: from a file to a study that is being fitted."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from analytics.wording import counted
from components.pages.new_study import fields
from components.pages.new_study.columns import columns_card
from components.pages.new_study.options import options_card
from components.pages.new_study.outcomes import outcome_card
from components.pages.new_study.source import source_card
from components.pages.new_study.state.draft import Draft
from components.pages.new_study.summary import summary_card
from components.pages.page import Page
from components.server import library
from components.server.address import Address
from components.server.settings import current_workspace, require_writable
from components.widgets.job import redraw_page
from components.widgets.navigation import navigate
from components.widgets.text import answer, method
from components.widgets.upload import drop_zone, find_upload


def find_draft(token: str) -> Draft:
    return Draft(current_workspace(), find_upload(token))


def _draft(search: str) -> Draft:
    return find_draft(Address.parse("new", search).parameters.get("draft", ""))


def form(draft: Draft) -> list[Component]:
    saved = draft.form
    state = fields.FormState(
        saved.values, draft.table(saved), draft.review(saved), draft.codes(saved), draft, saved
    )
    size = f"{counted(len(state.table), 'row')} and {counted(len(state.table.columns), 'column')}"
    if saved.refit:
        title = f"Refit {draft.upload.name}"
        detail = (
            "This makes a new study, and the earlier one stays. Identifiers, unused dates and "
            "unticked columns were not kept: to use them, replace the file."
        )
    else:
        title = f"New study from {draft.upload.name}"
        detail = f"{size}. Check what Cutline has guessed, then press Start."
    cards = [source_card(state), outcome_card(state), columns_card(state), options_card(state)]
    parts = [html.Div(cards, className="stack"), summary_card(state)]
    return [answer(title, detail), fields.live(parts, saved.applied, "form-body")]


def file_zone() -> list[Component]:
    """Where a new study begins."""
    needs = method(
        "One row for each patient, under a row of column names. One column says how long each "
        "patient was followed, and another whether the event happened; dates work too. The other "
        "columns are what was known at the start: age, measurements, diagnoses.",
        "Empty cells are fine, and nothing needs cleaning up first. Where Cutline is unsure, it "
        "asks. Names and other direct identifiers are not stored with the study.",
        title="What the file should hold",
    )
    zone = drop_zone("form-file", "Choose or drop a file of patients")
    return [zone, html.P("Reading the file…", id="form-reading"), needs]


def _beginning(address: Address) -> Component:
    like = address.get("like", library.find_study)
    title = f"Refit {like.title}" if like else "Start a study on your own cohort"
    detail = like and (
        "This study keeps no copy of its file. Choose the file again: the settings will be filled "
        "in, and the earlier study stays."
    )
    return html.Div([answer(title, detail), *file_zone()], className="stack narrow beginning")


def layout(address: Address) -> Component:
    require_writable()
    if "draft" not in address.parameters:
        return _beginning(address)
    body = html.Div(form(find_draft(address.parameters["draft"])), id="form", className="stack")
    return html.Div(
        [dcc.Store(id="form-edits"), body], className="form", **{"data-edits": "form-edits"}
    )


def begin(token: str | None, search: str) -> Any:
    if token:
        upload = find_upload(token)
        like = Address.parse("new", search).get("like", library.find_study)
        Draft.begin(current_workspace(), upload, like)
        navigate(f"new?draft={token}")
    return no_update


def edit(sent: dict[str, Any] | None, search: str) -> Any:
    if not sent:
        return no_update
    draft = _draft(search)
    if sent["edits"][-1]["do"] == "discard":
        draft.discard()
        navigate("studies", replace=True)
    elif study := draft.apply(sent["tab"], sent["edits"]):
        library.start_stages(study)
        navigate(f"hierarchy?study={study.path.name}", replace=True)
    else:
        return form(draft)
    return no_update


def take_codes(token: str | None, search: str) -> None:
    if token:
        _draft(search).use_codes(find_upload(token))
        redraw_page()


def take_spec(token: str | None, search: str) -> None:
    if token:
        _draft(search).use_spec(find_upload(token))
        redraw_page()


def take_replacement(token: str | None, search: str) -> None:
    if token:
        _draft(search).use_file(find_upload(token))
        navigate(f"new?draft={token}", replace=True)


def register(app: Dash) -> None:
    search = State("url", "search")
    # The output only marks the note as loading, which is what shows it.
    reading, file = Output("form-reading", "children"), Input("form-file", "data")
    app.callback(reading, file, search, prevent_initial_call=True)(begin)
    zones = {"codes": take_codes, "spec": take_spec, "replace": take_replacement}
    for zone, take in zones.items():
        app.callback(Input(f"form-{zone}", "data"), search, prevent_initial_call=True)(take)
    app.callback(
        Output("form", "children"), Input("form-edits", "data"), search, prevent_initial_call=True
    )(edit)


PAGE = Page("new", "New study", layout, register=register)
