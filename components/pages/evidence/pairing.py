"""The form that pairs a second file's columns with the study's, or refits without some."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dash import Input, Output, dcc, html, set_props
from dash.development.base_component import Component
from pydantic import BaseModel

from analytics.apply import second_cohort as external
from analytics.apply.second_file import External
from analytics.cohort.model import Kind
from analytics.errors import UserError
from analytics.files import write_whole
from analytics.intake.matching import Lacking
from analytics.intake.questions import Question
from analytics.intake.reading.table import Table
from analytics.studies.folder import KEPT_TABLE
from analytics.studies.inputs import named_for
from analytics.studies.narrowing import write_narrowed
from analytics.studies.spec import BadSetting, Spec, make_spec, spec_values
from analytics.studies.store import Study
from analytics.wording import counted
from components.pages.new_study.fields import BANDS_HINT, Controls, grid, live, named, select
from components.pages.new_study.outcomes import outcome_fields
from components.pages.new_study.rules import only_these
from components.pages.new_study.source import sheet_field
from components.pages.new_study.state.draft import LONGEST_NAME
from components.pages.new_study.state.edits import edited
from components.pages.new_study.state.review import Review, completed, guess_columns
from components.pages.new_study.state.survey import propose
from components.pages.new_study.summary import problem_notice
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, current_workspace
from components.widgets import ui
from components.widgets.callbacks import action, navigate
from components.widgets.upload import find_upload

_FORM = "form.json"


class Form(BaseModel):
    """Kept beside the upload, which the URL names, so that it outlasts a change of cut.

    `values` are the second file's spec, and `applied` counts each browser tab's edits.
    """

    token: str
    values: dict[str, Any]
    pairs: dict[str, str] = {}
    applied: dict[str, int] = {}

    @classmethod
    def find(cls, address: Address) -> "Form":
        upload = find_upload(address.parameters.get("upload", ""))
        return cls.model_validate_json((upload.path / _FORM).read_bytes())

    def save(self) -> None:
        write_whole(find_upload(self.token).path / _FORM, self.model_dump_json())

    def table(self) -> Table:
        return named_for(find_upload(self.token).table(self.values.get("sheet")), Spec())

    def edit(self, address: Address, do: str, **arguments: Any) -> None:
        if do == "sheet":
            self.values, self.pairs = _start(self.token, address, arguments["value"]).values, {}
        elif do == "pair":
            self.values.get("columns", {}).pop(arguments["was"], None)
            chosen = arguments["value"] or ""
            self.pairs = {k: "" if column == chosen else column for k, column in self.pairs.items()}
            self.pairs[arguments["column"]] = chosen
        else:
            if do == "set" and arguments["key"][-1] == "time":
                self.values.pop("time_unit", None)  # It may be that of the study's own column.
            self.values = edited(self.values, do, **arguments)


def _pair_fields(state: Controls, pairing: external.Pairing) -> Iterator[Component]:
    match, table = pairing.match, state.table
    found = match.found if match.found in table.columns else None
    hint = "The paths need it" if pairing.needed and not match.found else match.how
    yield select(
        match.label + " *" * pairing.needed,
        {"do": "pair", "column": match.column, "was": found},
        named(table.columns, "Not in this file"),
        found,
        hint=hint[:1].upper() + hint[1:],
    )
    if found and pairing.has_bands and state.review.columns[found].kind is Kind.NUMBER:
        label = f"Cut {found} into bands at"
        yield state.text(label, ("columns", found, "bands"), "20 50", hint=BANDS_HINT)


def _read(form: Form, address: Address) -> External:
    spec = completed(form.values, has_codes=False)
    return external.read_second_cohort(address.cut, form.table(), spec, form.pairs)


def _status(
    form: Form, address: Address, pairings: list[external.Pairing]
) -> tuple[list[Any], External | UserError]:
    """What is still open, or else what was read; and the cohort, or what stands in its way."""
    asked = [pairing.question for pairing in pairings if pairing.question]
    parts = [problem_notice(question) for question in asked]
    try:
        second = _read(form, address)
    except Lacking as problem:
        return [*parts, problem_notice(problem), refit_button("second-refit")], problem
    except UserError as problem:
        again = isinstance(problem, Question) and any(q.key == problem.key for q in asked)
        return parts + ([] if again else [problem_notice(problem)]), problem
    patients, events = len(second.cohort), int(second.cohort.outcome.event.sum())
    read = f"{counted(patients, 'patient')} with {counted(events, 'event')}."
    return [*parts, ui.notice(" ".join((read, *second.notes)), "good")], second


def _draw(form: Form, address: Address) -> Component:
    table, columns_only = form.table(), {**form.values, "outcomes": [], "where": []}
    try:
        spec = make_spec(columns_only)
    except BadSetting:  # `_status` names it, beside the field that it was typed in.
        spec = Spec()
    pairings = external.review_pairs(address.cut, table, spec, form.pairs)
    status, read = _status(form, address, pairings)
    problem = read if isinstance(read, UserError) else None
    is_death = isinstance(read, External) and read.cohort.outcome.is_death
    review = Review(guess_columns(table, [columns_only], None), None, None, problem, is_death)
    state = Controls(form.values, table, review, None)
    form.save()
    groups = address.cut.grouping.plural
    parts = [
        grid(sheet_field(state)),
        html.H3("The outcome"),
        *outcome_fields(state, ("outcomes", 0), codes=False),
        *([html.H3("Only these patients"), *only_these(state)] if state.at("where") else []),
        html.H3(f"The risk factors (* needed for these {groups})"),
        grid(*(field for each in pairings for field in _pair_fields(state, each))),
        *status,
        ui.button(f"Test the {groups}", "primary", id="second-run", disabled=bool(problem)),
    ]
    return live(parts, form.applied, "stack")


def _start(token: str, address: Address, sheet: str | None = None) -> Form:
    table = find_upload(token).table(sheet)
    values = external.starting_values(address.study, table) | ({"sheet": sheet} if sheet else {})
    # An outcome from diagnosis codes would need a further file.
    if "outcomes" not in values or address.study.spec.outcomes[0].code_tables:
        values["outcomes"] = spec_values(propose(table)).get("outcomes", [{}])
    return Form(token=token, values=values)


def open_form(address: Address) -> Component | None:
    """Nothing, unless the URL names an upload that is still here."""
    try:
        body = html.Div(_draw(Form.find(address), address), id="second-form")
    except (UserError, FileNotFoundError):
        return None
    return ui.div("form", dcc.Store(id="second-edits"), body, data_edits="second-edits")


def _go(address: Address, **changes: str | None) -> None:
    """Leave the address and its upload behind."""
    with suppress(UserError):
        find_upload(address.parameters.get("upload", "")).discard()
    set_props("url", {"search": f"?{address.href(None, **changes).partition('?')[2]}"})


@action(Input("second-file", "data"))
def uploaded(address: Address, token: str) -> None:
    try:
        _draw(_start(token, address), address)
    except UserError:
        find_upload(token).discard()
        raise
    _go(address, upload=token)


@action(Output("second-form", "children"), Input("second-edits", "data"))
def changed(address: Address, sent: dict[str, Any]) -> Component:
    form = Form.find(address)
    for edit in sent["edits"][form.applied.get(sent["tab"], 0) :]:
        form.edit(address, **edit)
    form.applied[sent["tab"]] = len(sent["edits"])
    return _draw(form, address)


@action(Input("second-run", "n_clicks"), running=[(Output("second-run", "disabled"), True, False)])
def run(address: Address) -> None:
    form = Form.find(address)
    name = external.cohort_name(find_upload(form.token).name)
    key = external.keep_cohort(address.study, name, _read(form, address))
    _go(address, second=key, upload=None)


def refit_button(id: str) -> Component | None:
    button = ui.button("Refit on the shared risk factors", "fits", id=id)
    return None if current_settings().read_only else button


def start_refit(study: Study, lacking: Lacking) -> Study:
    """A new study of the same patients. The earlier one stays."""
    scratch, mark = current_workspace().scratch(), " (shared risk factors)"
    name = study.name.removesuffix(mark)[: LONGEST_NAME - len(mark)] + mark
    try:
        write_narrowed(study, external.columns_behind(study, lacking.variables), scratch, name)
        if (study.path / KEPT_TABLE).is_file():
            shutil.copy2(study.path / KEPT_TABLE, scratch)
        narrowed = Study.open(current_workspace().adopt(scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    library.start_stages(narrowed)
    return narrowed


def go_to_refit(study: Study, **parameters: str) -> None:
    navigate(Address("evidence", {"study": study.path.name, "on": "second"} | parameters).href())


@action(Input("second-refit", "n_clicks"))
def refit(address: Address) -> None:
    """The upload and its form go along to the new study."""
    form = Form.find(address)
    try:
        _read(form, address)
    except Lacking as error:
        study = start_refit(address.study, error)
        form.pairs = {k: v for k, v in form.pairs.items() if k in study.intake().recipe.sources}
        form.save()
        go_to_refit(study, upload=form.token)
