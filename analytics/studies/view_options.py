"""The options of a view, as flags or as keywords, become a settled view of a study."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, field_validator

from analytics.errors import UserError, unknown_name
from analytics.hierarchy.view import View
from analytics.studies.names import names_problem, read_names
from analytics.studies.store import Study
from analytics.studies.views import StudyView, settle

_IDS = "cluster ids with commas between, such as 3,8"
_TAKES = {"open": _IDS, "close": _IDS, "classes": "a number from 1 to 5, or auto"}


class _Options(BaseModel, extra="forbid"):
    cut: float | None = None
    clusters: int | None = None
    best: bool = False
    view: str | None = None
    criterion: str = "auto"
    classes: int | Literal["auto"] | None = None
    open: tuple[int, ...] = ()
    close: tuple[int, ...] = ()
    horizon: float | None = None
    origin: float | None = None
    units: tuple[str, ...] | None = None

    @field_validator("open", "close", "units", mode="before")
    @classmethod
    def _several(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [each for each in value.split(",") if each.strip()]
        return list(value) if isinstance(value, Iterable) else [value]


def _checked(options: dict[str, Any]) -> _Options:
    try:
        return _Options(**{key: value for key, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
    key = str(first["loc"][0])
    if key not in _Options.model_fields:
        raise unknown_name("view option", key, _Options.model_fields)
    takes = _TAKES.get(key) or first["msg"].removeprefix("Input should be ").partition(",")[0]
    raise UserError(f"--{key} takes {takes}.")


def chosen_view(options: dict[str, Any], study: Study | None = None) -> View:
    """Other options go on top of a view that was saved with the `study`."""
    own = _checked(options)
    if sum(o is not None for o in (own.cut, own.clusters, own.view, own.best or None)) > 1:
        raise UserError("Give only one of --cut, --clusters, --best and --view.")
    view = View(clusters=own.clusters, cut=own.cut, best=own.best)
    if study and own.view is not None:
        view = read_names(study).view(own.view)
    if own.criterion != "auto":
        if view.criterion not in (None, own.criterion):
            raise UserError(f'The view "{own.view}" belongs to the {view.criterion} rule.')
        view = replace(view, criterion=own.criterion)
    if own.classes not in (None, view.classes):
        view = replace(view, classes=own.classes, moved=(), class_names=())
    if own.units is not None:
        view = replace(view, units=own.units)
    return replace(
        view,
        opened=view.opened + own.open,
        closed=tuple(node for node in view.closed if node not in own.open) + own.close,
        horizon=view.horizon if own.horizon is None else own.horizon,
        origin=view.origin if own.origin is None else own.origin,
    )


def open_view(study: Study, options: dict[str, Any], note: Callable[[str], None]) -> StudyView:
    if problem := names_problem(study):
        note(problem)
    return settle(study, chosen_view(options, study))
