"""Arguments that several commands share, above all the study and its view."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from components.commands.output import note

if TYPE_CHECKING:
    from analytics.studies.store import Study
    from analytics.studies.views import StudyView

Text = str | None
Texts = list[str] | None
StudyArgument = Annotated[Path, Argument(metavar="STUDY", help="A folder made by `cutline fit`.")]
Format = Annotated[
    Literal["table", "csv", "json"] | None,
    Option("--format", help="By default a table, or as --out ends. CSV and JSON are not rounded."),
]


def option(metavar: str | None, text: str, *names: str, panel: str | None = None) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


_view = partial(option, panel="View")


def open_study(study: StudyArgument) -> "Study":
    from analytics.studies.store import Study

    return Study.open(study)


def open_cut(
    study: StudyArgument,
    cut: Annotated[float | None, _view("SSR", "Cut at this SSR.")] = None,
    clusters: Annotated[int | None, _view("K", "Cut into K clusters.")] = None,
    best: Annotated[
        bool, _view(None, "The most accurate cut, not the suggested.", "--best")
    ] = False,
    view: Annotated[Text, _view("NAME", "A view saved with the study.")] = None,
    criterion: Annotated[
        Text, _view("NAME", "guided, martingale, logrank, or a split of your own.")
    ] = None,
    classes: Annotated[Text, _view("N|auto", "Merge into risk classes.")] = None,
    open: Annotated[Text, _view("IDS", "Split these clusters further.")] = None,
    close: Annotated[Text, _view("IDS", "Keep these nodes whole.")] = None,
    horizon: Annotated[float | None, _view("T", "Show risks at this time.")] = None,
    origin: Annotated[
        float | None, _view("T", "With delayed entry, show risks from this time.", "--from")
    ] = None,
    units: Annotated[Text, _view("UNITS", "Show thresholds in these, such as mmol/L,lb.")] = None,
) -> "StudyView":
    flags = dict(locals())
    from analytics.studies.view_options import open_view

    return open_view(open_study(flags.pop("study")), flags, note)
