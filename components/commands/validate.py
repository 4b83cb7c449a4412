"""`cutline validate`: a study's clusters on a second cohort."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from components.commands import output
from components.commands.compare import print_models
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    from analytics.comparison.external import Validation

Text = str | None
Texts = list[str] | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The second file")


def _print(validation: "Validation", title: str) -> None:
    from components.tables.evidence import calibration_table
    from components.text.evidence import second_cohort_sentence

    print(f"{title}, {validation.standing} cut. {second_cohort_sentence(validation)}\n")
    print_models(validation)
    table = calibration_table(validation.calibration)
    output.print_table(table, numbers=table.columns[2:].tolist())


@takes_view
def validate(
    study: StudyArgument,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A second cohort, with outcomes.")],
    view: ViewOptions,
    spec: Annotated[Path | None, _option("FILE", "A spec for it; else the study's own.")] = None,
    time: Annotated[Text, _option("COL", "Length of follow-up.")] = None,
    event: Annotated[Text, _option("COL", "Whether the event happened.")] = None,
    event_value: Annotated[Texts, _option("V", "The value that is the event.")] = None,
    competing_value: Annotated[Texts, _option("V", "The value of a competing event.")] = None,
    competing_event: Annotated[Text, _option("COL", "Marks competing events.")] = None,
    time_unit: Annotated[Text, _option("UNIT", "days, weeks, months or years.")] = None,
    men: Annotated[Text, _option("COL=V", "The value that means men.")] = None,
    match: Annotated[Texts, _option("A=B", "The study's column A is its B. Repeatable.")] = None,
    codes: Annotated[Path | None, _option("FILE", "Its dated ICD-10 codes.")] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Apply the clusters at a cut to a second cohort: concordance, calibration and curves there."""
    flags = {k: v for k, v in locals().items() if k not in ("study", "view", "format")}
    from analytics import answers

    cut = view.open(study)
    validation, answer = answers.validate(cut, **flags)
    for note in answer.notes:
        output.note(note)
    if format is Format.JSON:
        output.print_json(answer.record)
    elif format is Format.CSV:
        output.print_csv(answer.frame)
    else:
        _print(validation, cut.study.title)


def register(cli: typer.Typer) -> None:
    cli.command()(validate)
