"""The hierarchy page's curves. People watch them on release, and a callback is slower to start."""

from flask import Flask, Response
from pydantic_core import to_json

from components.pages.hierarchy.curves_panel import cluster_curves
from components.pages.hierarchy.screen import Screen
from components.server.routes.downloads import request_address


def _curves() -> Response:
    figure = cluster_curves(Screen(request_address("hierarchy")))
    return Response(to_json(figure), mimetype="application/json")


def register(server: Flask) -> None:
    server.add_url_rule("/hierarchy-curves.json", view_func=_curves)
