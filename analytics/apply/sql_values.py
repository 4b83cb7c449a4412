"""Columns and expressions as SQL, in PostgreSQL's dialect, using only what every database has.

A cell is judged by its text before it is cast: SQLite would read "7 (old)" as 7, and others stop.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import reduce

from analytics.cohort.model import UNSEEN, Kind
from analytics.intake.expressions import COMPARISONS, Expression
from analytics.intake.reading.codes import far_codes
from analytics.intake.source import Source
from analytics.intake.spelling import MISSING, NO_NUMBER, key_of

_LOGICAL = {*COMPARISONS, "any", "all", "not", "missing"}
_SHAPES = [f"{sign}{shape}" for sign in ("", "-") for shape in ("", ".", "e", ".e")]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def number(value: float | None) -> str:
    return "NULL" if value is None else repr(float(value))


def double(sql: str) -> str:
    return f"CAST({sql} AS DOUBLE PRECISION)"


def _without(text: str, signs: str) -> str:
    return reduce(lambda sql, sign: f"REPLACE({sql}, '{sign}', '')", signs, text)


def _one_of(text: str, keys: Iterable[str], numbers: str = r"-?\d+") -> str:
    """Each key as LOWER leaves it. SQLite's LOWER changes only the letters A to Z.

    Keys that match `numbers` may have any number of zeros after the point, as a DECIMAL prints.
    """
    found, trimmed = [], []
    for key in sorted(keys):
        found.append(key)
        if re.fullmatch(numbers, key):
            found.append(f"0{key}")
            trimmed.append((key if "." in key else f"{key}.").replace("0", " ").rstrip())
        for cased in () if key.isascii() else (key.upper(), key.capitalize(), key.title()):
            found.append(re.sub("[A-Z]", lambda letter: letter[0].lower(), cased))
    tests = {text: found, f"RTRIM(REPLACE({text}, '0', ' '))": trimmed}
    lists = {sql: ", ".join(map(_literal, dict.fromkeys(own))) for sql, own in tests.items() if own}
    return f"({' OR '.join(f'{sql} IN ({own})' for sql, own in lists.items())})"


def as_text(column: str) -> str:
    return f"REPLACE(LOWER(TRIM(COALESCE(CAST({column} AS TEXT), ''))), '  ', ' ')"


def _is_numeral(text: str) -> str:
    """Without regular expressions, which SQLite and SQL Server lack."""
    bare = f"REPLACE(REPLACE({text}, 'e-', 'e'), 'e+', 'e')"
    return (
        f"{_one_of(_without(bare, '0123456789'), _SHAPES)} AND {bare} NOT LIKE '_%-%' "
        f"AND {bare} NOT LIKE '%e' AND {bare} NOT LIKE '%e___%' "
        f"AND {_without(text, '-.')} <> '' AND {_without(text, '-.')} NOT LIKE 'e%'"
    )


def _numbers(source: Source) -> str:
    """Levels such as 250.1 and 250.10 differ."""
    return r"-?\d+(\.\d+)?" if source.factor.kind is Kind.NUMBER else r"-?\d+"


def _is_missing(source: Source, text: str) -> str:
    words = MISSING | NO_NUMBER if source.factor.kind is Kind.NUMBER else MISSING
    keys = words - source.codes.keys() - source.replace.keys() | {*source.missing}
    return _one_of(text, keys, _numbers(source))


def read_source(source: Source, column: str, text: str) -> str:
    """The number or level code that is written, or NULL. `text` is the column `as_text`."""
    by_value = defaultdict(list)
    for key, code in (source.codes | source.replace).items():
        by_value[code].append(key)
    cases = [f"WHEN {_is_missing(source, text)} THEN NULL"]
    if codes := far_codes(source.extent):
        cases.append(f"WHEN {_one_of(text, map(key_of, codes))} THEN NULL")
    # Levels such as AA and Aa differ in their capitals alone.
    cased = any(key != key.lower() for key in source.codes)
    level = f"TRIM(CAST({column} AS TEXT))" if cased else text
    for code, keys in by_value.items():
        cases.append(f"WHEN {_one_of(level, keys, _numbers(source))} THEN {number(code)}")
    if source.factor.kind is Kind.CATEGORY:
        cases.append(f"ELSE {UNSEEN}")
    elif source.factor.kind is Kind.NUMBER:
        # A single-precision 5.7 widens to 5.6999998, but prints as 5.7. SQLite prints too few
        # digits of a double, so the text serves only where the two are further apart than that.
        stored, printed = double(column), double(text)
        single = f"ABS({stored} - {printed}) > 1e-12 * ABS({printed})"
        cases.append(
            f"WHEN {_is_numeral(text)} THEN CASE WHEN {single} THEN {printed} ELSE {stored} END"
        )
    return double(f"CASE {' '.join(cases)} END")


def possible(source: Source, written: str) -> str:
    """As `Source.possible`."""
    if source.low is None:
        return written
    between = f"BETWEEN {number(source.low)} AND {number(source.high)}"
    return f"CASE WHEN {written} {between} THEN {written} END"


def unreadable(source: Source, text: str, written: str) -> str:
    """True where a cell holds something other than a usable value or a way to say missing."""
    lost = f"{possible(source, written)} IS NULL AND COALESCE({written}, 1) <> 0"
    return f"{lost} AND NOT {_is_missing(source, text)}"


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
    """`columns` gives the SQL of each source's value."""
    op = expression.op
    if op == "column":
        return columns[expression.column]
    if op == "constant":
        return number(expression.value)
    if op in _LOGICAL:
        test = _condition(expression, columns)
        return f"CASE WHEN {test} THEN 1 WHEN NOT ({test}) THEN 0 END"
    parts = [value(part, columns) for part in expression.of]
    if op == "if":
        return f"CASE {parts[0]} WHEN 1 THEN {parts[1]} WHEN 0 THEN {parts[2]} END"
    if op in ("power", "floor"):
        return f"{op.upper()}({', '.join(parts)})"
    return f"({parts[0]} {op} {parts[1]})"
