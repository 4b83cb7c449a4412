"""Arguments that several commands share, above all the view."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from components.commands.output import note

if TYPE_CHECKING:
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


_KEYWORDS = {"name": "view", "opened": "open", "closed": "close"}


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
    origin: Annotated[
        float | None, _view("--from", "T", "With delayed entry, show risks from this time.")
    ] = None
    units: Annotated[
        str | None, _view("--units", "UNITS", "Show thresholds in these, such as mmol/L,lb.")
    ] = None

    def open(self, path: Path) -> "StudyView":
        from analytics.studies.store import Study
        from analytics.studies.view_options import open_view

        options = {_KEYWORDS.get(key, key): value for key, value in vars(self).items()}
        return open_view(Study.open(path), options, note)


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
