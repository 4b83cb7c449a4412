"""A job's progress, and what a page shows while its stage is not there yet."""

import re
import time
from contextlib import suppress
from typing import Any

from dash import MATCH, Input, Output, ctx, dcc, html, no_update
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.jobs.runner import Job, Record, State, fit_job
from analytics.jobs.tasks import stage_of
from analytics.studies.stages import STAGES
from analytics.studies.store import Study
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, require_writable
from components.widgets import ui
from components.widgets.callbacks import PAGE_STORE, action, callback, in_browser, redraw_page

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
_TICK = 0.35
_ANY = dict.fromkeys(("study", "name", "result", "redraws"), MATCH)


def _state(record: Record) -> Component:
    if record.state is State.FAILED:
        return ui.notice(record.reason, "bad")
    if not record.active:
        return ui.notice(_ENDINGS[record.state], "warn")
    doing = "Waiting for other work to finish" if record.state is State.QUEUED else record.doing
    step = f" (step {record.step + 1} of {len(record.steps)})" if len(record.steps) > 1 else ""
    bar = html.Progress(value=f"{record.done:.3f}", **{"aria-label": "Progress"})
    return html.Div([html.P([doing or "Starting", html.Span(step, className="muted")]), bar])


def _builds_example(job: Job) -> bool:
    return library.is_example(job.study) and job == fit_job(job.study)


def _actions(job: Job, record: Record) -> list[str]:
    if current_settings().read_only:
        return ["Restart"] if _builds_example(job) and not record.active else []
    if record.active:
        return ["Cancel"]
    return ["Restart"] if job == fit_job(job.study) else ["Restart", "Dismiss"]


def job_progress(address: Address, name: str, redraws: str = PAGE_STORE) -> Component | None:
    """The progress of the study's job of this name, with Cancel or Restart; None if it has none.

    The page is drawn again when the job finishes.
    """
    record = Job(address.study, name).status()
    return record and _progress(address, name, "", record, redraws)


def _progress(
    address: Address, name: str, result: str, record: Record, redraws: str = PAGE_STORE
) -> Component:
    """The page is also drawn again as soon as the study has `result`."""
    which = dict(zip(_ANY, (address.parameters["study"], name, result, redraws), strict=True))
    actions = _actions(Job(address.study, name), record)
    return ui.div(
        "job",
        html.Div(_state(record), id={"job": "state", **which}, role="status"),
        *(ui.button(each, id={"job": "button", "action": each, **which}) for each in actions),
        dcc.Interval(
            id={"job": "clock", **which}, interval=1000 * _TICK, disabled=not record.active
        ),
        dcc.Store(id={"job": "tick", **which}),
    )


def _job(which: dict[str, str]) -> Job:
    if not re.fullmatch(r"[\w-]+", which["name"]) or not re.fullmatch(r"[\w-]*", which["result"]):
        raise UserError("There is no such job.")
    return Job(library.find_study(which["study"]), which["name"])


in_browser(
    "cutline.whenAnswered",
    Output({"job": "tick", **_ANY}, "data"),
    Input({"job": "clock", **_ANY}, "n_intervals"),
    prevent_initial_call=True,
)


def _arrives(job: Job, record: Record, result: str) -> bool:
    """A hierarchy takes a moment, so it is watched for until the next tick is nearly due."""
    soon = result == "hierarchy" and record.state is State.RUNNING
    until = time.monotonic() + (_TICK - 0.05) * soon
    while not (there := bool(result) and job.study.has(result)) and time.monotonic() < until:
        time.sleep(0.015)
    return there


@callback(
    Output({"job": "state", **_ANY}, "children"),
    Output({"job": "clock", **_ANY}, "disabled"),
    Input({"job": "tick", **_ANY}, "data"),
)
def _follow(address: Address, tick: int | None) -> tuple[Any, bool]:
    which = ctx.outputs_list[0]["id"]
    # A study that has been deleted meanwhile is for the shell to explain.
    with suppress(UserError):
        job = _job(which)
        record = job.status()
        if record and record.active and not _arrives(job, record, which["result"]):
            return _state(record), False
    redraw_page(which["redraws"])
    return no_update, True


@action(Input({"job": "button", "action": MATCH, **_ANY}, "n_clicks"), changes=False)
def _press(address: Address) -> None:
    job, pressed = _job(ctx.triggered_id), ctx.triggered_id["action"]
    if not (pressed == "Restart" and _builds_example(job)):
        require_writable()
    if pressed == "Restart":
        library.runner().restart(job)
    elif pressed == "Dismiss":
        job.forget()
    else:
        job.cancel()
    redraw_page(ctx.triggered_id["redraws"])


@action(Input({"run": MATCH, "study": MATCH}, "n_clicks"), changes=False)
def _run_missing(address: Address) -> None:
    """A read-only server still fits its examples, and `start_stages` refuses the rest."""
    study, result = library.find_study(ctx.triggered_id["study"]), ctx.triggered_id["run"]
    library.start_stages(study, (result,) if result in ("hierarchy", "kmeans") else STAGES)
    redraw_page()


def _offer(study: Study, key: str, result: str) -> Component:
    if result not in STAGES or not study.has("cohort"):
        return ui.notice("This study is not complete. Make it again from its file.", "warn")
    if not library.may_fit(study):
        return ui.notice("This Cutline is read-only, so it cannot be run here.")
    return ui.div("row", ui.button("Run it now", "primary", id={"run": result, "study": key}))


def waiting(address: Address, result: str) -> Component:
    study, key = address.study, address.parameters["study"]
    name, job = _STAGE_NAMES.get(result, result), fit_job(study)
    record = job.status()
    planned = record and result in map(stage_of, record.steps)
    if record and (record.active or planned or library.is_example(study)):
        progress = _progress(address, job.name, result, record)
        parts = [html.H1(f"The {name} is not ready yet"), progress]
        if record.active:
            stay = "This page opens by itself. You can leave it, or reload it: the work goes on."
            parts.append(ui.muted(stay))
        elif record.state is State.FAILED and not library.is_example(study):
            link = dcc.Link("Studies", href="studies")
            parts.append(ui.muted(["To change its settings, press Refit under ", link, "."]))
    elif study.has(result):
        # It arrived after the shell had looked, so the first tick draws the page again.
        parts = [_progress(address, job.name, result, Record(steps=()))]
    else:
        parts = [html.H1(f"This study has no {name} yet"), _offer(study, key, result)]
    return ui.div("card stack waiting", *parts)
