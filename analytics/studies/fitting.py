"""A whole fit: from a file or a frame to a stored study with its stages."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from analytics.errors import UserError, unknown_name
from analytics.intake.assembly import Assembly
from analytics.intake.formats import Table, read_table
from analytics.studies.creation import checked, write_study
from analytics.studies.replacing import drafting
from analytics.studies.spec import Spec
from analytics.studies.stages import STAGES, run_stages
from analytics.studies.store import MANIFEST, Study
from analytics.work import Progress, quiet

Data: TypeAlias = Path | str | pd.DataFrame


def as_table(data: Data, sheet: str | None = None) -> Table:
    return Table(data) if isinstance(data, pd.DataFrame) else read_table(Path(data), sheet=sheet)


def _codes(given: Data | None, spec: Spec, folder: Path) -> Table | None:
    """The table of diagnosis codes: the one given, else the file that the spec names."""
    if given is not None:
        return as_table(given)
    files = {table.file for each in spec.outcomes for table in each.code_tables if table.file}
    if len(files) > 1:
        raise UserError("All outcomes must take their diagnosis codes from one file.")
    return read_table(folder / files.pop()) if files else None


def fit_study(
    data: Data,
    out: Path,
    spec: Spec,
    *,
    name: str | None = None,
    only: str | None = None,
    codes: Data | None = None,
    spec_folder: Path = Path(),
    scheduler: str | None = None,
    complete_spec: Callable[[Spec, Sequence[str]], Spec] = lambda spec, columns: spec,
    on_cohort: Callable[[Assembly], None] = lambda assembly: None,
    note: Callable[[str], None] = warnings.warn,
    progress: Progress = quiet,
) -> Study:
    """Make or replace the study at `out`. Files that the spec names are found from `spec_folder`.

    `complete_spec` adds the settings that can be understood only once the columns are known.
    `on_cohort` hears what was decided about the data, before the stages run, and `note` what of an
    earlier study no longer applies.
    """
    if only and only not in STAGES:
        raise unknown_name("stage", only, STAGES)
    stages = (only,) if only else STAGES
    # An earlier study stays until its successor is whole. A new one appears with its first stage.
    drafted = len(stages) if (out / MANIFEST).exists() else 1
    place = out.resolve()
    with drafting(out, note) as draft:
        table = as_table(data, spec.sheet)
        spec = complete_spec(spec, table.columns)
        assembly = checked(table, spec, _codes(codes, spec, spec_folder))
        del table  # The stages need the memory.
        on_cohort(assembly)
        study = write_study(draft, name or place.name, spec, assembly)
        del assembly
        run_stages(study, stages[:drafted], progress, scheduler)
    study = Study(place)
    if stages[drafted:]:
        run_stages(study, stages[drafted:], progress, scheduler)
    return study
