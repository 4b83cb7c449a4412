"""The URL inside a callback: reading it, and going to another page."""

import time

from dash import ClientsideFunction, Dash, Input, State, dcc, set_props

URL = (State("url", "pathname"), State("url", "search"))
"""The arguments of `Address.parse`."""


def navigate(href: str, *, replace: bool = False) -> None:
    """`href` is relative, as `Address.href` gives it. With `replace`, Back skips this page."""
    set_props("navigation", {"data": {"href": href, "replace": replace, "at": time.time()}})


def register(app: Dash) -> None:
    app.layout.children.append(dcc.Store(id="navigation"))
    app.clientside_callback(
        ClientsideFunction("cutline", "navigate"),
        Input("navigation", "data"),
        prevent_initial_call=True,
    )
