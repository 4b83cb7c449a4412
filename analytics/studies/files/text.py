"""CSV and its relatives. charset-normalizer names the encoding, DuckDB the separator."""

import csv
import io
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from analytics.cohort.questions import counted
from analytics.cohort.reading.table import Table
from analytics.errors import UserError
from analytics.studies.files import limits
from analytics.studies.files.layout import decimal_mark, find_header, is_number

_CHUNK = 1 << 22
_SAMPLE = 1 << 15
_SAMPLE_LINES = 200
_NULLS = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "."]
_KEEP_AS_TEXT = re.compile(r"0\d+|\d{16,}")
_NARROW = ["utf_8", "cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_ANY_MESS, _EQUAL_MESS = 100.0, 0.2
_OFFLINE = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "temp_directory": "",
    "threads": "1",
}


def _is_wide(sample: bytes) -> bool:
    return sample.count(b"\0") > len(sample) / 8


def encoding_of(sample: bytes) -> str:
    """Of the encodings that make about equal sense of the bytes, the commonest."""
    usual = _WIDE if _is_wide(sample) else _NARROW
    matches = charset_normalizer.from_bytes(sample, cp_isolation=usual, threshold=_ANY_MESS)
    mess = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    if not sample or "utf_8" in mess:
        return "utf_8"
    if not mess:
        raise UserError("The file is not text that Cutline can read. Save it as CSV UTF-8.")
    return next(n for n in usual if mess.get(n, _ANY_MESS) <= min(mess.values()) + _EQUAL_MESS)


def _open(path: Path) -> pa.NativeFile:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return pa.input_stream(str(path), compression="gzip" if packed else None)


def _measure(path: Path) -> tuple[bytes, int]:
    """Refuse a file that is too large. Give the bytes that show its encoding, and its lines."""
    size = lines = 0
    sample = b""
    with _open(path) as stream:
        while chunk := stream.read(_CHUNK):
            if not size and _is_wide(chunk[:_SAMPLE]):
                sample = chunk[:_SAMPLE]
            elif not sample and not chunk.isascii():
                whole = chunk.splitlines()[: -1 if len(chunk) == _CHUNK else None]
                sample = b"\n".join(islice((ln for ln in whole if not ln.isascii()), _SAMPLE_LINES))
            size += len(chunk)
            lines += chunk.count(b"\n") or chunk.count(b"\r")
            limits.check_size(size=size, rows=lines - 1)
    return sample, lines


def _lines(path: Path, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(_open(path), "utf_8_sig" if encoding == "utf_8" else encoding, None, "")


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


def _parse(
    stream: pa.NativeFile, sample: list[list[str]], width: int, separator: str, **reading: object
) -> pa.Table:
    names = [str(position) for position in range(width)]
    # Ids such as 007 would lose their zeros as numbers, and very long ones their last digits.
    text = {str(i) for row in sample for i, cell in enumerate(row) if _KEEP_AS_TEXT.fullmatch(cell)}
    return pyarrow.csv.read_csv(
        stream,
        pyarrow.csv.ReadOptions(column_names=names, block_size=_CHUNK, **reading),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(text, pa.string()),
            null_values=_NULLS,
            strings_can_be_null=True,
            true_values=[],
            false_values=[],
            decimal_point=decimal_mark(sample) or ".",
            auto_dict_encode=True,
            auto_dict_max_cardinality=2000,
        ),
    )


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


def read_text(path: Path) -> Table:
    telling, line_count = _measure(path)
    encoding = encoding_of(telling)
    with _lines(path, encoding) as file:
        lines = list(islice(file, _SAMPLE_LINES))
    if not "".join(lines).strip():
        raise UserError("The file is empty.")
    separator = _separator(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    header = find_header(rows)
    names, sample, first_row = rows[header], list(rows[header + 1 :]), header + 2
    limits.check_size(columns=len(names))
    if {len(row) for row in sample if row} == {len(names) + 1}:
        # R's write.table gives its column of row names no heading.
        names = ["", *names] if any(row[-1].strip() for row in sample if row) else [*names, ""]
    notes: tuple[str, ...] = ()
    try:
        with _open(path) as stream:
            skip = line_ends[header]
            cells = _parse(stream, sample, len(names), separator, skip_rows=skip, encoding=encoding)
        if any(f'{separator} "' in line for line in lines):
            raise pa.ArrowInvalid("Arrow reads a quote after a space as text")
    except pa.ArrowInvalid:
        with _lines(path, encoding) as file:
            below = csv.reader(file, delimiter=separator, skipinitialspace=True)
            evened, short = _evened(islice(below, header + 1, None), len(names), first_row)
        cells = _parse(pa.BufferReader(evened or b"\n"), sample, len(names), ",")
        if short:
            notes = (
                f"{counted(len(short), 'row')} had fewer cells than there are column names, "
                f"first row {short[0]}. The last columns were taken as missing there.",
            )
    if line_count > line_ends[header] + cells.num_rows:
        _check_quotes(cells, separator, first_row)
    if any(pa.types.is_binary(getattr(t, "value_type", t)) for t in cells.schema.types):
        raise UserError("The file mixes text encodings. Save it again as CSV UTF-8.")
    frame = to_frame(cells).set_axis(names, axis=1, copy=False)
    return Table(frame, decimal=decimal_mark(sample), first_row=first_row, notes=notes)
