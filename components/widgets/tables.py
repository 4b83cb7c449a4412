"""Small tables, and the buttons that download a page's tables."""

from collections.abc import Collection

import pandas as pd
from dash import html
from dash.development.base_component import Component


def table_downloads(name: str) -> Component:
    """Buttons for the entry `name` of the page's `tables`, as the URL stands when pressed."""
    buttons = [
        html.Button(
            label,
            className="save",
            **{"data-table": f"{name}.{kind}", "aria-label": f"Download {name} as {label}"},
        )
        for kind, label in (("csv", "CSV"), ("xlsx", "Excel"))
    ]
    return html.Div(buttons, className="row")


def table(frame: pd.DataFrame, label: str, numbers: Collection[str] = ()) -> Component:
    """Cells are ready text or components. The columns in `numbers` are aligned right."""
    classes = ["number" if column in numbers else None for column in frame.columns]
    head = [html.Th(c, className=kind, scope="col") for c, kind in zip(frame, classes, strict=True)]
    rows = [
        html.Tr([html.Td(cell, className=kind) for cell, kind in zip(row, classes, strict=True)])
        for row in frame.to_numpy(dtype=object).tolist()
    ]
    return html.Div(
        html.Table([html.Thead(html.Tr(head)), html.Tbody(rows)]),
        className="table",
        tabIndex="0",
        role="group",
        **{"aria-label": label},
    )
