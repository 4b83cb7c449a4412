"""New study: from a file to a study that is being fitted."""

from typing import Any

from dash import Input, Output, dcc, html, no_update
from dash.development.base_component import Component

from analytics.wording import counted
from components.pages import Page
from components.pages.new_study import fields
from components.pages.new_study.columns import columns_card
from components.pages.new_study.options import options_card
from components.pages.new_study.outcomes import outcome_card
from components.pages.new_study.source import source_card
from components.pages.new_study.state.draft import Draft
from components.pages.new_study.summary import summary_card
from components.server import library
from components.server.address import Address
from components.server.settings import current_workspace, require_writable
from components.widgets import ui
from components.widgets.callbacks import action, navigate, redraw_page
from components.widgets.upload import drop_zone, find_upload


def find_draft(token: str) -> Draft:
    return Draft(current_workspace(), find_upload(token))


def _draft(address: Address) -> Draft:
    return find_draft(address.parameters.get("draft", ""))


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
    parts = [ui.div("stack", *cards), summary_card(state)]
    return [ui.answer(title, detail), fields.live(parts, saved.applied, "form-body")]


def file_zone() -> list[Component]:
    """Where a new study begins."""
    needs = ui.method(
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
    return ui.div("stack narrow beginning", ui.answer(title, detail), *file_zone())


def layout(address: Address) -> Component:
    require_writable()
    if "draft" not in address.parameters:
        return _beginning(address)
    body = ui.div("stack", *form(_draft(address)), id="form")
    return ui.div("form", dcc.Store(id="form-edits"), body, data_edits="form-edits")


# The output only marks the note as loading, which is what shows it.
@action(Output("form-reading", "children"), Input("form-file", "data"))
def begin(address: Address, token: str) -> Any:
    Draft.begin(current_workspace(), find_upload(token), address.get("like", library.find_study))
    navigate(f"new?draft={token}")
    return no_update


@action(Output("form", "children"), Input("form-edits", "data"))
def edit(address: Address, sent: dict[str, Any]) -> Any:
    draft = _draft(address)
    if sent["edits"][-1]["do"] == "discard":
        draft.discard()
        navigate("studies", replace=True)
    elif study := draft.apply(sent["tab"], sent["edits"]):
        library.start_stages(study)
        navigate(f"hierarchy?study={study.path.name}", replace=True)
    else:
        return form(draft)
    return no_update


@action(Input("form-codes", "data"))
def take_codes(address: Address, token: str) -> None:
    _draft(address).use_codes(find_upload(token))
    redraw_page()


@action(Input("form-spec", "data"))
def take_spec(address: Address, token: str) -> None:
    _draft(address).use_spec(find_upload(token))
    redraw_page()


@action(Input("form-replace", "data"))
def take_replacement(address: Address, token: str) -> None:
    _draft(address).use_file(find_upload(token))
    navigate(f"new?draft={token}", replace=True)


PAGE = Page("new", "New study", layout)
