"""A study's variables in a new file: by the study's own rules, or by role where a spec differs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import UNSEEN, Kind, RiskFactor
from analytics.cohort.roles import ROLES
from analytics.errors import UserError, unknown_name
from analytics.intake.expressions import evaluate
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells, heading_of
from analytics.intake.reading.meaning import usual_units
from analytics.intake.reading.names import read_heading, standard_unit, words
from analytics.intake.reading.numbers import is_one_of
from analytics.intake.reading.order import band_starts
from analytics.intake.reading.table import Table
from analytics.intake.reading.values import Column, read_column
from analytics.intake.recipe import Recipe
from analytics.intake.source import Source
from analytics.intake.spelling import key_of
from analytics.wording import listed, quoted

if TYPE_CHECKING:  # Scoring a list needs none of the guessing, and is quicker without its imports.
    from analytics.intake.catalogue import Catalogue

_ENOUGH_TO_JUDGE = 5
_FAR = 3
_MANY_UNKNOWN = 0.2
_MOSTLY = 0.8
_SYNONYMS = {
    "alt": "alat|s?gpt|alanine(?:amino)?trans(?:fer|amin)ase",
    "ast": "asat|s?got|aspartate(?:amino)?trans(?:fer|amin)ase",
    "ggt": "ggtp|gammagt|gammaglutamyltrans(?:fer|peptid)ase",
    "alp": "alkphos|alkalinephosphatase",
    "crp": "creactiveprotein",
    "bun": "(?:blood)?ureanitrogen",
    "wbc": "white(?:blood)?cells?(?:count)?|leu[ck]ocytes",
    "hb": "hgb|ha?emoglobin",
    "plt": "platelets?(?:count)?",
    "urate": "uricacid",
}


@dataclass(frozen=True)
class Match:
    """`found` names the new file's column, or is None; `how` tells of a change of unit."""

    label: str
    column: str
    found: str | None
    how: str = ""


class Lacking(UserError):
    """A file lacks a column that is needed. `variables` are all those that it cannot give."""

    def __init__(self, message: str, variables: Iterable[str]) -> None:
        super().__init__(message)
        self.variables = frozenset(variables)


def _subject(name: str) -> tuple[str, str]:
    """What a heading names, and its unit: "Baseline ALT, IU/L" and "SGPT (U/L)" agree."""
    heading = read_heading(name)
    core = words(heading.label).replace(" ", "")
    usual = (short for short, others in _SYNONYMS.items() if re.fullmatch(others, core))
    return next(usual, core), heading.unit.replace("IU/", "U/")


def _median(cells: Cells) -> float | None:
    """Zeros are skipped: they are the same in most units, and often stand for missing."""
    numbers = np.where(cells.numbers == 0, np.nan, cells.numbers)
    return None if np.isnan(numbers).all() else cells.quantile(numbers, 0.5)


def _other_unit(cells: Cells, source: Source) -> str | None:
    """Evidence that the values are in another unit than the study's, worded for a message."""
    factor, median = source.factor, _median(cells)
    if cells.unit and factor.unit and standard_unit(cells.unit) != factor.unit:
        return f"its cells say {standard_unit(cells.unit)}"
    if median is None or source.span is None or key_of(median) in source.missing:
        return None
    low, high = source.span
    if low <= median <= high:
        return None
    seen = f"its values are around {median:.3g}, and the study's ran from {low:g} to {high:g}"
    rows = cells.counts[cells.numeral].sum()
    if factor.role and factor.unit in ROLES[factor.role].units:
        usual = usual_units(factor.role, median)
        impossible = np.isnan(source.possible(np.array([median]))[0])
        far = not low / 2 < median < high * 2
        if usual and factor.unit not in usual and (impossible or far or rows >= _ENOUGH_TO_JUDGE):
            return f"{seen}. They look like {usual[0]}"
        return seen if impossible and rows >= _ENOUGH_TO_JUDGE else None
    # With no role to go by, one extreme patient cannot be told from another unit.
    far = median > _FAR * high > 0 or 0 < _FAR * median < low
    tenfold = 1.1 * high < median <= 10 * high or 1.1 * median < low <= 10 * median
    plausible = any(low <= median * shift <= high for shift in (0.1, 10))
    return seen if (far and rows > 1) or (tenfold and plausible and rows > 2) else None


