"""Risk classes: their number, their table and names, and moving a cluster between them."""

from dataclasses import replace

import dash_mantine_components as dmc
import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.hierarchy.classes import MOST_CLASSES
from analytics.hierarchy.clusters import GroupSummary
from analytics.hierarchy.grouping import classes_of
from analytics.hierarchy.model import Part
from analytics.hierarchy.paths import path_text
from analytics.wording import counted
from components.pages.hierarchy.screen import Screen
from components.server.address import CLASS_NAMES, Address, view_parameters
from components.tables.clusters import cells, group_frame, headings
from components.text.risks import risk_footnote
from components.widgets.controls import button_group, go_button, menu
from components.widgets.tables import table, table_downloads
from components.widgets.text import swatch

_RULES_SHOWN = 3
_LONGEST_NAME = 40


def _choices(label: str, buttons: list[Component]) -> Component:
    switch = button_group(label, buttons)
    return html.Div([html.Span(label, className="muted small"), switch], className="row labelled")


def number_switch(screen: Screen) -> Component:
    """The number that cross-validation supports is underlined."""
    cut, shown = screen.address.cut, screen.grouping.classes or 1
    afresh = dict.fromkeys(("move", "class", *CLASS_NAMES))
    buttons = []
    for number in range(1, MOST_CLASSES + 1):
        chosen = number == cut.hierarchy.classes
        value = None if chosen else number if number > 1 else "none"
        buttons.append(
            go_button(
                str(number) if number > 1 else "None",
                {"classes": value, **afresh} if number != shown else {},
                "chosen" * chosen,
                title="Supported by cross-validation" if chosen else None,
                disabled=number > len(cut.nodes),
                **{"aria-pressed": str(number == shown).lower()},
            )
        )
    return _choices("Classes", buttons)


def move_switch(screen: Screen, node: int) -> Component | None:
    """A button for each class. One that the cluster cannot join says why."""
    if not screen.grouping.classes:
        return None
    cut, buttons = screen.address.cut, []
    merged = classes_of(replace(cut, moved=())).groups
    for group in sorted(merged, key=lambda group: group.id):
        others = tuple(move for move in cut.moved if move[0] != node)
        moved = others if node in group.nodes else (*others, (node, group.id))
        try:
            classes_of(replace(cut, moved=moved))
            refusal = None
        except UserError as error:
            refusal = str(error)
        move = view_parameters(replace(screen.address.view, moved=moved))["move"]
        buttons.append(
            go_button(
                group.tag,
                {"move": move, "select": node, "class": None},
                disabled=bool(refusal),
                title=refusal or f"Put this cluster into class {group.tag}",
                **{"aria-pressed": str(screen.class_of[node].id == group.id).lower()},
            )
        )
    return _choices("In class", buttons)


def _names_menu(screen: Screen) -> Component:
    fields = [
        dmc.TextInput(
            label=f"Class {group.tag}",
            name=CLASS_NAMES[group.id - 1],
            value=group.name,
            size="xs",
            inputProps={"maxLength": _LONGEST_NAME},
        )
        for group in screen.grouping.groups
    ]
    done = html.Button("Use these names", className="button primary", **{"data-action": "name"})
    hint = html.Span("To keep names and moves, save the view under Views.", className="muted small")
    return menu("Name the classes", *fields, done, hint)


def _rules(group: GroupSummary) -> Component:
    lines = [
        html.Div(
            [html.Span("or ", className="muted") if index else None, path_text(path, short=True)],
            title=path_text(path),
        )
        for index, path in enumerate(group.rule)
    ]
    if len(lines) <= _RULES_SHOWN + 1:
        return html.Div(lines)
    more = html.Summary(f"or {counted(len(lines) - _RULES_SHOWN, 'more rule')}")
    return html.Div([*lines[:_RULES_SHOWN], html.Details([more, *lines[_RULES_SHOWN:]])])


def _name(screen: Screen, group: GroupSummary) -> Component:
    opened = bool(screen.inside and screen.inside.id == group.id)
    return html.Button(
        [
            html.B([swatch(screen.colours[group.nodes[0]]), cells(group)["id"].text]),
            html.Span(counted(len(group.nodes), "cluster"), className="muted small"),
        ],
        className="class-name",
        title="Show this class's clusters among the curves",
        **{"data-group": f"class-{group.id}", "aria-pressed": str(opened).lower()},
    )


def class_card(screen: Screen) -> Component | None:
    if not screen.grouping.classes:
        return None
    names = headings(screen.grouping)
    columns = {
        "patients": f"Patients{screen.whose}",
        "events": f"Events{screen.whose}",
        "predicted": f"Predicted risk {screen.horizon}",
        "observed": f"Observed risk{screen.whose} (95% CI)",
    }
    if "held_out" in names and screen.counted is not Part.HELD_OUT:
        columns["held_out"] = names["held_out"]
    rows = [
        [_name(screen, group), _rules(group), *(cells(group)[key].text for key in columns)]
        for group in screen.groups
    ]
    frame = pd.DataFrame(rows, columns=["Class", "Who is in it", *columns.values()], dtype=object)
    tools = html.Div([_names_menu(screen), table_downloads("classes")], className="row")
    address = screen.address
    return html.Section(
        [
            html.Div([html.H2("Risk classes"), tools], className="card-head"),
            table(frame, "Risk classes", numbers=list(columns.values())),
            html.P(risk_footnote(address.hierarchies, address.study.spec), className="muted small"),
        ],
        className="card",
    )


def download(address: Address) -> pd.DataFrame:
    part = Screen(address).counted
    return group_frame(address.cut, part).assign(part=part.value)
