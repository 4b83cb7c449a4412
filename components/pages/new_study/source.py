"""The form's file: its first rows, its sheets, and a way to put a corrected one in its place."""

import pandas as pd
from dash.development.base_component import Component

from components.pages.new_study.fields import Controls, FormState, named, select, unfold
from components.widgets import ui
from components.widgets.upload import drop_zone

_ROWS, _COLUMNS, _LETTERS = 4, 40, 32


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    text = "" if pd.isna(value) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= _LETTERS else f"{text[:_LETTERS]}…"


def sheet_field(state: Controls) -> Component | None:
    sheets, sheet = state.table.sheets, state.at("sheet")
    options = named(sheets, "" if sheet else "Chosen by Cutline")
    return select("Sheet", {"do": "sheet"}, options, sheet) if len(sheets) > 1 else None


def source_card(state: FormState) -> Component:
    first = state.table.frame.iloc[:_ROWS, :_COLUMNS].astype(object).map(_cell)
    shown, some = state.form.shown, f"The first {_COLUMNS} columns are shown."
    zone = drop_zone("form-replace", "Choose or drop a corrected file", "Your choices stay.")
    parts = ui.div(
        "stack",
        sheet_field(state),
        ui.notice(shown["sheet problem"], "bad") if "sheet problem" in shown else None,
        ui.table(first, "The first rows of the file", ()),
        ui.small(some) if len(state.table.columns) > _COLUMNS else None,
        zone if shown.get("file") else None,
    )
    tools = unfold(state, "file", "Replace the file")
    return ui.card("First rows", parts, tools=tools, className="form-file")