def _check_codes(cells: Cells, source: Source, column: Column) -> None:
    """Refuse a pair coded otherwise, such as 0/1 for 1/2: the shared code has changed sides."""
    pair = len(source.factor.levels) == 2
    unseen = column.impossible + (np.count_nonzero(column.values == UNSEEN) if pair else 0)
    if unseen > _MANY_UNKNOWN * cells.counts.sum() and cells.numeral.any():
        unknown = quoted(text for key, (text, _) in cells.levels.items() if key not in source.codes)
        raise UserError(
            f'Column "{cells.name}" holds {unknown}, which the study\'s own file did not. '
            "Code it as that file does."
        )


def _check_kind(cells: Cells, source: Source, *, levels_too: bool) -> None:
    """Refuse a column that shares only its name with the study's: bands for millimetres, say."""
    filled = ~cells.blank & ~cells.among((*source.missing, *source.replace))
    if source.factor.kind is Kind.NUMBER:
        # Limits such as ">90" count as numbers only beside plain ones.
        foreign = cells.stray & ~(cells.limit & (cells.numeral & ~cells.limit).any())
        own = "numbers"
    elif levels_too:
        foreign, own = ~cells.among(source.codes), quoted(source.factor.levels or ("no", "yes"))
    else:
        return
    rows = cells.counts[filled & foreign].sum()
    if rows >= _ENOUGH_TO_JUDGE and rows > _MOSTLY * cells.counts[filled].sum():
        problem = (
            f'Column "{cells.name}" holds {quoted(cells.texts[filled & foreign], 3)}, where the '
            f"study's own file had {own}. Code it as that file does"
        )
        if not (source.factor.ordered and cells.is_numeric):
            raise UserError(f"{problem}.")
        starts = " ".join(band_starts(source.factor.levels))
        raise Question(
            f"{problem}, or cut it into bands.",
            "Is it in the same unit as the study's bands?" * bool(starts),
            f'Say where they begin with --bands "{cells.name}={starts or "A B"}".',
            key=("columns", cells.name, "bands"),
            choices=[Choice(f"Yes, cut it at {starts}", starts)] * bool(starts),
        )


def _by_same_rules(cells: Cells, source: Source) -> tuple[Floats, Bools]:
    """The values, and the rows whose cell holds something that the study's rules cannot use."""
    factor = source.factor
    if factor.kind is Kind.NUMBER and (evidence := _other_unit(cells, source)):
        raise UserError(
            f'Column "{cells.name}" seems to be in another unit: {evidence}. '
            f"Convert it to {factor.unit or 'the unit of the study'}."
        )
    column = read_column(cells, replace(source, stray=source.stray or "missing"), fitting=False)
    if factor.kind is Kind.NUMBER:
        # An impossible zero stands for missing, and the study may have a rule for words.
        said = np.where(cells.stray, source.stray is None, cells.numeral & (cells.numbers != 0))
        said &= ~is_one_of(cells, source.missing)
    else:
        _check_codes(cells, source, column)
        said = ~cells.blank & ~cells.among(source.missing)
    return column.values, np.isnan(column.values) & cells.rows(said)


