"""`cutline predict`: the group and risk of each patient in a file."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument, ViewOptions, takes_view

if TYPE_CHECKING:
    import pandas as pd

DataArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="Patients, with the columns that the paths use.")
]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]


_ROWS_AT_ONCE = 10_000


def _parts(frame: "pd.DataFrame") -> Iterator["pd.DataFrame"]:
    """As text, a long list is many times the size of its frame."""
    return (frame[at : at + _ROWS_AT_ONCE] for at in range(0, len(frame) or 1, _ROWS_AT_ONCE))


def _print_json(frame: "pd.DataFrame") -> None:
    for index, part in enumerate(_parts(frame)):
        with_nulls = part.convert_dtypes(convert_integer=False)
        rows = json.dumps(with_nulls.to_dict("records"), allow_nan=False)[1:-1]
        print("," if index else "[", rows, sep="\n", end="")
    print("\n]")


def _print_csv(frame: "pd.DataFrame") -> None:
    from components.tables.spreadsheets import csv_text

    for index, text in enumerate(map(csv_text, _parts(frame))):
        sys.stdout.buffer.write((text.partition("\n")[2] if index else text).encode())


def _print_lines(frame: "pd.DataFrame") -> None:
    """One line a patient. Rich's tables take minutes on a whole cohort."""
    from components.text.numbers import percent

    shown = frame.drop(
        columns=["from", "horizon", "time_unit", "guessed", "study_data"], errors="ignore"
    )
    for name in shown.columns.intersection(["predicted_risk", "individual_risk"]):
        shown[name] = shown[name].astype("category").map(percent, na_action="ignore")
    shown = shown.astype(object).where(shown.notna(), "–")
    widths = (max(len(str(cell)) for cell in (name, *shown[name].unique())) for name in shown)
    line = "  ".join([*(f"{{!s:{width}}}" for width in list(widths)[:-1]), "{}"])
    print(line.format(*shown.columns))
    for part in _parts(shown):
        print("\n".join(line.format(*row) for row in part.itertuples(index=False)))


@takes_view
def predict(
    study: StudyArgument,
    data: DataArgument,
    view: ViewOptions,
    format: FormatOption = Format.TABLE,
    sheet: SheetOption = None,
    decimal: Annotated[
        Literal[".", ","] | None, typer.Option(help="The decimal mark, where it is in doubt.")
    ] = None,
) -> None:
    """Give each patient in a file their cluster or class, risks and path."""
    from analytics import answers
    from components.text.risks import risk_phrase

    cut = view.open(study)
    scored = answers.predict(cut, data, sheet, decimal)
    for note in scored.notes:
        output.note(note)
    if format is Format.JSON:
        _print_json(scored.frame)
    elif format is Format.CSV:
        _print_csv(scored.frame)
    else:
        output.note(f"{cut.study.title}: predicted {risk_phrase(cut)}.")
        _print_lines(scored.frame)
