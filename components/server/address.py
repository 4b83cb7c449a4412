"""The URL, which holds all that a person has chosen: page, study, view and selection."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Literal, TypeVar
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
VIEW_PARAMETERS = (
    *(
        "criterion",
        "clusters",
        "cut",
        "open",
        "close",
        "horizon",
        "from",
        "classes",
        "move",
        "units",
    ),
    "risks",
    *CLASS_NAMES,
)
SHARED_PARAMETERS = ("study", *VIEW_PARAMETERS, "select")
"""These go along from one page to another."""

Value = TypeVar("Value")


def _ids(text: str) -> tuple[int, ...]:
    return tuple(int(node) for node in text.split(","))


def _moves(text: str) -> tuple[tuple[int, int], ...]:
    """Such as "12-3,14-2": cluster 12 into class 3, and cluster 14 into class 2."""
    pairs = (move.split("-") for move in text.split(","))
    return tuple((int(node), int(number)) for node, number in pairs)


def view_parameters(view: View) -> dict[str, str | None]:
    """The view as changes to a URL. None removes a parameter."""
    values = (
        view.criterion,
        "best" if view.best else view.clusters,
        view.cut,
        ",".join(map(str, view.opened)) or None,
        ",".join(map(str, view.closed)) or None,
        view.horizon,
        view.origin,
        view.classes or "none",
        ",".join(f"{node}-{number}" for node, number in view.moved) or None,
        ",".join(view.units) or None,
        view.risks,
        *(name or None for name in view.class_names[:MOST_CLASSES]),
    )
    return {k: None if v is None else str(v) for k, v in zip_longest(VIEW_PARAMETERS, values)}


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
    def _classes(self) -> int | Literal["auto"] | None:
        """Unless the URL says otherwise, a study opens with classes if it chose their number."""
        asked = self.parameters.get("classes", "auto")
        if asked == "auto":
            return "auto" if self.hierarchies.rule(self.get("criterion", str)).classes else None
        return None if asked == "none" else self.get("classes", int)

    @property
    def view(self) -> View:
        best = self.parameters.get("clusters") == "best"
        names = [self.parameters.get(name, "") for name in CLASS_NAMES]
        while names and not names[-1]:
            names.pop()
        return View(
            criterion=self.get("criterion", str),
            clusters=None if best else self.get("clusters", int),
            cut=self.get("cut", float),
            best=best,
            opened=self.get("open", _ids) or (),
            closed=self.get("close", _ids) or (),
            horizon=self.get("horizon", float),
            origin=self.get("from", float),
            classes=self._classes,
            moved=self.get("move", _moves) or (),
            class_names=tuple(names),
            units=self.units,
            risks=self.get("risks", str),
        )

    @property
    def units(self) -> tuple[str, ...]:
        return checked_units(filter(None, self.parameters.get("units", "").split(",")))

    @property
    def selection(self) -> tuple[int, ...] | None:
        """Selected cluster ids, the latest first. None where nothing has been chosen yet."""
        return () if self.parameters.get("select") == "none" else self.get("select", _ids)

    @cached_property
    def hierarchies(self) -> Hierarchies:
        return self.study.hierarchies()

    @cached_property
    def cut(self) -> StudyView:
        return settle(self.study, self.view)
