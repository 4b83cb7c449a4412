"""A view as a dendrogram: the one figure for page, download, notebook and report."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Cut, Hierarchy
from analytics.hierarchy.paths import last_step
from analytics.hierarchy.settings import Criterion
from components.figures.fork_labels import Label, fork_labels
from components.figures.groups import node_colours
from components.figures.lettering import SMALL, note, text_width
from components.figures.parts import outlines, round_ticks, ticks_apart
from components.figures.style import (
    CUT,
    INK,
    MUTED,
    NEUTRAL,
    Figure,
    Pixels,
    Trace,
    axis,
    figure,
    ink_on,
    plain,
    points,
    translucent,
)
from components.text.numbers import figure_text, height_name

_MARGIN = {"l": 70, "r": 14, "t": 14, "b": 26}
_ROW = 17
"""Pixels, of each row of tags below the tree: the clusters', and their classes'."""
_WIDTH_POWER = 0.55
"""Siblings share a width by their leaves to this power, so small, risky clusters stay visible."""
_MOST_LABELS = 40
_MOST_MARKERS = 80
_LOG_RANGE = 500
_KEY = "Labels name the riskier branch, on the right."


class Height(StrEnum):
    SQRT = "sqrt"
    LOG = "log"
    LINEAR = "linear"


@dataclass(frozen=True)
class Ruler:
    """The axis of heights. It ends a little above the root, so that the cut-line can rest there."""

    name: str
    scale: Height
    top: float

    @classmethod
    def of(cls, hierarchy: Hierarchy, scale: Height | None = None) -> "Ruler":
        """Deviance falls far faster than SSR, and so is logged unless `scale` says otherwise."""
        steep = hierarchy.criterion is Criterion.GUIDED
        scale = scale or (Height.LOG if steep else Height.SQRT)
        top = float(hierarchy.tree.height[0]) * (1.25 if scale is Height.LOG else 1.1)
        return cls(height_name(hierarchy.criterion), scale, top or 1.0)

    def at(self, height: Any) -> Floats:
        """Its place on the axis. assets/cutline.js has these three and their inverses."""
        if self.scale is Height.LOG:
            return np.log1p(_LOG_RANGE * np.asarray(height) / self.top)
        return np.sqrt(height) if self.scale is Height.SQRT else np.asarray(height)

    @property
    def end(self) -> float:
        return float(self.at(self.top))

    @property
    def title(self) -> str:
        scales = {Height.SQRT: " (square-root scale)", Height.LOG: " (log scale)"}
        return self.name + scales.get(self.scale, "")

    def ticks(self, most: int, cut: float | None = None) -> dict[str, Any]:
        """Round heights, far enough apart on this scale. The `cut` displaces those near it."""
        gap = self.end / most
        kept = ticks_apart(self.at, self.top, 0.7 * gap)
        kept = round_ticks(0, self.top, most) if self.scale is Height.LINEAR else kept
        if cut is not None and cut <= self.top:
            kept = [cut, *(h for h in kept if abs(self.at(h) - self.at(cut)) > 0.4 * gap)]
        return {"tickvals": points(self.at(kept)), "ticktext": list(map(figure_text, kept))}


@dataclass(frozen=True)
class Places:
    """Each node's stem, and the band that its branch fills, from 0 to 1, by rising risk."""

    x: Floats
    left: Floats
    right: Floats


def places(hierarchy: Hierarchy) -> Places:
    tree, risk = hierarchy.tree, hierarchy.predicted.tolist()
    weight = (np.diff(tree.spans)[:, 0] ** _WIDTH_POWER).tolist()
    left, right = [0.0] * len(risk), [1.0] * len(risk)
    for split, node in enumerate(tree.splits.tolist()):
        low, high = sorted((2 * split + 1, 2 * split + 2), key=risk.__getitem__)
        # Evening out every split would shrink the trunk of a long chain of small ones to nothing.
        even = weight[low] / (weight[low] + weight[high])
        exact = 1 / (1 + (weight[high] / weight[low]) ** (1 / _WIDTH_POWER))
        share = exact + (even - exact) * max(0.15, 1 - split / 24)
        left[low], right[high] = left[node], right[node]
        right[low] = left[high] = left[node] + share * (right[node] - left[node])
    return Places((np.array(left) + right) / 2, np.array(left), np.array(right))


