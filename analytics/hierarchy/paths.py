"""The way to a node, in words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from analytics.arrays import Bools
from analytics.cohort.model import Kind, RiskFactor
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.tree import Tree

EVERYONE = "All patients"
_LEVELS_NAMED = 5


@dataclass(frozen=True)
class Condition:
    """The bins of one factor that lead on.

    `short` abridges a long list of levels, and `absence` marks the "no" of a yes/no factor.
    The texts are empty where another condition's words cover this one too.
    """

    factor: int
    allowed: Bools
    text: str
    short: str
    absence: bool


Path = tuple[Condition, ...]


def path_text(path: Path, short: bool = False) -> str:
    return "; ".join(c.short if short else c.text for c in path if c.text) or EVERYONE


def _range_text(candidates: Candidates, index: int, bins: list[int]) -> str:
    factor, thresholds = candidates.factors[index], candidates.thresholds[index]
    low = thresholds[bins[0] - 1] if bins[0] else None
    high = thresholds[bins[-1]] if bins[-1] < len(thresholds) else None
    text = factor.label
    if high:
        text += f" {'≤' if high.strict else '<'} {high.value:.15g}"
    if low and high:
        text = f"{low.value:.15g} {'<' if low.strict else '≤'} {text}"
    elif low:
        text += f" {'>' if low.strict else '≥'} {low.value:.15g}"
    return text + (factor.unit if factor.unit in ("", "%") else f" {factor.unit}")


def _levels_text(factor: RiskFactor, codes: list[int], most: int) -> str:
    if len(codes) == 1:
        return factor.phrase(codes[0])
    if len(codes) > most:
        return f"{factor.label}: {len(codes):,} of {len(factor.levels):,} levels"
    names = [factor.levels[code] for code in codes]
    return f"{factor.label}: {', '.join(names[:-1])} or {names[-1]}"


def _condition(candidates: Candidates, index: int, allowed: Bools) -> Condition:
    factor, missing = candidates.factors[index], candidates.missing_bin(index)
    bins = np.flatnonzero(allowed[:missing]).tolist()
    if factor.kind is Kind.NUMBER:
        text = short = _range_text(candidates, index, bins)
    else:
        text, short = (_levels_text(factor, bins, most) for most in (len(bins), _LEVELS_NAMED))
    suffix = " (or missing)" if allowed[missing] else ""
    absence = factor.kind is Kind.YES_NO and bins == [0] and "Women" not in factor.levels
    return Condition(index, allowed, text + suffix, short + suffix, absence)


def last_step(tree: Tree, candidates: Candidates, node: int) -> Condition:
    """What sets a node apart from its sibling."""
    parent = tree.parent[node]
    index, start = int(tree.factor[parent]), tree.side_start[parent]
    sides = tree.sides[start : start + candidates.missing_bin(index) + 2]
    return _condition(candidates, index, sides == node - tree.child[parent])


def _worded_by_scale(candidates: Candidates, path: Path) -> Path:
    """Where a scale's conditions together say what one factor does, the first takes its words."""
    factors, worded = candidates.factors, {step.factor: step for step in path}
    for scale in {factors[step.factor].scale for step in path} - {""}:
        known = [c for c in path if factors[c.factor].scale == scale and not c.allowed[2]]
        if len(known) < 2:
            continue
        steps = np.all([c.allowed[list(factors[c.factor].steps)] for c in known], axis=0)
        for (index, factor), code in product(enumerate(factors), (0, 1)):
            if factor.scale == scale and steps.tolist() == [s == code for s in factor.steps]:
                words = _condition(candidates, index, np.arange(4) == code)
                worded |= {c.factor: replace(c, text="", short="") for c in known}
                first = known[0]
                worded[first.factor] = replace(words, factor=first.factor, allowed=first.allowed)
    return tuple(worded.values())


def paths(tree: Tree, candidates: Candidates, nodes: Iterable[int]) -> list[Path]:
    """Each node's conditions from the root down, with those on one factor or scale merged."""
    known: dict[int, dict[int, Condition]] = {0: {}}
    found = []
    for target in nodes:
        for node in tree.lineage(target):
            if node not in known:
                above, step = known[int(tree.parent[node])], last_step(tree, candidates, node)
                if earlier := above.get(step.factor):
                    step = _condition(candidates, step.factor, earlier.allowed & step.allowed)
                known[node] = {**above, step.factor: step}
        found.append(_worded_by_scale(candidates, tuple(known[int(target)].values())))
    return found
