"""The options of a fit, as flags or as keywords, put in their places in the spec."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from analytics.errors import UserError, unknown_name
from analytics.hierarchy.settings import HierarchySettings
from analytics.intake.settings import OutcomeSettings, parse_condition
from analytics.studies.spec import Key, Spec, make_spec, set_value, spec_values

_PLACES: dict[str, Key] = {
    **{key: ("outcomes", 0, key) for key in OutcomeSettings.model_fields},
    **{key: ("hierarchy", key) for key in HierarchySettings.model_fields},
    **{key: (key,) for key in Spec.model_fields},
    "kmeans_variables": ("kmeans", "variables"),
}
_NAMES = ("features", "include", "exclude", "scores", "kmeans_variables")
_BY_COLUMN = {
    "men": "a column and its value for men, such as Gender=1",
    "missing": "a column and its codes, such as nodes=98,99",
    "bands": 'a column and where its bands begin, such as "size=20 50"',
}
_OUTCOME_WAYS = ("time event", "start end event", "start event_date", "outcomes", "first_of")
_OTHERS = ("categories", "exclude_negative_times", "month_first", "men", "missing")


def plain(value: Any) -> Any:
    """Arrays, indexes and numpy's numbers become the lists and numbers that a spec holds."""
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | np.ndarray) or hasattr(value, "to_list"):
        return [plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def split_names(given: Sequence[str], known: Collection[str]) -> list[str]:
    """Names with commas between. A column's name may hold commas itself: the longest one wins."""
    names = []
    for parts in (str(text).split(",") for text in given):
        while parts:
            lengths = range(len(parts), 1, -1)
            length = next((n for n in lengths if ",".join(parts[:n]).strip() in known), 1)
            names.append(",".join(parts[:length]).strip())
            parts = parts[length:]
    return [name for name in names if name]


def by_column(key: str, given: Any) -> Iterator[tuple[str, Any]]:
    """From a mapping, or from texts such as "nodes=98,99"."""
    if isinstance(given, Mapping):
        yield from given.items()
        return
    for column, _, value in (str(text).rpartition("=") for text in as_list(given)):
        if not column:
            raise UserError(f"--{key} takes {_BY_COLUMN[key]}.")
        yield column, split_names([value], ()) if key == "missing" else value


def _changes(key: str, value: Any, names: Collection[str]) -> Iterator[tuple[Key, Any]]:
    if key in _NAMES:
        yield _PLACES[key], split_names(as_list(value), names)
    elif key in _BY_COLUMN:
        yield from ((("columns", column, key), own) for column, own in by_column(key, value))
    elif key == "categories":
        for column in split_names(as_list(value), names):
            yield ("columns", column, "kind"), "category"
    elif key == "where":
        rules = [parse_condition(c, names) if isinstance(c, str) else c for c in as_list(value)]
        yield (key,), rules
    elif key == "exclude_negative_times":
        yield from [(_PLACES["negative_time"], "exclude")] * bool(value)
    elif key == "month_first":
        yield _PLACES["day_first"], not value
    else:
        yield _PLACES[key], value


def given_options(options: Mapping[str, Any], has_spec: bool) -> dict[str, Any]:
    """Those that were given, checked as far as they can be before the data are read."""
    known = (*_PLACES, *_OTHERS)
    if unknown := [key for key in options if key not in known]:
        raise unknown_name("option", unknown[0], known)
    given = {key: value for key, value in plain(options).items() if value not in (None, [])}
    if "holdout" in given and given.get("validation_column"):
        raise UserError("Give --holdout or --validation-column, not both.")
    if not (has_spec or any({*way.split()} <= given.keys() for way in _OUTCOME_WAYS)):
        raise UserError(
            "Say which columns hold the outcome: --time and --event; or --start, --end and "
            "--event; or --start, --event-date and --study-end. Or give a --spec."
        )
    return given


def with_options(spec: Spec, given: Mapping[str, Any], columns: Collection[str]) -> Spec:
    """The `given_options` overrule the spec. Its own keys go in first, then what lies deeper."""
    values, given = spec_values(spec), dict(given)
    if "holdout" in given:
        values.pop("validation_column", None)
    if isinstance(given.get("table1"), bool) and given.pop("table1"):
        values.setdefault("table1", {})
    values["outcomes"] = as_list(given.pop("outcomes", None) or values.get("outcomes") or {})
    factors = as_list(given.get("factors", values.get("factors", [])))
    names = {*map(str, columns), *(each.get("name", "") for each in factors if type(each) is dict)}
    changes = [change for key, value in given.items() for change in _changes(key, value, names)]
    for place, value in sorted(changes, key=lambda change: len(change[0])):
        set_value(values, place, value)
    return make_spec(values)
