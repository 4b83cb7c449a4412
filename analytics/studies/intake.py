"""The door: a table and a spec become a study, and new files are read by that study's rules."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from analytics.arrays import Floats, Texts
from analytics.cohort.assembly import Assembly, assemble, read_follow_ups
from analytics.cohort.catalogue import Catalogue
from analytics.cohort.decisions import Step
from analytics.cohort.flow import convert_time, select_patients
from analytics.cohort.follow_up import PER_YEAR, fitted_horizon, tie_times
from analytics.cohort.matching import Match, Matcher
from analytics.cohort.model import Cohort, RiskFactor
from analytics.cohort.questions import Choice, Question
from analytics.cohort.reading.ids import id_texts
from analytics.cohort.reading.table import Table, name_columns
from analytics.errors import unknown_name
from analytics.studies.account import Intake, read_intake
from analytics.studies.drafts import check_place, drafting
from analytics.studies.spec import Spec
from analytics.studies.store import Study
from analytics.studies.summary import baseline_table, complete_patients, follow_up_summary


def prepared(table: Table, spec: Spec) -> Table:
    """With names put in order, as a DataFrame's may not be, and the spec's decimal mark."""
    named = name_columns(table).spelt_as(
        (*spec.used, *spec.kmeans.variables, *spec.exclude, *spec.columns)
    )
    return replace(named, decimal=spec.decimal or table.decimal)


def checked(table: Table, spec: Spec, codes: Table | None = None) -> Assembly:
    """The cohort, or the `UserError` that says why there can be none."""
    assembly = assemble(prepared(table, spec), spec, spec.seed, spec.kmeans.variables, codes)
    if spec.horizon is not None:
        fitted_horizon(assembly.cohort, spec.horizon)
    return assembly


def _hash(cohort: Cohort) -> str:
    """Of the data as they were read, so the same in every format."""
    digest = hashlib.sha256()
    outcomes = (array for outcome in cohort.outcomes for array in (outcome.time, outcome.status))
    for array in (*outcomes, *cohort.values.values()):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def write_study(folder: Path, name: str, spec: Spec, assembly: Assembly) -> Study:
    """Into a folder from `drafting`, for a caller that runs the stages there before it moves in."""
    cohort = assembly.cohort
    intake = Intake(
        recipe=assembly.recipe,
        flow=assembly.flow,
        held_out=int(cohort.held_out.sum()),
        left_out=assembly.left_out,
        suspicious=assembly.suspicious,
        not_available=assembly.not_available,
        impossible=assembly.impossible,
        notes=assembly.notes + tuple(question.problem for question in assembly.open_questions),
        baseline=baseline_table(cohort),
        complete=complete_patients(cohort),
        follow_up=tuple(follow_up_summary(each, cohort.held_out) for each in cohort.outcomes),
    )
    study = Study.create(folder, name, spec, _hash(cohort))
    study.write("cohort", cohort)
    study.write("intake", intake)
    return study


def create_study(
    path: Path, name: str, table: Table, spec: Spec, codes: Table | None = None
) -> Study:
    """Check the table, and store its cohort at `path`: a new or empty folder, or an earlier study.

    `codes` is the second table, for an outcome that comes from diagnosis codes.
    """
    check_place(path)
    assembly = checked(table, spec, codes)
    with drafting(path) as draft:
        write_study(draft, name, spec, assembly)
    return Study.open(path)


@dataclass(frozen=True)
class Patients:
    """An entry for each row of a new file. `id_column` is where `ids` came from."""

    values: dict[str, Floats]
    count: int
    ids: Texts | None
    id_column: str | None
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
    study: Study, table: Table, needed: Iterable[str] | None = None, spec: Spec | None = None
) -> Patients:
    """The `needed` variables, by default the risk factors, as the study read its own file.

    With a `spec` for this file, columns are matched by role too, and their units converted.
    """
    intake, table = read_intake(study), prepared(table, spec or study.spec)
    if intake.recipe.id and not spec:
        table = table.spelt_as([intake.recipe.id])
    variables = _variables(intake, needed)
    catalogue = Catalogue(table, spec, lenient=True) if spec else None
    matcher = Matcher(intake.recipe, table, catalogue)
    values = matcher.values(variables, [variable.name for variable in variables])
    own = intake.recipe.id if intake.recipe.id in table.columns else None
    id_name = catalogue.id if catalogue else own
    ids = id_texts(table, id_name) if id_name else None
    return Patients(values, len(table), ids, id_name, (*table.notes, *matcher.notes))


@dataclass(frozen=True)
class External:
    """A second cohort in a study's terms. `matches` says where each of its columns was found."""

    cohort: Cohort
    flow: tuple[Step, ...]
    matches: tuple[Match, ...]
    notes: tuple[str, ...]


def _own_spec(study: Study, table: Table) -> Spec:
    """The study's spec, less what names a column that only its own file has."""
    spec = study.spec
    unused = dict.fromkeys(("features", "include", "exclude", "scores", "factors"), ())
    return spec.model_copy(
        update=unused
        | {
            "outcomes": read_intake(study).recipe.outcomes[:1],
            "id": spec.id if spec.id == "" or spec.id in table.columns else None,
            "validation_column": None,
            "columns": {name: c for name, c in spec.columns.items() if name in table.columns},
        }
    )


def _check_time_unit(own: str, other: str) -> None:
    if own and not other:
        raise Question(
            f"The study counts time in {own}, but the unit of this file's follow-up is not known.",
            "Which is it?",
            "Give it with --time-unit, or time_unit in the spec.",
            key=("time_unit",),
            choices=[Choice(unit.capitalize(), unit) for unit in PER_YEAR],
        )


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
    intake = read_intake(study)
    table = prepared(table, spec or study.spec)
    spec, recipe = spec or _own_spec(study, table), intake.recipe
    follow_ups = read_follow_ups(table, spec, codes)
    catalogue = Catalogue(table, spec, lenient=True)
    selection = select_patients(catalogue, follow_ups)
    _check_time_unit(recipe.time_unit, selection.time_unit)
    matcher, kept = Matcher(recipe, table, catalogue), selection.kept
    required = [variable.name for variable in _variables(intake, needed)]
    values = matcher.values([row.variable for row in intake.baseline], required)
    cohort = Cohort(
        factors=tuple(row.variable for row in intake.baseline if row.is_factor),
        values={name: column[kept] for name, column in values.items()},
        outcomes=tuple(
            replace(o, time=tie_times(convert_time(o.time, selection.time_unit, recipe.time_unit)))
            for o in selection.outcomes
        ),
        held_out=np.ones(kept.sum(), dtype=bool),
        rows=np.flatnonzero(kept),
        time_unit=recipe.time_unit,
        extras=tuple(row.variable for row in intake.baseline if not row.is_factor),
        scores=tuple(dict.fromkeys(study.spec.scores)),
        ids=id_texts(table, spec.id)[kept] if spec.id else None,
    )
    notes = [*table.notes, *(note for each in follow_ups for note in each.notes), *matcher.notes]
    if selection.time_unit and not recipe.time_unit:
        notes.append(
            f"The study's time unit is not known. It is taken to be {selection.time_unit}."
        )
    matches = tuple(matcher.match(source.factor) for source in recipe.sources.values())
    return External(cohort, selection.flow, matches, tuple(notes))
