"""What both kinds of release share: which clusters, which names of levels, and which times."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import Cohort, Kind
from analytics.errors import UserError
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.clusters import node_curves
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import Condition, path_text, paths
from analytics.hierarchy.tree import Tree

_RARE = "(rare)"
_MOST_INTERVALS = 10


def describable(tree: Tree, least: int) -> Bools:
    """The nodes below splits that all left `least` training patients on each side.

    The sibling of a small node is not among them: its parent less itself would give the small one.
    """
    shown = np.ones(len(tree.parent), dtype=bool)
    shown[1:] = np.repeat(tree.patients[1:].reshape(-1, 2).min(axis=1) >= least, 2)
    below_hidden = tree.owner(np.flatnonzero(~shown)) >= 0
    return ~below_hidden


def without_small_clusters(cut: Cut, least: int) -> Cut:
    """Each split with a small side is undone."""
    tree, predicted = cut.hierarchy.tree, cut.hierarchy.predicted
    if tree.patients[0] < least:
        raise UserError(f"A report needs at least {least} training patients.")
    shown = describable(tree, least)
    nodes = np.unique([max(n for n in tree.lineage(node) if shown[n]) for node in cut.nodes])
    return replace(cut, nodes=nodes[np.argsort(-predicted[nodes], kind="stable")])


def without_rare_levels(cut: Cut, cohort: Callable[[], Cohort], least: int) -> Candidates:
    """A level's place in a path tells how its patients fared, so a rare one goes unnamed."""
    factors, tree = list(cut.stage.candidates.factors), cut.hierarchy.tree
    for index in np.unique(tree.factor[tree.splits]).tolist():
        factor = factors[index]
        if factor.kind is Kind.CATEGORY:
            codes = cohort().values[factor.name]
            counts = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(factor.levels))
            named = zip(factor.levels, counts, strict=True)
            levels = tuple(level if count >= least else _RARE for level, count in named)
            factors[index] = replace(factor, levels=levels)
    return replace(cut.stage.candidates, factors=tuple(factors))


def _condition_text(candidates: Candidates, condition: Condition) -> str:
    factor = candidates.factors[condition.factor]
    levels = [name for name, on in zip(factor.levels, condition.allowed, strict=False) if on]
    if _RARE not in levels:
        return condition.text
    common = ", ".join(level for level in levels if level != _RARE)
    missing = " (or missing)" * bool(condition.allowed[len(factor.levels)])
    return f"{factor.label}: {common}{' or ' * bool(common)}some rare levels{missing}"


def path_texts(cut: Cut, candidates: Candidates) -> list[str]:
    return [
        path_text(tuple(replace(step, text=_condition_text(candidates, step)) for step in path))
        for path in paths(cut.hierarchy.tree, candidates, cut.nodes)
    ]


def round_times(cut: Cut, least: int, parts: int = 1) -> Floats:
    """Round times from 0, each step in `parts`, while some cluster has `least` patients at risk.

    No patient's own time is among them, not even the longest follow-up.
    """
    curves = node_curves(cut, cut.nodes)
    reach = curves.time[max(int((curves.at_risk.max(axis=0) >= least).sum()) - 1, 1)]
    year = PER_YEAR.get(cut.stage.time_unit, np.inf)
    unit = year if reach >= 2 * year else 1.0
    decade = 10 ** np.floor(np.log10(reach / unit / _MOST_INTERVALS))
    step = next(s * decade for s in (1, 2, 5, 10) if reach / unit / (s * decade) < _MOST_INTERVALS)
    points = np.arange(int(reach / unit / step * parts + 1e-9) + 1)
    return np.array([float(f"{point * step / parts:.12g}") for point in points]) * unit
