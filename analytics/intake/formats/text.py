"""CSV and its relatives. chardet names the encoding, CleverCSV the separator, and Arrow parses."""

import codecs
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analytics.arrays import Bools, Ints
from analytics.errors import UserError
from analytics.intake import limits
from analytics.intake.formats.layout import (
    HEAD,
    below_headings,
    decimal_mark,
    find_header,
    trim,
    with_headings,
)
from analytics.intake.formats.parquet import to_frame
from analytics.intake.reading.table import Table
from analytics.wording import counted

_BLOCK = 1 << 22
_SAMPLE = 1 << 16
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|.+")
_NULLS = ("", "NA", "N/A", "NaN", "nan", "NULL", "null", ".")
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949"),
)


def encoding_of(data: bytes) -> str:
    """By chardet, since charset-normalizer garbles short Western text such as "µmol/L"."""
    import chardet

    sample = data[:_SAMPLE]
    if sample.count(b"\0") < len(sample) / 8 and not data.isascii():
        # Outside UTF-16, only lines with accents tell, and the first may be far down.
        sample = b"".join(islice((ln for ln in io.BytesIO(data) if not ln.isascii()), HEAD))
    found = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if not found:
        raise UserError("The file is not text that Cutline can read. Save it as CSV UTF-8.")
    return codecs.lookup(found).name


def _utf8(path: Path) -> bytes:
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        stream, unpacked = pa.input_stream(pa.py_buffer(data), compression="gzip"), io.BytesIO()
        while block := stream.read(_BLOCK):
            unpacked.write(block)
            limits.check_size(size=unpacked.tell())
        data = unpacked.getvalue()
    if data.isascii() and b"\0" not in data[:_SAMPLE]:
        return data
    try:
        return data.decode(encoding_of(data)).encode()
    except UnicodeDecodeError as error:
        raise UserError("The file mixes text encodings. Save it again as CSV UTF-8.") from error


@dataclass(frozen=True)
class _Reader:
    """Reads rows of `width` cells, after `skip` rows. `numbers` are positions of columns.

    Without a `decimal` mark, they are whole.
    """

    separator: str
    width: int
    skip: int = 0
    nulls: Sequence[str] = ("",)
    numbers: Sequence[int] = ()
    decimal: str = "."

    @property
    def number(self) -> str:
        return "float64" if self.decimal else "int64"

    def parse(self, data: bytes, uneven: list[pyarrow.csv.InvalidRow] | None = None) -> pa.Table:
        """Rows of another width go into `uneven`, or else raise an error."""
        limits.check_size(columns=self.width)
        types = {str(i): self.number if i in self.numbers else "string" for i in range(self.width)}
        aside = None if uneven is None else lambda row: uneven.append(row) or "skip"  # type: ignore
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(types),
                skip_rows_after_names=self.skip,
                # The memory of larger blocks is free again as soon as a column has been copied.
                block_size=int(np.clip(len(data) / 12, _BLOCK, 4 * _BLOCK)),
                use_threads=uneven is None,  # Only a single thread knows the rows' numbers.
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in data,  # Allowing for them slows every thread.
                ignore_empty_lines=False,
                invalid_row_handler=aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=self.nulls,
                strings_can_be_null=True,
                decimal_point=self.decimal or ".",
            ),
        )

    def read(self, data: bytes) -> tuple[pa.Table, Ints]:
        """All rows, padded to the widest, and the number of cells that each had."""
        with suppress(pa.ArrowInvalid):
            cells = self.parse(data)
            return cells, np.full(len(cells), self.width, np.int32)
        # There are uneven rows, or words further down a column of numbers.
        as_text = replace(self, numbers=())
        uneven: list[pyarrow.csv.InvalidRow] = []
        cells = as_text.parse(data, uneven)
        widths = np.full(len(cells) + len(uneven), self.width, np.int32)
        if uneven:
            if "\n" in uneven[-1].text and uneven[-1].text.count('"') % 2:
                raise _unclosed(uneven[-1].number)
            widths[[r.number - self.skip - 1 for r in uneven]] = [r.actual_columns for r in uneven]
            widest = int(widths.max())
            limits.check_size(size=len(widths) * widest * 4, columns=widest)
            padded = (f"{r.text}{self.separator * (widest - r.actual_columns)}\n" for r in uneven)
            rest = replace(as_text, width=widest, skip=0).parse("".join(padded).encode())
            order = np.argsort(np.argsort(widths != self.width, kind="stable"))
            cells = pa.concat_tables([cells, rest], promote_options="default").take(order)
        for at in self.numbers if self.decimal != "," else ():
            with suppress(pa.ArrowInvalid):
                cells = cells.set_column(at, str(at), cells[at].cast(self.number))
        return cells, widths


def _unclosed(row: int) -> UserError:
    return UserError(f"Row {row} opens a double quote that is not closed.")


def _holds(column: pa.ChunkedArray, pattern: str) -> Bools:
    """Numbers count as holding any pattern."""
    found = (
        pc.match_substring_regex(column, pattern) if column.type == "string" else column.is_valid()
    )
    return found.fill_null(False).to_numpy()


def _check_quotes(cells: pa.Table, separator: str, first_row: int) -> None:
    """A quote that is never closed swallows the rows below it into one cell."""
    swallowed = rf"[\r\n](?:[^\r\n]*{re.escape(separator)}){{{min(cells.num_columns - 1, 50)}}}"
    for column in cells.columns:
        if column.type == "string" and (found := _holds(column, swallowed)).any():
            raise _unclosed(first_row + int(found.argmax()))


