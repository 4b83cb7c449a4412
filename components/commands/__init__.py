"""The terminal's commands. Each imports its work when it runs, so `--help` is quick."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from analytics.errors import UserError
from components.commands import (
    clusters,
    compare,
    exports,
    fit,
    kmeans,
    predict,
    serve,
    split,
    validate,
)
from components.commands.destination import printing_to, refuse_slips
from components.commands.options import open_cut, open_study, option

_COMMANDS = (
    clusters.clusters,
    compare.compare,
    exports.report,
    exports.card,
    exports.sql,
    fit.fit,
    kmeans.kmeans,
    predict.predict,
    fit.refit,
    serve.serve,
    split.split,
    validate.validate,
)
_OPENERS: dict[str, Callable[..., object]] = {"study": open_study, "cut": open_cut}
"""By the name of a command's first parameter."""
_OUT = Annotated[Path | None, option("FILE", "Write the result to this file, whole or not at all.")]


def _about_a_study(command: Callable[..., None]) -> Callable[..., None]:
    """Swaps a first `study` or `cut` for the arguments that open one, and adds `--out`.

    A command that has an `out` of its own writes it, through `result_file`.
    """
    own = dict(signature(command).parameters)
    opener = _OPENERS.get(own.pop(next(iter(own))).name)
    if opener is None:
        return command
    opening = signature(opener).parameters

    @wraps(command)
    def opened(**arguments: Any) -> None:
        if out := arguments["out"]:
            refuse_slips(out, arguments)
            if "format" in own and not arguments["format"]:
                arguments["format"] = {".csv": "csv", ".json": "json"}.get(out.suffix.lower())
        subject = opener(**{name: arguments[name] for name in opening})
        with printing_to(None if "out" in own else out):
            command(subject, **{name: arguments[name] for name in own})

    # Typer makes a command's options from its signature.
    every = {"study": opening["study"], **own, **opening}
    every.setdefault("out", Parameter("out", Parameter.KEYWORD_ONLY, default=None, annotation=_OUT))
    opened.__signature__ = Signature([*every.values()])  # type: ignore[attr-defined]
    opened.__annotations__ = {name: each.annotation for name, each in every.items()}
    return opened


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


def run(
    arguments: list[str] | None = None, create_app: Callable[..., object] | None = None
) -> None:
    """Run a command. A user's mistake gives one message and a non-zero exit.

    `serve` needs `create_app`, which is handed down because nothing here may import the wiring.
    """
    cli = typer.Typer(
        help="Find risk subgroups in a patient cohort, and learn how far to trust them.",
        callback=_main,
        add_completion=False,
        # Rich tracebacks can print local variables, and those hold patients.
        pretty_exceptions_enable=False,
    )
    named = [command for command in _COMMANDS if [command.__name__] == (arguments or [])[:1]]
    for command in named or _COMMANDS:
        cli.command()(_about_a_study(command))
    try:
        cli(arguments, prog_name="cutline", obj=create_app)
    except (UserError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(1) from None
