"""SPSS, Stata and SAS files, with their variable and value labels."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from analytics.errors import UserError, unknown_name
from analytics.intake import limits
from analytics.intake.formats.text import encoding_of
from analytics.intake.reading.cells import as_typed
from analytics.intake.reading.table import Table
from analytics.intake.spelling import key_of

_READERS: dict[str, Any] = {
    "sav": pyreadstat.read_sav,
    "dta": pyreadstat.read_dta,
    "sas7bdat": pyreadstat.read_sas7bdat,
    "xpt": pyreadstat.read_xport,
}
_BYTE_FOR_BYTE = "ISO-8859-1"
_DAY, _YEAR = 86_400, 31_556_952
# The display formats that mark dates and times, with the seconds in one unit.
_STATA: dict[str, float] = {
    "%-?tc": 0.001,
    "%-?t?d": _DAY,
    "%-?tw": _YEAR / 52,
    "%-?tm": _YEAR / 12,
    "%-?tq": _YEAR / 4,
}
_SPSS: dict[str, float] = {"[aejs]?date|ymdhms|moyr|qyr|wkyr|[dm]?time": 1}
# A user's own format, such as DTHFL or TIMEPT, may begin as one of SAS's does.
_SAS: dict[str, float] = {
    r"datetime|dateampm|dt(?:date|monyy|wkdatx|year|yyqc)|mdyampm|nldatm|timeampm"
    r"|(?:[be]|is)8601(?:d[tnxz]|[lt])|(?:time|tod)(?![a-z])|hhmm": 1,
    r"date(?![a-z])|ddmmyy|mmddyy|yymm|mmyy|monyy|yymon|yyq|w(?:ord|eek)dat|julian|nldate|eurdf"
    r"|(?:[be]|is)8601da": _DAY,
}
_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB(?:ER |V8 ) HEADER RECORD")
_ROWS = re.compile(rb"HEADER RECORD\*{7}OBS(?:  |V8)   HEADER RECORD")
_CARD = 80


def _numbers(column: pd.Series, kind: str, form: str, width: int) -> np.ndarray:
    """Dates as dates, whatever their format's details, and short numbers as they were typed."""
    values = column.to_numpy(np.float64)
    for pattern, seconds in {"dta": _STATA, "sav": _SPSS}.get(kind, _SAS).items():
        if re.match(pattern, form.lower()):
            origin = np.datetime64("1582-10-14" if kind == "sav" else "1960-01-01", "s")
            return origin + np.round(values * seconds).astype("timedelta64[s]")
    if kind in ("xpt", "sas7bdat") and 0 < width < 8:  # SAS cuts off the last bytes.
        return as_typed(values, bits=8 * width - 12)
    with np.errstate(over="ignore"):
        single = np.array_equal(values.astype(np.float32), values, equal_nan=True)
    return as_typed(values) if single else values


def _read(data: bytes, kind: str, encoding: str | None) -> tuple[Table, Any]:
    read = _READERS[kind]
    _, about = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
    rows, columns = about.number_rows or 0, about.number_columns or 0
    limits.check_size(size=rows * columns * 8, rows=rows, columns=columns)
    frame, about = read(
        io.BytesIO(data),
        disable_datetime_conversion=True,
        encoding=encoding,
        row_limit=limits.MAX_ROWS + 1,
    )
    for name in frame.select_dtypes("number"):
        form, width = about.original_variable_types[name], about.variable_storage_width[name]
        frame[name] = _numbers(frame[name], kind, form or "", width)
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    value_labels = {
        name: {key_of(value): str(label) for value, label in named.items()}
        for name, named in about.variable_value_labels.items()
    }
    return Table(frame, labels, value_labels), about


def _decoded(table: Table) -> Table:
    """Puts right text that was read byte for byte, each by itself: a bad cell harms no other."""
    frame, worded = table.frame, list(table.frame.select_dtypes(object))
    texts = {*frame, *table.labels.values(), *(t for name in worded for t in frame[name].unique())}
    texts |= {label for named in table.value_labels.values() for label in named.values()}
    raw = {t: t.encode("latin-1") for t in texts if isinstance(t, str) and not t.isascii()}
    right = {}
    for text, data in raw.items():
        with suppress(UnicodeDecodeError):
            right[text] = data.decode()
    encoding = "cp1252"
    with suppress(UserError):
        encoding = encoding_of(b"\n".join(sorted(raw[text] for text in raw.keys() - right.keys())))
    right = {text: data.decode(encoding, "replace") for text, data in raw.items()} | right

    def put_right(text: str) -> str:
        return right.get(text, text)

    for name in worded:
        frame[name] = frame[name].map(put_right)
    return Table(
        frame.rename(columns=put_right),
        {put_right(name): put_right(label) for name, label in table.labels.items()},
        {
            put_right(name): {key: put_right(label) for key, label in named.items()}
            for name, named in table.value_labels.items()
        },
    )


def _read_transport(data: bytes, sheet: str | None) -> Table:
    """One of the file's data sets. It names no encoding, and no number of rows."""
    starts = [found.start() for found in _MEMBER.finditer(data) if found.start() % _CARD == 0]
    members: dict[str, bytes] = {}
    for start, end in zip(starts, [*starts[1:], len(data)], strict=True):
        name = data[start + 168 : start + 200].split(b"SASDATA")[0].decode("latin-1").strip()
        members.setdefault(name if name not in members else f"{name} (2)", data[start:end])
    if sheet is not None and sheet not in members:
        raise unknown_name("data set", sheet, members)
    chosen = sheet or next(iter(members))
    table, about = _read(data[: starts[0]] + members[chosen], "xpt", _BYTE_FOR_BYTE)
    records = _ROWS.split(members[chosen], maxsplit=1)[1][_CARD - 41 :]
    whole = len(records) - len(records) % sum(about.variable_storage_width.values())
    if len(data) % _CARD or records[whole:].strip(b" \0"):
        raise UserError("The file is cut short: it ends inside a record. Export or copy it again.")
    others = [name for name in members if name != chosen]
    return replace(_decoded(table), sheets=(chosen, *others) if others else ())


def read_package(path: Path, kind: str, sheet: str | None) -> Table:
    data = path.read_bytes()
    if kind == "xpt":
        return _read_transport(data, sheet)
    try:
        return _read(data, kind, None)[0]
    except (pyreadstat.ReadstatError, UnicodeDecodeError):
        return _decoded(_read(data, kind, _BYTE_FOR_BYTE)[0])
