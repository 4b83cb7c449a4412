"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from analytics.errors import UserError, unknown_name
from analytics.intake import limits
from analytics.intake.formats.layout import (
    below_headings,
    decimal_mark,
    find_header,
    trim,
    with_headings,
)
from analytics.intake.reading.table import Table

_MUCH_LARGER = 3
_FEW_CELLS, _MOSTLY_EMPTY = 3_000_000, 50
_SHEET = re.compile(r"xl/.*sheets/.*\.xml|content\.xml")
_OPEN_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)([\s/][^>]*)?>")
_EXCEL_CELL = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")


def _text(cell: Any) -> str | None:
    if not isinstance(cell, float):
        return str(cell).strip() or None
    # The added zero keeps 1.234 from being taken for 1234 beside text with decimal commas.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell).removesuffix(".0"))


def _column(cells: Sequence[Any]) -> pd.Series:
    if all(cell == "" or type(cell) in (int, float) for cell in cells):
        return pd.Series([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    return pd.Series([_text(cell) for cell in cells], dtype="string[pyarrow]")


def _excel_cells(blocks: Iterable[bytes]) -> Iterator[tuple[int, int, int]]:
    """For each block of a sheet, its last row and column with a value, and its number of values."""
    for places in filter(None, map(_EXCEL_CELL.findall, blocks)):
        letters = max({letter for letter, _ in places}, key=lambda text: (len(text), text))
        column = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
        yield int(places[-1][1]), column, len(places)


def _open_values(blocks: Iterable[bytes]) -> Iterator[tuple[int, int, int, bytes]]:
    """Each value's sheet, row, column and tag in OpenDocument, which counts repeats, not places."""
    sheet = row = column = 0
    for tag, about in chain.from_iterable(map(_OPEN_TAG.findall, blocks)):
        repeats = int(found[1]) if (found := re.search(rb'-repeated="(\d+)', about)) else 1
        if tag == b"-cell":
            column += repeats
            if b"value-type" in about:
                yield sheet, row, column, about
        else:
            sheet, row, column = sheet + (not tag), row + repeats if tag else 0, 0


def _open_cells(blocks: Iterable[bytes]) -> Iterator[tuple[int, int, int]]:
    return ((row, column, 1) for _, row, column, _ in _open_values(blocks))


def _open_merged(path: Path, index: int) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The ranges merged downwards in one sheet, which the library does not give."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    for sheet, row, column, about in _open_values([content] * (b"rows-spanned" in content)):
        if sheet == index + 1 and (span := re.search(rb'rows-spanned="(\d+)', about)):
            yield (row - 1, column - 1), (row - 2 + int(span[1]), column - 1)


def _check_extent(cells: Iterable[tuple[int, int, int]]) -> None:
    """The library makes room for every cell up to the farthest, before it can be asked how many."""
    filled = rows = columns = 0
    for row, column, count in cells:
        rows, columns, filled = max(rows, row), max(columns, column), filled + count
    if rows * columns > max(_FEW_CELLS, _MOSTLY_EMPTY * filled):
        raise UserError(
            f"A sheet reaches to row {rows:,} and column {columns:,}, but is almost empty. "
            "Delete the stray cell far from the table (Ctrl+End goes there)."
        )


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        limits.check_size(size=sum(member.file_size for member in archive.infolist()))
        if not {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
            raise UserError("The file is a zip archive. Unpack it, and give the table inside.")
        for name in filter(_SHEET.fullmatch, archive.namelist()):
            cells = _open_cells if name == "content.xml" else _excel_cells
            with archive.open(name) as sheet:
                _check_extent(cells(iter(partial(sheet.read, 1 << 22), b"")))


def _sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, Iterable[Any] | None]:
    """With its ranges of merged cells, or None in OpenDocument."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), None
    return sheet, sheet.merged_cell_ranges


def _main_sheet(book: CalamineWorkbook, names: list[str]) -> str:
    """The first sheet, unless it is a cover or a codebook: much smaller than another."""
    sheets = (_sheet(book, name)[0] for name in names if len(names) > 1)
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
    chosen, merged = _sheet(book, sheet or _main_sheet(book, names))
    if merged is None:
        merged = _open_merged(path, book.sheet_names.index(chosen.name))
    limits.check_size(rows=chosen.height - 1, columns=chosen.width)
    rows = chosen.to_python()
    header = find_header(rows)
    first, units = below_headings(rows, header)
    top, left = chosen.start or (0, 0)
    for (start, column), (end, _) in merged:  # Merged downwards, a value is that of each row.
        if first <= start - top < len(rows) and 0 <= column - left < chosen.width:
            for row in rows[start - top : end - top + 1]:
                row[column - left] = rows[start - top][column - left]
    body = rows[first:]
    columns = [_column([row[i] for row in body]) for i in range(len(rows[header]))]
    frame = pd.DataFrame(dict(enumerate(columns)))
    sheets = tuple(dict.fromkeys((chosen.name, *names)))
    table = Table(frame, decimal=decimal_mark(body), first_row=top + first + 1, sheets=sheets)
    return trim(with_headings(table, list(map(_text, rows[header])), units, first - header - 1))
