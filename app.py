"""Wiring: the dashboard, its server, and the `cutline` command."""

import atexit
import gc
import os
import sys
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from analytics.processes import tune

if TYPE_CHECKING:
    from dash import Dash
    from flask import Flask

    from components.server.settings import Settings


def create_app(settings: "Settings") -> "Dash":
    from dash import Dash
    from flask import Flask

    from analytics.studies.store import Study
    from analytics.studies.workspace import Workspace
    from components.pages import shell
    from components.server import cache, routes
    from components.server.routes.errors import on_callback_error
    from components.server.routes.headers import content_policy

    for path in settings.studies:
        Study.open(path)
    workspace = Workspace.open(settings.home)
    server = Flask(__name__, static_folder=None)
    server.config.update(
        CUTLINE=settings,
        CUTLINE_WORKSPACE=workspace,
        CUTLINE_SECRET=settings.secret or workspace.secret(),
    )
    assets = Path(__file__).parent / "assets"
    app = Dash(
        __name__,
        server=server,
        title="Cutline",
        update_title=None,
        assets_folder=str(assets),
        pages_folder="",
        use_pages=False,
        routes_pathname_prefix="/",
        requests_pathname_prefix=settings.prefix,
        suppress_callback_exceptions=True,
        enable_mcp=False,
        shared_storage=None,
        on_error=on_callback_error,
    )
    app.index_string = app.index_string.replace("{%favicon%}", shell.tab_icon(assets))
    app.layout = shell.layout()
    cache.attach(server)
    routes.register(server)
    server.config["CUTLINE_POLICY"] = content_policy(app.csp_hashes())
    return app


def create_server() -> "Flask":
    """For gunicorn, as `app:create_server()`. The settings come from the environment."""
    from components.server.serving import keep_temporary_files_private, keep_values_out_of_logs
    from components.server.settings import Settings

    keep_values_out_of_logs()
    settings = Settings.from_environment()
    keep_temporary_files_private(settings.home)
    return create_app(settings).server


def _leave(succeeded: Event) -> None:
    """The last exit handler. Freeing every object in turn would only keep a user waiting."""
    gc.freeze()
    if succeeded.is_set() and sys.stdout:
        sys.stdout.flush()
        os._exit(0)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or (
        arguments[0].startswith("-") and arguments[0] not in ("--help", "--version")
    ):
        arguments.insert(0, "serve")
    tune(long_lived=arguments[0] == "serve")
    atexit.register(_leave, succeeded := Event())
    from components.commands import run

    try:
        run(arguments, create_app)
    except SystemExit as stop:
        if not stop.code:
            succeeded.set()
        raise


if __name__ == "__main__":
    main()
