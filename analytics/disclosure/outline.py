"""What both kinds of release share: which clusters, which names of levels, and which times."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import Kind
from analytics.errors import UserError
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.tree import Tree
from analytics.studies.views import StudyView
from analytics.survival.curves import curves, time_grid
from analytics.survival.tally import Tally

RARE = "some rare levels"
_POINTS_A_STEP = 12
_MOST_INTERVALS = 10


def describable(tree: Tree, least: int) -> Bools:
    """The nodes below splits that all left `least` training patients on each side.

    The sibling of a small node is not among them: its parent less itself would give the small one.
    """
    shown = np.ones(len(tree.parent), dtype=bool)
    shown[1:] = np.repeat(tree.patients[1:].reshape(-1, 2).min(axis=1) >= least, 2)
    below_hidden = tree.owner(np.flatnonzero(~shown)) >= 0
    return ~below_hidden


def _without_small_clusters(view: StudyView, least: int) -> StudyView:
    """Each split with a small side is undone. Any classes are then made afresh."""
    tree = view.hierarchy.tree
    if tree.patients[0] < least:
        raise UserError(f"A report needs at least {least} training patients.")
    shown = describable(tree, least)
    if shown[view.nodes].all():
        return view
    nodes = np.unique([max(n for n in tree.lineage(node) if shown[n]) for node in view.nodes])
    nodes = nodes[np.argsort(-view.risks[nodes], kind="stable")]
    classes = view.classes and min(view.classes, len(nodes))
    return replace(view, nodes=nodes, classes=classes, moved=(), class_names=())


def _without_rare_levels(view: StudyView, least: int) -> StudyView:
    """A level's place in a path tells how its patients fared, so a rare one goes unnamed."""
    candidates, tree = view.stage.candidates, view.hierarchy.tree
    factors = list(candidates.factors)
    for index in np.unique(tree.factor[tree.splits]).tolist():
        factor = factors[index]
        if factor.kind is Kind.CATEGORY:
            codes = view.study.cohort().values[factor.name]
            counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(factor.levels))
            named = zip(factor.levels, counts, strict=True)
            levels = tuple(level if count >= least else RARE for level, count in named)
            factors[index] = replace(factor, levels=levels)
    stage = replace(view.stage, candidates=replace(candidates, factors=tuple(factors)))
    return replace(view, stage=stage)


def outline(view: StudyView, least: int) -> StudyView:
    """Every group that is made of this view's clusters has at least `least` patients."""
    return _without_rare_levels(_without_small_clusters(view, least), least)


def deciding_nodes(grouping: Grouping) -> Ints:
    """The highest nodes that lie in one group: the smallest parts whose size a report gives."""
    inside, parent = grouping.of_node >= 0, grouping.cut.hierarchy.tree.parent
    return np.flatnonzero(inside & np.append(True, ~inside[parent[1:]]))


def round_times(counts: Tally, groups: int, time_unit: str, least: int) -> tuple[Floats, Floats]:
    """A fine grid from the origin, and a few rounder times, while some group has `least` at risk.

    No patient's own time is among them, not even the longest follow-up.
    """
    start = counts.origin or 0.0
    found = curves(counts, groups, start + time_grid(float(counts.time[-1]) - start))
    reach = found.time[np.flatnonzero(found.fewest.max(axis=0) >= least).max(initial=1)]
    year = PER_YEAR.get(time_unit, np.inf)
    unit = year if reach >= 2 * year else 1.0
    span = (reach - start) / unit
    decade = 10 ** np.floor(np.log10(span / _MOST_INTERVALS))
    step = next(s * decade for s in (1, 2, 5, 10) if span / (s * decade) < _MOST_INTERVALS)
    points = np.arange(int(reach / unit / step * _POINTS_A_STEP + 1e-9) + 1)
    times = np.array([float(f"{point * step / _POINTS_A_STEP:.12g}") for point in points]) * unit
    return np.append(start, times[times > start]), times[::_POINTS_A_STEP]
