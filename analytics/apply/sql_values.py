"""Expressions as standard SQL, on columns that are stored as numbers or as the file's text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from analytics.cohort.model import UNSEEN, Kind
from analytics.intake.expressions import COMPARISONS, Expression
from analytics.intake.source import Source
from analytics.intake.spelling import MISSING

_LOGICAL = {*COMPARISONS, "any", "all", "not", "missing"}


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _number(value: float | None) -> str:
    return "NULL" if value is None else repr(float(value))


def _spellings(keys: Iterable[str]) -> str:
    """Each key as LOWER leaves it. SQLite's LOWER changes only the letters A to Z."""
    found: list[str] = []
    for key in keys:
        found += [key, f"{key}.0", f"0{key}"] if re.fullmatch(r"-?\d+", key) else [key]
        for cased in () if key.isascii() else (key.upper(), key.capitalize(), key.title()):
            found.append(re.sub("[A-Z]", lambda letter: letter[0].lower(), cased))
    return ", ".join(map(literal, dict.fromkeys(found)))


def _read_levels(source: Source, text: str) -> str:
    by_code = defaultdict(list)
    for key, code in source.codes.items():
        by_code[code].append(key)
    missing = sorted(MISSING - source.codes.keys() | set(source.missing))
    cases = [f"WHEN {text} IN ({_spellings(keys)}) THEN {c:.0f}" for c, keys in by_code.items()]
    if source.factor.kind is Kind.CATEGORY:
        cases.append(f"WHEN {text} NOT IN ({_spellings(missing)}) THEN {UNSEEN:.0f}")
    return f"CASE {' '.join(cases)} END"


def _read_number(source: Source, text: str) -> str:
    cases = [
        f"WHEN {text} IN ({_spellings([key])}) THEN {_number(number)}"
        for key, number in (source.replace | dict.fromkeys(source.missing)).items()
    ]
    bare = text
    signs = (" '" if source.decimal else "") + ("<>=≤≥ " if source.stray == "limit" else "")
    for dressing in filter(None, dict.fromkeys((source.written_unit, *signs))):
        bare = f"REPLACE({bare}, {literal(dressing)}, '')"
    if source.decimal:
        bare = f"REPLACE({bare}, '−', '-')"
    if source.decimal == ",":
        pointed = f"REPLACE(REPLACE({bare}, '.', ''), ',', '.')"
        bare = f"CASE WHEN {text} LIKE '%,%' THEN {pointed} ELSE {bare} END"
    elif source.decimal:
        bare = f"REPLACE({bare}, ',', '')"
    # A word would be cast to 0 by SQLite and MySQL, and stop the query elsewhere.
    cases.append(f"WHEN SUBSTR(LTRIM({bare}, '+-.'), 1, 1) NOT BETWEEN '0' AND '9' THEN NULL")
    number = f"CAST({identifier(source.name) if bare == text else bare} AS DOUBLE PRECISION)"
    if source.low is None:
        return f"CASE {' '.join(cases)} ELSE {number} END"
    possible = f"{number} BETWEEN {_number(source.low)} AND {_number(source.high)}"
    return f"CASE {' '.join(cases)} WHEN {possible} THEN {number} END"


def read_source(source: Source) -> str:
    """A column's number or level code: NULL where missing or impossible, -1 for an unseen level."""
    text = f"LOWER(TRIM(CAST({identifier(source.name)} AS VARCHAR(255))))"
    return (_read_number if source.factor.kind is Kind.NUMBER else _read_levels)(source, text)


def _condition(expression: Expression, columns: Mapping[str, str]) -> str:
    op, parts = expression.op, expression.of
    if op in COMPARISONS:
        return f"{value(parts[0], columns)} {op} {value(parts[1], columns)}"
    if op in ("any", "all"):
        joint = " OR " if op == "any" else " AND "
        return f"({joint.join(_condition(part, columns) for part in parts)})"
    if op == "not":
        return f"NOT ({_condition(parts[0], columns)})"
    if op == "missing":
        return f"{value(parts[0], columns)} IS NULL"
    return f"{value(expression, columns)} = 1"


def value(expression: Expression, columns: Mapping[str, str]) -> str:
    """`columns` gives the SQL of each source: `read_source`, or the name of a column made by it."""
    op = expression.op
    if op == "column":
        return columns[expression.column]
    if op == "constant":
        return _number(expression.value)
    if op in _LOGICAL:
        test = _condition(expression, columns)
        return f"CASE WHEN {test} THEN 1 WHEN NOT ({test}) THEN 0 END"
    parts = [value(part, columns) for part in expression.of]
    if op == "if":
        return f"CASE {parts[0]} WHEN 1 THEN {parts[1]} WHEN 0 THEN {parts[2]} END"
    if op in ("power", "floor"):
        return f"{op.upper()}({', '.join(parts)})"
    return f"({parts[0]} {op} {parts[1]})"
