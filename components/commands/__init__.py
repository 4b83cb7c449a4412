"""The terminal's commands. Each imports its work when it runs, so `--help` is quick."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from pkgutil import iter_modules
from typing import Annotated

import typer

from analytics.errors import UserError
from components.commands.destination import takes_out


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
    """A module here adds its commands in a `register(cli)`. Those with a `study` get `--out`."""
    cli = typer.Typer(
        help="Find risk subgroups in a patient cohort, and learn how far to trust them.",
        add_completion=False,
        # Rich tracebacks can print local variables, and those hold patients.
        pretty_exceptions_enable=False,
    )
    cli.callback()(_main)
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "register"):
            module.register(cli)
    for command in cli.registered_commands:
        if command.callback and "study" in signature(command.callback).parameters:
            command.callback = takes_out(command.callback)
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
