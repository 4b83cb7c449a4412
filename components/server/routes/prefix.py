"""Serving under a path, whether or not the proxy strips it from the requests it passes on."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from werkzeug.utils import redirect


def register(server: Flask) -> None:
    prefix, application = server.config["CUTLINE"].prefix, server.wsgi_app
    if prefix == "/":
        return

    def without_prefix(environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if f"{path}/" == prefix:
            # Links are relative, so the browser needs the last slash.
            query = environ.get("QUERY_STRING", "")
            return redirect(f"{prefix}?{query}".removesuffix("?"), 303)(environ, respond)
        if path.startswith(prefix):
            environ["PATH_INFO"] = path.removeprefix(prefix[:-1])
        return application(environ, respond)

    server.wsgi_app = without_prefix  # type: ignore[method-assign,assignment]
