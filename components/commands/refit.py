"""`cutline refit`: a study again, without some of its columns."""

from pathlib import Path
from typing import Annotated

import typer

from analytics.errors import UserError
from components.commands import output


def refit(
    earlier: Annotated[Path, typer.Argument(metavar="STUDY", help="It is left as it is.")],
    without: Annotated[list[str], typer.Option(metavar="A,B", help="The columns to leave out.")],
    out: Annotated[Path, typer.Option(metavar="STUDY", help="The folder to make or replace.")],
) -> None:
    """Fit a study's patients again without some columns, such as those a second cohort lacks."""
    from analytics.studies.narrowing import write_narrowed
    from analytics.studies.options import split_names
    from analytics.studies.replacing import drafting
    from analytics.studies.stages import STAGES, run_stages
    from analytics.studies.store import Study

    study = Study.open(earlier)
    if out.resolve() == study.path:
        raise UserError("Give --out another folder: the columns would be lost from this study.")
    columns = split_names(without, study.intake().recipe.sources)
    stages = [stage for stage in STAGES if study.has(stage)] or STAGES
    with output.progress_bar() as progress, drafting(out, output.note) as draft:
        run_stages(write_narrowed(study, columns, draft, out.resolve().name), stages, progress)
    output.note(f'Saved the study. Open it with: cutline serve "{out}"')
