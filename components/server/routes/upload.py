"""The upload: the request's body is the file, and goes to disk as it arrives."""

import time
from threading import Thread
from urllib.parse import unquote

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from analytics.processes import JOB, expect
from analytics.studies.uploads import Origin, Upload, sweep
from analytics.studies.workspace import Workspace
from components.server.settings import (
    MEGABYTE,
    current_settings,
    current_workspace,
    require_writable,
)
from components.widgets.upload import find_upload, too_large

_SWEEP_SECONDS = 300
_CALLBACK_BYTES = 16 * MEGABYTE


def _origin() -> Origin:
    """The request has the query of its page, which names a study or a form in progress."""
    query = request.args
    if "draft" in query:
        return find_upload(query["draft"]).origin
    study = query.get("study") or query.get("like", "")
    return Origin(study=study, sender=request.headers.get("X-Sender", ""))


def _receive() -> Response:
    require_writable()
    expect(JOB)
    request.max_content_length = current_settings().upload_mb * MEGABYTE
    # The name travels in a header, since URLs end up in logs.
    name = unquote(request.headers.get("X-File-Name", ""))[:200] or "the file"
    try:
        upload = Upload.receive(current_workspace(), request.stream, name, _origin())
    except RequestEntityTooLarge:
        abort(413, too_large())
    return jsonify(token=upload.token)


def _keep_sweeping(workspace: Workspace) -> None:
    while True:
        time.sleep(_SWEEP_SECONDS)
        sweep(workspace)


def register(server: Flask) -> None:
    server.config["MAX_CONTENT_LENGTH"] = _CALLBACK_BYTES
    server.add_url_rule("/upload", "upload", _receive, methods=["POST"])
    workspace = server.config["CUTLINE_WORKSPACE"]
    sweep(workspace)
    Thread(target=_keep_sweeping, args=(workspace,), daemon=True).start()
