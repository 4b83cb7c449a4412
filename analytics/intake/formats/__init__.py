"""Files in: a `Table` from every format, told by its first bytes since people rename files."""

from dataclasses import replace
from pathlib import Path

from analytics.errors import UserError
from analytics.intake.limits import check_size
from analytics.intake.reading.table import Table, name_columns
from analytics.wording import quoted

__all__ = ["SUFFIXES", "Table", "read_table"]

SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".gz",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".sav",
    ".zsav",
    ".dta",
    ".sas7bdat",
    ".xpt",
    ".parquet",
)

_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    **{bytes([release, order, 1]): "dta" for release in range(104, 116) for order in (1, 2)},
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*": "xpt",
}
_NO_TABLES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf", b"<?xml", b"<html", b"<!DOCTYPE")
_FORMATS = "CSV, TSV, Excel, SPSS, Stata, SAS and Parquet"


def _read(path: Path, kind: str, sheet: str | None) -> Table:
    # Each format imports its library when it is needed.
    if kind == "text":
        from analytics.intake.formats.text import read_text

        return read_text(path)
    if kind == "workbook":
        from analytics.intake.formats.workbooks import read_workbook

        return read_workbook(path, sheet)
    if kind == "parquet":
        from analytics.intake.formats.parquet import read_parquet

        return name_columns(read_parquet(path))
    from analytics.intake.formats.packages import read_package

    return name_columns(read_package(path, kind, sheet))


def read_table(path: Path, *, sheet: str | None = None, name: str | None = None) -> Table:
    """`name` is what messages call the file, where `path` is only a copy of it."""
    called = f'"{name or path}"'
    if not path.is_file():
        raise UserError(
            f"{called} is a folder." if path.is_dir() else f"There is no file {called}."
        )
    check_size(size=path.stat().st_size)
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise UserError(f"{called} cannot be opened: {error.strerror}.") from error
    if start.startswith(_NO_TABLES):
        raise UserError(f"{called} is not a table. Cutline reads {_FORMATS} files.")
    kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), "text")
    try:
        table = _read(path, kind, sheet)
    except (UserError, MemoryError, ImportError):
        raise
    except Exception as error:
        # Each library has errors of its own, and their messages can quote the file.
        raise UserError(
            f"{called} cannot be read. It may be damaged, cut short or protected by a password. "
            f"Cutline reads {_FORMATS} files."
        ) from error
    check_size(rows=len(table), columns=len(table.columns))
    if len(table.sheets) < 2 or sheet:
        return table
    what, (chosen, *others) = "data set" if kind == "xpt" else "sheet", table.sheets
    note = f'Read the {what} "{chosen}", and not {quoted(others)}.'
    return replace(table, notes=(note, *table.notes))
