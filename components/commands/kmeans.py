"""`cutline kmeans`: whether there are natural clusters, and what k-means makes of the patients."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument

if TYPE_CHECKING:
    import pandas as pd

    from analytics.apply.kmeans import Assigned
    from analytics.kmeans.model import Clustering, Solution
    from analytics.studies.store import Study


def _option(metavar: str | None, text: str, *names: str) -> object:
    return typer.Option(*names, metavar=metavar, help=text)


K = Annotated[int | None, _option("K", "The number of clusters to describe.", "--k", "--clusters")]
WardOption = Annotated[bool, _option(None, "Add Ward's method as a second opinion.", "--ward")]
Assign = Annotated[Path | None, _option("DATA", "Give each patient of this file a cluster.")]
CentresOption = Annotated[
    Path | None, _option("FILE", "With --assign: your own centres, a row for each cluster.")
]
ZScores = Annotated[bool, _option(None, "The centres are z-scores.", "--z-scores")]
Sheet = Annotated[str | None, _option("NAME", "The sheet of the workbook to assign.")]


def _print_table(frame: "pd.DataFrame") -> None:
    output.print_table(frame, numbers=frame.columns[1:].tolist())


def _print_summary(study: "Study", found: "Clustering", solution: "Solution") -> None:
    from components.tables import kmeans as tables
    from components.text import kmeans as words
    from components.text.risks import deaths_note

    measures = found.measures
    print(f"{study.title}: {words.verdict_text(found)}\n{words.valley_reading(found)}")
    _print_table(tables.measures_table(found))
    print(f"Silhouette: {words.silhouette_reading(found)}\nGap: {words.gap_reading(found)}")
    print(
        f"Hopkins: {measures.hopkins:.2f}, against {measures.hopkins_one_cloud:.2f} in one cloud."
    )
    print(f"\nWith k = {solution.k}: {words.solution_reading(found, solution)}")
    _print_table(tables.clusters_table(found, solution))
    print(words.table_footnote(found, solution), end="\n\n")
    for accuracy in found.accuracy:
        print(words.accuracy_reading(found, accuracy, solution.k), deaths_note(accuracy))
    _print_table(tables.accuracy_table(found))
    print(words.accuracy_footnote(found), *words.accuracy_notes(found), sep="\n")


def _describe(study: "Study", k: int | None, with_ward: bool, format: Format) -> None:
    from analytics import answers
    from analytics.studies.kmeans import read_kmeans
    from components.text.kmeans import verdict_text, ward_reading

    with output.progress_bar() as progress:
        ward, answer = answers.kmeans(study, k, with_ward, progress)
    found = read_kmeans(study).required()
    for note in answer.notes:
        output.note(note)
    if format is Format.JSON:
        output.print_json({"verdict": verdict_text(found)} | answer.record)
    elif format is Format.CSV:
        output.print_csv(answer.frame)
    else:
        _print_summary(study, found, solution := found.solution(k))
        if ward:
            print(f"\n{ward_reading(found, ward, solution.k)}")


def _print_assigned(
    study: "Study", assigned: "Assigned", frame: "pd.DataFrame", format: Format
) -> None:
    from analytics.kmeans.records import records
    from components.tables import kmeans as tables
    from components.text.kmeans import moves_reading

    moves = assigned.moves()
    for note in filter(None, (*assigned.notes, moves_reading(moves, assigned.moves(True)))):
        output.note(note)
    if format is Format.JSON:
        output.print_json(records(frame))
    elif format is Format.CSV:
        output.print_csv(frame)
    else:
        print(f"In the clusters of {study.title}. For each patient's, use --format csv.")
        _print_table(tables.assigned_table(assigned))
        if moves.any():
            _print_table(tables.cross_table_text(moves, "In the study", "Now", assigned.names))


def kmeans(
    study: StudyArgument,
    k: K = None,
    ward: WardOption = False,
    assign: Assign = None,
    centres: CentresOption = None,
    z_scores: ZScores = False,
    sheet: Sheet = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say whether the patients form distinct clusters, or put another file's into them."""
    from analytics import answers
    from analytics.studies.store import Study

    answers.check_kmeans_options(
        k=k, ward=ward, assign=assign, centres=centres, z_scores=z_scores, sheet=sheet
    )
    opened = Study.open(study)
    if assign is None:
        _describe(opened, k, ward, format)
    else:
        assigned, frame = answers.assign(opened, assign, k, centres, z_scores, sheet)
        _print_assigned(opened, assigned, frame, format)
