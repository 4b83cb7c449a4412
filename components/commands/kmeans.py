"""`cutline kmeans`: whether there are natural clusters, and what k-means makes of the patients."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from components.commands import output
from components.commands.options import Format, Text, option

if TYPE_CHECKING:
    from analytics.apply.kmeans import Assigned
    from analytics.kmeans.model import Clustering
    from analytics.kmeans.ward import Ward
    from analytics.studies.store import Study


def _print_summary(title: str, found: "Clustering", k: int | None, ward: "Ward | None") -> None:
    from components.tables import kmeans as tables
    from components.text import kmeans as words
    from components.text.risks import deaths_note

    measures, solution = found.measures, found.solution(k)
    print(f"{title}: {words.verdict_text(found)}\n{words.valley_reading(found)}")
    output.print_table(tables.measures_table(found))
    print(f"Silhouette: {words.silhouette_reading(found)}\nGap: {words.gap_reading(found)}")
    print(
        f"Hopkins: {measures.hopkins:.2f}, against {measures.hopkins_one_cloud:.2f} in one cloud."
    )
    print(f"\nWith k = {solution.k}: {words.solution_reading(found, solution)}")
    output.print_table(tables.clusters_table(found, solution))
    print(words.table_footnote(found, solution), end="\n\n")
    for accuracy in found.accuracy:
        print(words.accuracy_reading(found, accuracy, solution.k), deaths_note(accuracy))
    output.print_table(tables.accuracy_table(found))
    print(words.accuracy_footnote(found), *words.accuracy_notes(found), sep="\n")
    if ward:
        print(f"\n{words.ward_reading(found, ward, solution.k)}")


def _print_assigned(title: str, assigned: "Assigned") -> None:
    from components.tables import kmeans as tables

    print(f"In the clusters of {title}. For each patient's, use --format csv.")
    output.print_table(tables.assigned_table(assigned))
    if (moves := assigned.moves()).any():
        output.print_table(tables.cross_table_text(moves, "In the study", "Now", assigned.names))


def kmeans(
    study: "Study",
    k: Annotated[
        int | None, option("K", "The number of clusters to describe.", "--k", "--clusters")
    ] = None,
    ward: Annotated[bool, option(None, "Add Ward's method as a second opinion.", "--ward")] = False,
    assign: Annotated[
        Path | None, option("DATA", "Give each patient of this file a cluster.")
    ] = None,
    centres: Annotated[
        Path | None, option("FILE", "With --assign: your own centres, a row for each cluster.")
    ] = None,
    z_scores: Annotated[bool, option(None, "The centres are z-scores.", "--z-scores")] = False,
    sheet: Annotated[Text, option("NAME", "The sheet of the workbook to assign.")] = None,
    format: Format = None,
) -> None:
    """Say whether the patients form distinct clusters, or put another file's into them."""
    from analytics import answers
    from analytics.studies.kmeans import read_kmeans
    from components.text.kmeans import moves_reading, verdict_text

    with output.progress_bar() as progress:
        answer = answers.kmeans(study, k, ward, assign, centres, z_scores, sheet, progress)
    found = answer.found
    if assign:
        moved = moves_reading(found.moves(), found.moves(True))
        answer = replace(answer, notes=(*answer.notes, *filter(None, [moved])))
        output.show(answer, format, lambda: _print_assigned(study.title, found))
    else:
        clustering = read_kmeans(study).required()
        record = {"verdict": verdict_text(clustering)} | answer.record
        answer = replace(answer, record=record, notes=clustering.notes)
        output.show(answer, format, lambda: _print_summary(study.title, clustering, k, found))
