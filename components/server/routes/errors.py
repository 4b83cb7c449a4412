"""What a person sees, and what the log holds, when something goes wrong."""

import logging
from html import escape

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import HTTPException

from analytics.errors import UserError
from analytics.jobs.faults import describe
from components.server.settings import ReadOnly
from components.widgets.callbacks import show_message

_log = logging.getLogger("cutline")
_FAULT = (
    "Cutline met a fault of its own, and your studies are as they were. Try again. If it keeps "
    "happening, report it with the lines in Cutline's log, which hold no patient data."
)
# The page stands alone: whoever lacks the secret cannot load the style sheets either.
_PAGE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>Cutline</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><link rel="icon" href="data:,">
<main style="max-width: 36em; margin: 18vh auto; padding: 0 20px; font: 17px/1.5 system-ui">
<h1 style="font-size: 1.5em">{title}</h1><p>{text}</p></main></html>"""


def error_page(status: int, title: str, text: str) -> Response:
    """A page, or JSON for a script that asks for it."""
    if request.accept_mimetypes.best == "application/json":
        response = jsonify(error=text)
    else:
        response = Response(_PAGE.format(title=escape(title), text=escape(text)))
    response.status_code = status
    return response


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    _log.error("A request failed: %s", describe(error))
    if isinstance(error, MemoryError):
        return "This computer ran out of memory. Close other programs, and try again."
    if isinstance(error, OSError) and error.strerror:
        return f"Cutline could not read or write a file: {error.strerror}."
    return _FAULT


def on_callback_error(error: Exception) -> None:
    show_message(_explain(error))


def _on_route_error(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_page(error.code or 500, error.name, error.description or "")
    status = 403 if isinstance(error, ReadOnly) else 400 if isinstance(error, UserError) else 500
    return error_page(status, "This cannot be done", _explain(error))


def register(server: Flask) -> None:
    server.register_error_handler(Exception, _on_route_error)
