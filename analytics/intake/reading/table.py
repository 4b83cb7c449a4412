"""A file's contents, before anything is decided about them."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analytics.arrays import Bools
from analytics.errors import unknown_name
from analytics.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Table:
    """`labels` and `value_labels` are by column, as statistics packages store them.

    `decimal` is the decimal mark that the file as a whole uses, if it shows one. `first_row` is
    the number that the first row of data has in the user's own program. Empty rows between
    patients are kept, so that row numbers and results line up with the file.
    """

    frame: pd.DataFrame
    labels: dict[str, str] = field(default_factory=dict)
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    decimal: str = ""
    first_row: int = 1
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    headings: dict[str, str] = field(default_factory=dict)
    """By column, its heading in the file, where the name is a tidied form of that."""

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def column(self, name: str) -> pd.Series:
        if name not in self.frame.columns:
            raise unknown_name("column", name, self.columns)
        return self.frame[name]

    def title(self, name: str) -> str:
        """A column's name with its label, to search for words."""
        return f"{name} {self.labels.get(name, '')}"

    def filled(self) -> Bools:
        """The rows that hold anything."""
        filled = np.zeros(len(self), dtype=bool)
        for name in self.frame.columns:
            filled |= self.frame[name].notna().to_numpy()
            if filled.all():
                break
        return filled

    def spelt_as(self, names: Collection[str]) -> "Table":
        """A column that differs from one of `names` in capitals or spaces alone takes that name."""
        own = [_clean(name).lower() for name in self.columns]
        renamed = {
            self.columns[own.index(_clean(name).lower())]: name
            for name in names
            if name not in self.frame and own.count(_clean(name).lower()) == 1
        }
        renamed = {old: new for old, new in renamed.items() if old not in names}
        return replace(
            self,
            frame=self.frame.rename(columns=renamed, copy=False),
            labels={renamed.get(k, k): v for k, v in self.labels.items()},
            value_labels={renamed.get(k, k): v for k, v in self.value_labels.items()},
            headings=self.headings | {v: self.headings.get(k, k) for k, v in renamed.items()},
        )

    def where(self, rows: Bools) -> str:
        """ "3 rows (rows 5, 9 and 12)", numbered as the user sees them."""
        numbers = np.flatnonzero(rows) + self.first_row
        which = "row" if len(numbers) == 1 else "rows" if len(numbers) <= 5 else "first rows"
        return f"{counted(len(numbers), 'row')} ({which} {listed(numbers[:5])})"


def _clean(name: object) -> str:
    text = "" if name is None else str(name)
    return " ".join(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", text)).split())


def name_columns(table: Table) -> Table:
    """Give every column a name of its own. One with no name and no value goes.

    Names become text, and so do cells that are Python objects.
    """
    columns: dict[str, pd.Series] = {}
    repeated, headings = [], dict(table.headings)
    for position, (heading, series) in enumerate(table.frame.items(), 1):
        if not _clean(heading) and series.isna().all():
            continue
        name = base = _clean(heading) or f"Column {position}"
        copy = 1
        while name in columns:
            copy += 1
            name = f"{base} ({copy})"
        if copy > 1:
            repeated.append(name)
        elif _clean(heading) and heading != name:
            headings[name] = str(heading).lstrip("\ufeff")
        columns[name] = series.astype("string[pyarrow]") if series.dtype == object else series
    note = (f"Columns that repeat an earlier name are called {quoted(repeated)}.",)
    frame = pd.DataFrame(columns, copy=False)
    frame.index = pd.RangeIndex(len(frame))
    notes = table.notes + (note if repeated else ())
    return replace(table, frame=frame, notes=notes, headings=headings)
