"""`cutline predict`: the cluster and risk of each patient in a file."""

from dataclasses import replace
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


def _print_lines(frame: "pd.DataFrame") -> None:
    """One line a patient. Rich's tables take minutes on a whole cohort."""
    from components.text.numbers import percent

    shown = frame.drop(columns=["horizon", "time_unit"], errors="ignore").assign(
        predicted_risk=frame["predicted_risk"].astype("category").map(percent),
        guessed=frame["guessed"].map({True: "yes", False: ""}),
    )
    columns = [[name, *map(str, shown[name].tolist())] for name in shown.columns]
    line = "  ".join([*(f"{{:{max(map(len, cells))}}}" for cells in columns[:-1]), "{}"])
    print("\n".join(map(line.format, *columns)))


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
    """Give each patient in a file their cluster, predicted risk and path."""
    from analytics.apply.scoring import score_table
    from analytics.intake.formats import read_table
    from components.text.risks import risk_phrase

    cut = view.open(study)
    opened = cut.study
    table = read_table(data, sheet=sheet)
    scored = score_table(cut, replace(table, decimal=decimal or table.decimal))
    for note in scored.notes:
        output.note(note)
    frame = scored.frame.assign(study_data="simulated") if opened.spec.simulated else scored.frame
    if format is Format.JSON:
        output.print_json(frame.to_dict("records"))
    elif format is Format.CSV:
        output.print_csv(frame)
    else:
        output.note(f"{opened.title}: predicted {risk_phrase(cut)}.")
        _print_lines(scored.frame)


def register(cli: typer.Typer) -> None:
    cli.command()(predict)
