"""Deciding what each column is, from the spec where it says, else from its name and values."""

from dataclasses import replace

import numpy as np

from analytics.cohort.model import Kind, RiskFactor, Threshold
from analytics.cohort.roles import ROLES
from analytics.errors import UserError
from analytics.intake.decisions import LeftOut, Reason
from analytics.intake.reading import meaning
from analytics.intake.reading.cells import Cells, heading_of
from analytics.intake.reading.dates import looks_like_dates
from analytics.intake.reading.levels import level_names, level_source
from analytics.intake.reading.names import Heading, read_heading, says, standard_unit
from analytics.intake.reading.numbers import number_source
from analytics.intake.reading.order import evident_order
from analytics.intake.settings import ColumnSettings
from analytics.intake.source import Source
from analytics.wording import counted

FEW_VALUES = 12
MAX_LEVELS = 5000
_NUMBERED = 30


def _holds_numbers(cells: Cells) -> bool:
    """Even with stray words among them: those never turn numbers into a category."""
    if cells.is_numeric:
        return True
    numerals = cells.numeral | cells.with_unit
    plain, words = numerals & ~cells.limit, cells.stray & ~numerals
    mostly = cells.counts[numerals].sum() >= cells.counts[words].sum()
    return bool(plain.any() and (mostly or plain.sum() > max(FEW_VALUES, 2 * words.sum())))


def _is_graded(cells: Cells) -> bool:
    """A few levels such as 0, 1, 2 and "3+", or the stages 1, 2, "3a" and "3b"."""
    if not (cells.stray & ~cells.limit).any() or len(cells.counts) > FEW_VALUES:
        return False
    return bool(evident_order([text for text, _ in cells.levels.values()], cells.name))


def _is_whole(cells: Cells) -> bool:
    numbers = cells.numbers[~np.isnan(cells.numbers)]
    return bool((numbers == np.floor(numbers)).all())


def _numbers_rows(cells: Cells) -> bool:
    """Whole numbers, each in one row, that ascend, run on nearly unbroken or are all long."""
    distinct = int(cells.numeral.sum())
    if distinct < cells.counts[cells.numeral].sum() or not _is_whole(cells):
        return False
    row_name = cells.name == "X" or says(cells.name, meaning.ROW_NAME)
    if row_name and (np.diff(cells.spread(cells.numbers)) > 0).all():
        return True
    low, high = np.nanmin(cells.numbers), np.nanmax(cells.numbers)
    unbroken, long = high - low < 2 * distinct, low >= 1e5 and high < 10 * low
    return distinct >= _NUMBERED and bool(unbroken or long)


def unusable(cells: Cells, settings: ColumnSettings) -> LeftOut | None:
    """What no choice of the user's can make a risk factor."""
    name, present = cells.name, ~cells.blank
    distinct = int(present.sum())
    if not distinct:
        return LeftOut(name, Reason.CONSTANT, "is empty")
    if looks_like_dates(cells) and settings.kind is None:
        return LeftOut(name, Reason.DATE, "holds dates")
    if distinct <= FEW_VALUES and len(cells.levels) == 1 and not settings.yes:
        return LeftOut(name, Reason.CONSTANT, "has one value only")
    if distinct > MAX_LEVELS and (settings.kind is Kind.CATEGORY or not _holds_numbers(cells)):
        return LeftOut(name, Reason.TEXT, f"has {counted(distinct, 'different value')}")
    return None


