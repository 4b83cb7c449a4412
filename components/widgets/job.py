"""A job's progress, and what a page shows while its stage is not there yet."""

import re
import time
from contextlib import suppress
from typing import Any

from dash import (
    MATCH,
    ClientsideFunction,
    Dash,
    Input,
    Output,
    ctx,
    dcc,
    html,
    no_update,
    set_props,
)
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.jobs.runner import Job, Record, State, fit_job
from analytics.jobs.tasks import stage_of
from analytics.studies.stages import STAGES
from analytics.studies.store import Study
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, require_writable
from components.widgets.text import notice

_STAGE_NAMES = {
    "intake": "cohort",
    "kmeans": "k-means analysis",
    "comparison": "comparison with other models",
}
_ENDINGS = {
    State.CANCELLED: "This was cancelled. What had been finished is kept.",
    State.KILLED: "This stopped, perhaps for lack of memory. What had been finished is kept.",
    State.INTERRUPTED: "This stopped when Cutline was closed. What had been finished is kept.",
}
_PARTS = ("study", "name", "result", "redraws")
_PAGE = "refresh"


def redraw_page(store: str = _PAGE) -> None:
    """From inside a callback: draw the page again, or the part that listens to `store`."""
    set_props(store, {"data": time.time()})


def _state(record: Record) -> Component:
    if not record.active:
        failed = record.state is State.FAILED
        return notice(
            record.reason if failed else _ENDINGS[record.state], "bad" if failed else "warn"
        )
    doing = "Waiting for other work to finish" if record.state is State.QUEUED else record.doing
    step = f" (step {record.step + 1} of {len(record.steps)})" if len(record.steps) > 1 else ""
    words = html.P([doing or "Starting", html.Span(step, className="muted")])
    return html.Div(
        [words, html.Progress(value=f"{record.done:.3f}", **{"aria-label": "Progress"})]
    )


def _actions(job: Job, record: Record) -> list[str]:
    if current_settings().read_only:
        return ["Restart"] if _builds_example(job) and not record.active else []
    if record.active:
        return ["Cancel"]
    return ["Restart"] if job == fit_job(job.study) else ["Restart", "Dismiss"]


def _builds_example(job: Job) -> bool:
    return library.is_example(job.study) and job == fit_job(job.study)


def job_progress(address: Address, name: str, redraws: str = _PAGE) -> Component | None:
    """The progress of the study's job of this name, with Cancel or Restart; None if it has none.

    The page is drawn again when the job finishes.
    """
    record = Job(address.study, name).status()
    return record and _progress(address, name, "", record, redraws)


def _progress(
    address: Address, name: str, result: str, record: Record, redraws: str = _PAGE
) -> Component:
    """The page is also drawn again as soon as the study has `result`."""
    which = dict(zip(_PARTS, (address.parameters["study"], name, result, redraws), strict=True))
    buttons = [
        html.Button(action, id={"job": "button", "action": action, **which}, className="button")
        for action in _actions(Job(address.study, name), record)
    ]
    clock = dcc.Interval(id={"job": "clock", **which}, interval=350, disabled=not record.active)
    state = html.Div(_state(record), id={"job": "state", **which}, role="status")
    return html.Div(
        [state, *buttons, clock, dcc.Store(id={"job": "tick", **which})], className="job"
    )


def _job(which: dict[str, str]) -> Job:
    if not re.fullmatch(r"[\w-]+", which["name"]) or not re.fullmatch(r"[\w-]*", which["result"]):
        raise UserError("There is no such job.")
    return Job(library.find_study(which["study"]), which["name"])


def _follow(tick: int | None) -> tuple[Any, bool]:
    which = ctx.outputs_list[0]["id"]
    # A study that has been deleted meanwhile is for the shell to explain.
    with suppress(UserError):
        job = _job(which)
        record = job.status()
        if record and record.active and not (which["result"] and job.study.has(which["result"])):
            return _state(record), False
    redraw_page(which["redraws"])
    return no_update, True


def _press(clicks: int | None) -> None:
    if not clicks:
        return
    job, action = _job(ctx.triggered_id), ctx.triggered_id["action"]
    if not (action == "Restart" and _builds_example(job)):
        require_writable()
    if action == "Restart":
        library.runner().restart(job)
    elif action == "Dismiss":
        job.forget()
    else:
        job.cancel()
    redraw_page(ctx.triggered_id["redraws"])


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
    planned = record and result in map(stage_of, record.steps)
    if record and (record.active or planned or library.is_example(study)):
        parts = [
            html.H1(f"The {name} is not ready yet"),
            _progress(address, job.name, result, record),
        ]
        if record.active:
            stay = "This page opens by itself. You can leave it, or reload it: the work goes on."
            parts.append(html.P(stay, className="muted"))
        elif record.state is State.FAILED and not library.is_example(study):
            refit = [
                "To change its settings, press Refit under ",
                dcc.Link("Studies", href="studies"),
            ]
            parts.append(html.P([*refit, "."], className="muted"))
    elif study.has(result):
        # It arrived after the shell had looked, so the first tick draws the page again.
        parts = [_progress(address, job.name, result, Record(steps=()))]
    else:
        parts = [html.H1(f"This study has no {name} yet"), _offer(study, key, result)]
    return html.Div(parts, className="card stack waiting")


def register(app: Dash) -> None:
    def part(name: str) -> dict[str, Any]:
        return {"job": name, **dict.fromkeys(_PARTS, MATCH)}

    app.clientside_callback(
        ClientsideFunction("cutline", "whenAnswered"),
        Output(part("tick"), "data"),
        Input(part("clock"), "n_intervals"),
        prevent_initial_call=True,
    )
    app.callback(
        Output(part("state"), "children"),
        Output(part("clock"), "disabled"),
        Input(part("tick"), "data"),
        prevent_initial_call=True,
    )(_follow)
    app.callback(
        Input({**part("button"), "action": MATCH}, "n_clicks"),
        prevent_initial_call=True,
    )(_press)
    app.callback(Input({"run": MATCH, "study": MATCH}, "n_clicks"), prevent_initial_call=True)(
        _run_missing
    )
