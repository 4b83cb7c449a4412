"""`cutline kmeans`: whether there are natural clusters, and what k-means makes of the patients."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analytics.errors import UserError
from components.commands import output
from components.commands.options import Format, FormatOption, StudyArgument

if TYPE_CHECKING:
    import pandas as pd

    from analytics.apply.kmeans import Assigned
    from analytics.kmeans.model import Clustering, Solution
    from analytics.kmeans.ward import Ward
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


def _marked(study: "Study", frame: "pd.DataFrame") -> "pd.DataFrame":
    return frame.assign(study_data="simulated") if study.spec.simulated else frame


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


def _second_opinion(study: "Study") -> "Ward":
    from analytics.studies.kmeans import add_ward, read_ward

    with output.progress_bar() as progress:
        return read_ward(study) or add_ward(study, progress)


def _describe(study: "Study", k: int | None, with_ward: bool, format: Format) -> None:
    from analytics.studies.kmeans import read_kmeans
    from components.tables import kmeans as tables
    from components.text.kmeans import ward_reading

    found = read_kmeans(study).required()
    solution, measures = found.solution(k), tables.measures_frame(found)
    ward = _second_opinion(study) if with_ward else None
    if ward:
        measures["ward_adjusted_rand"] = [each.adjusted_rand for each in ward.agreements]
        measures["ward_same_cluster"] = [each.same_cluster for each in ward.agreements]
        measures["ward_patients"] = ward.patients
    for note in found.notes:
        output.note(note)
    if format is Format.JSON:
        record = tables.kmeans_record(found, solution) | {"measures": tables.records(measures)}
        output.print_json({"simulated": study.spec.simulated, **record})
    elif format is Format.CSV:
        measures["distinct_clusters"] = found.verdict.distinct_clusters
        output.print_csv(_marked(study, measures))
    else:
        _print_summary(study, found, solution)
        if ward:
            print(f"\n{ward_reading(found, ward, solution.k)}")


def _print_assigned(study: "Study", assigned: "Assigned", format: Format) -> None:
    from components.tables import kmeans as tables
    from components.text.kmeans import moves_reading

    moves = assigned.moves()
    for note in filter(None, (*assigned.notes, moves_reading(moves, assigned.moves(True)))):
        output.note(note)
    if format is Format.JSON:
        output.print_json(tables.records(_marked(study, assigned.frame())))
    elif format is Format.CSV:
        output.print_csv(_marked(study, assigned.frame()))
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
    from analytics.studies.store import Study

    if (assign is None and (centres or sheet)) or (z_scores and centres is None):
        raise UserError("--centres and --sheet go with --assign, and --z-scores with --centres.")
    if (assign and ward) or (centres and k is not None):
        raise UserError("--ward cannot go with --assign, nor --k with --centres.")
    opened = Study.open(study)
    if assign is None:
        _describe(opened, k, ward, format)
        return
    from analytics.apply.kmeans import assign_table, read_centres
    from analytics.intake.formats import read_table

    own = read_centres(opened, read_table(centres), z_scores) if centres else None
    _print_assigned(opened, assign_table(opened, read_table(assign, sheet=sheet), k, own), format)


def register(cli: typer.Typer) -> None:
    cli.command()(kmeans)
