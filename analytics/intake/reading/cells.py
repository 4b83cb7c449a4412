"""One column as its distinct values, so that text is parsed once however many rows hold it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd
from pandas.api import types

from analytics.arrays import Bools, Floats, Ints
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.names import ANY_UNIT, Heading, read_heading, says
from analytics.intake.reading.table import Table
from analytics.intake.spelling import (
    MISSING,
    MISSING_WORDS,
    NO_NUMBER,
    NO_NUMBER_WORDS,
    YES_NO,
    key_of,
)
from analytics.wording import counted, listed

_EXPONENT = r"(?:e[-+]?\d+)?"
_PLAIN = rf"[-+]?(?:\d+\.?\d*|\.\d+){_EXPONENT}"
_LIMIT = r"^(?:[<>]=?|[≤≥])\s*"
_DIGITS = r"[-+]?\d[\d.,' ]*"
_ALLELES = r"(?:([a-z])[/| ]?\1[/ ]?)+"
_WITH_UNIT = rf"-?[$€£¥] ?{_DIGITS}|{_DIGITS}\s*(?:[$€£¥]|{ANY_UNIT})"


def _marked(mark: str, other: str) -> tuple[str, str]:
    """Patterns for a number in which `mark` can only be the decimal mark, and may be either."""
    m, o = re.escape(mark), re.escape(other)
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{o}\d{{3}})+{m}\d+|(?:{o}\d{{3}}){{2,}})"
    sure = rf"\d*{m}(?:\d{{1,2}}|\d{{4,}})|(?:0?|\d{{4,}}){m}\d+|{grouped}|\d+{m}\d+e[-+]?\d+"
    return rf"[-+]?(?:{sure}){_EXPONENT}", rf"[-+]?[1-9]\d{{0,2}}{m}\d{{3}}"


SURE_POINT, EITHER_POINT = _marked(".", ",")
SURE_COMMA, _EITHER_COMMA = _marked(",", ".")


def _matches(texts: pd.Series, pattern: str) -> Bools:
    return texts.str.fullmatch(f"(?:{pattern})").to_numpy(dtype=bool)


def as_typed(values: Floats, bits: int = 24) -> Floats:
    """Numbers that were stored to so few bits, with their fewest decimals: 5.6999998 is 5.7."""
    typed, left = values.copy(), np.flatnonzero(np.isfinite(values))
    for places in range(20):
        stored = values[left]
        rounded = np.round(stored, places)
        near = np.abs(rounded - stored) <= np.abs(stored) * 2.0**-bits
        typed[left[near]], left = rounded[near], left[~near]
    return typed


class Cells:
    """Every array here has an entry for each distinct value; `spread` gives one for each row."""

    def __init__(self, table: Table, name: str) -> None:
        self.table, self.name, self.series = table, name, table.column(name)
        self.is_date = types.is_datetime64_any_dtype(self.series)
        self.is_numeric = types.is_numeric_dtype(self.series)

    def is_called(self, pattern: str) -> bool:
        """Whether its name says so, or its label."""
        return says(self.name, pattern) or says(self.table.labels.get(self.name, ""), pattern)

    @cached_property
    def _floats(self) -> Floats:
        if self.series.dtype == np.float64:
            values = self.series.to_numpy()
        else:
            values = self.series.to_numpy(dtype=np.float64, na_value=np.nan)
        if str(self.series.dtype).lower() in ("float32", "float[pyarrow]"):
            values = as_typed(values)
        infinite = np.isinf(values)
        return np.where(infinite, np.nan, values) if infinite.any() else values

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        values, counts = np.unique(self._floats, return_counts=True)
        known = np.searchsorted(values, np.nan)
        return values[:known], counts[:known]

    @cached_property
    def _coded(self) -> tuple[Ints, pd.Series]:
        codes, distinct = pd.factorize(self.series)
        texts = pd.Series(distinct).astype("string[pyarrow]")
        return codes.astype(np.int32), texts.str.strip().str.strip("\0\u200b\ufeff")

    @cached_property
    def counts(self) -> Ints:
        if self.is_numeric:
            return self._distinct[1]
        codes, texts = self._coded
        return np.bincount(codes + 1, minlength=len(texts) + 1)[1:]

    @cached_property
    def texts(self) -> pd.Series:
        """As the file spells them, trimmed."""
        if self.is_numeric:
            return pd.Series([key_of(v) for v in self._distinct[0]], dtype="string[pyarrow]")
        return self._coded[1]

    @cached_property
    def keys(self) -> list[str]:
        """Spellings that mean the same, such as "Yes " and "yes" or 1 and "1.0", share a key."""
        keys = [key_of(text) for text in self.texts]
        pairs = zip(self.texts, keys, self.blank, strict=True) if len(keys) < 40 else ()
        spelt = {text: key for text, key, blank in pairs if not blank}
        if not all(re.fullmatch(_ALLELES, key) for key in spelt.values()):
            return keys
        # Capitals tell alleles apart, as in AA, Aa and aa.
        mixed = any(not (text.islower() or text.isupper()) for text in spelt)
        return list(self.texts) if mixed else keys

    @cached_property
    def blank(self) -> Bools:
        """The spellings of missing."""
        if self.is_numeric:
            return np.zeros(len(self.counts), dtype=bool)
        lower = self.texts.str.lower()
        blank = lower.isin(MISSING).to_numpy(dtype=bool) | _matches(lower, MISSING_WORDS)
        return blank & (lower != "-").to_numpy(dtype=bool) if (lower == "+").any() else blank

    @cached_property
    def _undressed(self) -> pd.Series:
        """Without what spreadsheets dress a number in, and without the sign of a limit."""
        texts = self.texts.str.lower()
        if (wide := _matches(texts, ".*[０-９].*")).any():
            texts = texts.mask(wide, texts[wide].str.normalize("NFKC"))
        texts = texts.str.replace("−", "-").str.replace(_LIMIT, "", regex=True)
        return texts.str.replace(r"^'|^=\"|\"$", "", regex=True)

    @cached_property
    def with_unit(self) -> Bools:
        """Numbers that carry their unit, as "72 kg" or "$15" do."""
        return self.blank if self.is_numeric else _matches(self._undressed, _WITH_UNIT)

    @cached_property
    def unit(self) -> str:
        """The unit written in the cells, where they agree on one."""
        if not self.with_unit.any():
            return ""
        written = self._undressed[self.with_unit].str.replace(_DIGITS, "", n=1, regex=True)
        units = written.str.strip(" -").unique()
        return str(units[0]) if len(units) == 1 else ""

    @cached_property
    def _bare(self) -> pd.Series:
        bare = self._undressed
        if self.unit:
            bare = bare.mask(self.with_unit, bare.str.replace(self.unit, "").str.strip())
        spaces = "[ '’\u00a0\u202f]"
        spaced = _matches(bare, rf"[-+]?\d{{1,3}}(?:{spaces}\d{{3}})+(?:[.,]\d+)?")
        return bare.mask(spaced, bare.str.replace(spaces, "", regex=True)) if spaced.any() else bare

    @cached_property
    def numeral(self) -> Bools:
        """Written as a number, or as a limit such as "<5"."""
        if self.is_numeric:
            return ~self.blank
        return _matches(self._bare, f"{_PLAIN}|{SURE_POINT}|{SURE_COMMA}|{_EITHER_COMMA}")

    @cached_property
    def limit(self) -> Bools:
        if self.is_numeric:
            return self.blank
        return self.numeral & self.texts.str.contains(_LIMIT).to_numpy(dtype=bool)

    @cached_property
    def stray(self) -> Bools:
        """What is neither a plain number nor a way to say that there is none."""
        if self.is_numeric:
            return self.blank
        lower = self.texts.str.lower()
        absent = (
            self.blank | lower.isin(NO_NUMBER).to_numpy(bool) | _matches(lower, NO_NUMBER_WORDS)
        )
        return self.limit | ~(self.numeral | absent)

    @cached_property
    def decimal(self) -> str:
        """The mark that settles "1,234" and "1.234": the column's own, else the file's."""
        if self.is_numeric:
            return self.table.decimal or "."
        comma, point = (_matches(self._bare, sure).any() for sure in (SURE_COMMA, SURE_POINT))
        if comma != point:
            return "," if comma else "."
        either = _matches(self._bare, f"{_EITHER_COMMA}|{EITHER_POINT}")
        if either.any() and not self.table.decimal:
            value = self._bare[either].iloc[0]
            mark, other = (",", ".") if "," in value else (".", ",")
            thousands, fraction = value.replace(mark, ""), value.replace(mark, ".")
            raise Question(
                f'Column "{self.name}" holds "{value}", which could be {thousands} or {fraction}.',
                "Which is it?",
                'Say which mark is the decimal one, with --decimal "." or --decimal ",".',
                key=("decimal",),
                choices=(Choice(thousands, other), Choice(fraction, mark)),
            )
        return self.table.decimal or "."

    @cached_property
    def numbers(self) -> Floats:
        """NaN for what is no numeral. A limit counts as its number: see `limit`."""
        if self.is_numeric:
            return self._distinct[0]
        bare = self._bare[self.numeral]
        comma = _matches(bare, SURE_COMMA)
        if self.decimal == ",":
            comma |= _matches(bare, f"{_EITHER_COMMA}|{EITHER_POINT}")
        european = bare.str.replace(".", "").str.replace(",", ".")
        plain = bare.str.replace(",", "").mask(comma, european).str.removeprefix("+")
        numbers = np.full(len(self.counts), np.nan)
        numbers[self.numeral] = plain.astype("float64[pyarrow]").to_numpy(dtype=np.float64)
        return np.where(np.isinf(numbers), np.nan, numbers)

    def quantile(self, numbers: Floats, share: float) -> float:
        """Of the rows, from a number for each distinct value. NaN among them is skipped."""
        order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        running = np.cumsum(self.counts[order])
        return float(numbers[order[np.searchsorted(running, share * running[-1])]])

    def spread(self, distinct: Floats) -> Floats:
        """A value for each row from one for each distinct value. An empty cell is NaN."""
        if not self.is_numeric:
            return np.append(distinct, np.nan)[self._coded[0]]
        own = self._distinct[0]
        changed = distinct != own
        if not changed.any():
            return self._floats
        if np.isnan(distinct[changed]).all():
            return np.where(np.isin(self._floats, own[changed]), np.nan, self._floats)
        return np.append(distinct, np.nan)[np.searchsorted(own, self._floats)]

    def rows(self, chosen: Bools) -> Bools:
        if not chosen.any():
            return np.zeros(len(self.series), dtype=bool)
        return self.spread(chosen.astype(np.float64)) == 1

    def among(self, values: Iterable[object]) -> Bools:
        """The distinct values that are one of `values`, by key, value label, or as yes and no."""
        wanted = {v if isinstance(v, str) and v in self.keys else key_of(v) for v in values}
        if not wanted:
            return np.zeros(len(self.counts), dtype=bool)
        wanted |= {key for key, label in self.value_labels.items() if key_of(label) in wanted}
        if self.is_yes_no:
            answers = {YES_NO[key] for key in wanted if key in YES_NO}
            wanted |= {key for key, answer in YES_NO.items() if answer in answers}
        return np.array([key in wanted for key in self.keys], dtype=bool)

    def recode(self, codes: Mapping[str, float], otherwise: float = np.nan) -> Floats:
        """By the exact text, for levels that differ in capitals alone, or else by key."""
        spelt = zip(self.texts, np.where(self.blank, np.nan, otherwise), strict=True)
        distinct = [codes.get(text, codes.get(key_of(text), other)) for text, other in spelt]
        return self.spread(np.array(distinct, dtype=np.float64))

    @cached_property
    def value_labels(self) -> dict[str, str]:
        return {key_of(k): v for k, v in self.table.value_labels.get(self.name, {}).items()}

    @cached_property
    def levels(self) -> dict[str, tuple[str, int]]:
        """For each key, in order, its commonest spelling and its number of rows."""
        found: dict[str, tuple[str, int]] = {}
        texts = list(self.texts)
        for i in np.argsort(-self.counts, kind="stable"):
            if not self.blank[i]:
                key = self.keys[i]
                spelling = key if re.fullmatch(_PLAIN, key) else normalize("NFC", texts[i])
                spelling, count = found.get(key, (spelling, 0))
                found[key] = (spelling, count + int(self.counts[i]))
        return {key: found[key] for key in sorted(found, key=_natural)}

    @cached_property
    def is_yes_no(self) -> bool:
        return len(self.counts) <= 40 and bool(self.levels) and self.levels.keys() <= YES_NO.keys()

    def choices(self) -> list[Choice]:
        """Each level with its label and count, as "1 (63 rows)"."""
        labels = {key: f" = {label}" for key, label in self.value_labels.items()}
        return [
            Choice(f"{text}{labels.get(key, '')} ({counted(count, 'row')})", text)
            for key, (text, count) in self.levels.items()
        ]

    def holds(self) -> str:
        return f'Column "{self.name}" holds {listed(choice.label for choice in self.choices())}.'


def heading_of(cells: Cells) -> Heading:
    """From the variable's label where the file has one, else from its name."""
    named, label = read_heading(cells.name), cells.table.labels.get(cells.name)
    labelled = read_heading(label) if label else named
    return replace(labelled, unit=labelled.unit or named.unit)


def _natural(key: str) -> tuple[float, list[str]]:
    """Numbers by size, with "3a" beside 3, then words, with "site 2" before "site 10"."""
    number = float(found[0]) if (found := re.match(_PLAIN, key)) else np.inf
    return number, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", key)]
