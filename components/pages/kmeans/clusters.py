"""What follows the chosen k: who is in each cluster, how they fare, and how that predicts."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from analytics.jobs.tasks import AddWard
from analytics.kmeans.model import Clustering, Solution
from analytics.kmeans.prediction import OutcomeAccuracy
from analytics.studies.kmeans import read_ward
from components.figures import kmeans_clusters as figures
from components.figures.curves import Scale
from components.figures.forest import forest_height
from components.figures.kmeans_validity import accuracy_figure
from components.figures.style import GROUPS
from components.pages.kmeans.chosen import chosen
from components.server import library
from components.server.address import Address
from components.server.settings import current_settings
from components.tables import kmeans as tables
from components.text import kmeans as words
from components.text.risks import deaths_note
from components.widgets.controls import switch
from components.widgets.graph import graph
from components.widgets.job import job_progress, redraw_page
from components.widgets.navigation import URL
from components.widgets.tables import table, table_downloads
from components.widgets.text import card, small

_WARD_JOB = "ward"
_REDRAW = "kmeans-redraw"
"""Ward's job redraws this part alone: the whole page would lose a later visit's result."""


def numbers_table(frame: pd.DataFrame, label: str) -> Component:
    return table(frame, label, frame.columns[1:].tolist())


def _characteristics(found: Clustering, solution: Solution, units: tuple[str, ...]) -> Component:
    colours = {f"--cluster-{c + 1}": GROUPS[c] for c in range(solution.k)}
    rows = numbers_table(
        tables.clusters_table(found, solution, units), "Characteristics of the clusters"
    )
    return card(
        "Who is in each cluster",
        html.Div(rows, className="kmeans-table", style=colours),
        small(words.table_footnote(found, solution)),
        tools=table_downloads("clusters"),
    )


def _pictures(found: Clustering, solution: Solution, units: tuple[str, ...]) -> Component:
    boxes = len(figures.boxed_variables(solution))
    height = max(420, 50 + 140 * -(-boxes // figures.BOX_COLUMNS))
    some = f" Shown are the {boxes} that differ most." if boxes < len(found.variables) else ""
    cards = [
        card(
            "The variables, cluster by cluster",
            graph(
                figures.boxes_figure(found, solution, units), "Box plots of the clusters", height
            ),
            small(f"Boxes hold the middle half of patients, and whiskers nine tenths.{some}"),
        ),
        card(
            "Map",
            graph(figures.map_figure(found, solution), "Map of the clusters", height),
            small(
                "Shapes hold half and nine tenths of each cluster, seen along the first two "
                "principal components. Clusters that overlap here may differ in other directions."
            ),
        ),
    ]
    return html.Div(cards, className="columns")


def _outcome(found: Clustering, solution: Solution, index: int) -> Component:
    accuracy = found.accuracy[index]
    graphs = [
        graph(figures.outcome_figure(found, solution, index, scale), f"{accuracy.outcome} {name}")
        for scale, name in ((Scale.RISK, "risk"), (Scale.HAZARD, "cumulative hazard"))
    ]
    footnote = f"All patients. {deaths_note(accuracy)}"
    title = f"{accuracy.outcome}, by cluster"
    return card(title, html.Div(graphs, className="columns"), small(footnote))


def _forest(found: Clustering, accuracy: OutcomeAccuracy, k: int) -> Component:
    drawn = accuracy_figure(found, accuracy)
    name = f"{accuracy.outcome} concordance of clusters and Cox models"
    forest = graph(drawn, name, forest_height(drawn)) if drawn["data"] else None
    return html.Div([html.P(words.accuracy_reading(found, accuracy, k)), forest])


def _accuracy(found: Clustering, solution: Solution) -> Component:
    parts = [_forest(found, accuracy, solution.k) for accuracy in found.accuracy]
    parts.append(numbers_table(tables.accuracy_table(found), "Concordance"))
    return card(
        "Do clusters predict as well as their variables?",
        html.Div(parts, className="columns", style={"--column": "480px"}),
        *map(small, (words.accuracy_footnote(found), *words.accuracy_notes(found))),
        tools=table_downloads("concordance"),
    )


def _ward(address: Address, found: Clustering, k: int) -> Component:
    title, ward = "A second opinion: Ward's method", read_ward(address.study)
    if ward:
        names = [str(number + 1) for number in range(k)]
        counts = tables.cross_table_text(ward.agreements[k - 1].table, "K-means", "Ward", names)
        agreement = html.Div(
            numbers_table(counts, "K-means against Ward"), className="kmeans-cross"
        )
        return card(title, html.P(words.ward_reading(found, ward, k)), agreement)
    start = html.Button("Run Ward's method", id="kmeans-ward", className="button")
    offer = small("This Cutline is read-only.") if current_settings().read_only else start
    why = (
        "Ward's method builds clusters by merging patients. Where it disagrees with k-means, "
        "the clusters depend on the method. It takes seconds for 10,000 patients, and minutes for "
        "100,000."
    )
    running = job_progress(address, _WARD_JOB, redraws=_REDRAW)
    return card(title, html.P(why, className="muted"), running or offer)


def _content(address: Address) -> list[Any]:
    found, solution = chosen(address)
    choices = {each.k: str(each.k) for each in found.solutions}
    chooser = [
        html.Span("Clusters", className="muted"),
        switch("Clusters", "k", choices, solution.k),
    ]
    heading = html.H2(words.solution_heading(found, solution))
    return [
        html.Div([heading, html.Div(chooser, className="row")], className="kmeans-chooser"),
        html.P(words.solution_reading(found, solution), className="muted"),
        _characteristics(found, solution, address.units),
        _pictures(found, solution, address.units),
        *(_outcome(found, solution, index) for index in range(len(found.accuracy))),
        _accuracy(found, solution),
        _ward(address, found, solution.k),
    ]


def layout(address: Address) -> Component:
    shown = dcc.Store(id="kmeans-k", data=chosen(address)[1].k)
    content = html.Div(_content(address), id="kmeans-clusters", className="stack")
    return html.Div([shown, dcc.Store(id=_REDRAW), content])


def follow_k(
    search: str, redrawn: float | None, pathname: str, shown: int
) -> tuple[list[Any], int]:
    address = Address.parse(pathname, search)
    if address.page != "kmeans":
        raise PreventUpdate
    if (k := chosen(address)[1].k) == shown and ctx.triggered_id != _REDRAW:
        raise PreventUpdate
    return _content(address), k


def start_ward(clicks: int | None, pathname: str, search: str) -> None:
    if clicks:
        study = Address.parse(pathname, search).study
        library.start_task(study, _WARD_JOB, AddWard())
        redraw_page(_REDRAW)


def register(app: Dash) -> None:
    app.callback(
        Output("kmeans-clusters", "children"),
        Output("kmeans-k", "data"),
        Input("url", "search"),
        Input(_REDRAW, "data"),
        State("url", "pathname"),
        State("kmeans-k", "data"),
        prevent_initial_call=True,
    )(follow_k)
    app.callback(
        Input("kmeans-ward", "n_clicks"),
        *URL,
        prevent_initial_call=True,
    )(start_ward)
