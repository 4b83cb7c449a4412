"""What a caller gives, in any of its forms: a frame or a file, and a spec or its file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from analytics.errors import UserError
from analytics.intake.formats import read_table
from analytics.intake.reading.table import Table, name_columns
from analytics.studies.options import plain
from analytics.studies.spec import Spec, make_spec, read_spec

Data: TypeAlias = os.PathLike[str] | str | pd.DataFrame
SpecSource: TypeAlias = os.PathLike[str] | str | Mapping[str, Any] | Spec


def as_table(data: Data, sheet: str | None = None) -> Table:
    if isinstance(data, pd.DataFrame):
        return Table(data)
    if not isinstance(data, str | os.PathLike):
        raise UserError(f"Give a pandas DataFrame or a file's path, not a {type(data).__name__}.")
    return read_table(Path(data).expanduser(), sheet=sheet)


def as_spec(spec: SpecSource | None) -> tuple[Spec, Path]:
    """With the folder from which the files that it names are found."""
    if isinstance(spec, str | os.PathLike):
        file = Path(spec).expanduser()
        return read_spec(file), file.parent
    return spec if isinstance(spec, Spec) else make_spec(plain(spec or {})), Path()


def code_table(given: Data | None, spec: Spec, folder: Path) -> Table | None:
    """The table of diagnosis codes: the one given, else the file that the spec names."""
    if given is not None:
        return as_table(given)
    files = {table.file for each in spec.outcomes for table in each.code_tables if table.file}
    if len(files) > 1:
        raise UserError("All outcomes must take their diagnosis codes from one file.")
    return read_table(folder / files.pop()) if files else None


def named_for(table: Table, spec: Spec) -> Table:
    """With names put in order, as a DataFrame's may not be, and the spec's decimal mark."""
    named = name_columns(table).spelt_as(
        (*spec.used, *spec.kmeans.variables, *spec.exclude, *spec.columns)
    )
    return replace(named, decimal=spec.decimal or table.decimal)
