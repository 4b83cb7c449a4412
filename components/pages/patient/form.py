"""The questions. All that the view could ask are there from the start, and shown when reached.

Drawing them afresh for each answer would take the keyboard's focus away.
"""

from dataclasses import dataclass

import dash_mantine_components as dmc
import numpy as np
from dash import html
from dash.development.base_component import Component

from analytics.apply.lookup import read_measurement
from analytics.cohort.model import UNSEEN, Kind
from analytics.cohort.units import factor_units, shown_unit
from analytics.errors import UserError
from analytics.intake.source import Source
from components.text.numbers import figure_text
from components.widgets import ui

MORE = ""
"""Stands among the asked columns for the switch that brings the remaining questions."""
_UNKNOWN = "unknown"
_TYPING_PAUSE_MS = 400


@dataclass(frozen=True)
class GivenValue:
    """`value` is NaN where nothing was given, or where there is a `problem` with it."""

    value: float = np.nan
    problem: str = ""
    converted: str = ""


def read_answer(source: Source, given: str | None, unit: str) -> GivenValue:
    factor = source.factor
    if factor.kind is not Kind.NUMBER:
        codes = {choice["value"] for choice in _choices(source)} - {_UNKNOWN}
        return GivenValue(float(given)) if given in codes and given else GivenValue()
    try:
        value = read_measurement(source, given or "", unit)
    except UserError as error:
        return GivenValue(problem=str(error))
    converted = unit != factor.unit and not np.isnan(value)
    return GivenValue(value, converted=f"= {figure_text(value)} {factor.unit}" if converted else "")


def _choices(source: Source) -> list[dict[str, str]]:
    factor = source.factor
    if factor.kind is Kind.CATEGORY:
        labels = {**dict(enumerate(factor.levels)), int(UNSEEN): "None of these"}
        return [{"value": str(code), "label": label} for code, label in labels.items()]
    # "No renal disease" under the heading "Renal disease" only takes room.
    no, yes = factor.levels if factor.levels and factor.role in (None, "sex") else ("No", "Yes")
    named = {"0": no, "1": yes, _UNKNOWN: "Unknown"}
    return [{"value": value, "label": label} for value, label in named.items()]


def _number(index: int, source: Source, preferred: tuple[str, ...]) -> Component:
    factor, units = source.factor, factor_units(source.factor)
    field = dmc.TextInput(
        id={"measurement": index},
        value="",
        label=factor.label,
        debounce=_TYPING_PAUSE_MS,
        autoComplete="off",
        inputProps={"inputMode": "decimal"},
    )
    if len(units) == 1:
        return ui.div("entry", field, html.Span(factor.unit, className="unit muted"))
    label = {"aria-label": f"Unit of {factor.label}"}
    chosen = shown_unit(factor, preferred)
    unit = dmc.SegmentedControl(id={"unit": index}, data=list(units), value=chosen, **label)
    return ui.div("entry", field, unit)


def _control(index: int, source: Source, units: tuple[str, ...]) -> Component | list[Component]:
    factor, id = source.factor, {"measurement": index}
    if factor.kind is Kind.NUMBER:
        return _number(index, source, units)
    if factor.kind is Kind.CATEGORY:
        return dmc.Select(
            id=id,
            label=factor.label,
            data=_choices(source),
            placeholder="Unknown",
            searchable=True,
            clearable=True,
            clearButtonProps={"aria-label": f"Clear {factor.label}"},
        )
    label = {"aria-label": factor.label}
    choice = dmc.SegmentedControl(id=id, data=_choices(source), value=_UNKNOWN, **label)
    return [html.Div(factor.label, className="question-label"), choice]


def position(name: str, asked: tuple[str, ...]) -> dict[str, object]:
    """A question's style: in the order of the path, or out of sight."""
    return {"order": asked.index(name)} if name in asked else {"display": "none"}


def question(
    index: int, source: Source, asked: tuple[str, ...], units: tuple[str, ...]
) -> Component:
    remarks = html.Div(id={"remark": index}, className="remark")
    parts = [html.Div(_control(index, source, units)), remarks]
    return html.Div(parts, id={"question": index}, style=position(source.name, asked))


def more_switch(asked: tuple[str, ...]) -> Component:
    label = "Add more, for an individual risk"
    switch = dmc.Switch(id="patient-more", label=label, checked=False)
    return html.Div(switch, id="patient-more-place", style=position(MORE, asked))


def remark(source: Source, answer: GivenValue, outside: str | None) -> list[Component]:
    """`outside` is the cohort's range, if the answer lies beyond it."""
    beyond = outside and f"Outside the cohort's range, {outside} {source.factor.unit}"
    lines = {"muted": answer.converted, "bad": answer.problem, "warn": beyond}
    return [html.Div(text, className=tone) for tone, text in lines.items() if text]
