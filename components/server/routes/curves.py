"""The hierarchy page's figures. People watch them on release, and a callback is slower to start."""

from flask import Flask, Response
from pydantic_core import to_json

from components.pages.hierarchy import drawings
from components.pages.hierarchy.screen import Screen
from components.server.routes.downloads import request_address


def _figure(name: str) -> Response:
    drawn = getattr(drawings, name)(Screen(request_address("hierarchy")))
    return Response(drawn if name == "frames" else to_json(drawn), mimetype="application/json")


def register(server: Flask) -> None:
    server.add_url_rule("/hierarchy-<any(curves,dendrogram,frames):name>.json", view_func=_figure)
