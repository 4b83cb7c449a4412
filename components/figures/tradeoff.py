"""Detail against accuracy: the clusters at every cut, and the concordance of every number."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np

from analytics.arrays import Ints
from analytics.hierarchy.model import Hierarchies, Hierarchy
from components.figures.dendrogram import Ruler
from components.figures.lettering import SMALL
from components.figures.style import (
    ACCENT,
    GROUPS,
    INK,
    NEUTRAL,
    Figure,
    Trace,
    axis,
    figure,
    plain,
    points,
)
from components.text.numbers import RULE_NAMES

_POINTS = 160
_RIGHT = {"xaxis": "x2", "yaxis": "y2"}


def _counts(hierarchy: Hierarchy) -> Ints:
    return np.unique(np.geomspace(1, hierarchy.tree.leaves, _POINTS).round().astype(int))


def _clusters(hierarchy: Hierarchy, ruler: Ruler) -> Trace:
    """Each number of clusters, over the range of cuts that give it."""
    tree, counts = hierarchy.tree, _counts(hierarchy)
    upper = np.append(ruler.top, tree.height[tree.splits])[counts - 1]
    clusters = [*counts.tolist(), tree.leaves]
    return {
        **{"mode": "lines", "x": points(ruler.at(np.append(upper, 0)), 3), "y": clusters},
        **{"customdata": clusters, "meta": [hierarchy.name], "showlegend": False},
        "line": {"color": ACCENT, "width": 2, "shape": "hv"},
        "hovertemplate": "%{customdata} clusters<extra></extra>",
    }


def _accuracy(hierarchy: Hierarchy, colour: str, training: bool = False) -> Trace:
    values = hierarchy.training_concordance if training else hierarchy.judged_concordance
    counts = _counts(hierarchy)[: len(values)]
    own = RULE_NAMES[hierarchy.criterion] if hierarchy.name == hierarchy.criterion else None
    name = "Training" if training else plain(own or hierarchy.name)
    width = 2 if colour == ACCENT and not training else 1.2
    return {
        **{"mode": "lines", "x": counts.tolist(), "y": points(values[counts - 1], 4), **_RIGHT},
        **{"name": name, "customdata": counts.tolist(), "meta": [hierarchy.name, name]},
        "line": {"color": colour, "width": width, "dash": "dot" if training else "solid"},
        "hovertemplate": "%{meta[1]}: %{y:.3f} with %{customdata} clusters<extra></extra>",
    }


def _suggested(hierarchy: Hierarchy, ruler: Ruler) -> list[Trace]:
    count = hierarchy.suggested
    mark = {
        **{"mode": "markers", "marker": {"symbol": "diamond", "size": 9, "color": INK}},
        **{"name": "Suggested", "meta": [hierarchy.name], "customdata": [count]},
        "hovertemplate": "Suggested: %{customdata} clusters<extra></extra>",
    }
    accuracy = points(hierarchy.judged_concordance[count - 1 : count])
    return [
        {**mark, "x": points(ruler.at(hierarchy.heights[[count - 1]])), "y": [count]},
        {**mark, "x": [count], "y": accuracy, "showlegend": False, **_RIGHT},
    ]


def tradeoff_figure(
    stage: Hierarchies, hierarchy: Hierarchy, ruler: Ruler, references: Mapping[str, float]
) -> Figure:
    """Every rule, with `hierarchy` in front. `references` are other models' concordances."""
    others = [each for each in stage.by_rule if each.name != hierarchy.name]
    leaves = max(2, *(each.tree.leaves for each in (hierarchy, *others)))
    traces = [_accuracy(each, colour) for each, colour in zip(others, cycle(GROUPS[1:4]))]
    traces += [_clusters(hierarchy, ruler), _accuracy(hierarchy, ACCENT)]
    traces += [_accuracy(hierarchy, ACCENT, training=True)] * (stage.judged_on != "apparent")
    for (name, value), dash in zip(references.items(), cycle(("dash", "dashdot"))):
        line = {"color": NEUTRAL, "width": 1, "dash": dash}
        level = {"mode": "lines", "x": [1, leaves], "y": [value, value], "hoverinfo": "skip"}
        traces.append({**level, "name": f"{plain(name)} {value:.2f}", "line": line, **_RIGHT})
    fixed = {"automargin": False, "tickangle": 0}
    ticks = (1, 10, 100, 1000, 10000) if leaves > 60 else (1, 2, 5, 10, 20, 50)
    counts = {"type": "log", "range": [0, float(np.log10(leaves))], "tickvals": ticks, **fixed}
    still = {"itemclick": False, "itemdoubleclick": False, "font": {"size": SMALL}}
    return figure(
        traces + ([] if hierarchy.steered else _suggested(hierarchy, ruler)),
        xaxis=axis(
            f"Cut: {ruler.name}", domain=[0, 0.32], range=[0, ruler.end], **fixed, **ruler.ticks(2)
        ),
        yaxis=axis("Clusters", **counts),
        xaxis2=axis("Clusters", domain=[0.54, 1], anchor="y2", **counts),
        yaxis2=axis("Concordance", anchor="x2", automargin=False, tickformat=".2f"),
        showlegend=True,
        legend={"orientation": "h", "y": 1.03, "yanchor": "bottom", **still},
        margin={"l": 56, "r": 14, "t": 32, "b": 46},
    )
