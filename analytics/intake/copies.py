"""Columns that repeat another, as they are or in another unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Kind
from analytics.intake.reading.values import Column


def places(values: Floats) -> Ints:
    """Each value's place among the distinct ones, and -1 for missing. Faster than `np.unique`."""
    return pd.factorize(values, sort=True)[0]


def correlation(x: Floats, y: Floats) -> float:
    both = ~np.isnan(x + y)
    if not both.all():
        x, y = x[both], y[both]
    if len(x) < 10 or not np.ptp(x) or not np.ptp(y):
        return 0.0
    with np.errstate(all="ignore"):
        x, y = x - x.mean(), y - y.mean()
        r = float(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y))
    return r if np.isfinite(r) else 0.0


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


def find_copies(columns: Sequence[Column]) -> dict[str, str]:
    """For each column that repeats an earlier one: how, and which, in words.

    Only columns with one role, or with the same order in a sample of rows, are compared in full.
    The order is that of the values as written, since only one of the two may lose impossible ones.
    """
    seen: dict[object, list[Column]] = defaultdict(list)
    copies = {}
    for column in columns:
        source = column.source
        whole = replace(column, values=column.written)
        sample = whole.values[:: len(whole.values) // 2000 + 1]
        order = places(sample).tobytes(), np.isnan(whole.values).sum()
        for key, compared in ((order, whole), (source.factor.role or object(), column)):
            for earlier in seen[key][:50]:
                if source.name not in copies and (how := _copy_kind(compared, earlier)):
                    copies[source.name] = f'is {how} "{earlier.source.name}"'
        if source.name not in copies:
            seen[order].append(whole)
            seen[source.factor.role].append(column)
    return copies