def split_label(cut: Cut, node: int) -> str:
    """The condition of a split's riskier side."""
    child, risk = cut.hierarchy.tree.child[node], cut.hierarchy.predicted
    riskier = child + int(risk[child + 1] >= risk[child])
    return last_step(cut.hierarchy.tree, cut.stage.candidates, riskier).short


def _plot(grouping: Grouping, ruler: Ruler, pixels: Pixels) -> Pixels:
    """The pixels to one unit of each axis, once margins and rows of tags have had theirs."""
    rows = _ROW * (1 + bool(grouping.classes))
    height = pixels[1] - _MARGIN["t"] - _MARGIN["b"] - rows
    return max(pixels[0] - _MARGIN["l"] - _MARGIN["r"], 60), max(height, 60) / ruler.end


def _labels(
    cut: Cut, splits: Sequence[int], ruler: Ruler, plot: Pixels, by_hand: Sequence[int] = ()
) -> list[Label]:
    """In the units of the axes."""
    tree = cut.hierarchy.tree
    x, y = places(cut.hierarchy).x * plot[0], ruler.at(tree.height) * plot[1]
    texts = {node: split_label(cut, node) for node in [*splits[:_MOST_LABELS], *by_hand]}
    found = fork_labels(tree, texts, splits, x, y, (plot[0], plot[1] * ruler.end), by_hand)
    return [label._replace(x=label.x / plot[0], y=label.y / plot[1]) for label in found]


def labels_ahead(grouping: Grouping, scale: Height | None, pixels: Pixels) -> list[Label]:
    """Those of the upper splits, in use or not, for the page to show during a drag."""
    cut = grouping.cut
    splits = cut.hierarchy.tree.splits[:_MOST_LABELS].tolist()
    ruler = Ruler.of(cut.hierarchy, scale)
    return _labels(cut, splits, ruler, _plot(grouping, ruler, pixels))


def _texts(items: Sequence[tuple[float, float, str, str]], position: str) -> Trace:
    x, y, texts, colours = zip(*items, strict=True) if items else ((),) * 4
    return {
        **{"mode": "text", "x": points(x), "y": points(y), "text": list(texts)},
        "textfont": {"size": SMALL, "color": list(colours)},
        **{"textposition": position, "cliponaxis": False, "hoverinfo": "skip"},
    }


def _bands(
    grouping: Grouping, ruler: Ruler, plot: Pixels, selected: Collection[int]
) -> list[Trace]:
    """Each cluster as a tinted column with its tag, on a strip in its group's colour."""
    cut, placed, colours = grouping.cut, places(grouping.cut.hierarchy), node_colours(grouping)
    tree, row, pixel = cut.hierarchy.tree, _ROW / plot[1], 1 / plot[0]
    tags = {node: group.tag for group in grouping.groups for node in group.nodes}
    nodes, floor = sorted(colours, key=lambda node: placed.x[node]), -row * bool(grouping.classes)
    above = np.append(np.inf, tree.height[tree.parent[1:]])
    tops = np.minimum(ruler.at(np.maximum(tree.height, np.minimum(cut.height, above))), ruler.end)
    boxes, words = defaultdict(list), []

    def add(first: int, last: int, fill: str, low: float, high: float, text: str, ink: str) -> None:
        left, right = round(placed.left[first] / pixel), round(placed.right[last] / pixel)
        if right > left:
            a, b = left * pixel, (right - (right - left > 4)) * pixel
            boxes[fill].append([(a, low), (b, low), (b, high), (a, high)])
        if text and text_width(text) + 1 < right - left:
            words.append(((left + right) / 2 * pixel, low + row / 2, plain(text), ink))

    for node in nodes:
        tint = translucent(colours[node], 0.45 if node in selected else 0.17)
        add(node, node, tint, floor, tops[node], str(node) * bool(floor), INK)
    for tag, run in groupby(nodes, key=tags.__getitem__):
        own = list(run)
        add(own[0], own[-1], colours[own[0]], floor - row, floor, tag, ink_on(colours[own[0]]))
    # One trace for each colour: traces are slow.
    areas = [
        outlines(shapes, fill="toself", fillcolor=fill, line={"width": 0})
        for fill, shapes in sorted(boxes.items())
    ]
    return [*areas, _texts(words, "middle center")]


