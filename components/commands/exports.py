"""`cutline report`, `cutline card` and `cutline sql`: a view, to take elsewhere."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from analytics.errors import UserError
from components.commands.destination import result_file
from components.commands.options import option
from components.commands.output import note, progress_bar

if TYPE_CHECKING:
    from analytics.studies.views import StudyView

_MANY = 5

Disclosure = Annotated[
    bool, option(None, "Redact counts up to 7, and round the rest to 5.", "--disclosure")
]


def _kind(out: Path, *kinds: str) -> str:
    """A slip such as `--out cohort.csv` must not overwrite the data."""
    kind = out.suffix.lower().removeprefix(".")
    if kind not in (*kinds, "htm"):
        raise UserError(f"Give --out a name that ends in one of .{', .'.join(kinds)}.")
    return kind


def report(
    cut: "StudyView",
    out: Annotated[Path, option("FILE", "Ends in .html, .docx or .pptx.")],
    disclosure: Disclosure = False,
) -> None:
    """Write a web page, a Word manuscript or slides, which describe no small group of patients."""
    with progress_bar("Writing the report"):
        from components.report import render_report

        content = render_report(cut, _kind(out, "html", "docx", "pptx"), disclosure=disclosure)
    with result_file(out) as file:
        file.write(content)
    if len(cut.grouping.groups) > _MANY and cut.by_class:
        note(f"It is about {len(cut.nodes):,} clusters. For risk classes, add --classes auto.")


def card(
    cut: "StudyView",
    out: Annotated[Path, option("FILE", "Ends in .html or .pdf.")],
    disclosure: Disclosure = False,
) -> None:
    """Write a one-page card that leads by hand to a patient's risk class."""
    with progress_bar("Drawing the card"):
        from components.report import render_card

        content = render_card(cut, _kind(out, "html", "pdf"), disclosure=disclosure)
    with result_file(out) as file:
        file.write(content)


def sql(
    cut: "StudyView",
    table: Annotated[str, option("NAME", "The table of patients, or SCHEMA.TABLE.")] = "patients",
    dialect: Annotated[
        Literal["sqlite", "duckdb", "postgres", "mysql", "tsql"],
        option(None, "The database. The default also runs in SQLite and DuckDB."),
    ] = "postgres",
) -> None:
    """Print the clusters' rules as a SQL CASE on the original columns."""
    from components.text.sql import rules_text

    sys.stdout.buffer.write(rules_text(cut, table, dialect).encode())
