"""`cutline report` and `cutline sql`: a view, to take elsewhere."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from analytics.errors import UserError
from components.commands.destination import result_file
from components.commands.options import StudyArgument, ViewOptions, takes_view

OutOption = Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write the report.")]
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


@takes_view
def report(
    study: StudyArgument, out: OutOption, view: ViewOptions, disclosure: DisclosureOption = False
) -> None:
    """Write one HTML file that opens offline and describes no small group of patients."""
    from components.report import render_report

    # A slip such as `--out cohort.csv` must not overwrite the data.
    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError("The report is a web page: give --out a name that ends in .html.")
    page = render_report(view.open(study), disclosure=disclosure)
    with result_file(out) as file:
        file.write(page.encode())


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


def register(cli: typer.Typer) -> None:
    cli.command()(report)
    cli.command()(sql)
