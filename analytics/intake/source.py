"""How one column of a file is read."""

from dataclasses import dataclass, field

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import RiskFactor


@dataclass(frozen=True)
class Source:
    """`factor` describes the column as a variable, and is named after it.

    Cells are compared by `spelling.key_of`. `codes` gives the level of each key, for a yes/no
    factor or a category, and `missing` the keys that mean missing in this column. For a number,
    `replace` gives words a value and `stray` says what becomes of other words; a value outside
    `low` and `high` is impossible; `span` is roughly the 1st to the 99th centile; and `decimal`
    is the mark that the file used, where it wrote anything but plain numbers, and `written_unit`
    a unit that it wrote beside them. `extent` is the lowest and the highest value, unless the spec
    gave the codes for missing: outside it, a new file is searched for further codes. `heading`
    is the file's spelling of the name, where that differs.
    """

    factor: RiskFactor
    codes: dict[str, float] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    replace: dict[str, float] = field(default_factory=dict)
    stray: str | None = None
    low: float | None = None
    high: float | None = None
    span: tuple[float, float] | None = None
    decimal: str = ""
    written_unit: str = ""
    extent: tuple[float, float] | None = None
    heading: str = ""

    @property
    def name(self) -> str:
        return self.factor.name

    def possible(self, values: Floats) -> Floats:
        """With NaN in place of impossible values."""
        if self.low is None or self.high is None:
            return values
        impossible = (values < self.low) | (values > self.high)
        return np.where(impossible, np.nan, values) if impossible.any() else values
