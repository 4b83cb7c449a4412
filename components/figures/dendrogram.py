"""The hierarchy as a dendrogram: SSR as height, branches coloured by predicted risk."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.hierarchy.model import Cut, Hierarchies, Hierarchy
from analytics.hierarchy.paths import last_step
from components.figures.style import (
    CUT,
    INK,
    Figure,
    Trace,
    axis,
    figure,
    plain,
    points,
    risk_colour,
    risk_colours,
)

_MARGIN = {"l": 70, "r": 14, "t": 14, "b": 44}
_WIDTH_POWER = 0.55
"""Siblings share a width by their leaves to this power, so small, risky clusters stay visible."""
_LABELS_TRIED = 20
_LONGEST_LABEL = 36


class Height(StrEnum):
    SQRT = "sqrt"
    LOG = "log"
    LINEAR = "linear"

    def of(self, ssr: Any) -> Floats:
        """SSR as a position on the axis. assets/cutline.js has these three and their inverses."""
        if self is Height.LINEAR:
            return np.asarray(ssr)
        return np.sqrt(ssr) if self is Height.SQRT else np.log1p(ssr)

    @property
    def label(self) -> str:
        return {Height.SQRT: "SSR (square-root scale)", Height.LOG: "SSR (log scale)"}.get(
            self, "SSR"
        )

    def ticks(self, top: float, most: int = 8) -> dict[str, Any]:
        """Round SSRs, far enough apart on this scale."""
        if self is Height.LINEAR:
            return {}
        kept = [0.0]
        for ssr in (step * 10.0**power for power in range(8) for step in (1, 2, 5)):
            if ssr <= top and self.of(ssr) - self.of(kept[-1]) >= self.of(top) / most / 1.6:
                kept.append(ssr)
        return {
            "tickvals": points(self.of(np.array(kept))),
            "ticktext": [f"{s:,.0f}" for s in kept],
        }


def top_ssr(hierarchy: Hierarchy) -> float:
    """Where the axis ends: a little above the root, so that the cut-line can rest there."""
    return max(float(hierarchy.tree.height[0]) * 1.1, 1.0)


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


def _branches(hierarchy: Hierarchy, x: Floats, y: Floats, shown: Bools) -> list[dict[str, Any]]:
    """An elbow from each parent down to its child, in a few shapes by colour and width.

    A trace would make an element of every elbow, and thousands of those slow the whole page.
    """
    tree = hierarchy.tree
    nodes = np.flatnonzero(shown[1:]) + 1
    doublings = np.log2(np.maximum(hierarchy.predicted[nodes] / hierarchy.predicted[0], 1e-3))
    shade = np.clip(np.round(doublings * 2) / 2, -3, 4)
    major = tree.height[tree.parent[nodes]] >= tree.height[0] / 40
    shapes = []
    for thick, level in sorted(set(zip(major.tolist(), shade.tolist(), strict=True))):
        own = nodes[(shade == level) & (major == thick)]
        corners = np.column_stack([x[tree.parent[own]], y[tree.parent[own]], x[own], y[own]])
        path = "".join("M{:.5f},{:.3f}H{:.5f}V{:.3f}".format(*elbow) for elbow in corners.tolist())
        line = {"color": risk_colour(2**level), "width": 2 if thick else 0.8}
        shapes.append({"type": "path", "path": path, "line": line, "layer": "between"})
    return shapes


def split_label(stage: Hierarchies, hierarchy: Hierarchy, node: int) -> str:
    """The condition of a split's riskier side."""
    child = hierarchy.tree.child[node]
    riskier = child + int(hierarchy.predicted[child + 1] >= hierarchy.predicted[child])
    text = last_step(hierarchy.tree, stage.candidates, riskier).short
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _labels(
    stage: Hierarchies, hierarchy: Hierarchy, x: Floats, y: Floats, shown: Bools, size: Floats
) -> Trace:
    """A label above each top split, wherever it covers no label or bar.

    `size` is one letter's width and height in the units of the axes.
    """
    tree = hierarchy.tree
    top = [node for node in tree.splits[:_LABELS_TRIED] if shown[tree.child[node]]]
    bars = [(*sorted(x[tree.child[node] : tree.child[node] + 2]), y[node]) for node in top]
    boxes: list[tuple[float, float, float, str]] = []
    for node in top[: _LABELS_TRIED // 2]:
        text, level = split_label(stage, hierarchy, node), y[node]
        width = (len(text) + 1) * size[0]
        in_the_way = [box[:2] for box in boxes if abs(level - box[2]) < size[1]]
        in_the_way += [bar[:2] for bar in bars if 0.2 < (bar[2] - level) / size[1] < 1]
        for start in (min(x[node], 1 - width), x[node] - width)[: 2 * (level > 6 * size[1])]:
            if start >= 0 and all(start >= stop or start + width <= at for at, stop in in_the_way):
                boxes.append((start, start + width, level, text))
                break
    return {
        "mode": "text",
        "x": points([box[0] for box in boxes]),
        "y": points([box[2] for box in boxes]),
        "text": [f" {plain(box[3])}" for box in boxes],
        "textposition": "top right",
        "textfont": {"color": INK, "shadow": "auto"},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def dendrogram_figure(
    stage: Hierarchies,
    hierarchy: Hierarchy,
    height: Height = Height.SQRT,
    shown: Bools | None = None,
    pixels: tuple[int, int] = (620, 330),
) -> Figure:
    """`shown` limits it to some nodes, as a report must. `pixels` is roughly the plot's size."""
    tree = hierarchy.tree
    shown = np.ones(len(tree.height), dtype=bool) if shown is None else shown
    x, y, top = places(hierarchy).x, height.of(tree.height), float(height.of(top_ssr(hierarchy)))
    letter = np.array([6 / pixels[0], 14 * top / pixels[1]])
    stem = {"mode": "lines", "x": [0.5, 0.5], "y": [float(y[0]), top], "hoverinfo": "skip"}
    return figure(
        [
            {**stem, "line": {"color": risk_colour(1.0), "width": 2}},
            _labels(stage, hierarchy, x, y, shown, letter),
        ],
        xaxis=axis("", range=[0, 1], showticklabels=False, showgrid=False, automargin=False)
        | {"title": {"text": "Clusters, higher risk to the right", "standoff": 26}},
        yaxis=axis(
            height.label, range=[0, top], automargin=False, **height.ticks(top_ssr(hierarchy))
        )
        | {"title": {"text": height.label, "standoff": 30}},
        shapes=_branches(hierarchy, x, y, shown),
        margin=_MARGIN,
        hovermode=False,
    )


def cut_marks(
    cut: Cut, height: Height, tags: Mapping[int, str] | None = None
) -> dict[str, list[Any]]:
    """The cut-line and the clusters' markers as "shapes" and "data", where no script draws them.

    `tags` marks only those nodes, with that text; by default every cluster shows its id.
    """
    hierarchy, level = cut.hierarchy, float(height.of(cut.height))
    tags = {node: str(node) for node in cut.nodes.tolist()} if tags is None else tags
    nodes, few = np.array(list(tags), dtype=int), len(tags) <= 40
    line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
    markers = {
        "mode": "markers+text" if few else "markers",
        "x": points(places(hierarchy).x[nodes]),
        "y": points(height.of(hierarchy.tree.height[nodes])),
        "text": [f"<b>{plain(tag)}</b>" for tag in tags.values()],
        "textposition": "bottom center",
        "textfont": {"color": INK, "shadow": "auto"},
        "marker": {
            "size": 11 if few else 5,
            "color": risk_colours(hierarchy.predicted[nodes] / hierarchy.predicted[0]),
        },
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    return {"shapes": [{**line, "line": {"color": CUT, "width": 2}}], "data": [markers]}


def with_marks(dendrogram: Figure, marks: Mapping[str, list[Any]]) -> Figure:
    layout = {**dendrogram["layout"], "shapes": dendrogram["layout"]["shapes"] + marks["shapes"]}
    return {"data": dendrogram["data"] + marks["data"], "layout": layout}