def _check_widths(body: pa.Table, widths: Ints, width: int, first_row: int) -> tuple[str, ...]:
    """Refuse rows whose values may be under the wrong names, or give a note on short ones.

    Some programs leave out the empty cells at the end of a row. Where other rows keep theirs, a
    short row has lost a cell somewhere.
    """
    for column in body.columns[width:]:
        if (long := np.flatnonzero(_holds(column, r"\S"))).size:
            raise UserError(
                f"Row {first_row + long[0]} has {widths[long[0]]} cells, but there are {width} "
                "column names. A value may hold the separator: put it in double quotes."
            )
    if (widths >= width).all():
        return ()
    patients = np.any([_holds(column, r"^\s*[-+]?[\d.,]+\s*$") for column in body.columns], axis=0)
    if not (short := np.flatnonzero(patients & (widths < width)) + first_row).size:
        return ()
    if (patients & (widths == width) & body[width - 1].is_null().to_numpy()).any():
        raise UserError(
            f"Row {short[0]} has fewer cells than the {width} column names. "
            "A cell may be lost, or the file cut short: check that row."
        )
    return (
        f"{counted(len(short), 'row')} had fewer cells than there are column names, "
        f"first row {short[0]}. The last columns were taken as missing there.",
    )


def _numbers(sample: list[list[str]], decimal: str) -> list[int]:
    """The columns that start with plain numbers. The others are read later, with more care."""
    plain = r"[-+]?\d+" + rf"(?:[{decimal}]\d+)?(?:[eE][-+]\d+)?" * bool(decimal)
    is_plain = re.compile(rf"(?!0\d+$|\d{{16,}}$){plain}").fullmatch  # Ids keep every digit.
    columns = ({*map(str.strip, cells)} - {*_NULLS} for cells in zip_longest(*sample, fillvalue=""))
    return [at for at, cells in enumerate(columns) if cells and all(map(is_plain, cells))]


def _names(header: list[str], sample: list[list[str]]) -> list[str]:
    """With a blank name for a column that every row has and the header lacks."""
    sample = [row for row in sample if any(row)]
    if set(map(len, sample)) != {len(header) + 1}:
        return header
    # R's write.table gives its column of row names no heading.
    return ["", *header] if any(row[-1].strip() for row in sample) else [*header, ""]


def _may_stay(line: bytes, separator: str) -> int:
    """How many empty rows are patients, at an end of the table that has this line.

    All, where missing is spelt out. A run of bare separators is a spreadsheet's padding.
    """
    return limits.MAX_ROWS if line.strip(f"{separator} ".encode()) else int(bool(line.strip(b" ")))


def _head(data: bytes) -> bytes:
    """The first lines, ending outside quotes."""
    lines = [line[0] for line in islice(_LINE.finditer(data, 0, _BLOCK), HEAD)]
    quotes = accumulate(line.count(b'"') for line in lines)
    closed = [at for at, count in enumerate(quotes, 1) if count % 2 == 0 and at > HEAD / 2]
    return b"".join(lines[: max(closed, default=HEAD)])


def _separator(sample: str) -> str:
    """CleverCSV takes a quarter of a second to import, so it is asked only if there is a choice."""
    if not (others := [mark for mark in ";\t|" if mark in sample]):
        return ","
    import clevercsv

    dialect = clevercsv.Sniffer().sniff(sample, [",", *others])
    return (dialect and dialect.delimiter) or ","


def read_text(path: Path) -> Table:
    data = _utf8(path)
    line_count = data.count(b"\n") or data.count(b"\r")
    limits.check_size(rows=line_count - 1)
    # Separators between quotes say nothing of the dialect.
    start = re.sub('"[^"]*"', "quoted", _head(data)[:_SAMPLE].decode(errors="ignore"))
    if not start.strip():
        raise UserError("The file is empty.")
    sample = "\n".join(re.sub('["\0]', "", start).splitlines()[:40])
    separator = _separator(sample)
    if f"{separator} quoted" in start:  # Arrow takes no quote after a space.
        data = re.sub(f'(?<=[{separator}]) +"'.encode(), b'"', data)
    head, last_line = _head(data), b"".join(data[-_SAMPLE:].splitlines()[-1:])
    cells, widths = _Reader(separator, 1).read(head)
    rows = [
        [c or "" for c in r.values()][:n] for r, n in zip(cells.to_pylist(), widths, strict=True)
    ]
    header = find_header(rows)
    first, units = below_headings(rows, header)
    names, decimal = _names(rows[header], rows[first:]), decimal_mark(rows[first:])
    # Except between commas, until a number shows the mark, any 1.200 may well be 1200.
    mark = decimal or ("." if separator == "," else "")
    numbers = [at for at in _numbers(rows[first:], mark) if at < len(names)]
    reader = _Reader(separator, len(names), first, _NULLS, numbers, mark)
    cells, widths = reader.read(data)
    del data
    if line_count > first + len(cells):
        _check_quotes(cells, separator, first + 1)
    notes = _check_widths(cells, widths, len(names), first + 1)
    cells = cells.select(range(len(names)))
    table = Table(to_frame(cells), decimal=decimal, first_row=first + 1, notes=notes)
    table = with_headings(table, names, units, first - header - 1)
    top = b"".join(head.splitlines()[first : first + 1])
    return trim(table, (_may_stay(top, separator), _may_stay(last_line, separator)))
