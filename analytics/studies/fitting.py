"""A whole fit: from a file or a frame to a stored study with its stages."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from analytics.cohort.model import AGE
from analytics.cohort.parts import judged_by_folds
from analytics.errors import UserError, unknown_name
from analytics.intake.assembly import Assembly
from analytics.intake.decisions import CROSS_VALIDATED, Reason, flow_sentences
from analytics.studies.creation import assemble_table, writing_study
from analytics.studies.inputs import Data, SpecSource, as_spec, as_table, code_table
from analytics.studies.options import given_options, with_options
from analytics.studies.replacing import drafting
from analytics.studies.stages import STAGES, Grown, import_ahead, running
from analytics.studies.store import MANIFEST, Study
from analytics.wording import counted, listed
from analytics.work import Progress, quiet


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


def _is_large(data: Data) -> bool:
    with suppress(OSError, ValueError):  # Reading it will say what is wrong.
        return isinstance(data, str | Path) and Path(data).stat().st_size > 5e6
    return False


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
    grown: Grown | None = None,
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
    with ExitStack() as stack:
        if _is_large(data):
            stack.enter_context(ThreadPoolExecutor(1)).submit(import_ahead, stages[0])
        with drafting(out, note) as draft:
            table = as_table(data, given.get("sheet") or base.sheet)
            whole = with_options(base, given, table.columns)
            assembly = assemble_table(table, whole, code_table(codes, whole, folder))
            del table  # The stages need the memory.
            for text, doubtful in _decisions(assembly):
                (note if doubtful else tell)(text)
            with writing_study(draft, name or _title(place), whole, assembly) as study:
                work = running(study, assembly.cohort, stages, progress, scheduler, grown)
                run = stack.enter_context(work)
                run(study, stages[:drafted])
        study = Study(place)
        study.hold_to_cohort()  # Another fit may now replace it.
        run(study, stages[drafted:])
    return Study(place)
