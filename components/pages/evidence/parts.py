"""What the study's own evidence and a second cohort's show alike."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from analytics.comparison.records import Record, flat
from components.figures import evidence as figures
from components.figures.forest import forest_height
from components.server.address import Address
from components.tables import evidence as tables
from components.text import evidence as words
from components.text.risks import few_note
from components.widgets import ui

Download = Callable[[Address], pd.DataFrame]

MOST_ROWS = 40
HEIGHT = 320
_WORDS = re.compile("Cluster|Class|Flag|Model|Path|Reading|Among|Split|Rule|Risk|Comp|Char")
"""How the heading of a column of words begins. The other columns hold numbers."""


def download_of(find: Callable[[Address], Any], rows: Callable[[Any], list[Record]]) -> Download:
    """A table of some rows of the result that `find` gives."""
    return lambda address: flat(rows(find(address)), address.cut.standing)


def finding(sentence: str) -> Component:
    return html.P(sentence, className="finding")


def text_table(frame: pd.DataFrame, label: str, className: str = "scrolls") -> Component:
    numbers = [column for column in frame.columns if not _WORDS.match(column)]
    more = f"The first {MOST_ROWS} of {len(frame):,} rows. The download has them all."
    rows = ui.table(frame.head(MOST_ROWS), label, numbers)
    return ui.div(className, rows, ui.small(more) if len(frame) > MOST_ROWS else None)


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
            [ui.swatch(colours[group.id]), f"{tag} {name}".strip()],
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
    return ui.card(
        "Beside other models",
        ui.div(
            "beside",
            ui.graph(forest, name, forest_height(forest)) if estimable else None,
            text_table(tables.models_table(main).iloc[:, :-1], name, "models"),
        ),
        ui.folded(
            "Every model, with Brier scores and notes",
            text_table(tables.models_table(accuracies), f"Every model, {on}", "models"),
            ui.small(words.brier_sentence(result)),
            html.Ul(list(map(html.Li, tables.model_notes(accuracies))), className="notes small"),
        ),
        ui.method(*words.METHODS["models"]),
        tools=ui.downloads(download),
    )


def calibration_parts(
    result: Evidence | Validation, rows: pd.DataFrame, address: Address
) -> tuple[Component | None, Component]:
    """The figure, if any group can be drawn, and the groups' `rows` with their footnote."""
    calibration, name = result.calibration, f"Calibration, {result.groups_on}"
    drawn = figures.calibration_figure(result)
    starred = any(group.observed.note for group in calibration.estimable)
    star = ui.small(few_note(calibration.origin)) if starred else None
    table = html.Div([group_table(rows, name, address, calibration), star])
    return ui.graph(drawn, name, HEIGHT) if calibration.estimable else None, table


def benefit_card(
    result: Evidence | Validation, download: str, address: Address
) -> Component | None:
    """None where there is nothing to choose between."""
    if not words.has_benefit(result):
        return None
    flags, on = tables.flagging_table(result.flagged, result.calibration.names), result.groups_on
    return ui.card(
        f"Is it worth acting on?{' (apparent)' * (on == 'apparent')}",
        finding(words.benefit_sentence(result)),
        ui.div(
            "beside",
            ui.graph(figures.decision_figure(result), "Decision curves", HEIGHT),
            group_table(flags, f"Flagging, {on}", address, result.calibration),
        ),
        ui.method(*words.METHODS["benefit"]),
        tools=ui.downloads(download),
    )
