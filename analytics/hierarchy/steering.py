"""A hierarchy with one split chosen by hand, and grown anew below it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytics.arrays import Ints
from analytics.cohort.model import Cohort
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.choices import Choices, SplitChoice, learner_of
from analytics.hierarchy.growing import by_falling_height
from analytics.hierarchy.model import Hierarchy, Steered
from analytics.hierarchy.stage import summarised
from analytics.hierarchy.tree import RIGHT, Tree
from analytics.hierarchy.view import View, clusters_at, edits_for


@dataclass(frozen=True)
class Regrowth:
    """`view` is the one that was split, carried over. `ids` are the earlier nodes' now, or -1."""

    hierarchy: Hierarchy
    view: View
    ids: Ints


def _with_split(tree: Tree, before: Candidates, node: int, choice: SplitChoice) -> Tree:
    """With the chosen sides. A new threshold halves a bin, whose halves go where it went."""
    own = tree.splits[tree.factor[tree.splits] == choice.factor]
    kept = [each in before.thresholds[choice.factor] for each in choice.thresholds]
    steps = np.ones(len(choice.sides), int)
    steps[: len(kept) + 1] = [0, *kept]
    rebinned = tree.sides[tree.side_start[own, None] + np.cumsum(steps)]
    start, factor = tree.side_start.copy(), tree.factor.copy()
    start[own] = len(tree.sides) + np.arange(len(own)) * len(choice.sides)
    start[node], factor[node] = len(tree.sides) + rebinned.size, choice.factor
    sides = np.concatenate([tree.sides, rebinned.ravel(), choice.sides])
    return replace(tree, factor=factor, side_start=start, sides=sides)


def _grafted(tree: Tree, node: int, left: Tree, right: Tree) -> tuple[Tree, Ints]:
    """With these branches below `node`, numbered anew, and each earlier node's id or -1."""
    parts, size = (tree, left, right), len(tree.parent)
    # The two roots come next to each other, as children must.
    rest = size + 1 + np.arange(1, len(left.parent) + len(right.parent) - 1)
    first, second = np.split(rest, [len(left.parent) - 1])
    places = np.arange(size), np.append(size, first), np.append(size + 1, second)
    table = np.argsort(np.concatenate(places))

    def joined(columns: list[Ints]) -> Ints:
        return np.concatenate(columns)[table]

    child = joined([np.append(at, -1)[t.child] for t, at in zip(parts, places, strict=True)])
    child[node] = size
    before = np.cumsum([0, len(tree.sides), len(left.sides)])
    start = joined([t.side_start + n for t, n in zip(parts, before, strict=True)])
    same: dict[str, Any] = {
        name: joined([getattr(t, name) for t in parts])
        for name in ("factor", "patients", "events", "missing", "height")
    }
    order = by_falling_height(child, same["height"])
    ids = np.full(len(child) + 1, -1)
    ids[order] = np.arange(len(order))
    child = ids[child[order]]
    splits = np.flatnonzero(child >= 0)
    grafted = Tree(
        parent=np.append(-1, np.repeat(splits[np.argsort(child[splits])], 2)),
        child=child,
        side_start=start[order],
        sides=np.concatenate([t.sides for t in parts]),
        **{name: column[order] for name, column in same.items()},
    )
    return grafted, ids[:size]


def regrown(choices: Choices, choice: SplitChoice, cohort: Cohort, name: str) -> Regrowth:
    """Splits elsewhere stay. All risks are fitted again, since they share one baseline."""
    cut, node = choices.cut, choices.node
    base, before = cut.hierarchy, cut.stage.candidates
    thresholds = list(before.thresholds)
    thresholds[choice.factor] = choice.thresholds
    candidates = Candidates(before.factors, tuple(thresholds))
    learner = learner_of(cut, cohort, candidates)
    patients = learner.patients
    goes_right = choice.sides[patients.columns[choice.factor, choices.rows]] & RIGHT == RIGHT
    branches = [choices.grown(patients, s, cut.stage.min_size) for s in (~goes_right, goes_right)]
    for branch, side in zip(branches, (choice.left, choice.right), strict=True):
        branch.missing[0] = side.missing
    tree, ids = _grafted(_with_split(base.tree, before, node, choice), node, *branches)
    grown = learner.ranked(base.criterion, tree, tree.descend(patients.bins))

    def carried(nodes: list[int] | tuple[int, ...]) -> tuple[int, ...]:
        return tuple(int(ids[each]) for each in nodes if ids[each] >= 0 and each != node)

    clusters, own = clusters_at(tree, cut.height), int(ids[node])
    opened, closed = edits_for(base.tree, cut.clusters, cut.nodes.tolist())
    origin = View(
        base.name,
        cut.clusters,
        opened=tuple(opened),
        closed=tuple(closed),
        horizon=None if cut.horizon == cut.stage.horizon else cut.horizon,
        classes=cut.classes,
        moved=cut.moved,
        class_names=cut.class_names,
        units=before.units,
    )
    view = replace(
        origin,
        criterion=name,
        clusters=clusters,
        opened=(*carried(opened), *[own] * bool(tree.child[own] >= 2 * clusters - 1)),
        closed=carried([each for each in closed if each not in base.tree.lineage(node)]),
        moved=(),
    )
    by_hand = (*carried(base.steered.nodes if base.steered else ()), own)
    hierarchy = replace(
        summarised(cohort, learner, grown, cut.stage.horizon),
        name=name,
        best=clusters,
        suggested=clusters,
        classes=base.classes,
        steered=Steered(origin, by_hand, candidates),
    )
    return Regrowth(hierarchy, view, ids)
