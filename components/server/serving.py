"""Running the dashboard for `cutline serve`: under waitress, or gunicorn where it is shared."""

import logging
import os
import signal
import socket
import sys
import tempfile
import time
import warnings
import webbrowser
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from urllib.parse import urlencode

import waitress
from dash import Dash

from analytics.errors import UserError
from analytics.kernels import start_numba
from analytics.studies.uploads import discard_received
from analytics.studies.workspace import Workspace
from components.server.library import keyed
from components.server.routes.access import EVERY_ADDRESS, LOOPBACK, issue_ticket
from components.server.settings import MEGABYTE, Settings

_USUAL_PORT = 8050
_THREADS = 8


def keep_values_out_of_logs() -> None:
    """A library's warning can quote a value, so only its kind and place are printed."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    warnings.formatwarning = lambda message, category, filename, lineno, line=None: (
        f"{category.__name__} at {filename}:{lineno}\n"
    )


def keep_temporary_files_private(home: Path) -> None:
    """waitress spools large uploads and downloads to temporary files, and other libraries may."""
    tempfile.tempdir = str(Workspace.open(home).folder("uploads"))


def _import_ahead() -> None:
    """What a drag and the Evidence page would wait for. The first page is let through first."""
    start_numba()
    time.sleep(15)
    import_module("lifelines")


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, _USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown address"
        raise UserError(
            f"Cutline cannot listen on {host}, port {port}: {reason}. Try another --host or --port."
        ) from None


def _link(settings: Settings, host: str, port: int, token: str) -> str:
    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    base = settings.url.rstrip("/") or f"http://{name}:{port}"
    keys = list(keyed(settings.studies))
    page, query = ("hierarchy", {"study": keys[0]}) if len(keys) == 1 else ("", {})
    if not settings.public:
        query["token"] = token
    return f"{base}/{page}?{urlencode(query)}".removesuffix("?")


def run(
    create_app: Callable[[Settings], Dash],
    settings: Settings,
    host: str,
    port: int | None,
    *,
    browser: bool,
) -> None:
    """Serve until Ctrl+C."""
    keep_values_out_of_logs()
    names = (host, socket.gethostname()) if host in EVERY_ADDRESS else (host,)
    hosts = (*settings.hosts, *map(str.lower, names))
    application = create_app(settings.model_copy(update={"hosts": hosts})).server
    listener = _listen(host, port)
    port = listener.getsockname()[1]
    keep_temporary_files_private(settings.home)
    workspace = application.config["CUTLINE_WORKSPACE"]
    if host not in LOOPBACK and not settings.url.startswith("https:"):
        _note("Other computers can reach this server, unencrypted. Put it behind a TLS proxy.")
    for ending in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[ending]) is not signal.SIG_IGN:
            signal.signal(signal.Signals[ending], lambda *_: sys.exit())
    _note("Cutline is running. Open this link, and press Ctrl+C here to stop.")
    print(_link(settings, host, port, application.config["CUTLINE_SECRET"]), flush=True)
    if browser:
        ticket = issue_ticket(workspace)
        link = _link(settings, host, port, ticket)
        Thread(target=webbrowser.open, args=(link,), daemon=True).start()
    # gunicorn forks, which Windows cannot do and macOS cannot do safely.
    if sys.platform == "linux" and (host not in LOOPBACK or settings.url):
        from components.server.workers import serve

        return serve(application, listener, _THREADS, partial(discard_received, workspace))
    Thread(target=_import_ahead, daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    largest = (settings.upload_mb + 1) * MEGABYTE
    try:
        waitress.create_server(
            application,
            sockets=[listener],
            threads=_THREADS,
            ident="Cutline",
            max_request_body_size=largest,
        ).run()
    finally:
        discard_received(workspace)
