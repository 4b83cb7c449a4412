"""What the study's own evidence and a second cohort's show alike."""

from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from analytics.survival.curves import FEW_AT_RISK
from components.figures import evidence as figures
from components.figures.forest import forest_height
from components.figures.style import risk_colour
from components.server.address import Address
from components.tables import evidence as tables
from components.text import evidence as words
from components.widgets.graph import graph
from components.widgets.tables import table, table_downloads
from components.widgets.text import card, method, swatch

MOST_ROWS = 40
HEIGHT = 380
_WORDS = ("Cluster", "Model", "Path", "Reading", "Among", "Split", "Rule")


def finding(sentence: str) -> Component:
    return html.P(sentence, className="finding")


def small(text: Any) -> Component:
    return html.P(text, className="muted small")


def beside(*children: Any) -> Component:
    """A figure, and a table that is wider."""
    return html.Div(children, className="beside")


def text_table(frame: pd.DataFrame, label: str, className: str = "scrolls") -> Component:
    numbers = [column for column in frame.columns if column not in _WORDS]
    more = f"The first {MOST_ROWS} of {len(frame):,} rows. The download has them all."
    parts = [
        table(frame.head(MOST_ROWS), label, numbers),
        small(more) if len(frame) > MOST_ROWS else None,
    ]
    return html.Div(parts, className=className)


def cluster_table(
    frame: pd.DataFrame, label: str, address: Address, calibration: Calibration
) -> Component:
    """Each id gets its colour and name, and links to the cluster on the hierarchy page."""
    about = {cluster.id: cluster for cluster in calibration.clusters}
    names = address.cut.names
    links = [
        dcc.Link(
            [
                swatch(risk_colour(about[node].relative_risk)),
                f"{node} {names.get(node, '')}".strip(),
            ],
            href=address.href("hierarchy", select=node),
            title=about[node].path,
            className="cluster-link",
        )
        for node in frame["Cluster"].head(MOST_ROWS)
    ]
    cells = pd.Series([None] * len(frame), dtype=object)
    for row, link in enumerate(links):
        cells.iat[row] = link
    return text_table(frame.assign(Cluster=cells), label)


def models_card(result: Evidence | Validation, on: str, download: str) -> Component:
    accuracies = result.accuracies
    name = f"Models compared, {on}"
    forest = figures.models_figure(accuracies, on)
    estimable = any(model.concordance for model in accuracies.models)
    return card(
        "Beside other models",
        beside(
            graph(forest, name, forest_height(forest)) if estimable else None,
            text_table(tables.models_table(accuracies), name, "models"),
        ),
        small(words.brier_sentence(accuracies, accuracies.horizon, result.time_unit)),
        html.Ul(list(map(html.Li, tables.model_notes(accuracies))), className="notes muted small"),
        method(*words.METHODS["models"]),
        tools=table_downloads(download),
    )


def calibration_card(
    result: Evidence | Validation, on: str, download: str, address: Address
) -> Component:
    calibration, name = result.calibration, f"Calibration, {on}"
    drawn = figures.calibration_figure(calibration, result.time_unit, on)
    starred = any(cluster.observed.note for cluster in calibration.estimable)
    return card(
        f"Are the predicted risks right?{' (apparent)' * (on == 'apparent')}",
        finding(words.calibration_sentence(calibration, result.time_unit)),
        beside(
            graph(drawn, name, HEIGHT) if calibration.estimable else None,
            cluster_table(tables.calibration_table(calibration), name, address, calibration),
        ),
        small(f"* Fewer than {FEW_AT_RISK} patients at risk at the horizon.") if starred else None,
        method(*words.METHODS["calibration"]),
        tools=table_downloads(download),
    )
