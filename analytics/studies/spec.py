"""The spec: everything besides the data that decides a study, and its TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w
from pydantic import Field, ValidationError

from analytics.comparison.settings import ComparisonSettings
from analytics.errors import UserError, unknown_name
from analytics.hierarchy.settings import HierarchySettings
from analytics.intake.settings import CohortSettings, OutcomeSettings
from analytics.kmeans.settings import KMeansSettings

if TYPE_CHECKING:
    import pandas as pd

Key = Sequence[str | int]

_DEEPEST = 44
_TOO_DEEP = "They are nested too deeply: conditions may lie at most 20 deep within one another."
_PLAINLY = {
    "date": "it should be a real date, written as year, month and day, such as 2020-12-31",
    "float": "it should be a number, such as 2.5",
    "int": "it should be a whole number, such as 50",
}


class Spec(CohortSettings, frozen=True):
    seed: int = Field(default=1, ge=0, lt=2**31)
    horizon: float | None = Field(default=None, gt=0)
    simulated: bool = False
    survey: bool | None = None
    hierarchy: HierarchySettings = HierarchySettings()
    kmeans: KMeansSettings = KMeansSettings()
    comparison: ComparisonSettings = ComparisonSettings()

    @property
    def marks(self) -> list[str]:
        """What must be said of the data wherever a result shows."""
        return ["simulated"] * self.simulated + ["unweighted"] * bool(self.survey)

    def marked(self, frame: "pd.DataFrame", column: str = "data") -> "pd.DataFrame":
        """A table that leaves Cutline has any `marks` in a last column."""
        if self.marks:
            frame = frame.copy(deep=False)
            frame.insert(frame.shape[1], column, ", ".join(self.marks), column in frame)
        return frame


def _keys_beside(place: Key) -> list[str]:
    """The keys allowed in the table at `place`."""
    schema = Spec.model_json_schema()
    node = schema
    for step in place:
        node = (
            node.get("properties", {}).get(step)
            or node.get("items")
            or node.get("additionalProperties")
            or {}
        )
        node = node.get("anyOf", [node])[0]
        node = schema["$defs"].get(node.get("$ref", "").rpartition("/")[2], node)
    return [*node.get("properties", ()), *(() if place else OutcomeSettings.model_fields)]


class BadSetting(UserError):
    """`reason` says what is wrong at `key`, for a form, which has its own name for that."""

    def __init__(self, message: str, key: Key = (), reason: str = "") -> None:
        super().__init__(f"The settings cannot be used. {message}")
        self.key, self.reason = tuple(key), reason or message


def _explain(error: Any) -> BadSetting:
    kinds = ("bool", "int", "float", "str", "tuple[str, ...]")
    place = [step for step in error["loc"] if step not in kinds]
    named = ".".join(str(step + 1 if isinstance(step, int) else step) for step in place)
    if error["type"] == "extra_forbidden":
        within = f"In {named.rpartition('.')[0]}: " if len(place) > 1 else ""
        return BadSetting(within + str(unknown_name("key", place[-1], _keys_beside(place[:-1]))))
    if error["type"] == "missing":
        return BadSetting(f"{named} is needed.", place, "it is needed.")
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    reason = _PLAINLY.get(error["type"].partition("_")[0], reason.rstrip("."))
    reason += "" if "?" in reason else "."
    return BadSetting(f"{named}: {reason}".removeprefix(": "), place, reason)


def _check_depth(values: Any, depth: int = 0) -> None:
    if depth > _DEEPEST:
        raise BadSetting(_TOO_DEEP)
    if isinstance(values, Mapping | list | tuple):
        for value in values.values() if isinstance(values, Mapping) else values:
            _check_depth(value, depth + 1)


def make_spec(settings: Mapping[str, Any]) -> Spec:
    """A spec from plain values, with a `UserError` for what is wrong with them."""
    _check_depth(settings)
    try:
        return Spec.model_validate(dict(settings))
    except ValidationError as error:
        # An unknown key explains more than the missing one that it was meant to be.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise _explain(first) from None


def spec_values(spec: Spec) -> dict[str, Any]:
    """What differs from the defaults, as plain values."""
    return spec.model_dump(mode="json", exclude_defaults=True)


def set_value(values: dict[str, Any], key: Key, value: Any) -> None:
    """Put a value into `spec_values` at a path such as ("outcomes", 0, "event"). None removes."""
    table: Any = values
    for step in key[:-1]:
        table = table[step] if isinstance(step, int) else table.setdefault(step, {})
    if value is None:
        table.pop(key[-1], None)
    elif key[-1] in ("exclude", "include", "where") and isinstance(value, str | dict):
        table[key[-1]] = [*table.get(key[-1], ()), value]
    else:
        table[key[-1]] = value


def with_value(spec: Spec, key: Key, value: Any) -> Spec:
    """The spec with one value changed, such as the answer to a `Question`.

    One entry given for `include`, `exclude` or `where` is added to the list.
    """
    values = spec_values(spec)
    set_value(values, key, value)
    return make_spec(values)


def parse_spec(text: str) -> Spec:
    try:
        return make_spec(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"The spec is not valid TOML: {error}.") from None
    except RecursionError:
        raise BadSetting(_TOO_DEEP) from None


def read_spec(path: Path) -> Spec:
    try:
        return parse_spec(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UserError(f'The spec "{path}" cannot be opened: {error.strerror}.') from None
    except UnicodeDecodeError:
        raise UserError(f'The spec "{path}" is not UTF-8 text. Save it as UTF-8.') from None


def spec_toml(spec: Spec) -> str:
    """The text that `parse_spec` and `cutline fit --spec` read back as the same spec."""
    return tomli_w.dumps(spec_values(spec))
