"""`cutline validate`: a study's clusters on a second cohort."""

import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analytics.errors import UserError
from components.commands import output
from components.commands.compare import print_models
from components.commands.options import Format, Text, Texts, option

if TYPE_CHECKING:
    from analytics.comparison.external import Validation
    from analytics.studies.views import StudyView

_option = partial(option, panel="The second file")


def _print(found: "Validation", title: str) -> None:
    from components.tables import second_cohort as tables
    from components.tables.evidence import calibration_table
    from components.text import evidence
    from components.text import second_cohort as words

    print(f"{title}, {found.standing} cut. {words.judged_sentence(found)}\n")
    print(found.verdict.headline)
    for finding in words.findings(found):
        print(f"- {finding.title} {finding.detail}")
    if found.standing == "exploratory":
        print(evidence.EXPLORATORY)
    output.print_table(calibration_table(found, ratios=True), words=["Path"])
    print(words.differences_sentence(found))
    output.print_table(tables.cohorts_table(found))
    print_models(found)
    print(f"Acting on it. {evidence.benefit_sentence(found)}")


def validate(
    cut: "StudyView",
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A second cohort, with outcomes.")],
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
        bool, option(None, "Keep it with the study, for the report.", "--keep")
    ] = False,
    update: Annotated[
        Text, option("NAME", "Keep it, and save a view with risks updated to it.")
    ] = None,
    format: Format = None,
) -> None:
    """Test a view on a second cohort: did its ranking, order and absolute risks carry over?"""
    flags = {key: value for key, value in locals().items() if key != "format"}
    from analytics import answers
    from analytics.apply.second_cohort import columns_behind
    from analytics.intake.matching import Lacking

    try:
        with output.progress_bar(answers.VALIDATING):
            answer = answers.validate(**flags)
    except Lacking as error:
        path, without = cut.study.path, ",".join(columns_behind(cut.study, error.variables))
        refit = shlex.join([str(path), "--without", without, "--out", f"{path}-shared"])
        raise UserError(
            f"{error} Match with --match, or refit with:\ncutline refit {refit}"
        ) from None
    output.show(answer, format, lambda: _print(answer.found, cut.study.title))
