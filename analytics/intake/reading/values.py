"""A column's values by the rules of its source, for the study's own file and for new ones."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import UNSEEN, Kind
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.numbers import coded, read_numbers
from analytics.intake.settings import ColumnSettings
from analytics.intake.source import Source
from analytics.intake.spelling import UNKNOWN, is_missing
from analytics.wording import counted, listed


@dataclass(frozen=True)
class Column:
    """`values` has an entry for each row; `impossible` and `placeholders` became missing.

    `written` still has the impossible numbers. `strays` counts the rows with a word or a limit in
    place of a number.
    """

    source: Source
    values: Floats
    written: Floats
    impossible: int = 0
    placeholders: int = 0
    strays: int = 0

    def codes_note(self, given: ColumnSettings) -> list[str]:
        """On the codes for missing, if any were guessed."""
        codes = listed(code for code in self.source.missing if not is_missing(code))
        note = (
            f'In column "{self.source.name}", {codes} cannot be among the true values: '
            f"taken as missing in {counted(self.placeholders, 'row')}."
        )
        return [note] if self.placeholders and given.missing is None else []


def read_column(cells: Cells, source: Source, *, fitting: bool = True) -> Column:
    """An unknown level is `UNSEEN` in a category, and missing in a yes/no column."""
    source = replace(source, heading=cells.table.headings.get(cells.name, ""))
    if source.factor.kind is Kind.NUMBER:
        codes = coded(cells, source, fitting=fitting)
        numbers = read_numbers(cells, source, codes, fitting=fitting)
        possible, written = source.possible(numbers), cells.spread(numbers)
        values = written if possible is numbers else cells.spread(possible)
        lost = np.isnan(possible) & ~np.isnan(numbers)
        counts = (cells.counts[each].sum() for each in (lost, codes & cells.numeral, cells.stray))
        return Column(source, values, written, *map(int, counts))
    absent = [*source.missing]
    if source.factor.ordered or source.factor.kind is Kind.YES_NO:
        absent += [k for k in cells.levels if k not in source.codes and is_missing(k, UNKNOWN)]
    values = cells.recode(source.codes | dict.fromkeys(absent, np.nan), UNSEEN)
    unknown = (values == UNSEEN) & (source.factor.kind is Kind.YES_NO)
    values = np.where(unknown, np.nan, values) if unknown.any() else values
    return Column(source, values, values, int(unknown.sum()))
