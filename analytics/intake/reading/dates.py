"""Dates as days since 1970. The order of day and month is never guessed."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from analytics.arrays import Floats
from analytics.errors import UserError
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.settings import Values
from analytics.wording import quoted

_CLOCK = r"(?:[ tT:,]+\d{1,2}:\d{2}.*)?"
_YEAR_FIRST = rf"^(\d{{4}})[-/.年] ?(\d{{1,2}})[-/.月] ?(\d{{1,2}})日?{_CLOCK}$"
_PACKED = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)$"
_YEAR_LAST = rf"^(\d{{1,2}})[-/.] ?(\d{{1,2}})[-/.] ?(\d{{4}}|\d{{2}}){_CLOCK}$"
_DAY_NAME = rf"^(\d{{1,2}})(?:st|nd|rd|th)?[-/. ]*([a-z]{{3}})[a-z]*[-/., ]*(\d{{4}}|\d\d){_CLOCK}$"
_NAME_DAY = rf"^(?:[a-z]+, )?([a-z]{{3}})[a-z]*[. ]+(\d{{1,2}})[a-z]*[, ]+(\d{{4}}){_CLOCK}$"
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: str(number) for number, name in enumerate(_MONTH_NAMES, 1)}
_EXCEL_1970 = 25569


def day_number(day: date) -> float:
    return float((day - date(1970, 1, 1)).days)


def looks_like_dates(cells: Cells) -> bool:
    if cells.is_date:
        return True
    if cells.unit:
        return False
    if cells.is_numeric:
        numbers = cells.numbers
        if not len(numbers) or numbers[0] < 19000101 or numbers[-1] > 21000101:
            return False
    texts = cells.texts[~cells.blank].head(200).astype(object).str.lower()
    patterns = (_YEAR_FIRST, _PACKED, _YEAR_LAST, _DAY_NAME, _NAME_DAY)
    return len(texts) > 0 and texts.str.match("|".join(patterns)).mean() > 0.5


def _parts(cells: Cells, pattern: str) -> pd.DataFrame:
    return cells.texts.astype(object).str.lower().str.extract(pattern).dropna()


def settle_day_first(columns: Sequence[Cells], stated: bool | None) -> bool | None:
    """Whether the day comes first, from a date that can be read one way only; else ask."""
    written = [(c, _parts(c, _YEAR_LAST).astype(int)) for c in columns if not c.is_numeric]
    written = [(cells, parts) for cells, parts in written if (parts[0] != parts[1]).any()]
    if stated is not None or not written:
        return stated
    day_first, month_first = (any((p[i] > 12).any() for _, p in written) for i in (0, 1))
    if day_first != month_first:
        return bool(day_first)
    cells, parts = written[0]
    if day_first:
        raise UserError(
            f"The dates in {quoted(c.name for c, _ in written)} have the day first in some rows "
            "and the month first in others. Write them all one way, such as 2020-03-31."
        )
    example = cells.texts[parts.index[parts[0] != parts[1]][0]]
    raise Question(
        f'In column "{cells.name}", "{example}" could have the day or the month first.',
        "Which comes first?",
        "Say which, with --day-first or --month-first.",
        key=("day_first",),
        choices=(Choice("Day first (31/12/2020)", True), Choice("Month first (12/31/2020)", False)),
    )


def _from_text(cells: Cells, day_first: bool | None) -> Floats:
    days = np.full(len(cells.counts), np.nan)
    year_last = (2, 0, 1) if day_first is False else (2, 1, 0)
    orders = {_YEAR_FIRST: (0, 1, 2), _PACKED: (0, 1, 2), _YEAR_LAST: year_last}
    for pattern, order in (orders | {_DAY_NAME: (2, 1, 0), _NAME_DAY: (2, 0, 1)}).items():
        parts = _parts(cells, pattern)
        year, month, day = (parts[i] for i in order)
        text = year + "-" + month.map(lambda m: _MONTHS.get(m, m)) + "-" + day
        for digits, form in ((4, "%Y-%m-%d"), (2, "%y-%m-%d")):
            chosen = text[year.str.len() == digits]
            parsed = pd.to_datetime(chosen, format=form, errors="coerce")
            days[chosen.index] = (parsed - pd.Timestamp(0)).dt.days
    return days


def is_day_count(cells: Cells) -> bool:
    """Plain numbers, which count from an origin that the file does not give."""
    return bool(not looks_like_dates(cells) and cells.numeral.any() and not cells.stray.any())


def read_days(cells: Cells, day_first: bool | None, missing: Values | None = None) -> Floats:
    """Each row's date. Numbers are Excel's dates if from 1971 on: smaller ones may be SAS's."""
    absent = cells.blank | cells.among(missing or ())
    if is_day_count(cells):
        numbers = np.where(absent, np.nan, cells.numbers)
        if not ((numbers <= 26_000) | (numbers >= 60_000)).any():
            return cells.spread(np.floor(numbers) - _EXCEL_1970)
    days = np.where(absent, np.nan, _from_text(cells, day_first))
    # Databases write the year 9999 for a date that has not come.
    never = cells.texts.str.contains(r"^9999\D?\d|\D9999\b").to_numpy(dtype=bool)
    unread = np.isnan(days) & ~absent & ~never
    if unread.any():
        raise UserError(
            f'Column "{cells.name}" should hold dates, but has {quoted(cells.texts[unread], 3)} '
            f"in {cells.table.where(cells.rows(unread))}. Write dates such as 2020-03-31."
        )
    return cells.spread(days)
