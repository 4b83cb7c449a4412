"""Going to another page from inside a callback."""

import time

from dash import ClientsideFunction, Dash, Input, dcc, set_props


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