class Matcher:
    """Finds each source in a new table. With a `catalogue` of it, roles match as well as names.

    A cell that is `unreadable` has no value, but is not missing either: ">90" was measured.
    """

    def __init__(self, recipe: Recipe, table: Table, catalogue: "Catalogue | None" = None) -> None:
        self.recipe, self.table, self.catalogue = recipe, table, catalogue
        self.roles = catalogue.roles() if catalogue else {}
        self.notes: list[str] = []
        self.unreadable: dict[str, Bools] = {}
        self._others = {n: _subject(n) for n in table.columns if n not in recipe.sources}

    def _by_name(self, factor: RiskFactor) -> str | None:
        name, (subject, _) = factor.name, _subject(factor.name)
        units = ("", factor.unit.replace("IU/", "U/"))
        spelt_alike = (other for other in self._others if words(other) == words(name))
        alike = (
            other
            for other, (its, unit) in self._others.items()
            if its == subject and (unit in units or not factor.unit)
        )
        found = name if name in self.table.frame else next(chain(spelt_alike, alike), None)
        return None if self.catalogue and found in self.catalogue.reserved else found

    def match(self, factor: RiskFactor) -> Match:
        if factor.role in self.roles:
            other = self.roles[factor.role or ""].factor
            how = f"converted from {other.unit}" if other.unit != factor.unit else ""
            return Match(factor.label, factor.name, other.name, how)
        return Match(factor.label, factor.name, self._by_name(factor))

    def _by_role(self, factor: RiskFactor) -> Floats | None:
        if self.catalogue is None or factor.role is None or factor.role not in self.roles:
            return None
        other, role = self.roles[factor.role], ROLES[factor.role]
        values = self.catalogue.values(other.expression)
        if factor.kind is Kind.CATEGORY:
            own = {key_of(level): code for code, level in enumerate(factor.levels)}
            codes = [own.get(key_of(level), UNSEEN) for level in other.factor.levels]
            return np.array([*codes, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
        source = self.recipe.sources.get(factor.name)
        return role.as_in(source.factor if source else factor, values, other.factor.unit)

    def _read(self, source: Source) -> Floats | None:
        if (values := self._by_role(source.factor)) is not None:
            return values
        if (name := self._by_name(source.factor)) is None:
            return None
        if not self.catalogue and words(name) != words(source.name):
            self.notes.append(f'Column "{name}" is read as the study\'s "{source.name}".')
        cells = Cells(self.table, name)
        if self.catalogue:
            given = self.catalogue.settings.column(name)
            if given.bands and source.factor.kind is Kind.CATEGORY:
                return self._in_bands(self.catalogue, name, source.factor)
            source = replace(
                source,
                stray=given.stray or source.stray,
                replace=source.replace | {key_of(k): v for k, v in given.replace.items()},
                missing=source.missing + tuple(map(key_of, given.missing or ())),
            )
            labels = heading_of(cells).levels | cells.value_labels | given.levels
            named = {key_of(k): source.codes.get(key_of(v)) for k, v in labels.items()}
            codes = {key: code for key, code in named.items() if code is not None}
            source = replace(source, codes=source.codes | codes)
        _check_kind(cells, source, levels_too=self.catalogue is not None)
        values, lost = _by_same_rules(cells, source)
        self.unreadable[source.name] = lost
        if lost.any():
            found = quoted(cells.series[lost].head(100).unique(), 3)
            where = self.table.where(lost)
            self.notes.append(f'Column "{name}" has {found} in {where}, which cannot be used.')
        return values

    def _in_bands(self, catalogue: "Catalogue", name: str, factor: RiskFactor) -> Floats:
        """Numbers, where the study's own file had bands."""
        bands = catalogue.in_bands(name)
        if not factor.ordered or len(bands.factor.levels) != len(factor.levels):
            raise UserError(
                f'Column "{name}" is cut into {len(bands.factor.levels)} bands, but the study has '
                f"{quoted(factor.levels)}{'' if factor.ordered else ', in no order'}."
            )
        pairs = (f'{a} is "{b}"' for a, b in zip(bands.factor.levels, factor.levels, strict=True))
        self.notes.append(f'In column "{name}", {listed(pairs, 12)}.')
        return catalogue.values(bands.expression)

    def _absent(self, variables: Iterable[str]) -> list[Source]:
        return [s for s in self.recipe.sources_of(variables) if self.match(s.factor).found is None]

    def values(self, variables: Sequence[RiskFactor], needed: Iterable[str]) -> dict[str, Floats]:
        """A column that is absent is refused if a `needed` variable uses it, and else missing."""
        direct = {v.name: x for v in variables if (x := self._by_role(v)) is not None}
        names = [variable.name for variable in variables if variable.name not in direct]
        needed = [name for name in needed if name not in direct]
        if absent := self._absent(needed):
            error = unknown_name("column", absent[0].name, self.table.columns)
            more = f" It also needs {quoted(s.name for s in absent[1:])}." if absent[1:] else ""
            raise Lacking(
                f"The study needs a column that this file lacks. {error}{more}",
                (name for name in names if self._absent([name])),
            )
        columns, required = {}, self.recipe.sources_of(needed)
        for source in self.recipe.sources_of(names):
            try:
                values = self._read(source)
            except UserError as refusal:
                if source in required:
                    raise
                self.notes.append(f"{refusal} It is taken as missing.")
                values = None
            columns[source.name] = np.full(len(self.table), np.nan) if values is None else values
        found = direct | {name: evaluate(self.recipe.variables[name], columns) for name in names}
        return {variable.name: found[variable.name] for variable in variables}
