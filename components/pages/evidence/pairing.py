"""The form that says which of a second file's columns is which."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Dash, Input, Output, State, ctx, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.apply import second_cohort as external
from analytics.apply.new_files import External
from analytics.cohort.follow_up import PER_YEAR
from analytics.errors import UserError
from analytics.files import write_whole
from analytics.intake.questions import Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.table import Table
from analytics.studies.creation import prepared
from analytics.studies.spec import Spec, make_spec, set_value, spec_values
from analytics.wording import counted, quoted
from components.pages.new_study.state.survey import propose
from components.server.address import Address
from components.widgets.text import notice
from components.widgets.upload import find_upload

_BY_LENGTH = {"time": "Length of follow-up", "event": "Event"}
_BY_DATES = {"start": "Baseline date", "end": "Last date", "event": "Event"}
_DATED = {"event_date": "Date of the event", "death_date": "Date of death"}
_ANSWERS_TO = {
    "event": ("event_value", "competing_value", "name", "is_death"),
    "competing_event": ("competing_value",),
}
_MOST_VALUES = 12
_FORM = "form.json"


@dataclass
class Form:
    """Kept beside the upload, which the URL names, so that it outlasts a change of cut.

    `values` are the second file's spec, and `shown` the fields as drawn.
    """

    token: str
    values: dict[str, Any]
    pairs: dict[str, str] = field(default_factory=dict)
    dated: bool = False
    shown: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, address: Address) -> "Form":
        upload = find_upload(address.parameters.get("upload", ""))
        return cls(**json.loads((upload.path / _FORM).read_bytes()))

    def save(self) -> None:
        write_whole(find_upload(self.token).path / _FORM, json.dumps(asdict(self)))

    @property
    def outcome(self) -> dict[str, Any]:
        return self.values["outcomes"][0]

    def table(self) -> Table:
        return prepared(find_upload(self.token).table(self.values.get("sheet")), Spec())

    def change(self, name: str, value: Any) -> None:
        kind, *key = json.loads(name)
        if kind == "pair":
            self.values.get("columns", {}).pop(self.shown[name], None)
            self.pairs = {k: "" if column == value else column for k, column in self.pairs.items()}
            self.pairs[key[0]] = value or ""
        elif kind == "answer":
            chosen = [json.loads(each) for each in (value if isinstance(value, list) else [value])]
            for place, answer in chosen[:1]:
                several = [each[1] for each in chosen] if isinstance(value, list) else answer
                set_value(self.values, place or key, several)
        elif kind == "dated":
            self.dated, self.values["outcomes"] = value == "Dates", [{}]
        else:
            set_value(self.values, key, value or None)
            for stale in _ANSWERS_TO.get(key[-1], ()):
                self.outcome.pop(stale, None)
            if key[-1] == "time":
                self.values.pop("time_unit", None)

    def select(self, key: list[Any], label: Any, data: list[Any], value: Any, **more: Any) -> Any:
        name = json.dumps(key)
        self.shown[name] = value
        kind = dmc.MultiSelect if isinstance(value, list) else dmc.Select
        settings = {"searchable": True, "clearable": True} | more
        return kind(id={"second": name}, label=label, data=data, value=value, **settings)


def _competing_values(form: Form, table: Table) -> list[Component]:
    """Asked only where the event's column has a third value, which could be death."""
    event = form.outcome.get("event")
    cells = Cells(table, event) if event and not form.outcome.get("competing_event") else None
    if cells is None or not 2 < (~cells.blank).sum() <= _MOST_VALUES:
        return []
    data = [{"value": choice.value, "label": choice.label} for choice in cells.choices()]
    chosen = [str(value) for value in form.outcome.get("competing_value", ())]
    key = ["spec", "outcomes", 0, "competing_value"]
    return [form.select(key, "Its values that are competing events", data, chosen)]


def _outcome_fields(form: Form, table: Table) -> list[Component]:
    how = "Dates" if form.dated else "A length of time"
    labels = (
        _BY_DATES | _DATED if form.dated else _BY_LENGTH | {"competing_event": "Competing event"}
    )
    fields = [
        form.select(
            ["dated"], "Follow-up is given as", ["A length of time", "Dates"], how, clearable=False
        ),
        *(
            form.select(
                ["spec", "outcomes", 0, key],
                label,
                table.columns,
                form.outcome.get(key),
                placeholder="None",
            )
            for key, label in labels.items()
        ),
    ]
    if not form.dated:
        unit = form.values.get("time_unit")
        guess = "As its name says"
        fields.insert(
            2, form.select(["spec", "time_unit"], "Its unit", [*PER_YEAR], unit, placeholder=guess)
        )
    fields += _competing_values(form, table)
    if len(table.sheets) > 1:
        sheet = form.values.get("sheet")
        fields.insert(0, form.select(["spec", "sheet"], "Sheet", [*table.sheets], sheet))
    return fields