def unlikely(cells: Cells, settings: ColumnSettings) -> LeftOut | None:
    """What is left out unless the user asks for it."""
    name = cells.name
    distinct, rows = int((~cells.blank).sum()), int(cells.counts[~cells.blank].sum())
    if cells.is_called(meaning.PERSONAL) and not cells.is_yes_no:
        return LeftOut(name, Reason.PERSONAL, "identifies people")
    other_id = any(map(meaning.is_other_id, (name, cells.table.labels.get(name, ""))))
    if not distinct <= 2 < rows and (other_id or cells.is_called(meaning.PATIENT_ID)):
        return LeftOut(name, Reason.ID, "is an id")
    if settings.kind or settings.role or not distinct or cells.is_date:
        return None
    if cells.is_called(meaning.DESIGN):
        return LeftOut(name, Reason.DESIGN, "describes the survey's design")
    if not _holds_numbers(cells):
        long = distinct > FEW_VALUES and cells.texts.str.len().mean() > 40
        if long or says(name, meaning.FREE_TEXT):
            return LeftOut(name, Reason.TEXT, "is free text")
        if distinct > max(FEW_VALUES, rows / 2) and not looks_like_dates(cells):
            return LeftOut(name, Reason.TEXT, "is an id or free text: most rows differ")
        return None
    years = np.fmin.reduce(cells.numbers) >= 1900 and np.fmax.reduce(cells.numbers) <= 2100
    dated = cells.is_called(meaning.PERIOD) or (years and cells.is_called(meaning.YEAR))
    if dated and not cells.is_yes_no:
        return LeftOut(name, Reason.CALENDAR, "is a calendar date or period")
    heading = heading_of(cells)
    if _numbers_rows(cells) and not (heading.unit or meaning.is_measured(heading.label)):
        return LeftOut(name, Reason.ID, "looks like an id: a different whole number in each row")
    return None


def _kind(cells: Cells, settings: ColumnSettings, heading: Heading) -> Kind:
    if settings.yes or settings.men:
        return Kind.YES_NO
    if settings.kind:
        return settings.kind
    if settings.role:
        return ROLES[settings.role].kind
    if cells.is_yes_no:
        return Kind.YES_NO
    if settings.ordered or not _holds_numbers(cells) or _is_graded(cells):
        return Kind.CATEGORY
    if cells.stray.any() or cells.unit or not _is_whole(cells):
        return Kind.NUMBER
    distinct = int(cells.numeral.sum())
    if distinct <= MAX_LEVELS and (settings.levels or level_names(cells, heading)):
        return Kind.CATEGORY
    texts = (cells.name, heading.label)
    if heading.unit or any(says(text, meaning.AMOUNT) for text in texts):
        return Kind.NUMBER
    coded = any(says(t, meaning.SITE) or (says(t, meaning.CODED) and distinct <= 60) for t in texts)
    pair = distinct == 2 and np.nanmax(cells.numbers) <= 2
    return Kind.CATEGORY if coded or pair else Kind.NUMBER


def guess_source(cells: Cells, settings: ColumnSettings) -> Source:
    """Stray words raise no question here: that waits until the column's values are needed."""
    heading = heading_of(cells)
    kind = _kind(cells, settings, heading)
    if settings.role is None:
        labels = dict.fromkeys((heading.label, read_heading(cells.name).label))
        named = dict.fromkeys(role for label in labels for role in meaning.roles_named(label))
        roles = ["sex"] if settings.men else list(named)
    else:
        roles = [settings.role] if settings.role else []
    written = standard_unit(cells.unit) or heading.unit
    unit = written if settings.unit is None else standard_unit(settings.unit)
    plain = RiskFactor(cells.name, heading.label, kind, unit if kind is Kind.NUMBER else "")
    if kind is Kind.NUMBER:
        source = number_source(cells, settings, plain, roles)
    else:
        source = level_source(cells, settings, plain, roles, heading)
    factor = source.factor
    if settings.role and factor.role != settings.role:
        raise UserError(
            f'Column "{cells.name}" is read as a {factor.kind.replace("_", "/")}, '
            f'which does not suit the role "{ROLES[settings.role].label}".'
        )
    cutoffs = tuple(sorted({*factor.cutoffs, *map(Threshold, settings.cutoffs)}))
    return replace(
        source, factor=replace(factor, label=settings.label or factor.label, cutoffs=cutoffs)
    )


def without_role(cells: Cells, settings: ColumnSettings) -> Source:
    return guess_source(cells, settings.model_copy(update={"role": ""}))
