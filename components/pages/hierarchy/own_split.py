"""Choosing a node's split by hand, and undoing that."""

from dataclasses import replace
from itertools import count

import dash_mantine_components as dmc
import pandas as pd
from dash import ALL, Input, Output, State, ctx, html
from dash.development.base_component import Component

from analytics.apply.lookup import typed_number
from analytics.cohort.units import shown_unit
from analytics.errors import UserError
from analytics.hierarchy.choices import Choices, SplitChoice
from analytics.hierarchy.paths import EVERYONE, last_step
from analytics.hierarchy.view import View
from analytics.studies.names import read_names
from analytics.studies.own_splits import save_split, undo_split
from analytics.studies.views import StudyView
from components.pages.hierarchy.screen import UNEDITED, Screen
from components.server.address import Address, view_parameters
from components.server.cache import memoised
from components.server.settings import current_settings
from components.tables.splits import choice_row, gain_name
from components.text.splits import steered_note
from components.widgets import ui
from components.widgets.callbacks import action, follows, in_browser, navigate


def banner(cut: StudyView) -> Component | None:
    if not cut.hierarchy.steered:
        return None
    undo = None if current_settings().read_only else ui.button("Undo this split", id="undo-split")
    return ui.notice([html.Span(steered_note(cut)), undo], "warn steered")


def _steps(screen: Screen, node: int) -> Component:
    """The nodes on the way to the selected cluster, any of which can be split anew."""
    cut = screen.cut
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    way = next(w for w in map(tree.lineage, [*screen.selected, *cut.nodes, node]) if node in w)
    steps = {n: f"→ {last_step(tree, candidates, n).short}" if n else EVERYONE for n in way}
    return ui.switch("The patients to split", "split", steps, node)


def _table(cut: StudyView, found: list[SplitChoice]) -> Component:
    rows = []
    for choice in found:
        name = cut.stage.candidates.factors[choice.factor].name
        take = ui.button("Take", id={"take-split": name}, aria_label=f"Take {choice.right.text}")
        rows.append({**choice_row(choice), "Use": "" if choice.is_current else take})
    frame = pd.DataFrame(rows).drop(columns=["Use"] * current_settings().read_only)
    return ui.table(frame, "The best splits", numbers=("Gain",))


def _form(cut: StudyView) -> Component:
    candidates = cut.stage.candidates
    factors = [
        {"value": f.name, "label": replace(f, unit=shown_unit(f, candidates.units)).title}
        for f in candidates.factors
    ]
    taken = {*read_names(cut.study).views, *(each.name for each in cut.stage.own)}
    name = next(name for n in count(1) if (name := f"My split {n}") not in taken)
    return ui.div(
        "row split-form",
        dmc.Select(id="split-by", label="Or any risk factor", data=factors, searchable=True),
        dmc.TextInput(id="split-at", label="From this value up", placeholder="The best", value=""),
        dmc.Checkbox(id="split-clinical", label="Only clinical cut-offs", checked=False),
        dmc.TextInput(id="split-name", label="Save as", value=name),
        ui.button("Split and regrow", "primary", id="split-save"),
    )


in_browser("steering.reveal", Input("own-split", "children"))


@follows("hierarchy", Output("own-split", "children"))
def draw(address: Address) -> Component | None:
    node, cut = address.get("split", int), address.cut
    if node is None:
        return None
    key = ("splits", cut.hierarchy.name, cut.units, node)
    found = memoised(
        cut.study, ("hierarchy",), key, lambda: Choices(cut, cut.study.cohort(), node).competing()
    )
    return ui.card(
        "Choose your own split",
        _steps(Screen(address), node),
        _table(cut, found) if found else html.P("The rule finds no split of these patients."),
        None if current_settings().read_only else _form(cut),
        ui.method(
            f"Each row is the best split on one risk factor. Its gain is the "
            f"{gain_name(cut.hierarchy.criterion)}; that and the counts are of training patients. "
            "Splits with nearly the same gain are about equally good.",
            "Your split is saved as a hierarchy of its own, which is grown anew below it. The "
            "fitted hierarchies stay as they are.",
        ),
        tools=ui.go("Close", {"split": None}),
    )


def _show(address: Address, view: View) -> None:
    navigate(address.href(None, **{**UNEDITED, **view_parameters(view)}))


@action(
    Input("split-save", "n_clicks"),
    Input({"take-split": ALL}, "n_clicks"),
    *(State(f"split-{name}", "value") for name in ("by", "at")),
    State("split-clinical", "checked"),
    State("split-name", "value"),
    running=[(Output("split-save", "disabled"), True, False)],
)
def split(address: Address, by: str | None, at: str, clinical: bool, name: str) -> None:
    if ctx.triggered_id != "split-save":
        by, at, clinical = ctx.triggered_id["take-split"], "", False
    if not by:
        raise UserError("Choose a risk factor to split on.")
    choices = Choices(address.cut, address.study.cohort(), address.get("split", int) or 0)
    choice = choices.on(by, typed_number(at) if at.strip() else None, clinical)
    _show(address, save_split(address.study, choices, choice, name))


@action(Input("undo-split", "n_clicks"))
def undo(address: Address) -> None:
    _show(address, undo_split(address.study, address.cut.hierarchy.name))
