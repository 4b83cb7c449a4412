"""What the bootstrap refits say about one view: its classes, clusters, splits and risk factors."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.cohort.model import Threshold
from analytics.cohort.units import shown_unit, threshold_in
from analytics.comparison.regrowing import Regrown, moves
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.grouping import classes_of
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import last_step, path_text, paths

FRAGILE = 0.5
"""A cluster is fragile when it comes back in a smaller share of the samples than this."""


@dataclass(frozen=True)
class ClassKept:
    """The shares of patients whom a refit leaves in their class, and within one class of it.

    `id` is the class, or None for all patients.
    """

    id: int | None
    same: float
    within_one: float


@dataclass(frozen=True)
class SplitStability:
    """`thresholds` spans the middle 80% of the samples that split on the same number."""

    node: int
    among: str
    split: str
    same_factor: float
    thresholds: tuple[float, float] | None


@dataclass(frozen=True)
class FactorUse:
    """With as many clusters as the view has: how often it is used, and its share of the gain."""

    factor: str
    used: float
    weight: float


@dataclass(frozen=True)
class Stability:
    """`kept` is for all patients, then each class from the highest. It is empty without classes."""

    samples: int
    kept: tuple[ClassKept, ...]
    came_back: dict[int, float]
    splits: tuple[SplitStability, ...]
    factors: tuple[FactorUse, ...]

    @property
    def fragile(self) -> dict[int, float]:
        return fragile_among(self.came_back)


def came_back(regrown: Regrown, cut: Cut) -> dict[int, float]:
    return dict(zip(cut.nodes.tolist(), regrown.came_back[cut.nodes].tolist(), strict=True))


def fragile_among(shares: dict[int, float]) -> dict[int, float]:
    return {node: share for node, share in shares.items() if share < FRAGILE}


def _top_splits(regrown: Regrown, cut: Cut, candidates: Candidates) -> list[SplitStability]:
    tree = cut.hierarchy.tree
    above, top = tree.owner(cut.nodes) < 0, tree.splits[: regrown.same_factor.shape[1]]
    found = []
    for j, (node, path) in enumerate(zip(top, paths(tree, candidates, top), strict=True)):
        seen = regrown.threshold[:, j][~np.isnan(regrown.threshold[:, j])]
        span = np.quantile(seen, [0.1, 0.9], method="nearest").tolist() if len(seen) else None
        if span:
            factor = candidates.factors[tree.factor[node]]
            unit = shown_unit(factor, candidates.units)
            span = [threshold_in(factor, Threshold(end), unit).value for end in span]
        if above[node]:
            found.append(
                SplitStability(
                    node=int(node),
                    among=path_text(path, short=True),
                    split=last_step(tree, candidates, 2 * j + 2).short,
                    same_factor=float(regrown.same_factor[:, j].mean()),
                    thresholds=(span[0], span[1]) if span else None,
                )
            )
    return found


def _factor_uses(regrown: Regrown, splits: int, candidates: Candidates) -> list[FactorUse]:
    factor, gain = regrown.factor[:, :splits], regrown.gain[:, :splits]
    share = gain / np.maximum(gain.sum(axis=1, keepdims=True), 1e-12)
    uses = [
        FactorUse(
            candidates.factors[index].title,
            float((factor == index).any(axis=1).mean()),
            float(share[factor == index].sum() / len(factor)),
        )
        for index in np.unique(factor[factor >= 0])
    ]
    return sorted(uses, key=lambda use: -use.weight)


def _kept(regrown: Regrown, cut: Cut) -> tuple[ClassKept, ...]:
    """A view without classes is merged into as many as the study would choose."""
    classes = classes_of(replace(cut, classes=cut.classes or cut.hierarchy.classes))
    own, moved = moves(regrown, classes)
    if len(classes.groups) < 2 or not len(own):
        return ()
    parts = {None: moved} | {g.id: moved[:, own == g.id] for g in classes.groups}
    return tuple(
        ClassKept(id, float((part == 0).mean()), float((part <= 1).mean()))
        for id, part in parts.items()
        if part.size
    )


def view_stability(regrown: Regrown, cut: Cut) -> Stability:
    candidates = cut.stage.candidates
    return Stability(
        samples=len(regrown.factor),
        kept=_kept(regrown, cut),
        came_back=came_back(regrown, cut),
        splits=tuple(_top_splits(regrown, cut, candidates)),
        factors=tuple(_factor_uses(regrown, len(cut.nodes) - 1, candidates)),
    )
