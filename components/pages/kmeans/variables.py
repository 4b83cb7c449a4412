"""Choosing other variables, which runs the stage again in a job."""

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.jobs.runner import fit_job
from analytics.jobs.tasks import ChangeVariables
from analytics.kmeans.model import KMeansStage
from analytics.kmeans.variables import FEWEST_VARIABLES
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings
from components.widgets.controls import menu
from components.widgets.job import job_progress, redraw_page
from components.widgets.navigation import URL
from components.widgets.text import card, small

_JOB = "kmeans-variables"


def picker(stage: KMeansStage) -> Component | None:
    if len(stage.choices) < FEWEST_VARIABLES:
        return None
    used = [v.name for v in stage.clustering.variables] if stage.clustering else []
    locked = current_settings().read_only
    choices = sorted(
        stage.choices, key=lambda v: used.index(v.name) if v.name in used else len(used)
    )
    boxes = [dmc.Checkbox(label=v.title, value=v.name, disabled=locked, my=6) for v in choices]
    run = html.Button("Cluster on these", id="kmeans-rerun", className="button primary")
    return menu(
        f"Variables ({len(used)})",
        dmc.CheckboxGroup(boxes, value=used, id="kmeans-variables", className="kmeans-variables"),
        small("This Cutline is read-only.") if locked else run,
    )


def progress(address: Address) -> Component | None:
    running = job_progress(address, _JOB)
    meanwhile = small("Below are the results for the earlier variables.")
    return running and card("Clustering on the new variables", running, meanwhile)


def rerun(clicks: int | None, names: list[str], pathname: str, search: str) -> None:
    if not clicks:
        return
    study = Address.parse(pathname, search).study
    if len(names) < FEWEST_VARIABLES:
        raise UserError("Tick at least two variables.")
    if (fitting := fit_job(study).status()) and fitting.active:
        raise UserError("This study is still being fitted. Change the variables when it is done.")
    library.start_task(study, _JOB, ChangeVariables(variables=names))
    redraw_page()


def register(app: Dash) -> None:
    app.callback(
        Input("kmeans-rerun", "n_clicks"),
        State("kmeans-variables", "value"),
        *URL,
        prevent_initial_call=True,
    )(rerun)
