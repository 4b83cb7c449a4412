"""A view's clusters or classes as curves: one figure for page, download, notebook and report."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from analytics.arrays import Floats
from analytics.hierarchy.grouping import Group, Grouping, clusters_of
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.paths import path_text, paths
from analytics.survival.curves import FEW_AT_RISK
from analytics.wording import counted
from components.figures.curves import (
    MOST_BANDS,
    Line,
    Scale,
    curves_figure,
    figure_grid,
    population_line,
    shown_time,
    spread_over,
)
from components.figures.style import TOLD_APART, Figure, Pixels, group_colours


def colours_of(grouping: Grouping) -> list[str]:
    """Each group's colour, wherever it appears."""
    return group_colours([group.relative_risk for group in grouping.groups])


def node_colours(grouping: Grouping) -> dict[int, str]:
    """Each cluster's colour, which is its class's if it has one."""
    coloured = zip(grouping.groups, colours_of(grouping), strict=True)
    return {node: colour for group, colour in coloured for node in group.nodes}


def group_key(grouping: Grouping, group: Group) -> int | str:
    """What names a group to the page's scripts: a cluster's id, or such as "class-3"."""
    return f"class-{group.id}" if grouping.classes else group.id


def group_title(grouping: Grouping, group: Group) -> str:
    return f"{grouping.noun.capitalize()} {group.tag}" + (f": {group.name}" if group.name else "")


def _who(grouping: Grouping, index: int) -> str:
    """A long label may be cut short: a cluster's last split comes first, then what its patients
    have. Only its own path is put into words, since thousands take long."""
    tree, node = grouping.cut.hierarchy.tree, grouping.groups[index].id
    if grouping.classes:
        rule, last = grouping.rules[index], -1
    else:
        rule = tuple(paths(tree, grouping.cut.stage.candidates, [node]))
        last = tree.factor[tree.parent[node]]
    steps = sorted(rule[0], key=lambda step: (step.factor != last, step.absence))
    first = path_text(tuple(steps) if len(steps) > 2 else rule[0], short=True)
    return first if len(rule) == 1 else f"e.g.\n{first}"


def _grid(cut: Cut) -> Floats:
    """Until one patient in fifty is left, as curves then only leap about; or to the horizon."""
    stage, counts = cut.stage, cut.hierarchy.counts
    left = np.cumsum(counts.count[::-1][: stage.patients // 50 + 1])
    end = counts.time[::-1][np.searchsorted(left, stage.patients // 50)]
    # The axis keeps the unit that the whole follow-up has.
    year = shown_time(stage.last_time, stage.time_unit)[0]
    end = max(end, 1.05 * cut.horizon, 2 * year if year > 1 else 0)
    return figure_grid(min(end, stage.last_time), stage.time_unit, cut.origin)


def _lines(
    grouping: Grouping, part: Part, colours: dict[int, str], bold: Collection[int]
) -> list[Line]:
    curves = grouping.curves(part, _grid(grouping.cut))
    return [
        Line(
            curves,
            index,
            group_title(grouping, group),
            colours[group.nodes[0]],
            group.tag,
            group_key(grouping, group),
            faint=group.id not in bold,
            who=(group.name or _who(grouping, index)) if group.id in bold else "",
        )
        for index, group in enumerate(grouping.groups)
    ]


def _caption(grouping: Grouping, part: Part, lines: Sequence[Line], inside: Group | None) -> str:
    stage, patients = grouping.cut.stage, int(lines[0].curves.patients.sum())
    whose = f"All {counted(patients, 'patient')}"
    if part is Part.HELD_OUT and not stage.held_out:
        whose += ", out of fold"
    elif part is not Part.ALL:
        whose = counted(patients, f"{'training' if part is Part.TRAINING else 'held-out'} patient")
    thin = any(line.faint and isinstance(line.id, int) for line in lines)
    empty = sum(not line.curves.patients[line.group] for line in lines)
    sentences = (
        f"{whose}; clusters of class {inside.tag}" if inside else f"{whose}, by {grouping.noun}",
        "Bands: 95% CI" * any(line.band for line in lines),
        f"Thin: {'other ' * (not grouping.classes)}clusters" * thin,
        "Thin: classes" * (bool(inside) and not thin),
        f"Faded: under {FEW_AT_RISK} at risk",
        f"Not drawn: {counted(empty, 'group')} with no such patient" * bool(empty),
    )
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def groups_figure(
    grouping: Grouping,
    scale: Scale = Scale.RISK,
    part: Part = Part.ALL,
    *,
    clusters: Grouping | None = None,
    selected: Collection[int] = (),
    inside: int | None = None,
    pixels: Pixels = (720, 520),
) -> Figure:
    """Bold, labelled curves of the groups, with numbers at risk.

    Behind classes, the view's `clusters` are thin lines, if given. `selected` clusters come
    forward, and so do those of the class numbered `inside`.
    """
    cut, colours, ids = grouping.cut, node_colours(grouping), [g.id for g in grouping.groups]
    opened = None
    if not grouping.classes:
        most = TOLD_APART if len(ids) <= TOLD_APART else 5 - len(selected) // 2
        lines = _lines(grouping, part, colours, {*spread_over(ids, most), *selected})
    elif clusters is None or (part is Part.HELD_OUT and not cut.stage.held_out):
        lines = _lines(grouping, part, colours, ids)
    else:
        opened = next((group for group in grouping.groups if group.id == inside), None)
        forward = spread_over(opened.nodes, TOLD_APART) if opened else list(selected)
        # Within their class, clusters need colours of their own.
        taken = {colours[node] for node in colours if not opened}
        spare = [colour for colour in group_colours(range(TOLD_APART)) if colour not in taken]
        own = group_colours(range(len(forward)))[::-1] if opened else spare[::-1] * 2
        behind = _lines(clusters, part, colours | dict(zip(forward, own, strict=False)), forward)
        lines = _lines(grouping, part, colours, () if opened else ids)
        behind = [line for line in behind if not opened or line.id in opened.nodes]
        lines += behind if len(clusters.groups) > len(ids) or forward else []
    bold = [line for line in lines if not line.faint]
    few = len(bold) <= MOST_BANDS and len(ids) <= MOST_BANDS and not opened
    banded = [line for line in bold if line.id in selected] or (bold if few else [])
    keys = {line.id for line in banded if scale is not Scale.LOGLOG or line.id in selected}
    lines = [replace(line, band=line.id in keys) for line in lines]
    reference = None
    if not grouping.classes and len(ids) > 1:
        reference = population_line(clusters_of(cut, nodes=[0]).curves(part, lines[0].curves.time))
    return curves_figure(
        lines,
        scale,
        cut.stage.time_unit,
        reference,
        cut.horizon,
        caption=_caption(grouping, part, lines, opened),
        at_risk=True,
        pixels=pixels,
    )