def _twigs(hierarchy: Hierarchy, x: Floats, y: Floats, shown: Bools) -> dict[str, Any]:
    """Every branch, faintly, as one shape. A trace would make an element of each."""
    nodes = np.flatnonzero(shown[1:]) + 1
    parents = hierarchy.tree.parent[nodes]
    corners = np.column_stack([x[parents], y[parents], x[nodes], y[nodes]]).tolist()
    path = "".join("M{:.4f},{:.4f}H{:.4f}V{:.4f}".format(*elbow) for elbow in corners)
    line = {"color": translucent(NEUTRAL, 0.4), "width": 0.7}
    return {"type": "path", "path": path, "line": line, "layer": "below"}


def dendrogram_figure(
    grouping: Grouping,
    scale: Height | None = None,
    *,
    selected: Collection[int] = (),
    pixels: Pixels = (720, 420),
    shown: Bools | None = None,
) -> Figure:
    """The splits in use are bold and labelled, and each cluster has its group's colour.

    `shown` limits the faint branches to some nodes, as a report must.
    """
    cut, colours = grouping.cut, node_colours(grouping)
    tree, ruler = cut.hierarchy.tree, Ruler.of(cut.hierarchy, scale)
    x, y, nodes = places(cut.hierarchy).x, ruler.at(tree.height), list(colours)
    plot = _plot(grouping, ruler, pixels)
    splits = tree.splits[tree.owner(nodes)[tree.splits] < 0].tolist()
    by_hand = [n for n in splits if tree.child[n] > 2 * cut.clusters - 2]
    labels = _labels(cut, splits, ruler, plot, by_hand)
    forks = [
        [(x[a], y[a]), (x[a], y[node]), (x[a + 1], y[node]), (x[a + 1], y[a + 1])]
        for node, a in zip(splits, tree.child[splits].tolist(), strict=True)
    ]
    leaders = [
        [(x[n.node], y[n.node]), (n.leader[0] / plot[0], n.leader[1] / plot[1])]
        for n in labels
        if n.leader
    ]
    marked = nodes if len(nodes) <= _MOST_MARKERS else list(selected)
    markers = {
        **{"mode": "markers", "x": points(x[marked]), "y": points(y[marked]), "hoverinfo": "skip"},
        "marker": {
            "size": 8,
            "color": [colours[node] for node in marked],
            "line": {"color": INK, "width": [2 * (node in selected) for node in marked]},
        },
    }
    level = min(float(ruler.at(cut.height)), ruler.end)
    branch = {"color": NEUTRAL, "width": 1.5 if len(nodes) <= _MOST_MARKERS else 0.8}
    traces = [
        *_bands(grouping, ruler, plot, selected),
        outlines([[(0.5, y[0]), (0.5, ruler.end)], *forks], line=branch),
        outlines(leaders, line={"color": INK, "width": 1, "dash": "1px,2px"}),
        outlines([[(0, level), (1, level)]], line={"color": CUT, "width": 2}),
        _texts([(n.x, n.y, "<br>".join(map(plain, n.lines)), INK) for n in labels], "middle right"),
        markers,
    ]
    ticks = ruler.ticks(int(plot[1] * ruler.end // 45) + 1, cut.height)
    title = {"text": ruler.title, "standoff": 44, "font": {"size": 12}}
    fixed = {"showgrid": False, "automargin": False}
    floor = -_ROW * (1 + bool(grouping.classes)) / plot[1]
    return figure(
        traces,
        xaxis=axis("", range=[0, 1], visible=False, **fixed),
        yaxis=axis("", range=[floor, ruler.end], **ticks, **fixed) | {"title": title},
        annotations=[note(_KEY, 0, 0, "left", "top", yshift=-6, colour=MUTED)],
        shapes=[_twigs(cut.hierarchy, x, y, np.ones(len(x), bool) if shown is None else shown)],
        margin=_MARGIN,
        hovermode=False,
    )
