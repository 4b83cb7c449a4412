"""The K-means page: are there natural clusters at all, in these variables or in others?"""

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, State, html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.jobs.runner import fit_job
from analytics.jobs.tasks import ChangeVariables
from analytics.kmeans.model import Clustering, KMeansStage
from analytics.kmeans.profile import FEWEST_DESCRIBED
from analytics.kmeans.records import clusters_frame, measures_frame
from analytics.kmeans.variables import FEWEST_VARIABLES
from analytics.studies.kmeans import read_kmeans
from components.figures import kmeans_validity as figures
from components.figures.style import Figure
from components.pages import Page
from components.pages.kmeans import assignment, clusters
from components.pages.kmeans.clusters import chosen
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings, require_writable
from components.tables import kmeans as tables
from components.text import kmeans as words
from components.widgets import ui
from components.widgets.callbacks import action, redraw_page
from components.widgets.job import job_progress

_JOB = "kmeans-variables"


def _picker(stage: KMeansStage) -> Component | None:
    if len(stage.choices) < FEWEST_VARIABLES:
        return None
    used = [v.name for v in stage.clustering.variables] if stage.clustering else []
    locked = current_settings().read_only
    choices = sorted(stage.choices, key=lambda v: [*used, v.name].index(v.name))
    boxes = [dmc.Checkbox(label=v.title, value=v.name, disabled=locked, my=6) for v in choices]
    run = ui.button("Cluster on these", "primary", id="kmeans-rerun")
    return ui.menu(
        f"Variables ({len(used)})",
        dmc.CheckboxGroup(boxes, value=used, id="kmeans-variables", className="kmeans-variables"),
        ui.small("This Cutline is read-only.") if locked else run,
    )


@action(Input("kmeans-rerun", "n_clicks"), State("kmeans-variables", "value"))
def rerun(address: Address, names: list[str]) -> None:
    if len(names) < FEWEST_VARIABLES:
        raise UserError("Tick at least two variables.")
    if (fitting := fit_job(address.study).status()) and fitting.active:
        raise UserError("This study is still being fitted. Change the variables when it is done.")
    library.start_task(address.study, _JOB, ChangeVariables(variables=names))
    redraw_page()


def _measure(title: str, drawn: Figure, reading: str, className: str = "") -> Component:
    return ui.card(title, ui.graph(drawn, title, 235), ui.small(reading), className=className)


def _validity(found: Clustering) -> Component:
    """The evidence for the verdict."""
    cards = [
        _measure("Hopkins statistic", figures.hopkins_figure(found), words.hopkins_reading(found)),
        _measure("Elbow", figures.elbow_figure(found), words.elbow_reading(found)),
        _measure("Silhouette", figures.silhouette_figure(found), words.silhouette_reading(found)),
        _measure("Gap statistic", figures.gap_figure(found), words.gap_reading(found)),
    ]
    if valley := found.verdict.valley:
        title, drawn = "Is there a valley between clusters?", figures.valley_figure(valley)
        cards.insert(0, _measure(title, drawn, words.valley_reading(found), "wide"))
    how = ui.div("kmeans-foot", ui.method(*words.verdict_method(found)), ui.downloads("measures"))
    return html.Div([ui.div("kmeans-measures", *cards), how])


def layout(address: Address) -> Component:
    stage, running = read_kmeans(address.study), job_progress(address, _JOB)
    meanwhile = ui.small("Below are the results for the earlier variables.")
    progress = running and ui.card("Clustering on the new variables", running, meanwhile)
    if (found := stage.clustering) is None:
        detail = f"{stage.reason} The other pages are not affected."
        opening = ui.answer("K-means cannot be run on this cohort.", detail, _picker(stage))
        return ui.div("stack", opening, progress)
    return ui.div(
        "stack kmeans",
        ui.answer(words.verdict_headline(found), words.verdict_limits(found), _picker(stage)),
        progress,
        *map(ui.notice, found.notes),
        _validity(found),
        clusters.layout(address),
        assignment.layout(),
    )


def _centres(address: Address) -> pd.DataFrame:
    """The centre of a cluster of one is that patient's values."""
    found, solution = chosen(address)
    if solution.patients.min() < FEWEST_DESCRIBED:
        require_writable()
    return tables.centres_frame(found, solution)


_TABLES = {
    "measures": lambda address: measures_frame(chosen(address)[0]),
    "clusters": lambda address: clusters_frame(*chosen(address)),
    "centres": _centres,
    "concordance": lambda address: tables.accuracy_frame(chosen(address)[0]),
}
PAGE = Page("kmeans", "K-means", layout, needs="kmeans", live=("k",), tables=_TABLES)
