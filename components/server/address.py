"""The URL, which holds all that a person has chosen: page, study, view and selection."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

from analytics.cohort.units import checked_units
from analytics.errors import UserError
from analytics.hierarchy.classes import MOST_CLASSES
from analytics.hierarchy.model import Hierarchies
from analytics.hierarchy.view import View
from analytics.studies.store import Study
from analytics.studies.views import StudyView, settle
from components.server import library

CLASS_NAMES = tuple(f"name{number}" for number in range(1, MOST_CLASSES + 1))
Value = TypeVar("Value")


def _ids(text: str) -> tuple[int, ...]:
    return tuple(int(node) for node in text.split(","))


def _moves(text: str) -> tuple[tuple[int, int], ...]:
    """Such as "12-3,14-2": cluster 12 into class 3, and cluster 14 into class 2."""
    pairs = (move.split("-") for move in text.split(","))
    return tuple((int(node), int(number)) for node, number in pairs)


def _units(text: str) -> tuple[str, ...]:
    return checked_units(filter(None, text.split(",")))


_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "criterion": ("criterion", str),
    "clusters": ("clusters", lambda text: None if text == "best" else int(text)),
    "cut": ("cut", float),
    "open": ("opened", _ids),
    "close": ("closed", _ids),
    "horizon": ("horizon", float),
    "from": ("origin", float),
    "classes": ("classes", lambda text: None if text in ("auto", "none") else int(text)),
    "move": ("moved", _moves),
    "units": ("units", _units),
    "risks": ("risks", str),
}
"""By parameter: its field of a `View`, and how it is read."""
SHARED_PARAMETERS = ("study", *_FIELDS, *CLASS_NAMES, "select")
"""These go along from one page to another."""


def _written(value: Any, between: str = ",") -> str:
    if isinstance(value, tuple):
        return between.join(_written(each, "-") for each in value)
    return "" if value is None else str(value)


def view_parameters(view: View) -> dict[str, str | None]:
    """The view as changes to a URL. None removes a parameter."""
    values = {name: getattr(view, field) for name, (field, _) in _FIELDS.items()}
    values |= {
        "clusters": "best" if view.best else view.clusters,
        "classes": view.classes or "none",
    }
    values |= zip_longest(CLASS_NAMES, view.class_names[:MOST_CLASSES])
    return {name: _written(value) or None for name, value in values.items()}


@dataclass(frozen=True)
class Address:
    """Pages are one level deep and links are relative, so any path prefix works."""

    page: str
    parameters: Mapping[str, str]

    @classmethod
    def parse(cls, pathname: str | None, search: str | None) -> "Address":
        page = (pathname or "").rpartition("/")[2]
        return cls(page or "studies", dict(parse_qsl((search or "").removeprefix("?"))))

    def get(self, name: str, read: Callable[[str], Value]) -> Value | None:
        """A parameter, converted by `read`, or None where the URL lacks it."""
        if name not in self.parameters:
            return None
        try:
            return read(self.parameters[name])
        except ValueError as error:
            raise UserError(f'This link has a "{name}" that cannot be read.') from error

    def href(self, page: str | None = None, **changes: object) -> str:
        """A link to this page or another, with some parameters changed. None removes one."""
        stays = page in (None, self.page)
        kept = {k: v for k, v in self.parameters.items() if stays or k in SHARED_PARAMETERS}
        query = {k: v for k, v in {**kept, **changes}.items() if v is not None}
        return f"{page or self.page}?{urlencode(query, safe=',')}".removesuffix("?")

    @cached_property
    def study(self) -> Study:
        if "study" not in self.parameters:
            raise UserError("Open a study first.")
        return library.find_study(self.parameters["study"])

    @property
    def view(self) -> View:
        """Unless the URL says otherwise, a study opens with classes if it chose their number."""
        given = self.parameters
        own: dict[str, Any] = {
            f: self.get(n, read) for n, (f, read) in _FIELDS.items() if n in given
        }
        if given.get("classes", "auto") == "auto":
            own["classes"] = "auto" if self.hierarchies.rule(own.get("criterion")).classes else None
        names = [given.get(name, "") for name in CLASS_NAMES]
        while names and not names[-1]:
            names.pop()
        return View(**own, best=given.get("clusters") == "best", class_names=tuple(names))

    @property
    def units(self) -> tuple[str, ...]:
        return self.get("units", _units) or ()

    @property
    def selection(self) -> tuple[int, ...] | None:
        """Selected cluster ids, the latest first. None where nothing has been chosen yet."""
        return () if self.parameters.get("select") == "none" else self.get("select", _ids)

    @cached_property
    def hierarchies(self) -> Hierarchies:
        return self.study.hierarchies()

    @cached_property
    def cut(self) -> StudyView:
        if "risks" in self.parameters and library.hides_second_cohorts(self.study):
            raise UserError("Risks that were updated to a second cohort are not shown here.")
        return settle(self.study, self.view)
