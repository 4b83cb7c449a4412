"""The terminal's commands. Each imports its work when it runs, so `--help` is quick."""

from importlib import import_module
from pkgutil import iter_modules

import typer

from analytics.errors import UserError


def build() -> typer.Typer:
    """A module here adds its commands in a `register(cli)`."""
    cli = typer.Typer(
        help="Find risk subgroups in a patient cohort, and learn how far to trust them.",
        add_completion=False,
        # Rich tracebacks can print local variables, and those hold patients.
        pretty_exceptions_enable=False,
    )
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "register"):
            module.register(cli)
    return cli


def run(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake gives one message and a non-zero exit."""
    try:
        build()(arguments, prog_name="cutline")
    except (UserError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
