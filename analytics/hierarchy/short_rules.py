"""Each class as a few short paths, any one of which leads to it."""

from collections.abc import Iterator, Sequence

import numpy as np

from analytics.arrays import Ints
from analytics.cohort.model import Kind
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.paths import Conditions, Path, PathCondition, conditions_of, worded
from analytics.hierarchy.tree import Tree

_MOST_SHORTENED = 80
"""A rule of more paths than this is past reading anyway, and slow to shorten."""


def _apart(one: Conditions, other: Conditions) -> bool:
    return any(not (one[f].allowed & other[f].allowed).any() for f in one.keys() & other.keys())


def _covers(wide: Conditions, narrow: Conditions) -> bool:
    return all(f in narrow and (own.allowed >= narrow[f].allowed).all() for f, own in wide.items())


def _wider(
    line: Conditions, others: Sequence[Conditions], candidates: Candidates
) -> Iterator[Conditions]:
    """The line without one condition, or with one joined to its neighbour in another line."""
    for index in line:
        yield {f: condition for f, condition in line.items() if f != index}
    for index, own in line.items():
        factor = candidates.factors[index]
        for other in others:
            if index in other and (other[index].allowed > own.allowed).any():
                allowed = own.allowed | other[index].allowed
                gaps = np.diff(np.flatnonzero(allowed[:-2])) > 1
                if not gaps.any() or (factor.kind is Kind.CATEGORY and not factor.ordered):
                    learned = own.learned or other[index].learned
                    yield line | {index: PathCondition(index, allowed, learned=learned)}


def _shortened(
    lines: list[Conditions], foreign: Sequence[Conditions], candidates: Candidates
) -> list[Conditions]:
    """Widen each line while it takes in nobody of another class, and drop those that it covers."""
    done: list[Conditions] = []
    while lines:
        line, *lines = lines
        while True:
            wider = _wider(line, lines, candidates)
            safe = next((w for w in wider if all(_apart(w, each) for each in foreign)), None)
            if safe is None:
                break
            line = safe
        done, lines = ([each for each in own if not _covers(line, each)] for own in (done, lines))
        done.append(line)
    return done


def short_rules(tree: Tree, candidates: Candidates, of_node: Ints) -> list[tuple[Path, ...]]:
    """By group, with the path of the most patients first. Paths of one class may overlap."""
    tops = np.flatnonzero((of_node >= 0) & np.append(True, of_node[tree.parent[1:]] < 0))
    tops = tops[np.argsort(-tree.patients[tops], kind="stable")]
    lines = list(zip(of_node[tops], conditions_of(tree, candidates, tops), strict=True))
    rules = []
    for group in range(of_node.max() + 1):
        own = [line for index, line in lines if index == group]
        if len(lines) <= _MOST_SHORTENED:
            own = _shortened(own, [line for index, line in lines if index != group], candidates)
        rules.append(tuple(worded(candidates, line) for line in own))
    return rules
