"""What the study's own evidence and a second cohort's show alike."""

from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from components.figures import evidence as figures
from components.figures.forest import forest_height
from components.server.address import Address
from components.tables import evidence as tables
from components.text import evidence as words
from components.text.risks import few_note
from components.widgets.graph import graph
from components.widgets.tables import table, table_downloads
from components.widgets.text import card, method, small, swatch

MOST_ROWS = 40
HEIGHT = 320
_WORDS = (
    "Cluster",
    "Class",
    "Flag",
    "Model",
    "Path",
    "Reading",
    "Among",
    "Split",
    "Rule",
    "Risk",
    "Comp",
    "Char",
)


def finding(sentence: str) -> Component:
    return html.P(sentence, className="finding")


def beside(*children: Any) -> Component:
    """A figure, and a table that is wider."""
    return html.Div(children, className="beside")


def folded(title: Any, *children: Any, open: bool = False, className: str = "method") -> Component:
    return html.Details([html.Summary(title), *children], open=open, className=className)


def text_table(frame: pd.DataFrame, label: str, className: str = "scrolls") -> Component:
    numbers = [column for column in frame.columns if not column.startswith(_WORDS)]
    more = f"The first {MOST_ROWS} of {len(frame):,} rows. The download has them all."
    parts = [
        table(frame.head(MOST_ROWS), label, numbers),
        small(more) if len(frame) > MOST_ROWS else None,
    ]
    return html.Div(parts, className=className)


def group_table(
    frame: pd.DataFrame, label: str, address: Address, calibration: Calibration
) -> Component:
    """The tags in the first column get their colour and name, and link to the hierarchy page."""
    about = {calibration.names.tags[group.id]: group for group in calibration.groups}
    clusters, colours = calibration.names.noun == "cluster", figures.colours_by_id(calibration)
    cells = pd.Series([None] * len(frame), dtype=object)
    for row, tag in enumerate(frame.iloc[:MOST_ROWS, 0]):
        group = about[tag]
        name = address.cut.names.get(group.id, "") if clusters else group.name
        cells.iat[row] = dcc.Link(
            [swatch(colours[group.id]), f"{tag} {name}".strip()],
            href=address.href("hierarchy", select=group.id if clusters else None),
            title=group.path,
            className="cluster-link",
        )
    return text_table(frame.assign(**{frame.columns[0]: cells}), label)


def models_card(result: Evidence | Validation, on: str, download: str) -> Component:
    accuracies, name = result.accuracies, f"Models compared, {on}"
    main = figures.main_models(accuracies)
    forest = figures.models_figure(main, on)
    estimable = any(model.concordance for model in main.models)
    return card(
        "Beside other models",
        beside(
            graph(forest, name, forest_height(forest)) if estimable else None,
            text_table(tables.models_table(main).iloc[:, :-1], name, "models"),
        ),
        folded(
            "Every model, with Brier scores and notes",
            text_table(tables.models_table(accuracies), f"Every model, {on}", "models"),
            small(words.brier_sentence(accuracies, accuracies.horizon, result.time_unit)),
            html.Ul(list(map(html.Li, tables.model_notes(accuracies))), className="notes small"),
        ),
        method(*words.METHODS["models"]),
        tools=table_downloads(download),
    )


def calibration_card(
    result: Evidence | Validation,
    on: str,
    download: str,
    address: Address,
    contrasts: pd.DataFrame | None = None,
    caveat: str = "",
) -> Component:
    """A class's rule is too long for a row, which leaves room for its ratio from `contrasts`."""
    calibration, name = result.calibration, f"Calibration, {on}"
    drawn = figures.calibration_figure(calibration, result.time_unit, on)
    starred = any(group.observed.note for group in calibration.estimable)
    frame = tables.calibration_table(calibration)
    if "Class" in frame:
        frame = frame.drop(columns="Path")
        frame = frame if contrasts is None else frame.merge(contrasts.iloc[:, [0, 2]])
    star = few_note(calibration.origin)
    return card(
        f"Are the predicted risks right?{' (apparent)' * (on == 'apparent')}",
        finding(f"{words.calibration_sentence(calibration, result.time_unit)} {caveat}"),
        beside(
            graph(drawn, name, HEIGHT) if calibration.estimable else None,
            html.Div([group_table(frame, name, address, calibration), small(star * starred)]),
        ),
        method(*words.METHODS["calibration"]),
        tools=table_downloads(download),
    )


def benefit_card(
    result: Evidence | Validation, on: str, download: str, address: Address
) -> Component | None:
    """None where there is nothing to choose between."""
    if len(result.flagged) < 2 or not result.net_benefit:
        return None
    flags = tables.flagging_table(result.flagged, result.calibration.names)
    return card(
        f"Is it worth acting on?{' (apparent)' * (on == 'apparent')}",
        finding(words.benefit_sentence(result)),
        beside(
            graph(figures.decision_figure(result), "Decision curves", HEIGHT),
            group_table(flags, f"Flagging, {on}", address, result.calibration),
        ),
        method(*words.METHODS["benefit"]),
        tools=table_downloads(download),
    )
