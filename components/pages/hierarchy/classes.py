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
from analytics.hierarchy.paths import path_text
from analytics.studies.views import StudyView
from analytics.wording import counted
from components.pages.hierarchy.screen import Screen
from components.server.address import CLASS_NAMES, Address, view_parameters
from components.tables.clusters import cells, group_frame
from components.text.risks import risk_footnote
from components.widgets import ui

_RULES_SHOWN = 3
_LONGEST_NAME = 40


def _choices(label: str, buttons: list[Component]) -> Component:
    return ui.div("row labelled", ui.hint(label), ui.group(label, "switch", *buttons))


def number_switch(screen: Screen) -> Component:
    """The number that cross-validation supports is underlined."""
    cut, shown = screen.cut, screen.grouping.classes or 1
    afresh = dict.fromkeys(("move", "class", *CLASS_NAMES))
    buttons = []
    for number in range(1, MOST_CLASSES + 1):
        chosen = number == cut.hierarchy.classes
        value = None if chosen else number if number > 1 else "none"
        buttons.append(
            ui.go(
                str(number) if number > 1 else "None",
                {"classes": value, **afresh} if number != shown else {},
                "chosen" * chosen,
                title="Supported by cross-validation" if chosen else None,
                disabled=number > len(cut.nodes),
                aria_pressed=number == shown,
            )
        )
    return _choices("Classes", buttons)


def move_switch(screen: Screen, node: int) -> Component | None:
    """A button for each class. One that the cluster cannot join says why."""
    if not screen.grouping.classes:
        return None
    cut, buttons = screen.cut, []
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
            ui.go(
                group.tag,
                {"move": move, "select": node, "class": None},
                disabled=bool(refusal),
                title=refusal or f"Put this cluster into class {group.tag}",
                aria_pressed=screen.class_of[node].id == group.id,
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
    done = ui.button("Use these names", "primary", data_action="name")
    hint = ui.hint("To keep names and moves, save the view under Views.")
    return ui.menu("Name the classes", *fields, done, hint)


def _rules(group: GroupSummary) -> Component:
    either = html.Span("or ", className="muted")
    lines = [
        html.Div([either if index else None, path_text(path, short=True)], title=path_text(path))
        for index, path in enumerate(group.rule)
    ]
    if len(rest := lines[_RULES_SHOWN:]) > 1:
        more = f"or {counted(len(rest), 'more rule')}"
        lines[_RULES_SHOWN:] = [html.Details([html.Summary(more), *rest])]
    return html.Div(lines)


def _name(screen: Screen, group: GroupSummary) -> Component:
    opened = bool(screen.inside and screen.inside.id == group.id)
    name = html.B([ui.swatch(screen.colours[group.nodes[0]]), cells(group)["id"].text])
    return html.Button(
        [name, ui.hint(counted(len(group.nodes), "cluster"))],
        className="class-name",
        title="Show this class's clusters among the curves",
        **ui.attributes(data_group=f"class-{group.id}", aria_pressed=opened),
    )


def footnote(cut: StudyView, groups: list[GroupSummary]) -> Component:
    """It explains the star only where one of these groups has it."""
    starred = any(seen and seen.risk.note for g in groups for seen in (g.observed, g.held_out))
    return ui.small(risk_footnote(cut.stage, cut.study.spec, starred))


def class_card(screen: Screen) -> Component | None:
    if not screen.grouping.classes:
        return None
    columns = screen.headings(screen.grouping)
    rows = [
        [_name(screen, group), _rules(group), *(cells(group)[key].text for key in columns)]
        for group in screen.groups
    ]
    frame = pd.DataFrame(rows, columns=["Class", "Who is in it", *columns.values()], dtype=object)
    return ui.card(
        "Risk classes",
        ui.table(frame, "Risk classes", numbers=columns.values()),
        footnote(screen.cut, screen.groups),
        tools=[_names_menu(screen), ui.downloads("classes")],
    )


def download(address: Address) -> pd.DataFrame:
    part = Screen(address).counted
    return group_frame(address.cut, part).assign(part=part.value)
