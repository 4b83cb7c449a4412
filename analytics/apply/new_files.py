"""A new file, read by a study's rules into the patients to score or to assign."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Texts
from analytics.intake.matching import Matcher
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.ids import id_column, id_texts
from analytics.intake.reading.meaning import is_measured, is_other_id
from analytics.intake.reading.table import Table
from analytics.studies.inputs import named_for
from analytics.studies.store import Study


@dataclass(frozen=True)
class Rows:
    """An entry for each row of a new file. `unreadable` is by column, as `Matcher` has it."""

    values: dict[str, Floats]
    ids: Texts | None
    unreadable: dict[str, Bools]
    notes: tuple[str, ...]


def read_patients(
    study: Study, table: Table, needed: Iterable[str] | None = None, optional: Iterable[str] = ()
) -> Rows:
    """The `needed` variables, by default the risk factors, as the study read its own file.

    Of `optional` variables, a column that is absent or refused is unreadable in every row.
    """
    intake, table = study.intake(), named_for(table, study.spec)
    if intake.recipe.id:
        table = table.spelt_as([intake.recipe.id])
    known = {row.variable.name: row.variable for row in intake.baseline}
    factors = [row.variable.name for row in intake.baseline if row.is_factor]
    required, matcher = list(factors if needed is None else needed), Matcher(intake.recipe, table)
    values = matcher.values([known[n] for n in dict.fromkeys([*required, *optional])], required)
    absent = dict.fromkeys(intake.recipe.sources, np.ones(len(table), dtype=bool))
    ids = id_texts(table, own) if (own := intake.recipe.id) and own in table.columns else None
    notes = (*table.notes, *matcher.notes)
    return Rows(values, ids, absent | matcher.unreadable, notes)


def list_ids(study: Study, table: Table) -> Texts | None:
    """From a column named like an id, or else the first unknown one that tells the rows apart."""
    table, recipe = named_for(table, study.spec), study.intake().recipe
    if named := id_column(table, None):
        return id_texts(table, named)
    known = {*recipe.sources, *(name for outcome in recipe.outcomes for name in outcome.columns)}
    for name in sorted(table.columns, key=lambda name: not is_other_id(name)):
        if name in known or is_measured(name):
            continue
        cells = Cells(table, name)
        if cells.is_date or (cells.is_numeric and (cells.numbers % 1).any()):
            continue
        # Codes may repeat, as a patient's visits do. Numbers that repeat are more likely amounts.
        if len(cells.counts) > len(table) * (0.99 if cells.is_numeric else 0.5):
            return id_texts(table, name)
    return None
