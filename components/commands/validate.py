"""`cutline validate`: a study's clusters on a second cohort."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from analytics.errors import UserError
from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    from analytics.comparison.external import Validation
    from analytics.intake.matching import Lacking
    from analytics.studies.views import StudyView

Text = str | None
Texts = list[str] | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="The second file")


def _print(found: "Validation", title: str) -> None:
    from components.tables import evidence as shared
    from components.tables import second_cohort as tables
    from components.text import evidence
    from components.text import second_cohort as words

    print(f"{title}, {found.standing} cut. {words.judged_sentence(found)}\n")
    print(found.verdict.headline)
    for finding in words.findings(found):
        print(f"- {finding.title} {finding.detail}")
    if found.standing == "exploratory":
        print(evidence.EXPLORATORY)
    groups = tables.groups_table(found)
    output.print_table(groups, numbers=groups.columns[1:].drop("Path", errors="ignore").tolist())
    print(words.differences_sentence(found))
    for table in (tables.cohorts_table(found), shared.models_table(found.accuracies)):
        output.print_table(table, numbers=table.columns[1:].tolist())
    print(evidence.brier_sentence(found.accuracies, found.accuracies.horizon, found.time_unit))
    print(*shared.model_notes(found.accuracies), sep="\n")
    print(f"Acting on it. {evidence.benefit_sentence(found)}")


def _with_refit(error: "Lacking", study: Path, cut: "StudyView") -> UserError:
    from analytics.apply.second_cohort import columns_behind

    without = ",".join(columns_behind(cut.study, error.variables))
    out = f"{study.resolve() if study.name in ('', '..') else study}-shared"
    command = shlex.join(["cutline", "refit", str(study), "--without", without, "--out", out])
    return UserError(f"{error} Match with --match, or refit with:\n{command}")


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
    entry: Annotated[Text, _option("COL", "Delayed entry, on the scale of --time.")] = None,
    time_as_age: Annotated[Text, _option("COL", "Count time as age, from this age.")] = None,
    time_unit: Annotated[Text, _option("UNIT", "days, weeks, months or years.")] = None,
    men: Annotated[Text, _option("COL=V", "The value that means men.")] = None,
    bands: Annotated[Texts, _option("COL=A B", "Where the study's bands begin in it.")] = None,
    match: Annotated[Texts, _option("A=B", "The study's column A is its B. Repeatable.")] = None,
    codes: Annotated[Path | None, _option("FILE", "Its dated ICD-10 codes.")] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep it with the study, for the report.")
    ] = False,
    update: Annotated[
        Text,
        typer.Option(metavar="NAME", help="Keep it, and save a view with risks updated to it."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Test a view on a second cohort: did its ranking, order and absolute risks carry over?"""
    flags = {k: v for k, v in locals().items() if k not in ("study", "view", "format")}
    from analytics import answers
    from analytics.intake.matching import Lacking

    cut = view.open(study)
    try:
        validation, answer = answers.validate(cut, **flags)
    except Lacking as error:
        raise _with_refit(error, study, cut) from None
    for note in answer.notes:
        output.note(note)
    if format is Format.JSON:
        output.print_json(answer.record)
    elif format is Format.CSV:
        output.print_csv(answer.frame)
    else:
        _print(validation, cut.study.title)
