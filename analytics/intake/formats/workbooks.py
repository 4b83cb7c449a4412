"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from analytics.errors import UserError, unknown_name
from analytics.intake.formats import limits
from analytics.intake.formats.layout import decimal_mark, find_header
from analytics.intake.reading.table import Table
from analytics.wording import quoted

_MUCH_LARGER = 3


def _text(cell: Any) -> str | None:
    if not isinstance(cell, float):
        return str(cell).strip() or None
    # The added zero keeps 1.234 from being taken for 1234 beside text with decimal commas.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell).removesuffix(".0"))


def _column(cells: Sequence[Any]) -> pd.Series:
    if all(cell == "" or type(cell) in (int, float) for cell in cells):
        return pd.Series([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    return pd.Series([_text(cell) for cell in cells], dtype="string[pyarrow]")


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        limits.check_size(size=sum(member.file_size for member in archive.infolist()))
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise UserError("The file is a zip archive. Unpack it, and give the table inside.")


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _main_sheet(book: CalamineWorkbook, names: list[str]) -> str:
    """The first sheet, unless it is a cover or a codebook: much smaller than another."""
    sheets = (_sheet(book, name) for name in names if len(names) > 1)
    sizes = [sheet.height * sheet.width for sheet in sheets] or [0]
    return next(n for n, s in zip(names, sizes, strict=True) if s * _MUCH_LARGER >= max(sizes))


def read_workbook(path: Path, sheet: str | None) -> Table:
    if zipfile.is_zipfile(path):
        _check_archive(path)
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    worksheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in worksheets if s.visible == SheetVisibleEnum.Visible or s.name == sheet]
    if sheet is not None and sheet not in names:
        raise unknown_name("sheet", sheet, names)
    if not names:
        raise UserError("The workbook has no sheet with cells.")
    chosen = _sheet(book, sheet or _main_sheet(book, names))
    limits.check_size(rows=chosen.height - 1, columns=chosen.width)
    rows = chosen.to_python()
    header = find_header(rows)
    body = rows[header + 1 :]
    columns = [_column([row[i] for row in body]) for i in range(len(rows[header]))]
    frame = pd.DataFrame(dict(enumerate(columns))).set_axis(map(_text, rows[header]), axis=1)
    others = [name for name in names if name != chosen.name]
    notes = (f'Read the sheet "{chosen.name}", and not {quoted(others)}.',)
    return Table(
        frame,
        decimal=decimal_mark(body),
        first_row=(chosen.start or (0, 0))[0] + header + 2,
        notes=notes if others and not sheet else (),
        sheets=(chosen.name, *others),
    )
