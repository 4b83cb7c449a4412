"""Controls that change the URL. They need no callback: assets/shell.js handles them."""

import json
from collections.abc import Mapping
from typing import Any

from dash import html
from dash.development.base_component import Component


def go_button(
    label: Any, changes: Mapping[str, object], className: str = "", **properties: Any
) -> Component:
    """Changes parameters of the URL when pressed. None removes one."""
    properties["data-go"] = json.dumps(dict(changes))
    return html.Button(label, className=f"button {className}", **properties)


def button_group(label: str, buttons: list[Component]) -> Component:
    return html.Div(buttons, className="switch", role="group", **{"aria-label": label})


def switch(label: str, parameter: str, choices: Mapping[Any, str], chosen: Any) -> Component:
    """A row of buttons, of which one is pressed, for the values of one parameter."""
    buttons = [
        go_button(text, {parameter: value}, **{"aria-pressed": str(value == chosen).lower()})
        for value, text in choices.items()
    ]
    return button_group(label, buttons)


def menu(label: Any, *items: Any) -> Component:
    """A button that folds out its items."""
    summary = html.Summary(label, className="button")
    return html.Details([summary, html.Div(items, className="menu-items")], className="menu")
