"""`cutline report`, `cutline card` and `cutline sql`: a view, to take elsewhere."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from analytics.errors import UserError
from components.commands.destination import result_file
from components.commands.options import StudyArgument, ViewOptions, takes_view
from components.commands.output import note

_MANY = 5

ReportOut = Annotated[Path, typer.Option(metavar="FILE", help="Ends in .html, .docx or .pptx.")]
CardOut = Annotated[Path, typer.Option(metavar="FILE", help="Ends in .html or .pdf.")]
DisclosureOption = Annotated[
    bool, typer.Option("--disclosure", help="Redact counts up to 7, and round the rest to 5.")
]
TableOption = Annotated[
    str, typer.Option(metavar="NAME", help="The table of patients, or SCHEMA.TABLE.")
]
DialectOption = Annotated[
    Literal["sqlite", "duckdb", "postgres", "mysql", "tsql"],
    typer.Option(help="The database. The default also runs in SQLite and DuckDB."),
]


def _kind(out: Path, *kinds: str) -> str:
    """A slip such as `--out cohort.csv` must not overwrite the data."""
    kind = out.suffix.lower().removeprefix(".")
    if kind not in (*kinds, "htm"):
        raise UserError(f"Give --out a name that ends in one of .{', .'.join(kinds)}.")
    return kind


@takes_view
def report(
    study: StudyArgument, out: ReportOut, view: ViewOptions, disclosure: DisclosureOption = False
) -> None:
    """Write a web page, a Word manuscript or slides, which describe no small group of patients."""
    from components.report import render_report

    kind, opened = _kind(out, "html", "docx", "pptx"), view.open(study)
    content = render_report(opened, kind, disclosure=disclosure)
    with result_file(out) as file:
        file.write(content)
    if len(opened.grouping.groups) > _MANY and opened.by_class:
        note(f"It is about {len(opened.nodes):,} clusters. For risk classes, add --classes auto.")


@takes_view
def card(
    study: StudyArgument, out: CardOut, view: ViewOptions, disclosure: DisclosureOption = False
) -> None:
    """Write a one-page card that leads by hand to a patient's risk class."""
    from components.report import render_card

    content = render_card(view.open(study), _kind(out, "html", "pdf"), disclosure=disclosure)
    with result_file(out) as file:
        file.write(content)


@takes_view
def sql(
    study: StudyArgument,
    view: ViewOptions,
    table: TableOption = "patients",
    dialect: DialectOption = "postgres",
) -> None:
    """Print the clusters' rules as a SQL CASE on the original columns."""
    from components.text.sql import rules_text

    sys.stdout.buffer.write(rules_text(view.open(study), table, dialect).encode())
