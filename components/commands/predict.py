"""`cutline predict`: the group and risk of each patient in a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument

from components.commands import output
from components.commands.options import Format, Text, option

if TYPE_CHECKING:
    import pandas as pd

    from analytics.studies.views import StudyView


def _print_lines(cut: "StudyView", frame: "pd.DataFrame") -> None:
    """One line a patient. Rich's tables take minutes on a whole cohort."""
    from components.text.numbers import percent
    from components.text.risks import risk_phrase

    output.note(f"{cut.study.title}: predicted {risk_phrase(cut)}.")
    shown = frame.drop(
        columns=["from", "horizon", "time_unit", "guessed", "study_data"], errors="ignore"
    )
    for name in shown.columns.intersection(["predicted_risk", "individual_risk"]):
        shown[name] = shown[name].astype("category").map(percent, na_action="ignore")
    shown = shown.astype(object).where(shown.notna(), "–")
    widths = (max(map(len, map(str, (name, *shown[name].unique())))) for name in shown.columns[:-1])
    line = "  ".join([*(f"{{!s:{width}}}" for width in widths), "{}"])
    print(line.format(*shown.columns))
    for part in output.in_parts(shown):
        print("\n".join(line.format(*row) for row in part.itertuples(index=False)))


def predict(
    cut: "StudyView",
    data: Annotated[
        Path, Argument(metavar="DATA", help="Patients, with the columns that the paths use.")
    ],
    format: Format = None,
    sheet: Annotated[Text, option("NAME", "The sheet of a workbook.")] = None,
    decimal: Annotated[
        Literal[".", ","] | None, option(None, "The decimal mark, where it is in doubt.")
    ] = None,
) -> None:
    """Give each patient in a file their cluster or class, risks and path."""
    from analytics import answers

    with output.progress_bar(answers.SCORING):
        answer = answers.predict(cut, data, sheet, decimal)
    output.show(answer, format, lambda: _print_lines(cut, answer.frame))
