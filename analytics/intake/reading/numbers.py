"""Columns of numbers: their unit, their impossible values, and the words that stray into them."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.roles import ROLES
from analytics.errors import UserError
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.meaning import quantile, usual_units
from analytics.intake.settings import ColumnSettings
from analytics.intake.source import Source
from analytics.intake.spelling import key_of
from analytics.wording import quoted

_PLACEHOLDERS = (-9999, -999, -99, 999, 9999, 99999)
_MOSTLY_POSSIBLE = 0.6
_FEW_SLIPS, _SHARE_OF_SLIPS = 3, 0.02


def _placeholders(numbers: Floats) -> tuple[str, ...]:
    """Codes for missing, such as -99 or 999, where they lie far from every other value."""
    coded = np.isin(numbers, _PLACEHOLDERS)
    rest = numbers[~coded & ~np.isnan(numbers)]
    if not coded.any() or len(rest) < 2:
        return ()
    low, high = rest.min(), rest.max()
    far = [n for n in numbers[coded] if n < 0 <= low or max(low - n, n - high) > 2 * (high - low)]
    return tuple(map(key_of, far))


def _is_one_of(cells: Cells, keys: tuple[str, ...]) -> Bools:
    if cells.is_numeric:
        numbers = [float(key) for key in keys if key.lstrip("-").replace(".", "", 1).isdecimal()]
        return np.isin(cells.numbers, numbers)
    return cells.among(keys)


def _unit(cells: Cells, numbers: Floats, role: str, stated: str, chosen: bool) -> str | None:
    """The unit in which these numbers suit the role, or None if they do not."""
    about = ROLES[role]
    # Zeros stand for missing often enough to drag a median down.
    real = np.where(numbers == 0, np.nan, numbers) if about.possible[0] > 0 else numbers
    if np.isnan(real).all():
        return None
    usual = usual_units(role, quantile(real, cells.counts, 0.5))
    if not stated and len(about.units) == 1 and chosen:
        usual = [about.unit]
    unit = stated or next(iter(usual), None)
    if unit is None or unit not in about.units or not (chosen or unit in usual):
        return None
    low, high = about.limits(about.possible, unit)
    impossible = cells.counts[(real < low) | (real > high)]
    rows = cells.counts[~np.isnan(real)].sum()
    # Slips are rare, and codes for missing are few. A whole tail is real, as of an age in months.
    tail = len(impossible) > _FEW_SLIPS and impossible.sum() > _SHARE_OF_SLIPS * rows
    if tail and not (chosen or stated):
        return None
    return unit if rows - impossible.sum() >= _MOSTLY_POSSIBLE * rows else None


def _refuse_role(cells: Cells, role: str, stated: str) -> UserError:
    about = ROLES[role]
    return Question(
        f'The values in column "{cells.name}" do not suit {about.label}'
        + (f" in {stated}." if stated else "."),
        "What are they?",
        f"In the spec, give the column another role, or its unit: {quoted(about.units)}.",
        column=cells.name,
        key=("columns", cells.name, "unit"),
        choices=[
            *(Choice(f"{about.label} in {u}", u) for u in about.units if u and u != stated),
            Choice("Something else", "", ("columns", cells.name, "role")),
        ],
    )


def number_source(
    cells: Cells, settings: ColumnSettings, factor: RiskFactor, roles: list[str]
) -> Source:
    missing = (
        _placeholders(cells.numbers)
        if settings.missing is None
        else tuple(map(key_of, settings.missing))
    )
    source = Source(
        factor,
        missing=missing,
        replace={key_of(word): number for word, number in settings.replace.items()},
        stray=settings.stray,
        written_unit=cells.unit,
        decimal="," if cells.table.decimal == "," else "" if cells.is_numeric else cells.decimal,
    )
    numbers = np.where(_is_one_of(cells, missing), np.nan, cells.numbers)
    for role in (role for role in roles if ROLES[role].kind is Kind.NUMBER):
        about, unit = ROLES[role], _unit(cells, numbers, role, factor.unit, bool(settings.role))
        if unit is not None:
            low, high = about.limits(about.possible, unit)
            cutoffs = about.cutoffs_in(unit)
            described = replace(factor, label=about.label, unit=unit, role=role, cutoffs=cutoffs)
            source = replace(source, factor=described, low=low, high=high)
            break
        if settings.role:
            raise _refuse_role(cells, role, factor.unit)
    numbers = source.possible(numbers)
    if np.isnan(numbers).all():
        return source
    low, high = (float(f"{quantile(numbers, cells.counts, q):.2g}") for q in (0.01, 0.99))
    return replace(source, span=(low, high))


def stray_question(cells: Cells, stray: Bools, *, fitting: bool = True) -> Question:
    name, key = cells.name, ("columns", cells.name, "stray")
    choices = [Choice("Count them as missing", "missing")]
    ways = ["count them as missing with --stray missing"]
    if (stray & cells.limit).any():
        choices.append(Choice('Use the limit: "<5" becomes 5, and words missing', "limit"))
        ways.append('read "<5" as 5 with --stray limit')
    if len(cells.counts) <= 30:
        choices.append(Choice("Read the column as a category", "category", (*key[:2], "kind")))
        ways.append(f'read the column as a category with --categories "{name}"')
    choices.append(Choice("Leave the column out", name, ("exclude",)))
    remedy = f'Correct them, {", ".join(ways)}, or leave the column out with --exclude "{name}".'
    return Question(
        f'Column "{name}" holds numbers, but also {quoted(cells.texts[stray])} '
        f"in {cells.table.where(cells.rows(stray))}.",
        "What should become of them?",
        remedy if fitting else "Correct them, or leave those cells empty.",
        column=name,
        key=key,
        choices=choices if fitting else choices[:1],
    )


def read_numbers(cells: Cells, source: Source, *, fitting: bool = True) -> Floats:
    """Impossible values are still there, for the caller to count."""
    missing = _is_one_of(cells, source.missing)
    unusable = missing | (cells.limit & (source.stray != "limit"))
    numbers = np.where(unusable, np.nan, cells.numbers)
    stray = cells.stray & ~missing
    for word, number in source.replace.items():
        replaced = _is_one_of(cells, (word,))
        numbers[replaced], stray = number, stray & ~replaced
    if stray.any() and source.stray is None:
        raise stray_question(cells, stray, fitting=fitting)
    return cells.spread(numbers)


def placeholder_rows(cells: Cells, source: Source) -> int:
    return int(cells.counts[_is_one_of(cells, source.missing)].sum())
