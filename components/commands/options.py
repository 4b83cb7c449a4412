"""Arguments that several commands share, above all the view."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from analytics.errors import UserError
from components.commands.output import note

if TYPE_CHECKING:
    from analytics.hierarchy.view import View
    from analytics.studies.store import Study
    from analytics.studies.views import StudyView


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


StudyArgument = Annotated[Path, Argument(metavar="STUDY", help="A folder made by `cutline fit`.")]
FormatOption = Annotated[
    Format,
    Option("--format", help="By default a table, or as --out ends. CSV and JSON are not rounded."),
]


def _view(name: str, metavar: str | None, text: str) -> Any:
    return Option(name, metavar=metavar, help=text, rich_help_panel="View")


def _ids(text: str, option: str) -> tuple[int, ...]:
    try:
        return tuple(int(node) for node in text.split(",") if node.strip())
    except ValueError:
        raise UserError(f"{option} takes cluster ids with commas between, such as 3,8.") from None


@dataclass(frozen=True)
class ViewOptions:
    cut: Annotated[float | None, _view("--cut", "SSR", "Cut at this SSR.")] = None
    clusters: Annotated[int | None, _view("--clusters", "K", "Cut into K clusters.")] = None
    best: Annotated[bool, _view("--best", None, "The most accurate cut, not the suggested.")] = (
        False
    )
    name: Annotated[str | None, _view("--view", "NAME", "A view saved with the study.")] = None
    criterion: Annotated[
        str | None,
        _view("--criterion", "NAME", "guided, martingale, logrank, or a split of your own."),
    ] = None
    classes: Annotated[str | None, _view("--classes", "N|auto", "Merge into risk classes.")] = None
    opened: Annotated[str, _view("--open", "IDS", "Split these clusters further.")] = ""
    closed: Annotated[str, _view("--close", "IDS", "Keep these nodes whole.")] = ""
    horizon: Annotated[float | None, _view("--horizon", "T", "Show risks at this time.")] = None
    units: Annotated[
        str | None, _view("--units", "UNITS", "Show thresholds in these, such as mmol/L,lb.")
    ] = None

    def view(self, study: "Study") -> "View":
        from analytics.hierarchy.view import View
        from analytics.studies.names import names_problem, read_names

        if sum(o is not None for o in (self.cut, self.clusters, self.name, self.best or None)) > 1:
            raise UserError("Give only one of --cut, --clusters, --best and --view.")
        if problem := names_problem(study):
            note(problem)
        view = View(clusters=self.clusters, cut=self.cut, best=self.best)
        if self.name is not None:
            view = read_names(study).view(self.name)
        if self.criterion and self.criterion != "auto":
            if view.criterion not in (None, self.criterion):
                raise UserError(f'The view "{self.name}" belongs to the {view.criterion} rule.')
            view = replace(view, criterion=self.criterion)
        if self.classes is not None:
            if not (self.classes.isdecimal() or self.classes == "auto"):
                raise UserError("--classes takes a number from 1 to 5, or auto.")
            classes = int(self.classes) if self.classes.isdecimal() else "auto"
            if classes != view.classes:
                view = replace(view, classes=classes, moved=(), class_names=())  # type: ignore[arg-type]
        if self.units is not None:
            view = replace(view, units=tuple(filter(None, self.units.split(","))))
        opened = _ids(self.opened, "--open")
        return replace(
            view,
            opened=view.opened + opened,
            closed=tuple(n for n in view.closed if n not in opened) + _ids(self.closed, "--close"),
            horizon=view.horizon if self.horizon is None else self.horizon,
        )

    def open(self, path: Path) -> "StudyView":
        from analytics.studies.store import Study
        from analytics.studies.views import settle

        study = Study.open(path)
        return settle(study, self.view(study))


def with_parameters(
    command: Callable[..., None], parameters: list[Parameter]
) -> Callable[..., None]:
    """Typer makes a command's options from its signature."""
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


def takes_view(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's `view: ViewOptions` parameter into the options that make one."""
    options = [
        Parameter(f.name, Parameter.KEYWORD_ONLY, default=f.default, annotation=f.type)
        for f in fields(ViewOptions)
    ]

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        view = ViewOptions(**{option.name: arguments.pop(option.name) for option in options})
        command(view=view, **arguments)

    parameters = [p for p in signature(command).parameters.values() if p.name != "view"] + options
    return with_parameters(with_options, parameters)
