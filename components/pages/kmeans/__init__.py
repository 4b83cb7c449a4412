"""The K-means page: are there natural clusters at all?"""

import pandas as pd
from dash import Dash, html
from dash.development.base_component import Component

from analytics.kmeans.profile import FEWEST_DESCRIBED
from analytics.kmeans.records import clusters_frame, measures_frame
from analytics.studies.kmeans import read_kmeans
from components.pages.kmeans import assignment, clusters, validity, variables
from components.pages.kmeans.chosen import chosen
from components.pages.page import Page
from components.server.address import Address
from components.server.settings import require_writable
from components.tables import kmeans as tables
from components.text.kmeans import verdict_headline, verdict_limits
from components.widgets.text import answer, notice


def layout(address: Address) -> Component:
    stage = read_kmeans(address.study)
    found, picker = stage.clustering, variables.picker(stage)
    if found is None:
        detail = f"{stage.reason} The other pages are not affected."
        parts = [answer("K-means cannot be run on this cohort.", detail, picker)]
        return html.Div([*parts, variables.progress(address)], className="stack")
    return html.Div(
        [
            answer(verdict_headline(found), verdict_limits(found), picker),
            variables.progress(address),
            *map(notice, found.notes),
            validity.layout(found),
            clusters.layout(address),
            assignment.layout(),
        ],
        className="stack kmeans",
    )


def _centres(address: Address) -> pd.DataFrame:
    """The centre of a cluster of one is that patient's values."""
    found, solution = chosen(address)
    if solution.patients.min() < FEWEST_DESCRIBED:
        require_writable()
    return tables.centres_frame(found, solution)


def register(app: Dash) -> None:
    for part in (variables, clusters, assignment):
        part.register(app)


PAGE = Page(
    path="kmeans",
    title="K-means",
    layout=layout,
    order=30,
    needs="kmeans",
    live=("k",),
    register=register,
    tables={
        "measures": lambda address: measures_frame(chosen(address)[0]),
        "clusters": lambda address: clusters_frame(*chosen(address)),
        "centres": _centres,
        "concordance": lambda address: tables.accuracy_frame(chosen(address)[0]),
    },
)
