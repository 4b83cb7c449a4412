"""SPSS, Stata and SAS files, with their variable and value labels."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from analytics.intake.formats import limits
from analytics.intake.formats.text import encoding_of
from analytics.intake.reading.table import Table
from analytics.intake.spelling import key_of

_READERS: dict[str, Any] = {
    "sav": pyreadstat.read_sav,
    "dta": pyreadstat.read_dta,
    "sas7bdat": pyreadstat.read_sas7bdat,
    "xpt": pyreadstat.read_xport,
}


def _decoded(frame: pd.DataFrame, labels: dict[str, str]) -> dict[str, str]:
    """A transport file does not name its encoding: it was read byte for byte, and is put right."""
    names = list(frame.select_dtypes(object))
    texts = {*labels.values(), *(text for name in names for text in frame[name].unique())}
    raw = {t: t.encode("latin-1") for t in texts if isinstance(t, str) and not t.isascii()}
    encoding = encoding_of(b"\n".join(sorted(raw.values())))
    right = {text: data.decode(encoding, "replace") for text, data in raw.items()}
    for name in names if right else ():
        frame[name] = frame[name].map(lambda text: right.get(text, text))
    return {name: right.get(label, label) for name, label in labels.items()}


def read_package(path: Path, kind: str) -> Table:
    read = _READERS[kind]
    encoding = "ISO-8859-1" if kind == "xpt" else None
    _, about = read(str(path), metadataonly=True, encoding=encoding)
    rows, columns = about.number_rows or 0, about.number_columns or 0
    limits.check_size(size=rows * columns * 8, rows=rows, columns=columns)
    frame, about = read(
        str(path), dates_as_pandas_datetime=True, encoding=encoding, row_limit=limits.MAX_ROWS + 1
    )
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    value_labels = {
        name: {key_of(value): str(label) for value, label in named.items()}
        for name, named in about.variable_value_labels.items()
    }
    return Table(frame, _decoded(frame, labels) if kind == "xpt" else labels, value_labels)
