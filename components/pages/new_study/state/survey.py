"""For the form: what Cutline makes of a table before anything is stored."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from analytics.cohort.model import Kind, RiskFactor
from analytics.errors import UserError
from analytics.intake.assembly import read_follow_ups
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import LeftOut, Reason, Suspicion
from analytics.intake.flow import choose_held_out, select_patients
from analytics.intake.formats.parquet import write_parquet
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells, heading_of
from analytics.intake.reading.columns import FEW_VALUES, guess_source, unlikely, unusable
from analytics.intake.reading.dates import looks_like_dates
from analytics.intake.reading.ids import id_column, stored_id
from analytics.intake.reading.proposal import propose_outcome
from analytics.intake.reading.table import Table
from analytics.intake.screening import screen_leaks
from analytics.studies.inputs import named_for
from analytics.studies.spec import Spec


@dataclass(frozen=True)
class ColumnGuess:
    """`kind` is how the column is read, or would be if it were used; None where it cannot be.

    `values` lists a few-valued column's values with their counts, and `levels` the name that each
    has now. To use a column that is `left_out`, add it to the spec's `include`.
    """

    name: str
    label: str
    kind: Kind | None
    role: str | None
    unit: str
    is_date: bool
    missing: int
    distinct: int
    values: tuple[Choice, ...]
    levels: dict[str, str]
    left_out: LeftOut | None
    suspicion: Suspicion | None
    question: Question | None

    @property
    def options(self) -> list[tuple[Any, str]]:
        return [(choice.value, choice.label) for choice in self.values]


def _factor(catalogue: Catalogue, cells: Cells) -> tuple[RiskFactor | None, dict[str, str]]:
    given = catalogue.settings.column(cells.name)
    source = catalogue.guesses.get(cells.name)
    if source is None and not unusable(cells, given):
        with suppress(UserError):
            source = guess_source(cells, given)
    if source is None or len(cells.counts) > 4 * FEW_VALUES:
        return source.factor if source else None, {}
    names = source.factor.levels or ("no", "yes")
    named = ((text, source.codes.get(key)) for key, (text, _) in cells.levels.items())
    return source.factor, {text: names[int(code)] for text, code in named if code is not None}


def _guess(catalogue: Catalogue, name: str, suspicion: Suspicion | None) -> ColumnGuess:
    cells, left_out = Cells(catalogue.table, name), catalogue.left_out.get(name)
    factor, levels = _factor(catalogue, cells)
    question, distinct = catalogue.questions.get(name), int((~cells.blank).sum())
    if left_out is None and not catalogue.is_chosen(name):
        left_out = LeftOut(name, Reason.CHOICE, "was not chosen")
    return ColumnGuess(
        name=name,
        label=(factor or heading_of(cells)).label,
        kind=factor.kind if factor else None,
        role=factor.role if factor else None,
        unit=factor.unit if factor else "",
        is_date=looks_like_dates(cells),
        missing=len(catalogue.table) - int(cells.counts[~cells.blank].sum()),
        distinct=distinct,
        values=tuple(cells.choices()) if distinct <= 2 * FEW_VALUES else (),
        levels=levels,
        left_out=None if question and catalogue.is_chosen(name) else left_out,
        suspicion=suspicion,
        question=question,
    )


def propose(table: Table) -> Spec:
    """It has no outcome if none could be guessed."""
    outcome = propose_outcome(named_for(table, Spec()))
    return Spec(outcomes=(outcome,) if outcome else ())


def survey(table: Table, spec: Spec, codes: Table | None = None) -> dict[str, ColumnGuess]:
    """Each column under the spec. It raises no question: `assemble_table` does."""
    table = named_for(table, spec)
    catalogue = Catalogue(table, spec, spec.kmeans.variables, lenient=True)
    try:
        selection = select_patients(catalogue, read_follow_ups(table, spec, codes))
        held_out = choose_held_out(table, spec, selection, spec.seed)[0]
        doubts = {doubt.column: doubt for doubt in screen_leaks(catalogue, selection, held_out)}
    except UserError:
        doubts = {}  # Leaks are judged once the outcome can be read.
    return {name: _guess(catalogue, name, doubts.get(name)) for name in table.columns}


def keep_table(path: Path, table: Table, spec: Spec) -> tuple[str, ...]:
    """Write a copy for refits, which `read_table` reads back, and name the columns that it lacks.

    Names, contact details, birth dates, free text and ids go, unless the study uses them.
    """
    table = named_for(table, spec)
    named = {*spec.used, *spec.kmeans.variables} - {spec.id} | {stored_id(table, spec)}
    guessed_id = id_column(table, spec.id)
    if any(outcome.code_tables for outcome in spec.outcomes):
        named.add(guessed_id)

    def identifies(name: str) -> bool:
        cells, given = Cells(table, name), spec.column(name)
        found = unlikely(cells, given) or unusable(cells, given)
        private = found is not None and found.reason in (Reason.PERSONAL, Reason.ID, Reason.TEXT)
        return private or name == guessed_id

    removed = tuple(name for name in table.columns if name not in named and identifies(name))
    # A column that the spec mentions stays, empty, so that the spec still applies to the copy.
    mentioned = [name for name in removed if name in (*spec.exclude, *spec.columns, spec.id)]
    frame = table.frame.drop(columns=list(removed)).assign(**dict.fromkeys(mentioned, float("nan")))
    value_labels = {k: v for k, v in table.value_labels.items() if k not in removed}
    write_parquet(path, replace(table, frame=frame, value_labels=value_labels))
    return removed
