"""Columns that repeat another, as they are or in another unit."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.model import Kind
from analytics.intake.reading.values import Column


def correlation(x: Floats, y: Floats) -> float:
    both = ~np.isnan(x + y)
    x, y = x[both], y[both]
    if len(x) < 10 or not np.ptp(x) or not np.ptp(y):
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(x, y)[0, 1]))


def _copy_kind(column: Column, original: Column) -> str | None:
    x, y = column.values, original.values
    if np.array_equal(x, y, equal_nan=True):
        return "a copy of"
    factor = column.source.factor
    if factor.kind is not Kind.NUMBER or (np.isnan(y) & ~np.isnan(x)).mean() > 0.01:
        return None
    same_role = factor.role and factor.role == original.source.factor.role
    alike = abs(correlation(x, y)) > (0.995 if same_role else 1 - 1e-7)
    return "another unit of" if alike else None


def find_copies(columns: Sequence[Column], raw: dict[str, Floats]) -> dict[str, tuple[str, str]]:
    """For each column that repeats an earlier one: how, and which.

    Only columns with one role, or with the same order in a sample of rows, are compared in full.
    `raw` has the values of those columns that lost some as impossible.
    """
    seen: dict[object, list[Column]] = defaultdict(list)
    copies = {}
    for column in columns:
        source = column.source
        whole = Column(source, raw.get(source.name, column.values))
        sample = whole.values[:: len(whole.values) // 2000 + 1]
        order = np.unique(sample, return_inverse=True)[1].tobytes(), np.isnan(whole.values).sum()
        for key, compared in ((order, whole), (source.factor.role or object(), column)):
            for earlier in seen[key][:50]:
                if source.name not in copies and (how := _copy_kind(compared, earlier)):
                    copies[source.name] = (how, earlier.source.name)
        if source.name not in copies:
            seen[order].append(whole)
            seen[source.factor.role].append(column)
    return copies
