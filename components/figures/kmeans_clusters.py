"""The clusters of one k: box plots, the map, and their outcomes."""

from textwrap import shorten

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.units import displayed
from analytics.kmeans.model import Clustering, Solution
from analytics.kmeans.profile import FEWEST_DESCRIBED
from components.figures.curves import Line, Scale, curves_figure, population_line
from components.figures.parts import PANES_A_ROW, Pane, panes_figure
from components.figures.style import GROUPS, INK, Figure, Trace, axis, figure, points, translucent
from components.text.numbers import in_sentence

MOST_BOXES = 12


def _described(solution: Solution) -> list[int]:
    return np.flatnonzero(solution.patients >= FEWEST_DESCRIBED).tolist()


def boxed_variables(solution: Solution) -> list[int]:
    """All the variables or, if there are many, those in which the clusters differ most."""
    between = solution.patients @ solution.centres**2
    return sorted(np.argsort(-between, kind="stable")[:MOST_BOXES].tolist())


def _box(quantiles: Floats, cluster: int) -> Trace:
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    return {
        "type": "box",
        "x": [cluster + 1],
        **{part: [float(f"{value:.4g}")] for part, value in zip(parts, quantiles, strict=True)},
        "width": 0.6,
        "line": {"color": GROUPS[cluster], "width": 1.5},
        "fillcolor": translucent(GROUPS[cluster], 0.3),
        "hoverinfo": "y",
    }


def boxes_figure(found: Clustering, solution: Solution, units: tuple[str, ...] = ()) -> Figure:
    """A pane for each variable, in its own unit. Whiskers are the 5th and 95th percentiles."""
    shown, panes = boxed_variables(solution), list[Pane]()
    ticks = {"dtick": 1, "tickangle": 0, "range": [0.4, solution.k + 0.6], "showgrid": False}
    for j in shown:
        label, slope, offset = displayed(found.variables[j], units)
        quantiles = solution.profile.quantiles[:, j] * slope + offset
        boxes = [_box(quantiles[c], c) for c in _described(solution)]
        across = axis("Cluster" * (j in shown[-PANES_A_ROW:]), tickfont={"size": 10}, **ticks)
        panes.append((label, boxes, across, axis("", nticks=5)))
    return panes_figure(panes)


def _enclosed(counts: Ints) -> Floats:
    """For each cell, the percentage of the cluster that lies in denser cells, after smoothing."""
    cells = np.arange(len(counts))
    width = max(1.0, 4 * float(counts.sum()) ** (-1 / 6))
    kernel = np.exp(-0.5 * ((cells[:, None] - cells) / width) ** 2)
    density = (kernel @ counts @ kernel).ravel()
    order = np.argsort(-density)
    enclosed = np.empty(len(order))
    enclosed[order] = 100 * np.cumsum(density[order]) / density.sum()
    return enclosed.round(1).reshape(counts.shape)


def _direction(found: Clustering, component: int) -> str:
    loadings = found.plane.axes[component]
    leading = [
        f"{'higher' if loadings[j] > 0 else 'lower'} "
        + shorten(in_sentence(found.variables[j].label), 22, placeholder="…")
        for j in np.argsort(-np.abs(loadings))[:2]
    ]
    text = f"{', '.join(leading)} ({found.plane.explained[component]:.0%} of variance)"
    return text[0].upper() + text[1:]


def map_figure(found: Clustering, solution: Solution) -> Figure:
    """Contours around half and nine tenths of each cluster, on two principal components."""
    x, y = (points((edges[:-1] + edges[1:]) / 2, 3) for edges in found.plane.edges)
    drawn = [c for c in _described(solution) if solution.map[c].sum() >= FEWEST_DESCRIBED]
    traces: list[Trace] = [
        {
            "type": "contour",
            "x": x,
            "y": y,
            "z": _enclosed(solution.map[c]).tolist(),
            "contours": {"type": "constraint", "operation": ">", "value": share},
            "fillcolor": translucent(GROUPS[c], opacity),
            "line": {"color": GROUPS[c], "width": width},
            "hoverinfo": "skip",
        }
        for share, opacity, width in ((90, 0.08, 0.8), (50, 0.3, 1.8))
        for c in drawn
    ]
    centres = found.plane.axes @ solution.centres[drawn].T
    numbers = {
        "x": points(centres[0]),
        "y": points(centres[1]),
        "mode": "text",
        "text": [f"<b>{c + 1}</b>" for c in drawn],
        "textfont": {"color": INK, "size": 15},
        "customdata": [[c + 1, int(solution.patients[c])] for c in drawn],
        "hovertemplate": "Cluster %{customdata[0]}: %{customdata[1]:,} patients<extra></extra>",
    }
    across, up = (
        axis(_direction(found, component), range=[cells[0], cells[-1]], showgrid=False)
        for component, cells in enumerate((x, y))
    )
    across["title"]["font"] = up["title"]["font"] = {"size": 12}
    return figure([*traces, numbers], xaxis=across, yaxis=up)


def outcome_figure(found: Clustering, solution: Solution, outcome: int, scale: Scale) -> Figure:
    curves = solution.curves[outcome]
    risk = solution.risks[outcome].risk.estimate[:, 0]
    lines = [
        Line(curves, c, f"Cluster {c + 1}", GROUPS[c], tag=str(c + 1), band=solution.k <= 4)
        for c in sorted(_described(solution), key=lambda c: -np.nan_to_num(risk[c]))
    ]
    everyone = population_line(found.solutions[0].curves[outcome])
    if solution.k == 1 or not lines:
        return curves_figure([everyone], scale, found.time_unit, horizon=found.horizon)
    return curves_figure(lines, scale, found.time_unit, everyone, found.horizon)
