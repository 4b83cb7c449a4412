"""Where a command's result goes: standard output, or the file of `--out`. A cut write fails."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import TextIOWrapper, UnsupportedOperation
from pathlib import Path
from typing import Any, BinaryIO

from analytics.errors import UserError
from analytics.files import whole_file
from components.commands.output import note


def _holds_patients(file: Path, study: Path) -> bool:
    """A study does not know where its data are, so they are told by the outcome's columns."""
    from analytics.studies.inputs import as_table, named_for
    from analytics.studies.store import Study

    spec = Study.open(study).spec
    with suppress(UserError):
        columns = set(named_for(as_table(file, spec.sheet), spec).columns)
        outcomes = [set(each.columns) for each in spec.outcomes]
        outcomes += [{c.id, c.code, c.date} for each in spec.outcomes for c in each.code_tables]
        return any(outcome <= columns for outcome in outcomes)
    return False


def _names_binary_table(out: Path) -> bool:
    if out.suffix.lower() in (".csv", ".tsv", ".txt", ".json"):
        return False
    from analytics.intake.formats import SUFFIXES

    return out.suffix.lower() in SUFFIXES


def refuse_slips(out: Path, arguments: dict[str, Any]) -> None:
    from analytics.studies.folder import is_reserved

    paths = [path for name, path in arguments.items() if isinstance(path, Path) and name != "out"]
    if out.is_dir():
        why = "is a folder"
    elif is_reserved(out.resolve()):
        why = "would be taken for one of a study's own files"
    elif _names_binary_table(out):
        why = "names a kind of file that Cutline does not write; .csv opens in Excel"
    elif not out.is_file():
        return
    elif any(path.is_file() and out.samefile(path) for path in paths):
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
def printing_to(out: Path | None) -> Iterator[None]:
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
