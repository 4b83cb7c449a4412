"""The evidence for the verdict."""

from dash import html
from dash.development.base_component import Component

from analytics.kmeans.model import Clustering
from components.figures import kmeans_validity as figures
from components.figures.style import Figure
from components.text import kmeans as words
from components.widgets.graph import graph
from components.widgets.tables import table_downloads
from components.widgets.text import card, method, small

_HEIGHT = 235


def _measure(title: str, drawn: Figure, reading: str, className: str = "") -> Component:
    line = small(reading)
    return card(title, graph(drawn, title, _HEIGHT), line, className=className)


def layout(found: Clustering) -> Component:
    valley = found.verdict.valley
    cards = [
        _measure("Hopkins statistic", figures.hopkins_figure(found), words.hopkins_reading(found)),
        _measure("Elbow", figures.elbow_figure(found), words.elbow_reading(found)),
        _measure("Silhouette", figures.silhouette_figure(found), words.silhouette_reading(found)),
        _measure("Gap statistic", figures.gap_figure(found), words.gap_reading(found)),
    ]
    if valley:
        title = "Is there a valley between clusters?"
        cards.insert(
            0, _measure(title, figures.valley_figure(valley), words.valley_reading(found), "wide")
        )
    how = html.Div(
        [method(*words.verdict_method(found)), table_downloads("measures")], className="kmeans-foot"
    )
    return html.Div([html.Div(cards, className="kmeans-measures"), how])