def _question(form: Form, question: Question) -> Component:
    if not question.key:
        return notice(question.problem, "warn")
    label = f"{question.problem} {question.ask}"
    if not question.choices:
        name = json.dumps(["spec", *question.key])
        form.shown[name] = ""
        return notice(
            dmc.TextInput(id={"second": name}, label=label, value="", debounce=True), "warn"
        )
    options = {json.dumps([c.key, c.value]): c.label for c in question.choices}
    data = [{"value": value, "label": text} for value, text in options.items()]
    nothing: list[str] | None = [] if question.several else None
    return notice(form.select(["answer", *question.key], label, data, nothing), "warn")


def _pair_field(form: Form, pairing: external.Pairing, table: Table) -> Component:
    match = pairing.match
    return form.select(
        ["pair", match.column],
        match.label,
        table.columns,
        match.found if match.found in table.columns else None,
        placeholder="Not in this file",
        withAsterisk=pairing.needed,
        description=match.how[:1].upper() + match.how[1:] or None,
        inputWrapperOrder=["label", "input", "description", "error"],
        error="These clusters need it" if pairing.needed and not match.found else None,
    )


def _read(form: Form, address: Address) -> External:
    if not form.outcome.keys() & {"time", "start"} or not form.outcome.keys() & {
        "event",
        "event_date",
    }:
        raise UserError("Choose the columns that give the follow-up and the event.")
    spec = make_spec(form.values)
    return external.read_second_cohort(address.cut, form.table(), spec, form.pairs)


def _status(
    form: Form, address: Address, pairings: list[external.Pairing]
) -> tuple[list[Any], bool]:
    """What is still open, or else what was read; and whether the test can run."""
    parts = [_question(form, pairing.question) for pairing in pairings if pairing.question]
    if lacking := [p.match.label for p in pairings if p.needed and not p.match.found]:
        advice = "or cut at fewer clusters. Without it, these clusters cannot be formed."
        return [*parts, notice(f"Match a column to {', '.join(lacking)}, {advice}", "warn")], False
    try:
        second = _read(form, address)
    except Question as question:
        asked = any(p.question and p.question.key == question.key for p in pairings)
        return parts + ([] if asked else [_question(form, question)]), False
    except UserError as error:
        return [*parts, notice(str(error), "warn")], False
    patients, events = len(second.cohort), int(second.cohort.outcome.event.sum())
    chosen = form.outcome.get("event_value")
    meaning = f" (the value {quoted(chosen if isinstance(chosen, list) else [chosen])})"
    read = f"{counted(patients, 'patient')} with {counted(events, 'event')}"
    read += f"{meaning if chosen else ''}."
    return [*parts, notice(" ".join((read, *second.notes)), "good")], True


def _draw(form: Form, address: Address) -> list[Component]:
    table, form.shown = form.table(), {}
    columns_only = make_spec({**form.values, "outcomes": []})
    pairings = external.review_pairs(address.cut, table, columns_only, form.pairs)
    fields = _outcome_fields(form, table), [_pair_field(form, each, table) for each in pairings]
    status, ready = _status(form, address, pairings)
    form.save()
    return [
        html.H3("The outcome"),
        html.Div(fields[0], className="fields"),
        html.H3("The risk factors (* needed for these clusters)"),
        html.Div(fields[1], className="fields"),
        *status,
        html.Button(
            "Test the clusters", id="second-run", className="button primary", disabled=not ready
        ),
    ]


def _start(token: str, address: Address, sheet: str | None = None) -> Form:
    table = find_upload(token).table(sheet)
    values = external.starting_values(address.study, table) | ({"sheet": sheet} if sheet else {})
    # An outcome from diagnosis codes would need a further file.
    if "outcomes" not in values or "codes" in values["outcomes"][0]:
        values["outcomes"] = spec_values(propose(table)).get("outcomes", [{}])
    return Form(token, values, dated="start" in values["outcomes"][0])


def open_form(address: Address) -> list[Component]:
    """Nothing, unless the URL names an upload that is still here."""
    try:
        return _draw(Form.find(address), address)
    except (UserError, FileNotFoundError):
        return []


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


def changed(values: list[Any], pathname: str, search: str) -> list[Any]:
    if not values:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    form = Form.find(address)
    fields = {each["id"]["second"]: each.get("value") for each in ctx.inputs_list[0]}
    changes = {name: value for name, value in fields.items() if value != form.shown.get(name)}
    if not changes:
        raise PreventUpdate
    for name, value in changes.items():
        if json.loads(name) == ["spec", "sheet"]:
            return _draw(_start(form.token, address, value), address)
        form.change(name, value)
    return _draw(form, address)


def run(clicks: int, pathname: str, search: str) -> None:
    if not clicks:
        raise PreventUpdate
    address = Address.parse(pathname, search)
    form = Form.find(address)
    name = PurePath(find_upload(form.token).name).name.partition(".")[0][:60]
    _go(
        address, second=external.keep_cohort(address.study, name, _read(form, address)), upload=None
    )


def register(app: Dash) -> None:
    url = State("url", "pathname"), State("url", "search")
    later: dict[str, Any] = {"prevent_initial_call": True}
    app.callback(Input("second-file", "data"), *url, **later)(uploaded)
    form = Output("second-form", "children")
    app.callback(form, Input({"second": ALL}, "value"), *url, **later)(changed)
    busy = [(Output("second-run", "disabled"), True, False)]
    app.callback(Input("second-run", "n_clicks"), *url, running=busy, **later)(run)
