"""Studies: what can I open, and how do I start on my own file?"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.examples.listing import Example
from analytics.jobs.runner import State as JobState
from analytics.jobs.runner import fit_job
from analytics.studies.stages import STAGES
from analytics.studies.store import Study
from analytics.wording import counted
from components.pages.new_study import file_zone
from components.pages.new_study.state.draft import LONGEST_NAME, Draft, can_refit, study_name
from components.pages.page import Page
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, current_workspace, require_writable
from components.widgets.controls import go_button
from components.widgets.navigation import navigate
from components.widgets.text import answer, badge, card, notice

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
        return badge("Waiting" if record.state is JobState.QUEUED else step), True
    if all(map(study.has, STAGES)):
        return None, False
    return badge(*_ENDINGS[record.state]) if record else badge("Some stages not run", "warn"), False


def _state_holder(key: str, study: Study) -> Component:
    return html.Span(_state(study)[0], id={"study-state": key})


def _action(label: str, action: str, key: str, className: str = "") -> Component:
    return html.Button(label, id={"study": key, "action": action}, className=f"button {className}")


def _asked(address: Address, key: str, title: str) -> Component | None:
    """The second step of renaming or deleting, under the study's row."""
    cancel = go_button("Cancel", {"rename": None, "delete": None})
    if address.parameters.get("delete") == key:
        words = html.Span(
            f'Delete "{title}", with its results and saved views? This cannot be undone.'
        )
        return notice(
            [words, _action("Delete the study", "delete", key, "danger"), cancel], "bad row"
        )
    if address.parameters.get("rename") == key:
        name = dmc.TextInput(
            id="study-name",
            value=title,
            size="xs",
            inputProps={"maxLength": LONGEST_NAME, "autoFocus": True},
            **{"aria-label": "New name"},
        )
        save = html.Button("Save", id="study-rename", className="button primary")
        return html.Div([name, save, cancel], className="row renaming")
    return None


def _changes(key: str, study: Study | None) -> list[Component]:
    if current_settings().read_only:
        return []
    buttons = []
    if study:
        buttons.append(go_button("Rename", {"rename": key, "delete": None}, "quiet"))
        buttons.append(_action("Refit", "refit", key, "quiet"))
    if current_workspace().study(key):
        buttons.append(go_button("Delete", {"delete": key, "rename": None}, "quiet"))
    return buttons


def _row(address: Address, key: str, path: Path) -> Component:
    opening = []
    try:
        study = Study.open(path)
        name, href = study.name, _href("hierarchy", study=key)
        title = [dcc.Link(study.title, href=href), _state_holder(key, study)]
        detail, changes = _counts(study), _changes(key, study)
        opening = [dcc.Link("Open", href=href, className="button")]
    except UserError as error:
        name, detail, changes = "Damaged study", str(error), _changes(key, None)
        title = [name]
    words = html.Div([html.H3(title, className="row"), html.P(detail, className="muted")])
    line = html.Div(
        [words, html.Div([*changes, *opening], className="row")], className="study-line"
    )
    return html.Li([line, _asked(address, key, name)], **{"aria-label": name})


def _example(key: str, example: Example) -> Component:
    study = Study(library.example_path(key))
    mark = badge("Simulated", "warn") if example.simulated else badge("Real data", "good")
    if example.available or study.has("cohort"):
        link = dcc.Link("Open", href=_href("hierarchy", study=key), className="button")
        built = study.path.exists()
        fresh = html.Span("Fitted when first opened", className="muted small")
        foot = [link, _state_holder(key, study) if built else fresh]
    else:
        foot = [html.Span('Needs the "examples" extra to be installed.', className="muted small")]
    title = html.H3(example.title.removesuffix(" (simulated)"))
    return html.Li(
        [
            html.Div([title, mark], className="card-head"),
            html.P(example.description, className="muted"),
            html.Div(_counts(study), className="muted small"),
            html.Div(foot, className="row"),
        ],
        className="card example",
        **{"aria-label": example.title},
    )


def _opening(own: int) -> Component:
    if own:
        return answer("Open a study" + ("" if current_settings().read_only else ", or start one"))
    return answer(
        "Find the subgroups of your cohort that differ in risk",
        "Cutline splits patients into clusters by their risk factors, at the level of detail that "
        "you choose, and says how far to trust them.",
    )


def _new_study() -> Component | None:
    if current_settings().read_only:
        return None
    private = html.Span(
        "Your data stay on the computer that runs Cutline.", className="muted small"
    )
    return card("New study", *file_zone(), tools=private)


def layout(address: Address) -> Component:
    rows = [_row(address, key, path) for key, path in library.own_studies().items()]
    examples = [_example(key, example) for key, example in library.examples().items()]
    parts = [
        _opening(len(rows)),
        _new_study(),
        card("Your studies", html.Ul(rows, className="study-list")) if rows else None,
        html.H2("Examples" if rows or current_settings().read_only else "Or look at an example"),
        html.Ul(examples, className="columns examples"),
        dcc.Interval(id="studies-clock", interval=1500, disabled=not any(_under_way())),
    ]
    return html.Div(parts, className="stack narrow studies")


def _paths() -> dict[str, Path]:
    return {key: library.example_path(key) for key in library.examples()} | library.own_studies()


def _under_way() -> Iterator[bool]:
    return (_state(Study(path))[1] for path in _paths().values())


def follow(ticks: int | None) -> tuple[list[Any], bool]:
    paths = _paths()
    keys = [output["id"]["study-state"] for output in ctx.outputs_list[0]]
    states = [_state(Study(paths[key])) if key in paths else (None, False) for key in keys]
    return [mark for mark, _ in states], not any(active for _, active in states)


def act(clicks: int | None) -> None:
    if not clicks:
        return
    require_writable()
    key = ctx.triggered_id["study"]
    if ctx.triggered_id["action"] == "delete":
        library.delete_study(key)
        navigate("studies", replace=True)
    elif can_refit((study := library.find_study(key)).path):
        navigate(_href("new", draft=Draft.refit(current_workspace(), study).upload.token))
    else:
        navigate(_href("new", like=key))


def rename(clicks: int | None, submits: int | None, name: str, search: str) -> None:
    if not (clicks or submits):
        return
    require_writable()
    key = Address.parse("studies", search).parameters.get("rename", "")
    library.find_study(key).amend(name=study_name(name))
    navigate("studies", replace=True)


def register(app: Dash) -> None:
    app.callback(
        Output({"study-state": ALL}, "children"),
        Output("studies-clock", "disabled"),
        Input("studies-clock", "n_intervals"),
        prevent_initial_call=True,
    )(follow)
    pressed = Input({"study": MATCH, "action": MATCH}, "n_clicks")
    app.callback(pressed, prevent_initial_call=True)(act)
    app.callback(
        Input("study-rename", "n_clicks"),
        Input("study-name", "n_submit"),
        State("study-name", "value"),
        State("url", "search"),
        prevent_initial_call=True,
    )(rename)


PAGE = Page("studies", "Studies", layout, register=register)
