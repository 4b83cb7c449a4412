"""Detail against accuracy: the number of clusters and the concordance at every cut."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analytics.arrays import Floats
from analytics.hierarchy.model import Hierarchies, Hierarchy
from components.figures.dendrogram import Height, top_ssr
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


def _steps(hierarchy: Hierarchy, values: Floats, height: Height, **style: Any) -> Trace:
    """`values` for 1, 2, ... clusters, each over the range of cuts that give that number."""
    tree = hierarchy.tree
    counts = np.unique(np.geomspace(1, tree.leaves, _POINTS).round().astype(int))
    upper = np.append(top_ssr(hierarchy), tree.height[tree.splits])[counts - 1]
    counts, upper = np.append(counts, tree.leaves), np.append(upper, 0)
    return {
        "mode": "lines",
        "x": points(height.of(upper), 3),
        "y": points(values[counts - 1], 4),
        "customdata": counts.tolist(),
        **style,
    }


def _rule_traces(hierarchy: Hierarchy, height: Height, current: bool) -> list[Trace]:
    name = RULE_NAMES[hierarchy.criterion]
    line = {
        "color": ACCENT if current else GROUPS[1],
        "width": 2 if current else 1.3,
        "shape": "hv",
    }
    common = {"meta": hierarchy.name, "legendgroup": name}
    counts = np.arange(1.0, hierarchy.tree.leaves + 1)
    hover = f"{name} rule: %{{customdata}} clusters"
    traces = [
        _steps(hierarchy, counts, height, line=line, name=f"{name} rule", **common)
        | {"hovertemplate": f"{hover}<extra></extra>"}
    ]
    for part, dash, values in (
        ("training", "dot", hierarchy.training_concordance),
        ("held-out", "solid", hierarchy.held_out_concordance),
    ):
        if len(values):
            traces.append(
                _steps(hierarchy, values, height, line={**line, "dash": dash}, **common)
                | {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
                | {"hovertemplate": f"{hover}<br>%{{y:.3f}} on {part} patients<extra></extra>"}
            )
    return traces


def _suggested(hierarchy: Hierarchy, height: Height) -> list[Trace]:
    count = hierarchy.suggested
    mark = {
        "mode": "markers",
        "x": points(height.of(hierarchy.heights[[count - 1]])),
        "marker": {"symbol": "diamond", "size": 9, "color": INK},
        "name": "Suggested",
        "meta": hierarchy.name,
        "customdata": [count],
        "hovertemplate": "Suggested: %{customdata} clusters<extra></extra>",
    }
    accuracy = points(hierarchy.judged_concordance[count - 1 : count])
    return [
        {**mark, "y": [count]},
        {**mark, "y": accuracy, "xaxis": "x2", "yaxis": "y2", "showlegend": False},
    ]


def tradeoff_figure(
    stage: Hierarchies, hierarchy: Hierarchy, height: Height, references: Mapping[str, float]
) -> Figure:
    """Both rules, with `hierarchy` in front. `references` are other models' concordances."""
    top = top_ssr(hierarchy)
    ends = [0, float(height.of(top))]
    traces = [
        trace
        for each in sorted(stage.by_rule, key=lambda each: each is hierarchy)
        for trace in _rule_traces(each, height, each is hierarchy)
    ]
    for part, dash in (("Held-out", "solid"), ("Training", "dot"))[0 if stage.held_out else 1 :]:
        key = {"color": NEUTRAL, "dash": dash}
        traces.append({"mode": "lines", "x": [None], "y": [None], "name": part, "line": key})
    ranked = sorted(references.items(), key=lambda item: -item[1])
    for place, (name, value) in enumerate(ranked):
        traces.append(
            {
                "mode": "lines+text",
                "x": ends,
                "y": [value, value],
                "text": ["", f"{plain(name)} {value:.2f}"],
                "textposition": "bottom left" if place else "top left",
                "line": {"color": NEUTRAL, "width": 1, "dash": "dash"},
                **{"xaxis": "x2", "yaxis": "y2", "showlegend": False, "hoverinfo": "skip"},
            }
        )
    across = {"range": ends, "automargin": False, "tickangle": 0, **height.ticks(top, 4)}
    title = f"Cut: {height.label}"
    leaves = max(each.tree.leaves for each in stage.by_rule)
    return figure(
        traces + _suggested(hierarchy, height),
        xaxis=axis(title, domain=[0, 0.4], **across),
        yaxis=axis(
            "Clusters (log scale)", type="log", automargin=False, dtick=1 if leaves > 60 else "D2"
        ),
        xaxis2=axis(title, domain=[0.52, 1], anchor="y2", **across),
        yaxis2=axis("Concordance", anchor="x2", automargin=False, tickformat=".2f"),
        showlegend=True,
        legend={
            "orientation": "h",
            "y": 1.02,
            "yanchor": "bottom",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        margin={"l": 56, "r": 14, "t": 32, "b": 52},
    )
