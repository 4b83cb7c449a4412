"""A job's progress, and what a page shows while its stage is not there yet."""

import re
import time
from typing import Any

from dash import MATCH, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.studies.fit_job import fit_job
from analytics.studies.jobs import Job, Record
from analytics.studies.jobs import State as JobState
from analytics.studies.stages import STAGES
from analytics.studies.store import Study
from components import library
from components.address import Address
from components.settings import current_settings, require_writable
from components.widgets.text import notice

_STAGE_NAMES = {
    "intake": "cohort",
    "kmeans": "k-means analysis",
    "comparison": "comparison with other models",
}
_ENDINGS = {
    JobState.CANCELLED: "This was cancelled. What had been finished is kept.",
    JobState.KILLED: "This stopped, perhaps for lack of memory. What had been finished is kept.",
    JobState.INTERRUPTED: "This stopped when Cutline was closed. What had been finished is kept.",
}
_PARTS = ("study", "name", "result")


def redraw_page() -> None:
    """From inside a callback: have the shell draw the page again."""
    set_props("refresh", {"data": time.time()})


def _state(record: Record) -> Component:
    if not record.active:
        failed = record.state is JobState.FAILED
        return notice(
            record.reason if failed else _ENDINGS[record.state], "bad" if failed else "warn"
        )
    doing = "Waiting for other work to finish" if record.state is JobState.QUEUED else record.doing
    step = f" (step {record.step + 1} of {len(record.steps)})" if len(record.steps) > 1 else ""
    words = html.P([doing or "Starting", html.Span(step, className="muted")])
    return html.Div(
        [words, html.Progress(value=f"{record.done:.3f}", **{"aria-label": "Progress"})]
    )


def _button_label(record: Record) -> str:
    return "Cancel" if record.active else "Restart"


def job_progress(address: Address, name: str, result: str = "") -> Component | None:
    """The progress of the study's job of this name, with Cancel or Restart; None if it has none.

    The page is drawn again when the job finishes, or as soon as the study has `result`.
    """
    record = Job(address.study, name).status()
    return record and _progress(address, name, result, record)


def _progress(address: Address, name: str, result: str, record: Record) -> Component:
    which = {"study": address.parameters["study"], "name": name, "result": result}
    button = html.Button(
        _button_label(record),
        id={"job": "button", **which},
        className="button",
        hidden=current_settings().read_only
        and (record.active or not library.may_fit(address.study)),
    )
    clock = dcc.Interval(id={"job": "clock", **which}, interval=700, disabled=not record.active)
    state = html.Div(_state(record), id={"job": "state", **which}, role="status")
    return html.Div([state, button, clock], className="job")


def _job(which: dict[str, str]) -> Job:
    if not re.fullmatch(r"[\w-]+", which["name"]) or not re.fullmatch(r"[\w-]*", which["result"]):
        raise UserError("There is no such job.")
    return Job(library.find_study(which["study"]), which["name"])


def _follow(ticks: int | None) -> tuple[Any, Any, bool]:
    which = ctx.outputs_list[0]["id"]
    try:
        job = _job(which)
    except UserError:
        redraw_page()
        return no_update, no_update, True
    record = job.status()
    if record is None or (which["result"] and job.study.has(which["result"])):
        redraw_page()
        return no_update, no_update, True
    return _state(record), _button_label(record), not record.active


def _press(clicks: int | None, label: str) -> None:
    if not clicks:
        return
    job = _job(ctx.triggered_id)
    if label == "Cancel" or not (library.is_example(job.study) and job == fit_job(job.study)):
        require_writable()
    if label == "Cancel":
        job.cancel()
    else:
        library.runner().restart(job)
    redraw_page()


def _needed(result: str) -> tuple[str, ...]:
    return (result,) if result in ("hierarchy", "kmeans") else STAGES


def _run_missing(clicks: int | None) -> None:
    if clicks:
        library.start_stages(
            library.find_study(ctx.triggered_id["study"]), _needed(ctx.triggered_id["run"])
        )
        redraw_page()


def _offer(study: Study, key: str, result: str) -> Component:
    if result not in STAGES or not study.has("cohort"):
        return notice("This study is not complete. Make it again from its file.", "warn")
    if not library.may_fit(study):
        return notice("This Cutline is read-only, so it cannot be run here.")
    button = html.Button("Run it now", id={"run": result, "study": key}, className="button primary")
    return html.Div(button, className="row")


def waiting(address: Address, result: str) -> Component:
    study, key = address.study, address.parameters["study"]
    name, job = _STAGE_NAMES.get(result, result), fit_job(study)
    record = job.status()
    planned = record and result in (step.arguments.get("stage") for step in record.steps)
    if record and (record.active or planned or library.is_example(study)):
        parts = [
            html.H1(f"The {name} is not ready yet"),
            _progress(address, job.name, result, record),
        ]
        if record.active:
            stay = "This page opens by itself. You can leave it, or reload it: the work goes on."
            parts.append(html.P(stay, className="muted"))
    elif study.has(result):
        # It arrived after the shell had looked, so the first tick draws the page again.
        parts = [_progress(address, job.name, result, Record(steps=()))]
    else:
        parts = [html.H1(f"This study has no {name} yet"), _offer(study, key, result)]
    return html.Div(parts, className="card stack waiting")


def register(app: Dash) -> None:
    def part(name: str) -> dict[str, Any]:
        return {"job": name, **dict.fromkeys(_PARTS, MATCH)}

    app.callback(
        Output(part("state"), "children"),
        Output(part("button"), "children"),
        Output(part("clock"), "disabled"),
        Input(part("clock"), "n_intervals"),
        prevent_initial_call=True,
    )(_follow)
    app.callback(
        Input(part("button"), "n_clicks"),
        State(part("button"), "children"),
        prevent_initial_call=True,
    )(_press)
    app.callback(Input({"run": MATCH, "study": MATCH}, "n_clicks"), prevent_initial_call=True)(
        _run_missing
    )
