"""Where a command's result goes: standard output, or the file of `--out`. A cut write fails."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import wraps
from inspect import Parameter, signature
from io import TextIOWrapper, UnsupportedOperation
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from typer import Option

from analytics.errors import UserError
from analytics.files import whole_file
from components.commands.options import Format, with_parameters
from components.commands.output import note

_OUT = Option("--out", metavar="FILE", help="Write the result to this file, whole or not at all.")
_FORMATS = {".csv": Format.CSV, ".json": Format.JSON}


def _holds_patients(file: Path, study: Path) -> bool:
    """A study does not know where its data are, so they are told by the outcome's columns."""
    from analytics.intake.formats import read_table
    from analytics.studies.creation import prepared
    from analytics.studies.store import Study

    spec = Study.open(study).spec
    with suppress(UserError):
        columns = set(prepared(read_table(file, sheet=spec.sheet), spec).columns)
        outcomes = [set(each.columns) for each in spec.outcomes]
        outcomes += [{c.id, c.code, c.date} for each in spec.outcomes for c in each.code_tables]
        return any(outcome <= columns for outcome in outcomes)
    return False


def _names_binary_table(out: Path) -> bool:
    from analytics.intake.formats import SUFFIXES

    return out.suffix.lower() in {*SUFFIXES} - {".csv", ".tsv", ".txt"}


def _refuse_slips(out: Path, arguments: dict[str, Any]) -> None:
    from analytics.studies.folder import is_reserved

    inputs = [path for path in arguments.values() if isinstance(path, Path) and path.is_file()]
    if out.is_dir():
        why = "is a folder"
    elif is_reserved(out.resolve()):
        why = "would be taken for one of a study's own files"
    elif out.suffix not in _FORMATS and _names_binary_table(out):
        why = "names a kind of file that Cutline does not write; .csv opens in Excel"
    elif not out.is_file():
        return
    elif any(map(out.samefile, inputs)):
        why = "is a file that this command reads"
    elif not os.access(out, os.W_OK):
        why = "is read-only"
    elif _holds_patients(out, arguments["study"]):
        why = "holds patients' follow-up"
    else:
        return
    raise UserError(f'"{out}" {why}. Nothing was written: give --out another name.')


@contextmanager
def result_file(out: Path) -> Iterator[BinaryIO]:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        # A pipe or a device, such as /dev/null, is written to and never replaced.
        special = out.exists() and not out.is_file()
        with out.open("wb") if special else whole_file(out.resolve(), 0o666) as file:
            yield file
    except OSError as error:
        raise UserError(f'"{out}" was not written: {error.strerror}.') from error
    note(f'Wrote "{out}".')


@contextmanager
def _printing_to(out: Path | None) -> Iterator[None]:
    """In UTF-8: paths hold signs such as ≥, which redirected output on Windows would lack."""
    if out:
        with result_file(out) as file:
            with redirect_stdout(TextIOWrapper(file, "utf-8", write_through=True)) as text:
                yield
            text.detach()
        return
    try:
        descriptor = sys.stdout.fileno()
    except UnsupportedOperation:
        yield
        return
    # A stream of its own: sys.stdout, when unbuffered, drops the rest of a partial write unseen.
    with open(descriptor, "w", encoding="utf-8", closefd=False) as stream, redirect_stdout(stream):
        yield


def takes_out(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command `--out`. One that has its own writes it, through `result_file`."""
    parameters = dict(signature(command).parameters)
    own = "out" in parameters
    added = Parameter(
        "out", Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[Path | None, _OUT]
    )
    parameters.setdefault("out", added)
    if format := parameters.get("format"):
        parameters["format"] = format.replace(default=None)

    @wraps(command)
    def with_out(out: Path | None, **arguments: Any) -> None:
        if out:
            _refuse_slips(out, arguments)
        if format and not arguments["format"]:
            arguments["format"] = _FORMATS.get(out.suffix.lower() if out else "", format.default)
        with _printing_to(None if own else out):
            command(**arguments, **({"out": out} if own else {}))

    return with_parameters(with_out, list(parameters.values()))
