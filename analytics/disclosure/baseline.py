"""The baseline table by group, with no small group in it or to be had by subtraction.

A reader also knows the size of each box of the flow chart. So a count is judged by its *free* part:
what is left when the boxes that lie wholly inside it are taken away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort, Kind, RiskFactor
from analytics.disclosure.counts import SMALLEST_GROUP, is_small, withheld

ROUNDED_TO = 10
SMALLEST_ROUNDED = 15
"""The least that rounds to 20."""
_MOST_LEVELS = 12


@dataclass(frozen=True)
class Characteristic:
    """A variable at baseline. A number has, for each column, its quartiles, its median or nothing.

    A level has its patients in each column, and `missing` is of all. None is withheld.
    """

    variable: RiskFactor
    quartiles: tuple[tuple[float, ...], ...]
    levels: list[tuple[str, list[int | None]]]
    missing: int | None


def hidden_block(counts: Ints) -> Bools:
    """Whole rows by whole columns that cover a table's small cells, whose totals are known.

    Every row and column of the block sums to a large group, and there are at least two of each. A
    hidden cell could then be any of a dozen numbers.
    """
    rows, columns = (np.asarray(is_small(counts).any(axis=axis)) for axis in (1, 0))
    while rows.any():
        for table, own, other in ((counts, rows, columns), (counts.T, columns, rows)):
            sums = table[own][:, other].sum(axis=1)
            if sums.min() < SMALLEST_GROUP or other.sum() < 2:
                gains = np.where(other, 0, table[own][np.argmin(sums)])
                gains = gains if gains.any() else np.where(other, 0, table[own].sum(axis=0))
                if not gains.any():
                    return np.ones(counts.shape, bool)
                other[np.argmax(gains)] = True
                break
        else:
            break
    return rows[:, None] & columns


class _Exact:
    """Gives counts one variable after another, and remembers whom it has counted."""

    def __init__(self, box: Ints, group_of_box: Ints) -> None:
        self.box, self.in_group = box, np.eye(group_of_box.max() + 1, dtype=int)[group_of_box]
        self.columns = [np.ones(len(box), bool), *self.in_group.T.astype(bool)[:, box]]
        self.given: list[list[Ints]] = [[] for _ in self.columns]

    def _nearly_repeats(self, column: int, members: Ints) -> bool:
        """Whether it and an earlier count are nested or opposed, but for a few patients."""
        if not self.given[column]:
            return False
        earlier = np.array(self.given[column])
        both, theirs, own = (
            np.bitwise_count(each).sum(axis=-1, dtype=int)
            for each in (earlier & members, earlier, members)
        )
        neither = self.columns[column].sum() - own - theirs + both
        cells = np.array([both, own - both, theirs - both, neither])
        return bool(((cells == 0).any(axis=0) & is_small(cells).any(axis=0)).any())

    def counts(self, codes: Ints, levels: int, by_group: bool = True) -> Ints:
        """[level, column], with -1 for what is withheld."""
        boxes = len(self.in_group)
        by_box = np.bincount(codes * boxes + self.box, minlength=levels * boxes).reshape(levels, -1)
        free = (by_box * (by_box < by_box.sum(axis=0))) @ self.in_group
        counts = np.column_stack([by_box.sum(axis=1), by_box @ self.in_group])
        hidden = np.column_stack([np.zeros(levels, bool), hidden_block(free) | (not by_group)])
        hidden |= is_small(free.sum(axis=1)).any()
        sets = {
            (level, column): np.packbits(codes[self.columns[column]] == level)
            for level, column in np.argwhere(~hidden).tolist()
        }
        for (_, column), members in sets.items():
            if self._nearly_repeats(column, members):
                hidden[:, min(column, 1) :] = True
        for (level, column), members in sets.items():
            if not hidden[level, column]:
                self.given[column].append(members)
        return np.where(hidden, -1, counts)


class _Rounded(_Exact):
    def counts(self, codes: Ints, levels: int, by_group: bool = True) -> Ints:
        """Withheld where few have a level, or few lack it."""
        counts = np.array([np.bincount(codes[each], minlength=levels) for each in self.columns]).T
        few = np.minimum(counts, counts.sum(axis=0) - counts) < SMALLEST_ROUNDED
        return np.where(few, -1, (counts + ROUNDED_TO // 2) // ROUNDED_TO * ROUNDED_TO)


def _pooled(variable: RiskFactor, values: Floats, least: int) -> tuple[Ints, list[str]]:
    """Each patient's row, and the rows' names. The last takes the rare levels and the missing."""
    size = len(variable.levels)
    codes = np.where(values >= 0, values, size).astype(np.int64)
    counts = np.bincount(codes, minlength=size + 1)
    own = counts >= least
    own[np.argsort(-counts, kind="stable")[_MOST_LEVELS:]] = False
    own[own] = ~withheld([*counts[own], counts[~own].sum()], least)[:-1]
    names = [*variable.levels, "Missing"]
    # Where a rare level is known to be absent, the pool's name would say who is in it.
    rest = [names[i] for i in np.flatnonzero(~own & (counts >= least))[:2]]
    pool = f"{', '.join(rest)}, other or missing" if rest else "Other or missing"
    row = np.where(own, np.cumsum(own) - 1, own.sum())
    return row[codes], [names[i] for i in np.flatnonzero(own)] + [pool] * bool(counts[~own].any())


def _quartiles(values: Floats) -> tuple[float, ...]:
    """Each needs a large group on either side."""
    known = values[~np.isnan(values)]
    if len(known) < 2 * SMALLEST_GROUP:
        return ()
    shares = [0.25, 0.5, 0.75] if len(known) >= 4 * SMALLEST_GROUP else [0.5]
    return tuple(np.quantile(known, shares).tolist())


def characteristics(
    cohort: Cohort, variables: Sequence[RiskFactor], box: Ints, group_of_box: Ints, *, rounded: bool
) -> Iterator[Characteristic]:
    """`box` is each patient's last box in the flow chart, and `group_of_box` gives its column."""
    table = (_Rounded if rounded else _Exact)(box, group_of_box)
    least = SMALLEST_ROUNDED if rounded else SMALLEST_GROUP
    for variable in variables:
        values = cohort.values[variable.name]
        names, quartiles, counts = list[str](), list[tuple[float, ...]](), np.empty((0, 0), int)
        if variable.kind is Kind.NUMBER:
            quartiles = [() if rounded else _quartiles(values[each]) for each in table.columns]
        elif variable.kind is Kind.YES_NO:
            names = list(variable.levels[1:] or (variable.label,))
            counts = table.counts((values != 1).astype(np.int64), 2)
        else:
            codes, names = _pooled(variable, values, least)
            counts = table.counts(codes, len(names))
        missing = -1
        if variable.kind is not Kind.CATEGORY:
            missing = int(table.counts(np.isnan(values).astype(np.int64), 2, by_group=False)[1, 0])
        levels = list(zip(names, np.ma.masked_less(counts, 0).tolist(), strict=False))
        yield Characteristic(variable, tuple(quartiles), levels, None if missing < 0 else missing)
