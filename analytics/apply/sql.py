"""A view's clusters as one SQL query on the columns of the original file.

The CASE is flat, with a WHEN for each cluster: databases limit how deep one may nest.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from analytics.apply import sql_values as sql
from analytics.arrays import Bools
from analytics.cohort.model import UNSEEN, Kind
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.prediction import factors_needed
from analytics.hierarchy.tree import RIGHT, Tree
from analytics.intake.recipe import Recipe
from analytics.intake.source import Source
from analytics.studies.views import StudyView

_ALWAYS = "1 = 1"
_LEGEND = (
    "The columns must have the names, units and codes of the study's own file.",
    "cutline_cluster and cutline_predicted_risk are what `cutline predict` gives.",
    "cutline_unknown is 1 where the path asks for a value that is missing: risk could be higher.",
    "cutline_guessed is 1 where a split had not seen such a value, and the larger side was taken.",
)


def _comment(text: str) -> str:
    """On one line, so that no name can end the comment."""
    return "-- " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _alias(kind: str, number: int, label: str) -> str:
    return f"cutline_{kind}{number}_{'_'.join(re.findall('[a-z0-9]+', label.lower()))[:24]}"


def _read(source: Source) -> str:
    """The column is qualified: SQLite takes a bare name that the table lacks for a string."""
    stand_in = replace(source, factor=replace(source.factor, name="\0"))
    return sql.read_source(stand_in).replace('"\0"', f"p.{sql.identifier(source.name)}")


def _test(candidates: Candidates, index: int, allowed: Bools, value: str) -> str:
    """True for the values in the allowed bins, and otherwise false or NULL."""
    missing = candidates.missing_bin(index)
    bins, kind = np.flatnonzero(allowed[:missing]).tolist(), candidates.factors[index].kind
    if kind is Kind.NUMBER:
        thresholds, limits = candidates.thresholds[index], []
        if bins[0]:
            low = thresholds[bins[0] - 1]
            limits.append(f"{value} {'>' if low.strict else '>='} {float(low.value)!r}")
        if bins[-1] < len(thresholds):
            high = thresholds[bins[-1]]
            limits.append(f"{value} {'<=' if high.strict else '<'} {float(high.value)!r}")
        test = " AND ".join(limits)
    else:
        bins += [int(UNSEEN)] * bool(kind is Kind.CATEGORY and allowed[missing + 1])
        test = f"{value} IN ({', '.join(map(str, bins))})"
    return f"({test} OR {value} IS NULL)" if allowed[missing] else test


def _routes(tree: Tree, candidates: Candidates, node: int, *, guesses: bool) -> dict[int, Bools]:
    """By factor, the bins that lead to the node. A path would not do: it is reworded for people."""
    routes: dict[int, Bools] = {}
    for step in tree.lineage(node)[1:]:
        parent = tree.parent[step]
        index, start = int(tree.factor[parent]), tree.side_start[parent]
        sides = tree.sides[start : start + candidates.missing_bin(index) + 2]
        leads = (sides & RIGHT if guesses else sides) == step - tree.child[parent]
        routes[index] = routes.get(index, True) & leads
    return routes


def _all_of(candidates: Candidates, bins: Mapping[int, Bools], values: Mapping[str, str]) -> str:
    tests = (_test(candidates, i, b, values[candidates.factors[i].name]) for i, b in bins.items())
    return " AND ".join(tests) or _ALWAYS


def _select(columns: Sequence[str], source: str) -> str:
    listed = ",\n".join(["p.*", *columns])
    return f"SELECT {listed}\nFROM {source} p"


def _values(recipe: Recipe, names: Sequence[str]) -> tuple[list[str], list[str], dict[str, str]]:
    """SQL that reads the columns, SQL that derives factors from them, and each factor's alias."""
    sources = recipe.sources_of(names)
    columns = {s.name: _alias("c", i, s.factor.label) for i, s in enumerate(sources, 1)}
    read = [f"{_comment(s.factor.title)}\n{_read(s)} AS {columns[s.name]}" for s in sources]
    derived, values = list[str](), {}
    for name in names:
        expression = recipe.expression(name)
        if expression.op == "column":
            values[name] = columns[expression.column]
        else:
            values[name] = _alias("f", len(derived) + 1, name)
            derived.append(f"{sql.value(expression, columns)} AS {values[name]}")
    return read, derived, values


def _by_cluster(name: str, nodes: Iterable[int], results: Iterable[str]) -> str:
    cases = "".join(f"\n  WHEN {n} THEN {r}" for n, r in zip(nodes, results, strict=True))
    return f"CASE cutline_cluster{cases}\nEND AS cutline_{name}"


def _results(cut: Cut, values: Mapping[str, str]) -> list[str]:
    candidates, nodes = cut.stage.candidates, cut.nodes.tolist()
    ways = [_routes(cut.hierarchy.tree, candidates, node, guesses=False) for node in nodes]
    known = (
        " AND ".join(f"{values[candidates.factors[index].name]} IS NOT NULL" for index in way)
        for way in ways
    )
    seen = (_all_of(candidates, way, values) for way in ways)
    unless = "CASE WHEN {} THEN 0 ELSE 1 END".format
    return [
        _by_cluster("predicted_risk", nodes, map(repr, cut.risks[nodes].tolist())),
        _by_cluster("unknown", nodes, (unless(test or _ALWAYS) for test in known)),
        _by_cluster("guessed", nodes, map(unless, seen)),
    ]


def rules_sql(cut: StudyView, heading: Sequence[str], table: str = "patients") -> str:
    """Every row of `table` with its cluster and risk, under the comment lines of `heading`.

    A dot in `table` parts the schema from the table.
    """
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    needed = [factor.name for factor in factors_needed(cut)]
    read, derived, values = _values(cut.study.intake().recipe, needed)
    ways, names = paths(tree, candidates, cut.nodes), cut.names
    cases = ""
    for node, way in zip(cut.nodes.tolist(), ways, strict=True):
        title = ": ".join(filter(None, (names.get(node), path_text(way))))
        test = _all_of(candidates, _routes(tree, candidates, node, guesses=True), values)
        cases += f"\n  {_comment(title)}\n  WHEN {test} THEN {node}"
    steps = {
        "cutline_read": read,
        "cutline_derived": derived,
        "cutline_placed": [f"CASE{cases}\nEND AS cutline_cluster"],
    }
    source, parts = ".".join(map(sql.identifier, table.split("."))), []
    for name, columns in steps.items():
        if columns:
            # Otherwise a column is read and checked anew in every comparison.
            parts.append(f"{name} AS MATERIALIZED (\n{_select(columns, source)}\n)")
            source = name
    query = f"WITH {', '.join(parts)}\n{_select(_results(cut, values), source)};"
    return "\n".join([*map(_comment, (*heading, *_LEGEND)), query, ""])
