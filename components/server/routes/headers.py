"""Headers that keep a page to this server, and patient data out of the browser's cache."""

import mimetypes
from collections.abc import Sequence

from flask import Flask, Response, current_app, request

_STATIC = ("/assets/", "/_dash-component-suites/")
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".html": "text/html",
    ".csv": "text/csv",
}
"""Python takes types from the Windows registry, where scripts are often plain text."""
_ALWAYS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def content_policy(script_hashes: Sequence[str]) -> str:
    """Plotly and Mantine set styles inline, and a figure is saved by way of a blob."""
    return "; ".join(
        [
            "default-src 'self'",
            " ".join(["script-src 'self'", *script_hashes]),
            "style-src 'self' 'unsafe-inline'",
            "img-src 'self' data: blob:",
            "font-src 'self' data:",
            "object-src 'none'",
            "base-uri 'none'",
            "form-action 'self'",
            "frame-ancestors 'none'",
        ]
    )


def _add_headers(response: Response) -> Response:
    response.headers.update(_ALWAYS)
    response.headers.setdefault("Content-Security-Policy", current_app.config["CUTLINE_POLICY"])
    if not (request.path.startswith(_STATIC) and response.status_code in (200, 304)):
        response.headers["Cache-Control"] = "no-store"
    return response


def register(server: Flask) -> None:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    server.after_request(_add_headers)
