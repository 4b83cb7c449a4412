"""A column's values by the rules of its source, for the study's own file and for new ones."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import UNSEEN, Kind
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.numbers import placeholder_rows, read_numbers
from analytics.intake.source import Source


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
    if source.factor.kind is Kind.NUMBER:
        written = read_numbers(cells, source, fitting=fitting)
        values = source.possible(written)
        lost = 0 if values is written else np.isnan(values).sum() - np.isnan(written).sum()
        strays = int(cells.counts[cells.stray].sum())
        return Column(source, values, int(lost), placeholder_rows(cells, source), strays)
    codes = source.codes | dict.fromkeys(source.missing, np.nan)
    values = cells.recode(codes, UNSEEN)
    if source.factor.kind is Kind.CATEGORY:
        return Column(source, values)
    unknown = values == UNSEEN
    return Column(source, np.where(unknown, np.nan, values), int(unknown.sum()))
