"""A view's clusters and classes as one SQL query on the columns of the original file.

The CASE is flat, with a WHEN for each node: databases limit how deep one may nest.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from analytics.apply import sql_values as sql
from analytics.apply.ranges import believable, cohort_ranges
from analytics.arrays import Bools
from analytics.cohort.model import Kind
from analytics.errors import unknown_name
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.paths import rule_text
from analytics.hierarchy.prediction import factors_needed, learned_ways, node_risks
from analytics.studies.views import StudyView

DIALECTS = ("postgres", "sqlite", "duckdb", "mysql", "tsql")
"""What is written for the first also runs in SQLite and DuckDB."""
_LEGEND = (
    "The columns must have the names, units and codes of the study's own file.",
    "Numbers must be stored as numbers, or as plain digits such as 5.7. Other text is not read.",
    "cutline_cluster and cutline_predicted_risk are what `cutline predict` gives.",
    "cutline_cluster is NULL, and cutline_guessed 1, where a value is missing, unreadable or new",
    "to the study. The risk is then that of cutline_node, the last group that the row reached.",
    "cutline_unknown is 1 where the path asks for a value that it does not get.",
)
_CLASS_LEGEND = (
    "cutline_class runs from 1, the lowest risk, and the predicted risk is the class's. A row",
    "with no cluster has a class, and is not guessed, if all that it could be in share that class.",
)


def _comment(text: str) -> str:
    """On one line, so that no name can end the comment."""
    return "-- " + " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _aliases(kind: str, labels: Mapping[str, str]) -> dict[str, str]:
    return {
        name: f"cutline_{kind}{number}_{'_'.join(re.findall('[a-z0-9]+', label.lower()))[:24]}"
        for number, (name, label) in enumerate(labels.items(), 1)
    }


def _test(candidates: Candidates, index: int, allowed: Bools, value: str) -> str:
    """True for the values in the allowed bins, and otherwise false or NULL."""
    missing = candidates.missing_bin(index)
    bins, tests = np.flatnonzero(allowed[:missing]).tolist(), []
    if bins and candidates.factors[index].kind is Kind.NUMBER:
        thresholds, limits = candidates.thresholds[index], []
        if bins[0]:
            low = thresholds[bins[0] - 1]
            limits.append(f"{value} {'>' if low.strict else '>='} {sql.number(low.value)}")
        if bins[-1] < len(thresholds):
            high = thresholds[bins[-1]]
            limits.append(f"{value} {'<=' if high.strict else '<'} {sql.number(high.value)}")
        tests.append(" AND ".join(limits) or f"{value} IS NOT NULL")
    elif bins:
        tests.append(f"{value} IN ({', '.join(map(str, bins))})")
    if allowed[missing]:
        return f"({' OR '.join([*tests, f'{value} IS NULL'])})"
    return tests[0] if tests else "1 = 0"


def _flag(tests: Iterable[str]) -> str:
    return f"CASE WHEN {' OR '.join(tests) or '1 = 0'} THEN 1 ELSE 0 END"


def _reading(cut: StudyView) -> tuple[list[dict[str, str]], dict[str, str], dict[str, str]]:
    """Steps that add columns; and by factor, the column with its value and that with its doubt."""
    recipe, ranges = cut.study.intake().recipe, cohort_ranges(cut.study.cohort())
    factors = {factor.name: factor.label for factor in factors_needed(cut)}
    sources = {source.name: source for source in recipe.sources_of(factors)}
    labels = {name: source.factor.label for name, source in sources.items()}
    text, written = _aliases("t", labels), _aliases("c", labels)
    value, doubt = _aliases("f", factors), _aliases("doubt", factors)
    # Qualified, since SQLite takes a bare name that the table lacks for a string.
    column = {name: f"p.{sql.identifier(recipe.headings.get(name, name))}" for name in sources}
    usable = {name: sql.possible(source, written[name]) for name, source in sources.items()}

    def doubtful(name: str) -> Iterable[str]:
        for each in recipe.expression(name).columns:
            yield sql.unreadable(sources[each], text[each], written[each])
        for each, (low, high) in believable(recipe, ranges, name).items():
            yield f"{(usable | value)[each]} NOT BETWEEN {low!r} AND {high!r}"

    steps = [
        {text[name]: sql.as_text(column[name]) for name in sources},
        {
            written[name]: sql.read_source(s, column[name], text[name])
            for name, s in sources.items()
        },
        {value[name]: sql.value(recipe.expression(name), usable) for name in factors},
        {doubt[name]: _flag(doubtful(name)) for name in factors},
    ]
    return steps, value, doubt


def _by_node(results: Mapping[int, str], otherwise: str) -> str:
    cases = " ".join(f"WHEN {node} THEN {result}" for node, result in results.items())
    return f"CASE cutline_node {cases} ELSE {otherwise} END"


def _steps(cut: StudyView) -> list[dict[str, str]]:
    tree, candidates = cut.hierarchy.tree, cut.stage.candidates
    steps, value, doubt = _reading(cut)
    names = [factor.name for factor in candidates.factors]
    # From the sides, not the paths: those are reworded for people.
    routes: dict[int, dict[int, Bools]] = {0: {}}
    for node, leads in learned_ways(cut, cut.study.cohort()).items():
        above, index = routes[int(tree.parent[node])], int(tree.factor[tree.parent[node]])
        routes[node] = above | {index: above.get(index, True) & leads}
    cases = []
    for node, route in reversed(routes.items()):
        tests = (
            f"{_test(candidates, i, allowed, value[names[i]])} AND {doubt[names[i]]} = 0"
            for i, allowed in route.items()
        )
        cases.append(f"WHEN {' AND '.join(tests) or '1 = 1'} THEN {node}")
    clusters = cut.nodes.tolist()
    placed = f"cutline_node IN ({', '.join(map(str, clusters))})"
    lacking = {
        node: _flag(f"{value[names[i]]} IS NULL" for i, bins in routes[node].items() if bins[-2])
        for node in clusters
    }
    grouping, by_node = cut.grouping, node_risks(cut.grouping)
    risks = {node: sql.number(by_node[node]) for node in routes}
    groups = {n: str(grouping.groups[i].id) for n in routes if (i := grouping.of_node[n]) >= 0}
    results = {
        "cutline_cluster": f"CASE WHEN {placed} THEN cutline_node END",
        **({"cutline_class": _by_node(groups, "NULL")} if cut.classes else {}),
        "cutline_predicted_risk": sql.double(_by_node(risks, "NULL")),
        "cutline_unknown": _by_node(lacking, "1"),
        "cutline_guessed": _flag([f"cutline_node NOT IN ({', '.join(map(str, groups))})"]),
    }
    return [*filter(None, steps), {"cutline_node": f"CASE {' '.join(cases)} END"}, results]


def rules_sql(cut: StudyView, heading: Sequence[str], table: str, dialect: str) -> str:
    """Every row of `table` with its group and risk, under the comment lines of `heading`.

    A dot in `table` parts the schema from the table.
    """
    import sqlglot

    if dialect not in DIALECTS:
        raise unknown_name("SQL dialect", dialect, DIALECTS)
    source, selects = ".".join(map(sql.identifier, table.split("."))), {}
    for number, step in enumerate(_steps(cut), 1):
        columns = ", ".join(f"{value} AS {alias}" for alias, value in step.items())
        select, source = f"SELECT p.*, {columns} FROM {source} p", f"cutline_step{number}"
        selects[source] = select
    last = selects.pop(source)
    # Otherwise a column is read and checked anew in every comparison.
    once = "MATERIALIZED" if dialect in DIALECTS[:3] else ""
    query = f"WITH {', '.join(f'{name} AS {once} ({s})' for name, s in selects.items())} {last}"
    (text,) = sqlglot.transpile(query, "postgres", dialect, pretty=True, max_text_width=2000)
    grouping = cut.grouping
    titles = [
        (f"{grouping.noun.capitalize()} {group.id}", group.name, rule_text(rule, short=True))
        for group, rule in zip(grouping.groups, grouping.rules, strict=True)
    ]
    legend = (*_LEGEND, *_CLASS_LEGEND) if cut.classes else _LEGEND
    comments = (*heading, *legend, "", *(": ".join(filter(None, title)) for title in titles))
    return "\n".join([*map(_comment, comments), f"{text};", ""])
