"""The form's file: its first rows, its sheets, and a way to put a corrected one in its place."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.pages.new_study.fields import FormState, named, select, unfold
from components.widgets.tables import table
from components.widgets.text import card, notice, small
from components.widgets.upload import drop_zone

_ROWS, _COLUMNS, _LETTERS = 4, 40, 32


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    text = "" if pd.isna(value) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= _LETTERS else f"{text[:_LETTERS]}…"


def source_card(state: FormState) -> Component:
    first = state.table.frame.iloc[:_ROWS, :_COLUMNS].astype(object).map(_cell)
    sheets, shown = state.table.sheets, state.form.shown
    parts = [table(first, "The first rows of the file")]
    if len(state.table.columns) > _COLUMNS:
        parts.append(small(f"The first {_COLUMNS} columns are shown."))
    if len(sheets) > 1:
        options = named(sheets, "" if state.at("sheet") else "Chosen by Cutline")
        parts.insert(0, select("Sheet", {"do": "sheet"}, options, state.at("sheet")))
    if problem := shown.get("sheet problem"):
        parts.insert(1, notice(problem, "bad"))
    if shown.get("file"):
        parts.append(
            drop_zone("form-replace", "Choose or drop a corrected file", "Your choices stay.")
        )
    tools = unfold(state, "file", "Replace the file")
    return card(
        "First rows", html.Div(parts, className="stack"), tools=tools, className="form-file"
    )
