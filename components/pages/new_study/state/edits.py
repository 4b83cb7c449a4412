"""What the form's controls do to the values of a spec, which may be incomplete meanwhile."""

import re
from collections.abc import Callable, Collection
from copy import deepcopy
from typing import Any

from analytics.intake.settings import OF_THE_SCALE, OF_THE_WHOLE
from analytics.studies.spec import Key, set_value

Values = dict[str, Any]

RULES = ("factors", "exclusions")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)")
_FOLLOW_UP = ("start", "end", "study_end")
_BLANK_OUTCOMES: dict[str, Values] = {
    "time": {},
    "dates": {"start": ""},
    "codes": {"start": "", "codes": {"preset": "cvd"}},
    "first_of": {"first_of": [{}, {}]},
}
# An answer about one column says nothing about the column that takes its place.
_DEPENDENTS = {
    "time": ("missing_outcome",),
    "event": ("event_value", "censored_value", "competing_value", "is_death", "missing_outcome"),
    "event_value": ("censored_value",),
    "event_date": ("is_death", "late_event"),
    "end": ("late_event", "missing_outcome"),
    "role": ("unit", "kind", "men", "yes"),
    "kind": ("role", "unit", "men", "yes"),
    "column": ("value",),
}


def outcome_mode(outcome: Values) -> str:
    plain = "dates" if "start" in outcome else "time"
    return next((mode for mode in ("first_of", "codes") if mode in outcome), plain)


def rule_join(rule: Values) -> str:
    return "any" if "any" in rule else "all"


def as_form(values: Values) -> Values:
    """A spec's values in the shape that the form edits: one outcome at least, rules as lists."""
    values = deepcopy(values)
    values["outcomes"] = values.get("outcomes") or [{}]
    for rule in (rule for kind in RULES for rule in values.get(kind, ())):
        if "column" in rule:
            rule["all"] = [{k: rule.pop(k) for k in ("column", "operator", "value") if k in rule}]
    return values


def value_at(values: Any, key: Key) -> Any:
    """None where nothing is set."""
    for step in key:
        values = values[step] if isinstance(step, int) else (values or {}).get(step)
    return values


def _typed(key: Key, value: Any) -> Any:
    """Numbers stay as typed, for the spec to judge, except where it would take them for text."""
    if not isinstance(value, str):
        return value
    if key[0] in (*RULES, "where") and key[-1] == "value" and _NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    if key[0] == "columns" and len(key) == 4:
        return value
    if key[-1] == "icd10":
        return re.sub(r"\s*[-–]\s*", "-", value).replace(",", " ").replace(";", " ").split()
    return value.replace(";", " ").split() if key[-1] == "missing" else value


def _set(values: Values, key: Key, value: Any = None) -> None:
    if list(key) == ["exclude"] and isinstance(value, str):
        return _use(values, value, False)
    # No codes for missing is an answer, where any other empty list is none.
    set_value(values, key, None if value == [] and key[-1] != "missing" else _typed(key, value))
    table = value_at(values, key[:-1])
    if len(key) == 3 or key[0] in (*RULES, "where", "outcomes"):
        for dependent in _DEPENDENTS.get(str(key[-1]), ()):
            table.pop(dependent, None)
    if key[-1] == "start":
        table.setdefault("start", "")
    if key[-1] == "operator" and value in ("missing", "present"):
        table.pop("value", None)
    if key[0] == "columns" and not values["columns"][key[1]]:
        del values["columns"][key[1]]


def _drop(values: Values, key: str, names: Collection[str]) -> None:
    values[key] = [name for name in values.get(key, ()) if name not in names]


def _use(values: Values, column: str, value: bool) -> None:
    was_added = column in values.get("include", ())
    _drop(values, "include", [column])
    _drop(values, "exclude", [column])
    # Table 1 still needs the measurements that are no risk factors themselves.
    if value or not (was_added and "table1" in values):
        values["include" if value else "exclude"].append(column)


def _use_none(values: Values, columns: list[str]) -> None:
    for column in columns:
        _use(values, column, False)


def _mode(values: Values, key: Key, value: str) -> None:
    """What the new mode can use of the outcome stays."""
    was = value_at(values, key)
    if value == outcome_mode(was):
        return
    outcome = deepcopy(_BLANK_OUTCOMES[value])
    if value == "first_of":
        outcome["first_of"][0] = {k: v for k, v in was.items() if k not in OF_THE_WHOLE}
    elif value != "time":
        outcome |= {k: v for k, v in was.items() if k in _FOLLOW_UP}
    if was.get("time_as_age"):
        outcome["time_as_age"] = was["time_as_age"]
    value_at(values, key[:-1])[key[-1]] = outcome


def _one_of(values: Values, key: Key, among: Collection[str], value: Values) -> None:
    """What `value` sets takes the place of all the settings `among` which the choice lies."""
    table = value_at(values, key)
    for name in among:
        table.pop(name, None)
    table.update(value)


def _scale(values: Values, key: Key, value: Values) -> None:
    """An origin and a horizon mean nothing on another scale, and the entry is no risk factor."""
    _one_of(values, key, OF_THE_SCALE, value)
    _one_of(values, (), ("origin", "horizon"), {})
    _drop(values, "include", value.values())


def _table1(values: Values, value: bool, factors: list[str]) -> None:
    values.pop("table1", None)
    if value:
        values["table1"] = {}
    else:
        for key in ("include", "exclude"):
            _drop(values, key, factors)


def _add(values: Values, key: Key, value: Any) -> None:
    value_at(values, key[:-1]).setdefault(key[-1], []).append(value)


def _remove(values: Values, key: Key) -> None:
    del value_at(values, key[:-1])[key[-1]]


def _join(values: Values, key: Key, value: str) -> None:
    rule = value_at(values, key)
    rule[value] = rule.pop(rule_join(rule))


_EDITS: dict[str, Callable[..., None]] = {
    edit.__name__.removeprefix("_"): edit
    for edit in (_set, _use, _use_none, _mode, _one_of, _scale, _table1, _add, _remove, _join)
}


def edited(values: Values, do: str, **arguments: Any) -> Values:
    """A copy of `values` after the edit named `do`."""
    changed = deepcopy(values)
    try:
        _EDITS[do](changed, **arguments)
    except LookupError:
        return values  # The outcome or rule had been removed before this edit arrived.
    return changed
