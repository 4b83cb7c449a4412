"""What follows the chosen k: who is in each cluster, how they fare, and how that predicts."""

from typing import Any

from dash import Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.jobs.tasks import AddWard
from analytics.kmeans.model import Clustering, Solution
from analytics.kmeans.prediction import OutcomeAccuracy
from analytics.studies.kmeans import read_kmeans, read_ward
from components.figures import kmeans_clusters as figures
from components.figures.curves import Scale
from components.figures.forest import forest_height
from components.figures.kmeans_validity import accuracy_figure
from components.figures.parts import PANES_A_ROW
from components.figures.style import GROUPS
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings
from components.tables import kmeans as tables
from components.text import kmeans as words
from components.text.risks import deaths_note
from components.widgets import ui
from components.widgets.callbacks import action, follows, redraw_page
from components.widgets.job import job_progress

_WARD_JOB = "ward"
_REDRAW = "kmeans-redraw"
"""Ward's job redraws this part alone: the whole page would lose a later visit's result."""


def chosen(address: Address) -> tuple[Clustering, Solution]:
    """A k out of range is clamped, as after a change of variables that leaves fewer."""
    found, k = read_kmeans(address.study).required(), address.get("k", int)
    return found, found.solution(None if k is None else min(max(k, 1), len(found.solutions)))


def _characteristics(found: Clustering, solution: Solution, units: tuple[str, ...]) -> Component:
    colours = {f"--cluster-{c + 1}": GROUPS[c] for c in range(solution.k)}
    rows = tables.clusters_table(found, solution, units)
    return ui.card(
        "Who is in each cluster",
        ui.div("kmeans-table", ui.table(rows, "Characteristics of the clusters"), style=colours),
        ui.small(words.table_footnote(found, solution)),
        tools=ui.downloads("clusters"),
    )


def _pictures(found: Clustering, solution: Solution, units: tuple[str, ...]) -> Component:
    boxes = len(figures.boxed_variables(solution))
    height = max(420, 50 + 140 * -(-boxes // PANES_A_ROW))
    some = f" Shown are the {boxes} that differ most." if boxes < len(found.variables) else ""
    spread = ui.card(
        "The variables, cluster by cluster",
        ui.graph(figures.boxes_figure(found, solution, units), "Box plots of the clusters", height),
        ui.small(f"Boxes hold the middle half of patients, and whiskers nine tenths.{some}"),
    )
    shapes = ui.card(
        "Map",
        ui.graph(figures.map_figure(found, solution), "Map of the clusters", height),
        ui.small(
            "Shapes hold half and nine tenths of each cluster, seen along the first two "
            "principal components. Clusters that overlap here may differ in other directions."
        ),
    )
    return ui.div("columns", spread, shapes)


def _outcome(found: Clustering, solution: Solution, index: int) -> Component:
    outcome = found.accuracy[index].outcome
    graphs = []
    for scale, name in ((Scale.RISK, "risk"), (Scale.HAZARD, "cumulative hazard")):
        drawn = figures.outcome_figure(found, solution, index, scale)
        graphs.append(ui.graph(drawn, f"{outcome} {name}", widest=580))
    footnote = ui.small(f"All patients. {deaths_note(found.accuracy[index])}")
    return ui.card(f"{outcome}, by cluster", ui.div("columns", *graphs), footnote)


def _forest(found: Clustering, accuracy: OutcomeAccuracy, k: int) -> Component:
    drawn = accuracy_figure(found, accuracy)
    name = f"{accuracy.outcome} concordance of clusters and Cox models"
    forest = ui.graph(drawn, name, forest_height(drawn)) if drawn["data"] else None
    return html.Div([html.P(words.accuracy_reading(found, accuracy, k)), forest])


def _accuracy(found: Clustering, k: int) -> Component:
    forests = (_forest(found, accuracy, k) for accuracy in found.accuracy)
    rows = ui.table(tables.accuracy_table(found), "Concordance")
    return ui.card(
        "Do clusters predict as well as their variables?",
        ui.div("columns", *forests, rows, style={"--column": "480px"}),
        *map(ui.small, (words.accuracy_footnote(found), *words.accuracy_notes(found))),
        tools=ui.downloads("concordance"),
    )


def _ward(address: Address, found: Clustering, k: int) -> Component:
    title, ward = "A second opinion: Ward's method", read_ward(address.study)
    if ward:
        names = [str(number + 1) for number in range(k)]
        counts = tables.cross_table_text(ward.agreements[k - 1].table, "K-means", "Ward", names)
        agreement = ui.div("kmeans-cross", ui.table(counts, "K-means against Ward"))
        return ui.card(title, html.P(words.ward_reading(found, ward, k)), agreement)
    start = ui.button("Run Ward's method", id="kmeans-ward")
    offer = ui.small("This Cutline is read-only.") if current_settings().read_only else start
    why = (
        "Ward's method builds clusters by merging patients. Where it disagrees with k-means, "
        "the clusters depend on the method. It takes seconds for 10,000 patients, and minutes for "
        "100,000."
    )
    return ui.card(title, ui.muted(why), job_progress(address, _WARD_JOB, _REDRAW) or offer)


@action(Input("kmeans-ward", "n_clicks"))
def start_ward(address: Address) -> None:
    library.start_task(address.study, _WARD_JOB, AddWard())
    redraw_page(_REDRAW)


def _content(address: Address) -> list[Any]:
    found, solution = chosen(address)
    switch = ui.switch("Clusters", "k", {s.k: str(s.k) for s in found.solutions}, solution.k)
    chooser = ui.div("row", html.Span("Clusters", className="muted"), switch)
    return [
        ui.div("kmeans-chooser", html.H2(words.solution_heading(found, solution)), chooser),
        ui.muted(words.solution_reading(found, solution)),
        _characteristics(found, solution, address.units),
        _pictures(found, solution, address.units),
        *(_outcome(found, solution, index) for index in range(len(found.accuracy))),
        _accuracy(found, solution.k),
        _ward(address, found, solution.k),
    ]


def layout(address: Address) -> Component:
    shown = dcc.Store(id="kmeans-k", data=chosen(address)[1].k)
    content = ui.div("stack", *_content(address), id="kmeans-clusters")
    return html.Div([shown, dcc.Store(id=_REDRAW), content])


@follows(
    "kmeans",
    Output("kmeans-clusters", "children"),
    Output("kmeans-k", "data"),
    Input(_REDRAW, "data"),
    State("kmeans-k", "data"),
    at_first=False,
)
def follow_k(address: Address, redrawn: float | None, shown: int) -> tuple[list[Any], int]:
    if (k := chosen(address)[1].k) == shown and ctx.triggered_id != _REDRAW:
        raise PreventUpdate
    return _content(address), k
