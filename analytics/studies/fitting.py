"""A whole fit: from a file or a frame to a stored study with its stages."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from analytics.cohort.model import AGE
from analytics.cohort.parts import judged_by_folds
from analytics.errors import UserError, unknown_name
from analytics.intake.assembly import Assembly
from analytics.intake.decisions import CROSS_VALIDATED, Reason, flow_sentences
from analytics.intake.formats import Table, read_table
from analytics.studies.creation import assemble_table, write_study
from analytics.studies.options import given_options, plain, with_options
from analytics.studies.replacing import drafting
from analytics.studies.spec import Spec, make_spec, read_spec
from analytics.studies.stages import STAGES, run_stages
from analytics.studies.store import MANIFEST, Study
from analytics.wording import counted, listed
from analytics.work import Progress, quiet

Data: TypeAlias = os.PathLike[str] | str | pd.DataFrame
SpecSource: TypeAlias = os.PathLike[str] | str | Mapping[str, Any] | Spec


def as_table(data: Data, sheet: str | None = None) -> Table:
    if isinstance(data, pd.DataFrame):
        return Table(data)
    if not isinstance(data, str | os.PathLike):
        raise UserError(f"Give a pandas DataFrame or a file's path, not a {type(data).__name__}.")
    return read_table(Path(data), sheet=sheet)


def as_spec(spec: SpecSource | None) -> tuple[Spec, Path]:
    """With the folder from which the files that it names are found."""
    if isinstance(spec, str | os.PathLike):
        return read_spec(Path(spec)), Path(spec).parent
    return spec if isinstance(spec, Spec) else make_spec(plain(spec or {})), Path()


def code_table(given: Data | None, spec: Spec, folder: Path) -> Table | None:
    """The table of diagnosis codes: the one given, else the file that the spec names."""
    if given is not None:
        return as_table(given)
    files = {table.file for each in spec.outcomes for table in each.code_tables if table.file}
    if len(files) > 1:
        raise UserError("All outcomes must take their diagnosis codes from one file.")
    return read_table(folder / files.pop()) if files else None


def _decisions(assembly: Assembly) -> Iterator[tuple[str, bool]]:
    """What was decided, so that a wrong guess is seen, and whether each is in doubt."""
    cohort = assembly.cohort
    unit = "years of age" if cohort.time_unit == AGE else cohort.time_unit
    yield from ((text, False) for text in flow_sentences(assembly.flow))
    size = (
        f"{counted(len(cohort), 'patient')}, {counted(int(cohort.outcome.event.sum()), 'event')} "
        f"({cohort.outcome.name}), {int(cohort.held_out.sum()):,} held out. "
        f"Time is in {unit or 'an unknown unit: give it with --time-unit'}."
    )
    yield size, False
    yield from [(CROSS_VALIDATED, False)] * judged_by_folds(cohort)
    yield f"Risk factors: {listed((factor.title for factor in cohort.factors), 50)}.", False
    for each in assembly.left_out:
        if each.reason not in (Reason.OUTCOME, Reason.CHOICE):
            undo = " Use it anyway with --include." if each.reason is Reason.LEAK else ""
            yield f'Not a risk factor: "{each.column}" {each.why}.{undo}', bool(undo)
    if assembly.not_available:
        absent = "; ".join(each.label for each in assembly.not_available)
        yield f"Not available from this file's columns: {absent}.", False
    yield from ((str(each), True) for each in (*assembly.notes, *assembly.open_questions))


def _title(place: Path) -> str:
    """A refit keeps the study's."""
    with suppress(UserError):
        return Study(place).name
    return place.name


def fit_study(
    data: Data,
    out: Path,
    spec: SpecSource | None = None,
    *,
    name: str | None = None,
    only: str | None = None,
    codes: Data | None = None,
    scheduler: str | None = None,
    tell: Callable[[str], None] = lambda decision: None,
    note: Callable[[str], None] = warnings.warn,
    progress: Progress = quiet,
    **options: Any,
) -> Study:
    """Make or replace the study at `out`. `options` overrule the `spec`.

    `tell` hears what was decided about the data, before the stages run. `note` hears what is in
    doubt, and what of an earlier study no longer applies.
    """
    if only and only not in STAGES:
        raise unknown_name("stage", only, STAGES)
    given, (base, folder) = given_options(options, spec is not None), as_spec(spec)
    stages = (only,) if only else STAGES
    # An earlier study stays until its successor is whole. A new one appears with its first stage.
    drafted = len(stages) if (out / MANIFEST).exists() else 1
    place = out.resolve()
    with drafting(out, note) as draft:
        table = as_table(data, given.get("sheet") or base.sheet)
        whole = with_options(base, given, table.columns)
        assembly = assemble_table(table, whole, code_table(codes, whole, folder))
        del table  # The stages need the memory.
        for text, doubtful in _decisions(assembly):
            (note if doubtful else tell)(text)
        study = write_study(draft, name or _title(place), whole, assembly)
        del assembly
        run_stages(study, stages[:drafted], progress, scheduler)
    study = Study(place)
    if stages[drafted:]:
        run_stages(study, stages[drafted:], progress, scheduler)
    return study
