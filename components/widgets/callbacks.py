"""How a function becomes a callback, and what it can tell the browser to do.

A callback is given the `Address`, then the values of its inputs and states, less those that only
set it off. They are declared as Dash's hooks, since `@dash.callback` binds to the first app alone.
"""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from dash import ClientsideFunction, Input, Output, State, ctx, hooks, html, set_props
from dash.exceptions import PreventUpdate

from components.server.address import Address
from components.server.settings import require_writable
from components.widgets import ui

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PAGE_STORE = "refresh"
_SIGNALS = ("n_clicks", "n_submit", "n_intervals", "search")


def callback(
    *wires: Any, when: Callable[[Address], bool] | None = None, **options: Any
) -> Decorator:
    """Runs when an input changes, if `when` allows it."""
    passed = [w.component_property not in _SIGNALS for w in wires if not isinstance(w, Output)]
    url = State("url", "pathname"), State("url", "search")

    def declare(function: Callable[..., Any]) -> Callable[..., Any]:
        @hooks.callback(*wires, *url, **{"prevent_initial_call": True, **options})
        @wraps(function)
        def run(*values: Any) -> Any:
            address = Address.parse(*values[-2:])
            if when and not when(address):
                raise PreventUpdate
            return function(address, *(v for v, kept in zip(values, passed, strict=False) if kept))

        return function

    return declare


def action(*wires: Any, changes: bool = True, **options: Any) -> Decorator:
    """Runs on a press or an upload. A read-only server refuses it, unless it `changes` nothing."""

    def is_asked(address: Address) -> bool:
        # Dash also calls when a control is drawn, and has no value yet.
        asked = any(ctx.inputs.values())
        if asked and changes:
            require_writable()
        return asked

    return callback(*wires, when=is_asked, **options)


def follows(page: str, *wires: Any, at_first: bool = True) -> Decorator:
    """Runs when the URL changes on this page. Outputs and inputs go before any state."""
    at = sum(isinstance(wire, Output) for wire in wires)
    wires = (*wires[:at], Input("url", "search"), *wires[at:])
    return callback(*wires, when=lambda url: url.page == page, prevent_initial_call=not at_first)


def in_browser(function: str, *wires: Any, **options: Any) -> None:
    """`function` is one of the scripts' in assets, such as "cutline.route"."""
    hooks.clientside_callback(ClientsideFunction(*function.split(".")), *wires, **options)


def navigate(href: str, *, replace: bool = False) -> None:
    """`href` is relative, as `Address.href` gives it. With `replace`, Back skips this page."""
    set_props("navigation", {"data": {"href": href, "replace": replace, "at": time.time()}})


def redraw_page(store: str = PAGE_STORE) -> None:
    """Draw the page again, or the part that listens to `store`."""
    set_props(store, {"data": time.time()})


def show_message(text: str) -> None:
    """A message over the page, until it is closed or the URL changes."""
    close = ui.button("Close", "quiet", data_action="dismiss")
    set_props("message", {"children": ui.notice([html.Span(text), close], "bad")})
