"""The way to a node, in words."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from analytics.arrays import Bools
from analytics.cohort.model import Kind, RiskFactor
from analytics.cohort.units import shown_unit, threshold_in, with_limits_in
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.tree import Tree

EVERYONE = "All patients"
_LEVELS_NAMED = 5


@dataclass(frozen=True)
class PathCondition:
    """The bins of one factor that lead on, and the share of those who took them for lack of it.

    `learned` says that they were enough for a new patient who lacks it to follow them.
    `short` abridges a long list of levels, and `absence` marks the "no" of a yes/no factor.
    The texts are empty where another condition's words cover this one too.
    """

    factor: int
    allowed: Bools
    missing: float = 0.0
    learned: bool = False
    text: str = ""
    short: str = ""
    absence: bool = False


Path = tuple[PathCondition, ...]
Conditions = dict[int, PathCondition]
"""A path by factor, before it is put into words."""


def path_text(path: Path, short: bool = False) -> str:
    return "; ".join(c.short if short else c.text for c in path if c.text) or EVERYONE


def rule_text(rule: Iterable[Path], short: bool = False) -> str:
    lines = [path_text(path, short) for path in rule]
    return lines[0] if len(lines) == 1 else " OR ".join(f"[{line}]" for line in lines)


def _range_text(candidates: Candidates, index: int, bins: list[int]) -> str:
    factor, thresholds = candidates.factors[index], candidates.thresholds[index]
    unit = shown_unit(factor, candidates.units)
    low, high = (
        threshold_in(factor, thresholds[at], unit) if 0 <= at < len(thresholds) else None
        for at in (bins[0] - 1, bins[-1])
    )
    text = factor.label
    if high:
        text += f" {'≤' if high.strict else '<'} {high.value:.15g}"
    if low and high:
        text = f"{low.value:.15g} {'<' if low.strict else '≤'} {text}"
    elif low:
        text += f" {'>' if low.strict else '≥'} {low.value:.15g}"
    return text + (unit if unit in ("", "%") else f" {unit}")


def _levels_text(factor: RiskFactor, codes: list[int], most: int) -> str:
    # A report gives all rare levels one name.
    names = list(dict.fromkeys(factor.levels[code] for code in codes if factor.levels))
    if len(names) <= 1:
        return factor.phrase(codes[0])
    if factor.ordered and len(codes) > 2:
        return f"{factor.label}: {factor.levels[codes[0]]} to {factor.levels[codes[-1]]}"
    if len(codes) > most:
        return f"{factor.label}: {len(codes):,} of {len(factor.levels):,} levels"
    return f"{factor.label}: {', '.join(names[:-1])} or {names[-1]}"


def _in_words(candidates: Candidates, condition: PathCondition) -> PathCondition:
    """Where most of its patients lack the factor, that is what it says first."""
    index, allowed = condition.factor, condition.allowed
    factor, missing = candidates.factors[index], candidates.missing_bin(index)
    bins = np.flatnonzero(allowed[:missing]).tolist()
    lacking = f"{factor.label} not {'measured' if factor.kind is Kind.NUMBER else 'recorded'}"

    def text(most: int) -> str:
        if not bins or len(bins) == missing:
            return lacking.replace(" not ", " ") if bins else lacking
        is_number = factor.kind is Kind.NUMBER
        known = (
            _range_text(candidates, index, bins) if is_number else _levels_text(factor, bins, most)
        )
        known = with_limits_in(factor, known, candidates.units)
        if not condition.learned:
            return known + " (mostly unknown)" * bool(condition.missing > 0.5)
        if condition.missing > 0.5:
            return f"{lacking} (or {known.removeprefix(f'{factor.label} ')})"
        return f"{known} (or missing)"

    absence = factor.kind is Kind.YES_NO and bins == [0] and "Women" not in factor.levels
    return replace(condition, text=text(len(bins)), short=text(_LEVELS_NAMED), absence=absence)


def _step(tree: Tree, candidates: Candidates, node: int) -> PathCondition:
    index, lacking = int(tree.factor[tree.parent[node]]), int(tree.missing[node])
    share, learned = lacking / max(tree.patients[node], 1), lacking >= candidates.fewest_missing
    return PathCondition(index, tree.bins_to(node, candidates), share, learned)


def last_step(
    tree: Tree, candidates: Candidates, node: int, learned: bool | None = None
) -> PathCondition:
    """What leads a new patient to a node, and not to its sibling."""
    step = _step(tree, candidates, node)
    learned = step.learned if learned is None else learned
    return _in_words(candidates, replace(step, missing=step.missing * learned, learned=learned))


def _worded_by_scale(candidates: Candidates, path: Path) -> Path:
    """Where a scale's conditions together say what one factor does, the first takes its words."""
    factors, by_factor = candidates.factors, {step.factor: step for step in path}
    for scale in {factors[step.factor].scale for step in path} - {""}:
        known = [c for c in path if factors[c.factor].scale == scale and not c.learned]
        if len(known) < 2:
            continue
        steps = np.all([c.allowed[list(factors[c.factor].steps)] for c in known], axis=0)
        for (index, factor), code in product(enumerate(factors), (0, 1)):
            if factor.scale == scale and steps.tolist() == [s == code for s in factor.steps]:
                words = _in_words(candidates, PathCondition(index, np.arange(4) == code))
                by_factor |= {c.factor: replace(c, text="", short="") for c in known}
                first = known[0]
                by_factor[first.factor] = replace(words, factor=first.factor, allowed=first.allowed)
    return tuple(by_factor.values())


def conditions_of(tree: Tree, candidates: Candidates, nodes: Iterable[int]) -> list[Conditions]:
    """Each node's conditions from the root down, with those on one factor merged."""
    known: dict[int, Conditions] = {0: {}}
    found = []
    for target in nodes:
        for node in tree.lineage(target):
            if node not in known:
                above, step = known[int(tree.parent[node])], _step(tree, candidates, node)
                if earlier := above.get(step.factor):
                    step = replace(step, allowed=earlier.allowed & step.allowed)
                known[node] = {**above, step.factor: _in_words(candidates, step)}
        found.append(known[int(target)])
    return found


def worded(candidates: Candidates, conditions: Conditions) -> Path:
    words = tuple(c if c.text else _in_words(candidates, c) for c in conditions.values())
    return _worded_by_scale(candidates, words)


def paths(tree: Tree, candidates: Candidates, nodes: Iterable[int]) -> list[Path]:
    return [worded(candidates, each) for each in conditions_of(tree, candidates, nodes)]
