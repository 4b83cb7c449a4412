"""`cutline serve`: the dashboard on this computer."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

_OWN_COMPUTER = "127.0.0.1"


def serve(
    context: typer.Context,
    studies: Annotated[
        list[Path] | None, Argument(metavar="[STUDY]...", help="Folders made by `cutline fit`.")
    ] = None,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = _OWN_COMPUTER,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="8050 if that is free. 0 takes any free port."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the link.")] = False,
    read_only: Annotated[
        bool, Option("--read-only", help="No uploads, changes or patient-level downloads.")
    ] = False,
    public: Annotated[
        bool, Option("--public", help="The examples alone, read-only and with no secret.")
    ] = False,
) -> None:
    """Open the dashboard. `cutline` alone does the same."""
    from analytics.processes import JOB, expect
    from components.server.settings import Settings

    settings = Settings.from_environment(studies=studies, read_only=read_only, public=public)
    if host == _OWN_COMPUTER and not (settings.studies or settings.url):
        expect(JOB)  # Its one user is about to open an example, or to upload a file.
    from components.server import serving

    serving.run(context.obj, settings, host, port, browser=not no_browser)
