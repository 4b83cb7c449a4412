"""The terminal's commands. Each imports its work when it runs, so `--help` is quick."""

from collections.abc import Callable
from inspect import signature
from typing import Annotated

import typer

from analytics.errors import UserError
from components.commands import (
    clusters,
    compare,
    exports,
    fit,
    kmeans,
    predict,
    refit,
    serve,
    split,
    validate,
)
from components.commands.destination import takes_out

_COMMANDS = (
    clusters.clusters,
    compare.compare,
    exports.report,
    exports.card,
    exports.sql,
    fit.fit,
    kmeans.kmeans,
    predict.predict,
    refit.refit,
    serve.serve,
    split.split,
    validate.validate,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"cutline {version('cutline')}")
        raise typer.Exit


def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def build() -> typer.Typer:
    """The commands that take a `study` get `--out`."""
    cli = typer.Typer(
        help="Find risk subgroups in a patient cohort, and learn how far to trust them.",
        add_completion=False,
        # Rich tracebacks can print local variables, and those hold patients.
        pretty_exceptions_enable=False,
    )
    cli.callback()(_main)
    for command in _COMMANDS:
        cli.command()(takes_out(command) if "study" in signature(command).parameters else command)
    return cli


def run(
    arguments: list[str] | None = None, create_app: Callable[..., object] | None = None
) -> None:
    """Run a command. A user's mistake gives one message and a non-zero exit.

    `serve` needs `create_app`, which is handed down because nothing here may import the wiring.
    """
    try:
        build()(arguments, prog_name="cutline", obj=create_app)
    except (UserError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
