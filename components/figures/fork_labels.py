"""The condition at each fork of a dendrogram, wherever it crosses no branch and no other label."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from analytics.arrays import Floats
from analytics.hierarchy.tree import Tree
from components.figures.lettering import ROW, shortened, text_width, wrapped
from components.figures.style import Pixels

_GAP = 4
_FIRST = 8


class Label(NamedTuple):
    """Its left edge and middle, in pixels from the lower left, and where any leader meets it."""

    node: int
    lines: list[str]
    x: float
    y: float
    leader: tuple[float, float] | None


def _wordings(text: str) -> list[list[str]]:
    """On one line; on two; and with its name or its levels cut short, but never its threshold."""
    width = text_width(text)
    ways = [[text]]
    for share in (0.55, 0.7, 0.85):
        if len(two := wrapped(text, share * width)) == 2 and " ".join(two) == text:
            ways.append(two)
            break
    parts = re.fullmatch(r"(.+:) (.+)|(.+) ([<>≤≥] .+)", text)
    # "BMI not measured (or ≥ 25)" would lose its sense.
    if parts and " (or" not in (parts[1] or parts[3]):
        name, rest = filter(None, parts.groups())
        for room in (130, 80):
            levels = shortened(rest, room) if parts[1] else rest
            ways.append([shortened(name, room), levels])
    return ways


def _spots(
    text: str, stem: float, bar: tuple[float, float], level: float, reach: int
) -> Iterator[tuple[list[str], float, float, float, float, bool]]:
    """Words, box, and whether it is far off: above the bar, under it, beside it, then higher."""
    sized = [(w, max(map(text_width, w)), ROW * len(w)) for w in _wordings(text)]
    for words, width, height in sized:
        for left, bottom in (
            (stem + _GAP, level + 2),
            (stem - _GAP - width, level + 2),
            (stem - width / 2, level - 3 - height),
            (bar[1] + _GAP, level - height / 2),
            (bar[0] - _GAP - width, level - height / 2),
        ):
            yield words, left, left + width, bottom, bottom + height, False
    for step in range(1, reach + 1):
        for words, width, height in sized:
            for up, aside in ((step, 0), (step, step), (step // 2, step), (0, step)):
                bottom = level + 8 * up
                for left in (stem + _GAP + 8 * aside, stem - _GAP - 8 * aside - width):
                    yield words, left, left + width, bottom, bottom + height, True


def fork_labels(
    tree: Tree,
    texts: Mapping[int, str],
    drawn: Sequence[int],
    x: Floats,
    y: Floats,
    plot: Pixels,
    needed: Sequence[int] = (),
) -> list[Label]:
    """For the nodes of `texts`, among the `drawn` splits. `x` and `y` are every node's pixels.

    A label with no room is left out. Those `needed`, and the first few, may stand further off.
    """
    parents = np.repeat(np.array(drawn, dtype=int), 2)
    children = tree.child[parents] + np.tile([0, 1], len(drawn))
    bars = [np.minimum(x[parents], x[children]), np.maximum(x[parents], x[children])]
    taken = np.hstack(
        [
            [*bars, y[parents], y[parents]],
            [x[children], x[children], y[children], y[parents]],
            [x[children] - 3, x[children] + 3, y[children] - 1, y[children] + 1],
        ]
    )
    labels: list[Label] = []
    first = list(texts)[:_FIRST]
    tries = [(node, 15) for node in needed] + [(node, 0) for node in texts]
    for node, reach in tries + [(node, 3) for node in first]:
        if any(label.node == node for label in labels):
            continue
        ends = sorted(x[tree.child[node] :][:2])
        spots = _spots(texts[node], x[node], (ends[0], ends[1]), y[node], reach)
        for words, left, right, bottom, top, far in spots:
            across = (taken[0] < right + 2) & (taken[1] > left - 2)
            inside = left > 2 and right < plot[0] + 10 and bottom > 0 and top < plot[1] + 15
            if inside and not (across & (taken[2] < top) & (taken[3] > bottom)).any():
                taken = np.column_stack([taken, [left - 3, right + 3, bottom, top]])
                leader = (float(np.clip(x[node], left, right)), bottom) if far else None
                labels.append(Label(node, words, left, (bottom + top) / 2, leader))
                break
    return labels
