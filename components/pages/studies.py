"""Studies: what can I open, and how do I start on my own file?"""

from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.examples.listing import Example
from analytics.jobs.runner import State as JobState
from analytics.jobs.runner import fit_job
from analytics.studies.folder import KEPT_TABLE
from analytics.studies.stages import STAGES
from analytics.studies.store import Study
from analytics.wording import counted
from components.pages import Page
from components.pages.new_study import file_zone
from components.pages.new_study.state.draft import LONGEST_NAME, Draft, study_name
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, current_workspace
from components.widgets import ui
from components.widgets.callbacks import action, callback, navigate

_ENDINGS = {
    JobState.FAILED: ("Failed", "bad"),
    JobState.CANCELLED: ("Cancelled", "warn"),
    JobState.KILLED: ("Stopped", "warn"),
    JobState.INTERRUPTED: ("Stopped", "warn"),
}


def _href(page: str, **parameters: str) -> str:
    return Address(page, parameters).href()


def _counts(study: Study) -> str:
    if not study.has("intake"):
        return ""
    try:
        intake = study.intake()
    except UserError as error:
        return str(error)
    first = intake.follow_up[0]
    return f"{counted(intake.patients, 'patient')}, {counted(first.events, 'event')} ({first.name})"


def _state(study: Study) -> tuple[Component | None, bool]:
    """A badge for a study that is not complete, and whether it is being worked on."""
    record = fit_job(study).status()
    if record and record.active:
        step = f"Fitting, step {record.step + 1} of {len(record.steps)}"
        return ui.badge("Waiting" if record.state is JobState.QUEUED else step), True
    if all(map(study.has, STAGES)):
        return None, False
    return ui.badge(*_ENDINGS[record.state] if record else ("Some stages not run", "warn")), False


def _state_holder(key: str, study: Study) -> Component:
    return html.Span(_state(study)[0], id={"study-state": key})


def _asked(address: Address, key: str, title: str) -> Component | None:
    """The second step of renaming or deleting, under the study's row."""
    cancel = ui.go("Cancel", {"rename": None, "delete": None})
    if address.parameters.get("delete") == key:
        words = f'Delete "{title}", with its results and saved views? This cannot be undone.'
        delete = ui.button("Delete the study", "danger", id={"study": key, "action": "delete"})
        return ui.notice([html.Span(words), delete, cancel], "bad row")
    if address.parameters.get("rename") == key:
        typing = {"maxLength": LONGEST_NAME, "autoFocus": True, "aria-label": "New name"}
        name = dmc.TextInput(id="study-name", value=title, size="xs", inputProps=typing)
        return ui.div("row renaming", name, ui.button("Save", "primary", id="study-rename"), cancel)
    return None


def _row(address: Address, key: str, path: Path) -> Component:
    changes, opening = [], None
    try:
        study, href = Study.open(path), _href("hierarchy", study=key)
        name, detail = study.name, _counts(study)
        title = [dcc.Link(study.title, href=href), _state_holder(key, study)]
        opening = dcc.Link("Open", href=href, className="button")
        changes.append(ui.go("Rename", {"rename": key, "delete": None}, "quiet"))
        changes.append(ui.button("Refit", "quiet", id={"study": key, "action": "refit"}))
    except UserError as error:
        name, detail, title = "Damaged study", str(error), ["Damaged study"]
    if current_workspace().study(key):
        changes.append(ui.go("Delete", {"delete": key, "rename": None}, "quiet"))
    words = html.Div([html.H3(title, className="row"), ui.muted(detail)])
    tools = ui.div("row", *([] if current_settings().read_only else changes), opening)
    line = ui.div("study-line", words, tools)
    return html.Li([line, _asked(address, key, name)], **{"aria-label": name})


def _example(key: str, example: Example) -> Component:
    study = Study(library.example_path(key))
    mark = ui.badge("Simulated", "warn") if example.simulated else ui.badge("Real data", "good")
    if example.available or study.has("cohort"):
        link = dcc.Link("Open", href=_href("hierarchy", study=key), className="button")
        fresh = ui.hint("Fitted when first opened")
        foot = [link, _state_holder(key, study) if study.path.exists() else fresh]
    else:
        foot = [ui.hint('Needs the "examples" extra to be installed.')]
    parts = [
        ui.div("card-head", html.H3(example.title.removesuffix(" (simulated)")), mark),
        ui.muted(example.description),
        ui.div("muted small", _counts(study)),
        ui.div("row", *foot),
    ]
    return html.Li(parts, className="card example", **{"aria-label": example.title})


def layout(address: Address) -> Component:
    writable = not current_settings().read_only
    rows = [_row(address, key, path) for key, path in library.own_studies().items()]
    examples = [_example(key, example) for key, example in library.examples().items()]
    welcome = ui.answer(
        "Find the subgroups of your cohort that differ in risk",
        "Cutline splits patients into clusters by their risk factors, at the level of detail that "
        "you choose, and says how far to trust them.",
    )
    private = ui.hint("Your data stay on the computer that runs Cutline.")
    return ui.div(
        "stack narrow studies",
        ui.answer("Open a study" + ", or start one" * writable) if rows else welcome,
        ui.card("New study", *file_zone(), tools=private) if writable else None,
        ui.card("Your studies", html.Ul(rows, className="study-list")) if rows else None,
        html.H2("Or look at an example" if writable and not rows else "Examples"),
        html.Ul(examples, className="columns examples"),
        dcc.Interval(id="studies-clock", interval=1500),
    )


@callback(
    Output({"study-state": ALL}, "children"),
    Output("studies-clock", "disabled"),
    Input("studies-clock", "n_intervals"),
)
def follow(address: Address) -> tuple[list[Any], bool]:
    """The clock stops once nothing is being fitted."""
    paths = {key: library.example_path(key) for key in library.examples()} | library.own_studies()
    keys = [output["id"]["study-state"] for output in ctx.outputs_list[0]]
    states = [_state(Study(paths[key])) if key in paths else (None, False) for key in keys]
    return [mark for mark, _ in states], not any(active for _, active in states)


@action(Input({"study": MATCH, "action": MATCH}, "n_clicks"))
def act(address: Address) -> None:
    """Delete or refit. A study that keeps no copy of its table needs its file again."""
    key = ctx.triggered_id["study"]
    if ctx.triggered_id["action"] == "delete":
        library.delete_study(key)
        navigate("studies", replace=True)
    elif ((study := library.find_study(key)).path / KEPT_TABLE).is_file():
        navigate(_href("new", draft=Draft.refit(current_workspace(), study).upload.token))
    else:
        navigate(_href("new", like=key))


@action(
    Input("study-rename", "n_clicks"), Input("study-name", "n_submit"), State("study-name", "value")
)
def rename(address: Address, name: str) -> None:
    library.find_study(address.parameters.get("rename", "")).amend(name=study_name(name))
    navigate("studies", replace=True)


PAGE = Page("studies", "Studies", layout)
