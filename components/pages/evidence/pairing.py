"""The form that says which of a second file's columns is which."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.apply import second_cohort as external
from analytics.apply.new_files import External
from analytics.cohort.model import Kind
from analytics.errors import UserError
from analytics.files import write_whole
from analytics.intake.matching import Lacking
from analytics.intake.questions import Question
from analytics.intake.reading.table import Table
from analytics.studies.creation import prepared
from analytics.studies.spec import BadSetting, Spec, make_spec, spec_values
from analytics.wording import counted
from components.pages.evidence import offers
from components.pages.new_study.fields import BANDS_HINT, Controls, fields, live, named, select
from components.pages.new_study.outcomes import outcome_fields
from components.pages.new_study.questions import problem_notice
from components.pages.new_study.rules import only_these
from components.pages.new_study.state.edits import edited
from components.pages.new_study.state.review import Review, completed, guess_columns
from components.pages.new_study.state.survey import propose
from components.server.address import Address
from components.widgets.navigation import navigate
from components.widgets.text import notice
from components.widgets.upload import find_upload

_FORM = "form.json"


@dataclass
class Form:
    """Kept beside the upload, which the URL names, so that it outlasts a change of cut.

    `values` are the second file's spec, and `applied` counts each browser tab's edits.
    """

    token: str
    values: dict[str, Any]
    pairs: dict[str, str] = field(default_factory=dict)
    applied: dict[str, int] = field(default_factory=dict)

    @classmethod
    def find(cls, address: Address) -> "Form":
        upload = find_upload(address.parameters.get("upload", ""))
        return cls(**json.loads((upload.path / _FORM).read_bytes()))

    def save(self) -> None:
        write_whole(find_upload(self.token).path / _FORM, json.dumps(asdict(self)))

    def table(self) -> Table:
        return prepared(find_upload(self.token).table(self.values.get("sheet")), Spec())

    def edit(self, address: Address, do: str, **arguments: Any) -> None:
        if do == "sheet":
            fresh = _start(self.token, address, arguments["value"])
            self.values, self.pairs = fresh.values, {}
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
        yield state.text(
            f"Cut {found} into bands at", ("columns", found, "bands"), "20 50", hint=BANDS_HINT
        )


def _read(form: Form, address: Address) -> External:
    spec = completed(form.values, has_codes=False)
    return external.read_second_cohort(address.cut, form.table(), spec, form.pairs)


def _status(
    form: Form, address: Address, pairings: list[external.Pairing]
) -> tuple[list[Any], UserError | None]:
    """What is still open, or else what was read; and what keeps the test from running."""
    asked = [pairing.question for pairing in pairings if pairing.question]
    parts = [problem_notice(question) for question in asked]
    try:
        second = _read(form, address)
    except Lacking as problem:
        return [*parts, problem_notice(problem), offers.refit_button("second-refit")], problem
    except UserError as problem:
        again = isinstance(problem, Question) and any(q.key == problem.key for q in asked)
        return parts + ([] if again else [problem_notice(problem)]), problem
    patients, events = len(second.cohort), int(second.cohort.outcome.event.sum())
    read = f"{counted(patients, 'patient')} with {counted(events, 'event')}."
    return [*parts, notice(" ".join((read, *second.notes)), "good")], None


def _draw(form: Form, address: Address) -> Component:
    table, columns_only = form.table(), {**form.values, "outcomes": [], "where": []}
    try:
        spec = make_spec(columns_only)
    except BadSetting:  # `_status` names it, beside the field that it was typed in.
        spec = Spec()
    pairings = external.review_pairs(address.cut, table, spec, form.pairs)
    status, problem = _status(form, address, pairings)
    review = Review(guess_columns(table, [columns_only], None), None, None, problem)
    state = Controls(form.values, table, review, None)
    form.save()
    sheet = select("Sheet", {"do": "sheet"}, named(table.sheets), state.at("sheet"))
    groups = address.cut.grouping.plural
    parts = [
        fields(sheet) if len(table.sheets) > 1 else None,
        html.H3("The outcome"),
        *outcome_fields(state, ("outcomes", 0), codes=False),
        *([html.H3("Only these patients"), *only_these(state)] if state.at("where") else []),
        html.H3(f"The risk factors (* needed for these {groups})"),
        fields(*(field for each in pairings for field in _pair_fields(state, each))),
        *status,
        html.Button(
            f"Test the {groups}",
            id="second-run",
            className="button primary",
            disabled=bool(problem),
        ),
    ]
    return live(parts, form.applied, "stack")


def _start(token: str, address: Address, sheet: str | None = None) -> Form:
    table = find_upload(token).table(sheet)
    values = external.starting_values(address.study, table) | ({"sheet": sheet} if sheet else {})
    # An outcome from diagnosis codes would need a further file.
    if "outcomes" not in values or address.study.spec.outcomes[0].code_tables:
        values["outcomes"] = spec_values(propose(table)).get("outcomes", [{}])
    return Form(token, values)


def open_form(address: Address) -> Component | None:
    """Nothing, unless the URL names an upload that is still here."""
    try:
        body = html.Div(_draw(Form.find(address), address), id="second-form")
    except (UserError, FileNotFoundError):
        return None
    store = dcc.Store(id="second-edits")
    return html.Div([store, body], className="form", **{"data-edits": store.id})


def _go(address: Address, **changes: str | None) -> None:
    """Leave the address and its upload behind."""
    with suppress(UserError):
        find_upload(address.parameters.get("upload", "")).discard()
    set_props("url", {"search": f"?{address.href(None, **changes).partition('?')[2]}"})


def uploaded(token: str, pathname: str, search: str) -> None:
    if not token:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    try:
        _draw(_start(token, address), address)
    except UserError:
        find_upload(token).discard()
        raise
    _go(address, upload=token)


def changed(sent: dict[str, Any] | None, pathname: str, search: str) -> Component:
    if not sent:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    form = Form.find(address)
    for edit in sent["edits"][form.applied.get(sent["tab"], 0) :]:
        form.edit(address, **edit)
    form.applied[sent["tab"]] = len(sent["edits"])
    return _draw(form, address)


def run(clicks: int, pathname: str, search: str) -> None:
    if not clicks:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    form = Form.find(address)
    name = external.cohort_name(find_upload(form.token).name)
    _go(
        address, second=external.keep_cohort(address.study, name, _read(form, address)), upload=None
    )


def refit(clicks: int, pathname: str, search: str) -> None:
    """The upload and its form go along to the new study."""
    if not clicks:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    form = Form.find(address)
    try:
        _read(form, address)
    except Lacking as error:
        study = offers.start_refit(address.study, error)
        form.pairs = {k: v for k, v in form.pairs.items() if k in study.intake().recipe.sources}
        form.save()
        navigate(offers.second_page(study, upload=form.token))


def register(app: Dash) -> None:
    url = State("url", "pathname"), State("url", "search")
    later: dict[str, Any] = {"prevent_initial_call": True}
    app.callback(Input("second-file", "data"), *url, **later)(uploaded)
    form = Output("second-form", "children")
    app.callback(form, Input("second-edits", "data"), *url, **later)(changed)
    app.callback(Input("second-refit", "n_clicks"), *url, **later)(refit)
    busy = [(Output("second-run", "disabled"), True, False)]
    app.callback(Input("second-run", "n_clicks"), *url, running=busy, **later)(run)
