"""CSV and its relatives. chardet names the encoding, DuckDB the separator."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import chardet
import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analytics.errors import UserError
from analytics.intake.formats import limits
from analytics.intake.formats.layout import decimal_mark, find_header, is_number, trim
from analytics.intake.reading.cells import EITHER_POINT
from analytics.intake.reading.table import Table, name_columns
from analytics.wording import counted

_CHUNK = 1 << 22
_SAMPLE = 1 << 15
_SAMPLE_LINES = 200
_NULLS = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "."]
# Ids such as 007 would lose their zeros as numbers, and very long ones their last digits.
_KEEP_AS_TEXT = r"0\d+|\d{16,}"
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"),
)
_OFFLINE = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "temp_directory": "",
    "threads": "1",
}


def encoding_of(sample: bytes) -> str:
    """By chardet, since charset-normalizer garbles short Western text such as "µmol/L"."""
    found = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise UserError("The file is not text that Cutline can read. Save it as CSV UTF-8.")
    return codecs.lookup(found).name.removesuffix("-sig")


def _open(path: Path) -> pa.NativeFile:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return pa.input_stream(str(path), compression="gzip" if packed else None)


def _measure(path: Path) -> tuple[bytes, int, str]:
    """Refuse a file that is too large. Else give the bytes that show its encoding, its number of
    lines, and the end of its last line."""
    size = lines = 0
    sample = tail = b""
    with _open(path) as stream:
        while chunk := stream.read(_CHUNK):
            if not size and chunk[:_SAMPLE].count(b"\0") > len(chunk[:_SAMPLE]) / 8:  # UTF-16
                sample = chunk[:_SAMPLE]
            elif not sample and not chunk.isascii():
                whole = chunk.splitlines()[: -1 if len(chunk) == _CHUNK else None]
                sample = b"\n".join(islice((ln for ln in whole if not ln.isascii()), _SAMPLE_LINES))
            size, tail = size + len(chunk), (tail + chunk[-64:]).replace(b"\0", b"")[-64:]
            lines += chunk.count(b"\n") or chunk.count(b"\r")
            limits.check_size(size=size, rows=lines - 1)
    return sample, lines, b"".join(tail.splitlines()[-1:]).decode("latin-1")


def _lines(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(_open(path), "utf-8-sig" if encoding == "utf-8" else encoding, None, "")


def _separator(lines: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=dict(_OFFLINE)) as database:
        sample = Path(folder) / "sample.csv"
        text = "\n".join(line.rstrip("\r\n") for line in lines) + "\n"
        sample.write_text(re.sub('"[^"]*"', "text", text), "utf-8")
        sniff = (
            "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, null_padding = true, "
            "strict_mode = false, comment = '', quote = '', parallel = false)"
        )
        return str(database.execute(sniff, [str(sample)]).fetchall()[0][0])


def _evened(rows: Iterator[list[str]], width: int, first_row: int) -> tuple[bytes, list[int]]:
    """Rows of one width, and the numbers of those that were short of cells.

    Some programs leave out the empty cells at the end of a row. Where other rows keep theirs, a
    short row has lost a cell somewhere, and its values may be under the wrong names.
    """
    evened = io.StringIO()
    writer = csv.writer(evened, quoting=csv.QUOTE_ALL)
    short, ends_empty = [], False
    for number, row in enumerate(rows, first_row):
        if any(cell.strip() for cell in row[width:]):
            raise UserError(
                f"Row {number} has {len(row)} cells, but there are {width} column names. "
                "A value may hold the separator: put it in double quotes."
            )
        if len(row) < width and any(map(is_number, row)):
            short.append(number)
        ends_empty |= len(row) == width and not row[-1] and any(map(is_number, row))
        writer.writerow(([cell.strip() for cell in row] + [""] * width)[:width])
    if short and ends_empty:
        raise UserError(
            f"Row {short[0]} has fewer cells than the {width} column names. "
            "A cell may be lost, or the file cut short: check that row."
        )
    return evened.getvalue().encode(), short


def _types(sample: list[list[str]], decimal: str, separator: str) -> dict[str, pa.DataType]:
    """By position, where the first rows make it plain. It halves the time and memory of reading."""
    number = re.compile(rf"-?\d+(?:[{decimal or '.'}]\d+)?")
    # Between semicolons 1.200 may well be 1200: as text, it is asked about.
    doubtful = f"|{EITHER_POINT}" if separator == ";" and not decimal else ""
    as_text = re.compile(_KEEP_AS_TEXT + doubtful)
    types = {}
    for position, cells in enumerate(zip_longest(*sample, fillvalue="")):
        filled = set(cells).difference(_NULLS)
        if any(map(as_text.fullmatch, filled)):
            types[str(position)] = pa.string()
        elif filled and all(map(number.fullmatch, filled)):
            types[str(position)] = pa.float64()
    return types


def _parse(
    opened: Callable[[], pa.NativeFile],
    width: int,
    separator: str,
    decimal: str,
    types: dict[str, pa.DataType],
    **reading: object,
) -> pa.Table:
    names = [str(position) for position in range(width)]
    try:
        with opened() as stream:
            return pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=names, block_size=_CHUNK, **reading),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    null_values=_NULLS,
                    strings_can_be_null=True,
                    true_values=[],
                    false_values=[],
                    decimal_point=decimal,
                    auto_dict_encode=True,
                    auto_dict_max_cardinality=2000,
                ),
            )
    except pa.ArrowInvalid:
        texts = {name: kind for name, kind in types.items() if kind == pa.string()}
        if texts == types:
            raise
    # A word further down a column of numbers: Arrow now looks at every row before it decides.
    return _parse(opened, width, separator, decimal, texts, **reading)


def _check_quotes(cells: pa.Table, separator: str, first_row: int) -> None:
    """A quote that is never closed swallows the rows below it into one cell."""
    swallowed = rf"[\r\n](?:[^\r\n]*{re.escape(separator)}){{{min(cells.num_columns - 1, 50)}}}"
    for column in cells.columns:
        if pa.types.is_string(column.type) or pa.types.is_dictionary(column.type):
            found = column.cast(pa.string()).to_pandas().str.contains(swallowed, na=False)
            if found.any():
                raise UserError(
                    f"Row {first_row + found.argmax()} opens a double quote that is not closed."
                )


def to_frame(cells: pa.Table) -> pd.DataFrame:
    """Uses up `cells`, a column at a time, so that the data are never in memory twice."""
    frame = cells.to_pandas(
        types_mapper={pa.string(): pd.StringDtype("pyarrow")}.get,
        date_as_object=False,
        split_blocks=True,
        self_destruct=True,
        use_threads=False,
    )
    pa.default_memory_pool().release_unused()
    return frame


def _names(header: list[str], sample: list[list[str]]) -> list[str]:
    """With a blank name for a column that every row has and the header lacks."""
    if {len(row) for row in sample if row} != {len(header) + 1}:
        return header
    # R's write.table gives its column of row names no heading.
    return ["", *header] if any(row[-1].strip() for row in sample if row) else [*header, ""]


def _short_rows_note(short: list[int]) -> str:
    return (
        f"{counted(len(short), 'row')} had fewer cells than there are column names, "
        f"first row {short[0]}. The last columns were taken as missing there."
    )


def _may_stay(line: str, separator: str) -> int:
    """How many empty rows are patients, at an end of the table that has this line.

    All, where missing is spelt out. A run of bare separators is a spreadsheet's padding.
    """
    line = line.strip("\r\n ")
    return limits.MAX_ROWS if line.strip(separator + " ") else int(bool(line))


def read_text(path: Path) -> Table:
    telling, line_count, last_line = _measure(path)
    encoding = encoding_of(telling)
    with _lines(path, encoding) as file:
        lines = list(islice(file, _SAMPLE_LINES))
    if not "".join(lines).strip():
        raise UserError("The file is empty.")
    separator = _separator(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    header = find_header(rows)
    sample, first_row, skip = list(rows[header + 1 :]), header + 2, line_ends[header]
    names, decimal = _names(rows[header], sample), decimal_mark(sample)
    limits.check_size(columns=len(names))
    numbers = decimal or ".", _types(sample, decimal, separator)
    cells: pa.Table | None = None
    short: list[int] = []
    # Arrow is fast, but takes neither uneven rows nor a quote after a space.
    if not any(f'{separator} "' in line for line in lines):
        with suppress(pa.ArrowInvalid):
            opened = partial(_open, path)
            cells = _parse(
                opened, len(names), separator, *numbers, skip_rows=skip, encoding=encoding
            )
    if cells is None:
        with _lines(path, encoding) as file:
            below = csv.reader(file, delimiter=separator, skipinitialspace=True)
            evened, short = _evened(islice(below, header + 1, None), len(names), first_row)
        cells = _parse(partial(pa.BufferReader, evened or b"\n"), len(names), ",", *numbers)
    if line_count > skip + cells.num_rows:
        _check_quotes(cells, separator, first_row)
    if any(pa.types.is_binary(getattr(t, "value_type", t)) for t in cells.schema.types):
        raise UserError("The file mixes text encodings. Save it again as CSV UTF-8.")
    frame = to_frame(cells).set_axis(names, axis=1, copy=False)
    notes = (_short_rows_note(short),) if short else ()
    table = name_columns(Table(frame, decimal=decimal, first_row=first_row, notes=notes))
    top, bottom = "".join(lines[skip : skip + 1]), last_line
    return trim(table, (_may_stay(top, separator), _may_stay(bottom, separator)))
