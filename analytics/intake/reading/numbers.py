"""Columns of numbers: their unit, their impossible values, and the words that stray into them."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.roles import ROLES
from analytics.errors import UserError
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.codes import far_codes, find_codes
from analytics.intake.reading.meaning import usual_units
from analytics.intake.settings import ColumnSettings
from analytics.intake.source import Source
from analytics.intake.spelling import MISSING, NO_NUMBER, UNKNOWN, is_missing, key_of
from analytics.wording import counted, listed, quoted

_MOSTLY_POSSIBLE = 0.6
_FEW_SLIPS, _SHARE_OF_SLIPS = 3, 0.02


def is_one_of(cells: Cells, keys: tuple[str, ...]) -> Bools:
    """A number counts however it is written: 999.9 as "999,9", "999.900" or "999.9 kg"."""
    numbers = [float(key) for key in keys if key.lstrip("-").replace(".", "", 1).isdecimal()]
    same = np.isin(cells.numbers, numbers) & ~cells.limit
    return same if cells.is_numeric else same | cells.among(keys)


def _codes_question(cells: Cells, codes: list[float], known: tuple[str, ...]) -> Question:
    keys, name = list(map(key_of, codes)), cells.name
    known = tuple(key for key in known if not is_missing(key))
    rows = (counted(int(cells.counts[cells.numbers == code].sum()), "row") for code in codes)
    held = listed(f"{key} ({count})" for key, count in zip(keys, rows, strict=True))
    others = cells.numbers[~is_one_of(cells, (*known, *keys))]
    return Question(
        f'Column "{name}" holds {held}, which may stand for missing. '
        f"Its other values run from {np.nanmin(others):g} to {np.nanmax(others):g}.",
        "Are these codes for missing?",
        f'If so, say --missing "{name}={",".join([*known, *keys])}". '
        f'If they are true values, say --missing "{name}={",".join(known)}".',
        key=("columns", name, "missing"),
        choices=[Choice("Codes for missing", [*known, *keys]), Choice("True values", [*known])],
    )


def _sure_codes(cells: Cells, settings: ColumnSettings) -> tuple[str, ...]:
    if settings.missing is not None:
        return tuple(map(key_of, settings.missing))
    labelled = (key for key, label in cells.value_labels.items() if is_missing(label, UNKNOWN))
    named = tuple(key for key in labelled if (is_one_of(cells, (key,)) & cells.numeral).any())
    numbers = np.where(is_one_of(cells, named), np.nan, cells.numbers)
    return (*named, *map(key_of, find_codes(numbers, cells.counts)[0]))


def time_codes(cells: Cells, settings: ColumnSettings) -> tuple[str, ...]:
    """What stands for missing in a column of times. Negative times have a question of their own."""
    codes = _sure_codes(cells, settings)
    if settings.missing is not None:
        return codes
    codes = tuple(code for code in codes if not code.startswith("-"))
    numbers = np.where(is_one_of(cells, codes) | (cells.numbers < 0), np.nan, cells.numbers)
    if doubtful := find_codes(numbers, cells.counts)[1]:
        raise _codes_question(cells, doubtful, codes)
    return codes


def coded(cells: Cells, source: Source, *, fitting: bool) -> Bools:
    """The values that stand for missing. A doubt is asked about, unless the study settles it:
    in a new file, what looks like a code and lies outside the study's values is one."""
    known = is_one_of(cells, source.missing)
    if source.extent is None:
        return known
    numbers = source.possible(np.where(known, np.nan, cells.numbers))
    if fitting:
        if doubtful := find_codes(numbers, cells.counts)[1]:
            raise _codes_question(cells, doubtful, source.missing)
        return known
    sure, doubtful = find_codes(np.r_[numbers, source.extent], np.r_[cells.counts, 1, 1])
    outside = (numbers < source.extent[0]) | (numbers > source.extent[1])
    return known | (outside & np.isin(numbers, sure + doubtful + far_codes(source.extent)))


def _unit(cells: Cells, numbers: Floats, role: str, stated: str, chosen: bool) -> str | None:
    """The unit in which these numbers suit the role, or None if they do not."""
    about = ROLES[role]
    # Zeros stand for missing often enough to drag a median down.
    real = np.where(numbers == 0, np.nan, numbers) if about.possible[0] > 0 else numbers
    if np.isnan(real).all():
        return None
    usual = usual_units(role, cells.quantile(real, 0.5))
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
        key=("columns", cells.name, "unit"),
        choices=[
            *(Choice(f"{about.label} in {u}", u) for u in about.units if u and u != stated),
            Choice("Something else", "", ("columns", cells.name, "role")),
        ],
    )


def number_source(
    cells: Cells, settings: ColumnSettings, factor: RiskFactor, roles: list[str]
) -> Source:
    missing = _sure_codes(cells, settings)
    source = Source(
        factor,
        missing=missing,
        replace={key_of(word): number for word, number in settings.replace.items()},
        stray=settings.stray,
        written_unit=cells.unit,
        decimal="," if cells.table.decimal == "," else "" if cells.is_numeric else cells.decimal,
    )
    numbers = np.where(is_one_of(cells, missing), np.nan, cells.numbers)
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
    if source.low is not None and settings.missing is None:
        # What the role rules out anyway is counted as impossible, unless it is a run of nines.
        lost = np.isnan(source.possible(np.array(missing, dtype=np.float64)))
        missing = tuple(c for c, out in zip(missing, lost, strict=True) if not out or "99" in c)
    # SQL matches no patterns, so it is told the file's words for missing.
    words = () if cells.is_numeric else cells.texts[~cells.numeral & ~cells.stray].str.lower()
    source = replace(source, missing=(*missing, *sorted({*words} - MISSING - NO_NUMBER)))
    numbers = source.possible(numbers)
    if np.isnan(numbers).all():
        return source
    low, high = (float(f"{cells.quantile(numbers, q):.2g}") for q in (0.01, 0.99))
    extent = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    return replace(source, span=(low, high), extent=extent if settings.missing is None else None)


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
        key=key,
        choices=choices if fitting else choices[:1],
    )


def read_numbers(cells: Cells, source: Source, missing: Bools, *, fitting: bool) -> Floats:
    """Each distinct value's number. Impossible ones are still there, for the caller to count."""
    unusable = missing | (cells.limit & (source.stray != "limit"))
    numbers = np.where(unusable, np.nan, cells.numbers)
    stray = cells.stray & ~missing
    for word, number in source.replace.items():
        replaced = is_one_of(cells, (word,))
        numbers[replaced], stray = number, stray & ~replaced
    if stray.any() and source.stray is None:
        raise stray_question(cells, stray, fitting=fitting)
    return numbers
