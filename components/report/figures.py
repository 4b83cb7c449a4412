"""The report's figures. Whatever they are given ends up in the file's source, seen or not."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from analytics.disclosure.counts import SMALLEST_GROUP
from analytics.disclosure.model import ExactRelease, Release, RoundedRelease
from analytics.disclosure.outline import describable
from analytics.hierarchy.grouping import Group, Grouping
from analytics.hierarchy.model import Cut
from analytics.hierarchy.tree import Tree
from components.figures.curves import Line, Scale, curves_figure, population_line, shown_time
from components.figures.dendrogram import Height, dendrogram_figure
from components.figures.style import Figure, axis, figure, points, risk_colour
from components.report.blocks import WIDTH

DENDROGRAM_HEIGHT = 380
_PIXELS = (WIDTH, DENDROGRAM_HEIGHT)


def _released(release: Release, cut: Cut, nodes: Iterable[int]) -> Grouping:
    """The released clusters as these nodes of `cut`, with names that give no rare level away."""
    groups = (
        Group(node, str(cluster.id), "", (node,), np.nan, np.nan, cluster.relative_risk)
        for node, cluster in zip(nodes, release.clusters, strict=True)
    )
    named = replace(cut.stage, candidates=release.candidates)
    return Grouping(replace(cut, stage=named), tuple(groups))


def ssr_dendrogram(release: Release) -> Figure:
    """The page's dendrogram, as far down as its nodes may be described."""
    hierarchy = release.cut.hierarchy
    tree = replace(hierarchy.tree, height=hierarchy.tree.height.round(1))
    cut = replace(release.cut, hierarchy=replace(hierarchy, tree=tree))
    grouping = _released(release, cut, (cluster.id for cluster in release.clusters))
    return dendrogram_figure(grouping, pixels=_PIXELS, shown=describable(tree, SMALLEST_GROUP))


def _pruned(release: Release) -> Grouping:
    """The hierarchy down to the clusters, made of their released numbers."""
    tree = release.cut.hierarchy.tree
    splits = tree.splits[tree.owner(release.cut.nodes)[tree.splits] < 0]
    old = np.append(0, np.column_stack([tree.child[splits], tree.child[splits] + 1]))
    new = np.full(len(tree.parent), -1)
    new[old] = np.arange(len(old))
    parent, child = np.append(-1, np.repeat(new[splits], 2)), np.full(len(old), -1)
    child[new[splits]] = new[tree.child[splits]]
    sums = np.zeros((len(old), 3))
    for cluster in release.clusters:
        seen = cluster.everyone
        size = seen.patients or 0
        sums[new[cluster.id]] = size, seen.events or 0, size * cluster.relative_risk
    for node in range(len(old) - 1, 0, -1):
        sums[parent[node]] += sums[node]
    patients, events, weighted = sums.T
    counts = patients.astype(np.int64), events.astype(np.int64), 0 * old
    small = Tree(parent, child, tree.factor[old], tree.side_start[old], *counts, events, tree.sides)
    hierarchy = replace(release.cut.hierarchy, tree=small, predicted=weighted / patients)
    nodes = (int(new[cluster.id]) for cluster in release.clusters)
    return _released(release, replace(release.cut, hierarchy=hierarchy), nodes)


def events_dendrogram(release: Release) -> Figure:
    """With the events of the report's own table as heights, where SSR would give more away."""
    return dendrogram_figure(_pruned(release), Height.SQRT, pixels=_PIXELS, heights="Events")


def exact_curves(release: ExactRelease, scale: Scale) -> Figure:
    last = len(release.clusters) - 1
    lines = [
        Line(
            release.curves,
            index,
            f"Cluster {cluster.id}",
            risk_colour(cluster.relative_risk),
            tag=str(cluster.id),
            band=scale is Scale.RISK and index in (0, last),
        )
        for index, cluster in enumerate(release.clusters)
    ]
    reference = replace(population_line(release.population), tag="") if last else None
    return curves_figure(lines, scale, release.cut.stage.time_unit, reference, release.cut.horizon)


def rounded_curves(release: RoundedRelease) -> Figure:
    """Points joined by lines: steps would claim that nothing happened between the few times."""
    divisor, unit = shown_time(float(release.times[-1]), release.cut.stage.time_unit)
    traces = []
    for cluster, risks in zip(release.clusters, release.risks, strict=True):
        if (known := ~np.isnan(risks)).any():
            colour = risk_colour(cluster.relative_risk)
            traces.append(
                {
                    "mode": "lines+markers+text",
                    "x": points(release.times[known] / divisor, 4),
                    "y": points(100 * risks[known], 2),
                    "text": [""] * (known.sum() - 1) + [f" {cluster.id}"],
                    "textposition": "middle right",
                    "textfont": {"color": colour},
                    "line": {"color": colour, "width": 1.8},
                    "cliponaxis": False,
                    "hovertemplate": f"Cluster {cluster.id}<br>%{{y:.1f}}%<extra></extra>",
                }
            )
    return figure(
        traces,
        xaxis=axis(f"Follow-up ({unit or 'time'})", range=[0, 1.05 * release.times[-1] / divisor]),
        yaxis=axis("Risk, from rounded counts (%)", rangemode="tozero"),
    )
