"""Tables as CSV and xlsx, with no cell that a spreadsheet would run as a formula."""

import re
from functools import cache
from io import BytesIO

import pandas as pd

from analytics.errors import UserError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_FORMULA_WITHIN = re.compile(r'(?<=[;\t\r\n])(?="*[=+\-@＝＋－＠])')
"""Where the list separator is a semicolon, Excel starts a new cell inside a quoted one."""
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
XLSX_ROWS = 1_048_575


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    # The csv module leaves a lone carriage return unquoted, and it would end the row.
    text = _FORMULA_WITHIN.sub("'", cell).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(cell) else text


def _as_texts(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column
    # A list of patients repeats a few texts.
    return column.map(cache(_as_text) if pd.api.types.is_string_dtype(column) else _as_text)


def csv_text(frame: pd.DataFrame) -> str:
    """Text that would start a formula gets an apostrophe in front. Numbers keep full precision."""
    return frame.apply(_as_texts).rename(columns=_as_text).to_csv(index=False, lineterminator="\n")


def xlsx_bytes(frame: pd.DataFrame) -> bytes:
    if len(frame) > XLSX_ROWS:
        raise UserError(f"Excel holds {XLSX_ROWS:,} rows at most. Download this table as CSV.")
    file = BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(file, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        # xlsxwriter takes "{=...}" for an array formula whatever its options say.
        sheet = writer.book.add_worksheet("Cutline")
        sheet.add_write_handler(str, lambda to, *cell: to.write_string(*cell) if cell[2] else None)
        frame.to_excel(writer, sheet_name="Cutline", index=False)
    return file.getvalue()
