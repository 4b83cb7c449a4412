"""Numbers that stand for missing, such as 999, 95 to 99 or -1, told by where they lie."""

import re

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.intake.spelling import key_of

_USUAL = (-9999.0, -999.0, -99.0, 99.0, 999.0, 9999.0, 99999.0)
"""Far from the other values, even one row of these is a code."""
_ANCHOR = re.compile(r"9*[89]|([7-9])\1+(?:\.\1+)?")
SHAPE = re.compile(rf"{_ANCHOR.pattern}|7|9+[1-9]|9{{2,}}0|6{{2,}}")
_PILE, _FAR, _APART, _SPIKE = 3, 2.0, 0.2, 5

Found = tuple[list[float], list[float]]


def _is_far(code: float, low: float, high: float) -> bool:
    return code < 0 <= low or max(low - code, code - high) > _FAR * (high - low) > 0


def far_codes(extent: tuple[float, float] | None) -> list[float]:
    """The usual codes that cannot be values of a column that runs between these two."""
    return [code for code in _USUAL if extent and _is_far(code, *extent)]


def _is_pile(counts: Ints) -> bool:
    """A true tail has a row or two at each value, where codes gather many."""
    return bool(counts.sum() >= _PILE and counts.max() > 1)


def _above(values: Floats, counts: Ints) -> Found:
    """The largest values, if all are shaped like codes and stand apart from the others."""
    start = len(values)
    doubtful: list[float] = []
    while start > 2 and SHAPE.fullmatch(key_of(values[start - 1])):
        start -= 1
        block, piled = list(values[start:]), _is_pile(counts[start:])
        low, high, gap = values[0], values[start - 1], values[start] - values[start - 1]
        if _is_far(block[0], low, high) and block[0] > 9 and (piled or {*block} & {*_USUAL}):
            return block, []
        apart = gap > max(_APART * (high - low), 2 * np.median(np.diff(values[:start])))
        if apart and piled and any(_ANCHOR.fullmatch(key_of(code)) for code in block):
            doubtful = block if block[0] > 9 or counts[start - 1] >= _PILE else doubtful
    return [], doubtful


def _below(values: Floats, counts: Ints) -> Found:
    """A few whole negative numbers under a column that has no others."""
    usual = np.isin(values, _USUAL) & (values < 0)
    others = values[~usual]
    far = [code for code in values[usual] if others.size and _is_far(code, *others[[0, -1]])]
    count = int(np.searchsorted(values, 0))
    block, rest = values[:count], values[count:]
    if far or not 0 < count <= min(5, len(rest) / 2 - 1) or (block % 1).any():
        return far, []
    beyond = rest[0] - block[-1] >= 5 and SHAPE.fullmatch(key_of(-block[0]))
    if _is_pile(counts[:count]) and (rest[0] >= 5 or (rest % 1 > 0).mean() > 0.5):
        return list(block), []
    # True negative values thin out towards the lowest.
    heaped = counts[0] >= max(5, counts.sum() / 100)
    broken = _is_pile(counts[:count]) and counts[0] > 1 and rest[0] - block[0] > count + 1
    return [], list(block) if beyond or heaped or broken else []


def _spikes(values: Floats, counts: Ints) -> list[float]:
    """A usual code among the true values, in far more rows than the whole numbers beside it."""
    whole = values == np.floor(values)
    values, counts = values[whole], counts[whole]
    return [
        values[at]
        for at in np.flatnonzero(np.isin(values, _USUAL) & (len(values) > 20))
        if counts[at] > _SPIKE * np.r_[counts[max(at - 5, 0) : at], counts[at + 1 : at + 6]].max()
    ]


def find_codes(numbers: Floats, rows: Ints) -> Found:
    """The numbers that surely are codes, and those that may be. `rows` counts each number."""
    known = ~np.isnan(numbers)
    values, position = np.unique(numbers[known], return_inverse=True)
    counts = np.bincount(position, rows[known], len(values)).astype(np.int64)
    sure: list[float] = []
    while len(values) > 2:
        (low, may_low), (high, may_high) = _below(values, counts), _above(values, counts)
        if not (low or high):
            return sorted(sure), sorted({*may_low, *may_high, *_spikes(values, counts)})
        sure, kept = sure + low + high, ~np.isin(values, low + high)
        values, counts = values[kept], counts[kept]
    return sorted(sure), []
