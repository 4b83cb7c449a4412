"""A new file, read by a study's rules: patients to score, or a second cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Texts
from analytics.cohort.follow_up import TIME_UNITS, tie_times
from analytics.cohort.model import AGE, Cohort, Outcome, RiskFactor
from analytics.errors import UserError, unknown_name
from analytics.intake.assembly import read_follow_ups
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import FlowStep
from analytics.intake.flow import select_patients
from analytics.intake.matching import Match, Matcher
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.ids import id_column, id_texts
from analytics.intake.reading.meaning import is_measured, is_other_id
from analytics.intake.reading.outcomes import convert_time
from analytics.intake.reading.table import Table
from analytics.intake.record import Intake
from analytics.studies.creation import prepared
from analytics.studies.spec import Spec
from analytics.studies.store import Study


@dataclass(frozen=True)
class Rows:
    """An entry for each row of a new file. `unreadable` is by column, as `Matcher` has it."""

    values: dict[str, Floats]
    count: int
    ids: Texts | None
    unreadable: dict[str, Bools]
    notes: tuple[str, ...]


def _variables(intake: Intake, names: Iterable[str] | None) -> list[RiskFactor]:
    """The named variables, or the risk factors."""
    known = {row.variable.name: row.variable for row in intake.baseline}
    if names is None:
        return [row.variable for row in intake.baseline if row.is_factor]
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in known]:
        raise unknown_name("variable", unknown[0], known)
    return [known[name] for name in names]


def read_patients(
    study: Study, table: Table, needed: Iterable[str] | None = None, optional: Iterable[str] = ()
) -> Rows:
    """The `needed` variables, by default the risk factors, as the study read its own file.

    Of `optional` variables, a column that is absent or refused is unreadable in every row.
    """
    intake, table = study.intake(), prepared(table, study.spec)
    if intake.recipe.id:
        table = table.spelt_as([intake.recipe.id])
    required = [variable.name for variable in _variables(intake, needed)]
    matcher = Matcher(intake.recipe, table)
    values = matcher.values(_variables(intake, [*required, *optional]), required)
    absent = dict.fromkeys(intake.recipe.sources, np.ones(len(table), dtype=bool))
    ids = id_texts(table, own) if (own := intake.recipe.id) and own in table.columns else None
    notes = (*table.notes, *matcher.notes)
    return Rows(values, len(table), ids, absent | matcher.unreadable, notes)


def list_ids(study: Study, table: Table) -> Texts | None:
    """From a column named like an id, or else the first unknown one that tells the rows apart."""
    table, recipe = prepared(table, study.spec), study.intake().recipe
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


@dataclass(frozen=True)
class External:
    """A second cohort in a study's terms. `matches` says where each of its columns was found.

    `shared_patients` were left out, since the study has them too.
    """

    cohort: Cohort
    flow: tuple[FlowStep, ...]
    matches: tuple[Match, ...]
    notes: tuple[str, ...]
    shared_patients: int = 0


def _own_spec(study: Study, table: Table) -> Spec:
    """The study's spec, less what names a column that only its own file has."""
    spec = study.spec
    unused = dict.fromkeys(("features", "include", "exclude", "scores", "factors"), ())
    return spec.model_copy(
        update=unused
        | {
            "outcomes": study.intake().recipe.outcomes[:1],
            "id": spec.id if spec.id == "" or spec.id in table.columns else None,
            "validation_column": None,
            "where": tuple(each for each in spec.where if {*each.columns} <= {*table.columns}),
            "columns": {name: c for name, c in spec.columns.items() if name in table.columns},
        }
    )


def _check_time_unit(own: str, other: str) -> None:
    if own == AGE != other:
        raise UserError(
            "The study counts time as age, so this file must too. Name its column of ages at "
            "baseline: count time as age in the form, or give --time-as-age."
        )
    if other == AGE != own:
        raise UserError("The study counts time from each patient's start, so this file must too.")
    if own and not other:
        raise Question(
            f"The study counts time in {own}, but the unit of this file's follow-up is not known.",
            "Which is it?",
            "Give it with --time-unit, or time_unit in the spec.",
            key=("time_unit",),
            choices=[Choice(unit.capitalize(), unit) for unit in TIME_UNITS],
        )


def _in_unit(outcome: Outcome, source: str, target: str) -> Outcome:
    entry = () if outcome.entry is None else outcome.entry
    times = tie_times(convert_time(np.append(outcome.time, entry), source, target))
    time, entry = np.split(times, [len(outcome.time)])
    return replace(outcome, time=time, entry=entry if len(entry) else None)


def read_external(
    study: Study,
    table: Table,
    spec: Spec | None = None,
    needed: Sequence[str] | None = None,
    codes: Table | None = None,
) -> External:
    """A second cohort with the study's variables, units and time unit. Everyone is held out.

    `spec` describes the other file; without it the study's own applies. A column that the `needed`
    variables (by default the risk factors) lack is refused; any other is missing for everyone.
    """
    intake = study.intake()
    table = prepared(table, spec or study.spec)
    spec, recipe = spec or _own_spec(study, table), intake.recipe
    follow_ups = read_follow_ups(table, spec, codes)
    catalogue = Catalogue(table, spec, lenient=True)
    selection = select_patients(catalogue, follow_ups)
    _check_time_unit(recipe.time_unit, selection.time_unit)
    if recipe.outcomes[0].entry and spec.outcomes[0].entry is None and not selection.in_study:
        raise Question(
            "The study has delayed entry, but no column of entry times is chosen for this file.",
            "Was everyone in it followed from time 0?",
            'Name it with --entry, or give --entry "" if everyone was followed from time 0.',
            key=("outcomes", 0, "entry"),
            choices=[Choice("Yes, from time 0", "")],
        )
    matcher, kept = Matcher(recipe, table, catalogue), selection.kept
    required = [variable.name for variable in _variables(intake, needed)]
    values = matcher.values([row.variable for row in intake.baseline], required)
    id_name = catalogue.id or (recipe.id if recipe.id in table.columns else None)
    cohort = Cohort(
        factors=tuple(row.variable for row in intake.baseline if row.is_factor),
        values={name: column[kept] for name, column in values.items()},
        outcomes=tuple(
            _in_unit(o, selection.time_unit, recipe.time_unit) for o in selection.outcomes
        ),
        held_out=np.ones(kept.sum(), dtype=bool),
        rows=np.flatnonzero(kept),
        time_unit=recipe.time_unit,
        extras=tuple(row.variable for row in intake.baseline if not row.is_factor),
        scores=tuple(dict.fromkeys(study.spec.scores)),
        ids=id_texts(table, id_name)[kept] if id_name else None,
    )
    notes = [*table.notes, *(note for each in follow_ups for note in each.notes), *matcher.notes]
    if selection.time_unit and not recipe.time_unit:
        notes.append(
            f"The study's time unit is not known. It is taken to be {selection.time_unit}."
        )
    matches = tuple(matcher.match(source.factor) for source in recipe.sources.values())
    return External(cohort, selection.flow, matches, tuple(notes))
