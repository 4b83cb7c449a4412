"""A column's values by the rules of its source, for the study's own file and for new ones."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import UNSEEN, Kind
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.numbers import coded, read_numbers
from analytics.intake.source import Source
from analytics.intake.spelling import UNKNOWN, is_missing


@dataclass(frozen=True)
class Column:
    """`values` has an entry for each row; `impossible` and `placeholders` became missing.

    `strays` counts the rows with a word or a limit in place of a number.
    """

    source: Source
    values: Floats
    impossible: int = 0
    placeholders: int = 0
    strays: int = 0


def read_column(cells: Cells, source: Source, *, fitting: bool = True) -> Column:
    """An unknown level is `UNSEEN` in a category, and missing in a yes/no column."""
    source = replace(source, heading=cells.table.headings.get(cells.name, ""))
    if source.factor.kind is Kind.NUMBER:
        written = read_numbers(cells, source, fitting=fitting)
        values = source.possible(written)
        lost = 0 if values is written else np.isnan(values).sum() - np.isnan(written).sum()
        strays = int(cells.counts[cells.stray].sum())
        codes = coded(cells, source, fitting=fitting) & cells.numeral
        return Column(source, values, int(lost), int(cells.counts[codes].sum()), strays)
    absent = [*source.missing]
    if source.factor.ordered or source.factor.kind is Kind.YES_NO:
        absent += [k for k in cells.levels if k not in source.codes and is_missing(k, UNKNOWN)]
    values = cells.recode(source.codes | dict.fromkeys(absent, np.nan), UNSEEN)
    if source.factor.kind is Kind.CATEGORY:
        return Column(source, values)
    unknown = values == UNSEEN
    return Column(source, np.where(unknown, np.nan, values), int(unknown.sum()))
