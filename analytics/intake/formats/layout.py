"""Finding the table among what people put around it: titles, totals and footnotes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from analytics.errors import UserError
from analytics.intake.reading.cells import SURE_COMMA, SURE_POINT
from analytics.intake.reading.names import ANY_UNIT
from analytics.intake.reading.table import Table, name_columns
from analytics.intake.spelling import is_missing
from analytics.wording import counted

_SUMMARY = re.compile(r"(?:grand )?totals?|sum|summe|gesamt|mean|average|median", re.I)
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_LONGEST_FOOT = 30
HEAD = 200
"""The rows at the top of a file that show its layout."""


def is_number(cell: Any) -> bool:
    return _NUMBER.fullmatch(str(cell).strip()) is not None


def _is_comment(cells: Sequence[Any]) -> bool:
    return str(cells[:1]).startswith("['#")


def find_header(rows: Sequence[Sequence[Any]]) -> int:
    """The first row that is about as full as the fullest. A title is shorter, or stands apart.

    Rows that start with "#" are comments, if names follow them.
    """
    filled = [[cell for cell in row if str(cell).strip()] for row in rows[:100]]
    widest = max(map(len, filled), default=0)
    if not widest:
        raise UserError("The file is empty.")
    plain = next((cells for cells in filled if cells and not _is_comment(cells)), [])
    names_follow = len(plain) > widest / 2 and not any(map(is_number, plain))
    for at, (cells, below) in enumerate(zip(filled, [*filled[1:], []], strict=True)):
        if names_follow and _is_comment(cells):
            continue
        above_names = len(below) == widest and not any(map(is_number, below))
        title = not below or above_names or _is_comment(cells)
        if len(cells) == widest or (len(cells) > max(1, widest / 2) and not title):
            if sum(map(is_number, cells)) > len(cells) / 2:
                raise UserError(
                    f"The table starts with numbers, in row {at + 1}. "
                    "Add a row of column names above them."
                )
            return at
    raise UserError("The file has no row of column names.")


def _units(row: Sequence[str]) -> dict[int, str]:
    bare = (cell.strip("()[]") for cell in row)
    return {at: c for at, c in enumerate(bare) if re.fullmatch(f"{ANY_UNIT}|[$€£¥]", c.lower())}


def _is_heading(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """An underline; or units, or words of its own, where the rows below have numbers."""
    if re.fullmatch(r"[-=_:+ ]*", "".join(row)):
        return any(len(cell) > 2 for cell in row)
    columns = list(zip_longest(*below, fillvalue=""))[: len(row)]
    numeric = [at for at, cells in enumerate(columns) if any(map(is_number, cells))]
    if any(map(is_number, row)):
        return False
    said = {row[at] for at in numeric if re.match(r"\W*[^\W\d]", row[at])}
    said = {word for word in said if not is_missing(word)}
    levels = any(cell in cells for cell, cells in zip(row, columns, strict=False) if cell)
    titled = len(said) >= max(2, len(numeric) / 2) and not levels
    return titled or not _units(row).keys().isdisjoint(numeric)


def below_headings(rows: Sequence[Sequence[Any]], header: int) -> tuple[int, dict[int, str]]:
    """The first row past any titles, codes, units or underline below the names, and the units."""
    texts = [[str(cell).strip() for cell in row] for row in rows[:HEAD]]
    first = header + 1
    units: dict[int, str] = {}
    while first < len(texts) - 1:
        # Further headings may repeat this one's words, so it is compared with rows of numbers.
        below = [row for row in texts[first + 1 :] if any(map(is_number, row))]
        if not _is_heading(texts[first], below):
            break
        first, units = first + 1, units | _units(texts[first])
    return first, units


def with_headings(table: Table, names: Sequence[Any], units: dict[int, str], extra: int) -> Table:
    """With its columns' names, their units as labels, and a note of `extra` rows of headings."""
    named = [" ".join(str(name or "").split()) for name in names]
    labels = {named[at]: f"{named[at]} ({unit})" for at, unit in units.items() if at < len(named)}
    note = (f"Skipped {counted(extra, 'row')} of headings below the column names.",)
    spelt = [str(name or "") for name in names]
    frame, notes = table.frame.set_axis(spelt, axis=1, copy=False), note if extra else ()
    return name_columns(replace(table, frame=frame, labels=labels, notes=table.notes + notes))


def decimal_mark(rows: Sequence[Sequence[Any]]) -> str:
    """The mark that most numbers in these rows use, or "" where none shows it."""
    cells = [cell.strip() for row in rows[:HEAD] for cell in row[:100] if isinstance(cell, str)]
    comma, point = (
        sum(1 for _ in filter(re.compile(sure).fullmatch, cells))
        for sure in (SURE_COMMA, SURE_POINT)
    )
    return "" if comma == point else "," if comma > point else "."


def _is_foot(frame: pd.DataFrame, at: int) -> bool:
    """Empty, a total, or a few words that fill little of the row."""
    row = frame.iloc[at]
    filled = {name: cell for name, cell in row.dropna().items() if str(cell).strip()}
    cells = list(filled.values())
    if not cells:
        return True
    # "Average" may be a level, which other patients have too.
    if isinstance(cells[0], str) and (frame[next(iter(filled))] == cells[0]).sum() > 1:
        return False
    if _SUMMARY.fullmatch(str(cells[0]).strip(" :")):
        return True
    sentence = isinstance(cells[0], str) and re.search(r"\w\W* \W*[^\W\d]|^#|^\x1a", cells[0])
    return bool(sentence) and len(cells) < len(row) / 2 and not any(map(is_number, cells))


def trim(table: Table, may_stay: tuple[int, int] = (0, 0)) -> Table:
    """Without empty rows at either end, rows of totals or notes below, and repeated headings.

    Empty rows at the top and the bottom stay if they are no more than `may_stay`: they can be
    patients of whom nothing is known, and results must line up with the file.
    """
    frame, notes = table.frame, list(table.notes)
    filled = np.flatnonzero(table.filled())
    if not len(filled):
        if 0 < len(table) <= may_stay[0]:
            return table
        raise UserError("The file has column names, but no rows below them.")
    kept = len(filled)
    while kept > max(1, len(filled) - _LONGEST_FOOT) and _is_foot(frame, filled[kept - 1]):
        kept -= 1
    if kept < len(filled):
        skipped = counted(len(filled) - kept, "row")
        notes.append(f"Skipped {skipped} of totals or notes below the table.")
    first, last = int(filled[0]), int(filled[kept - 1])
    if first <= may_stay[0]:
        first = 0
    if kept == len(filled) and len(frame) - 1 - last <= may_stay[1]:
        last = len(frame) - 1
    frame = frame.iloc[first : last + 1]
    if not any(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
        headings = frame.isin({name: [name] for name in frame.columns}).all(axis=1)
        frame = frame.mask(headings, axis=0) if headings.any() else frame
    return replace(table, frame=frame, first_row=table.first_row + first, notes=tuple(notes))
