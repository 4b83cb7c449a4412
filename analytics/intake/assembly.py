"""From a table and its settings to the checked cohort, with an account of every decision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats
from analytics.cohort.follow_up import with_origin
from analytics.cohort.model import AGE, Cohort, Kind, RiskFactor
from analytics.errors import UserError, unknown_name
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import FlowStep, LeftOut, NotAvailable, Reason, Suspicion
from analytics.intake.derived import Variable, condition
from analytics.intake.flow import choose_held_out, select_patients
from analytics.intake.labels import clear_labels
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.entries import with_entries
from analytics.intake.reading.ids import id_texts
from analytics.intake.reading.levels import sex_question
from analytics.intake.reading.meaning import roles_named
from analytics.intake.reading.outcomes import FollowUp, read_follow_up
from analytics.intake.reading.table import Table
from analytics.intake.recipe import Recipe
from analytics.intake.screening import screen_leaks
from analytics.intake.settings import CohortSettings
from analytics.intake.source import Source
from analytics.intake.table1 import Table1
from analytics.wording import counted, listed, quoted

_STRAYS = {
    "missing": "taken as missing",
    "limit": "taken as the limit itself, or else as missing",
    None: "replaced as you chose",
}


@dataclass(frozen=True)
class Assembly:
    """`impossible` counts, by column, the values that became missing. `open_questions` did not
    stop the cohort from being made, but an answer would improve it."""

    cohort: Cohort
    recipe: Recipe
    flow: tuple[FlowStep, ...]
    left_out: tuple[LeftOut, ...]
    not_available: tuple[NotAvailable, ...]
    impossible: dict[str, int]
    notes: tuple[str, ...]
    open_questions: tuple[Question, ...]


def read_follow_ups(table: Table, settings: CohortSettings, codes: Table | None) -> list[FollowUp]:
    if not settings.outcomes:
        raise Question(
            "No outcome is given.",
            "Which columns hold the follow-up time and the event?",
            "Name its columns with --time and --event, or give a --spec.",
            key=("outcomes",),
        )
    found = [
        read_follow_up(table, settings, given, ("outcomes", index), codes)
        for index, given in enumerate(settings.outcomes)
    ]
    return with_entries(table, settings, found)


def _ask_about(doubts: list[Suspicion]) -> Question:
    name, others = doubts[0].column, quoted(doubt.column for doubt in doubts[1:])
    return Question(
        f'Column "{name}" {doubts[0].why}. A risk factor that was not known at baseline makes '
        "every result look too good.",
        "Was it known at the start of follow-up?",
        f'If it was known then, keep it with --include "{name}"; if not, give --exclude "{name}".'
        + (f" Say the same of {others}." if others else ""),
        choices=[Choice("No, leave it out", name, ("exclude",)), Choice("Yes, keep it", name)],
        key=("include",),
    )


def _made_factors(catalogue: Catalogue) -> tuple[dict[str, Variable], list[NotAvailable]]:
    """Table 1's factors, bands, and the user's own."""
    settings = catalogue.settings
    table1 = Table1(catalogue.roles(), settings.table1) if settings.table1 else None
    made = {variable.factor.name: variable for variable in table1.factors} if table1 else {}
    for name, given in settings.columns.items():
        if given.bands and name in catalogue.columns and name not in catalogue.left_out:
            variable = catalogue.in_bands(name)
            made[variable.factor.name] = variable
    for rule in settings.factors:
        if rule.name in made or rule.name in (*catalogue.table.columns, *catalogue.variables()):
            raise UserError(f'The factor "{rule.name}" needs a name that nothing else has.')
        if used := set(rule.columns) & catalogue.reserved.keys():
            name = min(used)
            why = catalogue.reserved[name].why
            raise UserError(f'The factor "{rule.name}" cannot use "{name}", which {why}.')
        factor = RiskFactor(rule.name, rule.name, Kind.YES_NO)
        made[rule.name] = Variable(factor, condition(rule, catalogue.find))
    return made, table1.not_available if table1 else []


def _check_names(catalogue: Catalogue, known: dict[str, Variable], extras: tuple[str, ...]) -> None:
    settings, columns = catalogue.settings, catalogue.table.columns
    for name in (*settings.features, *settings.include, *settings.exclude, *extras):
        if name not in known and name not in columns:
            raise unknown_name("column", name, [*columns, *known])
    for name in (*settings.features, *settings.include):
        if name in catalogue.reserved and catalogue.reserved[name].reason is Reason.OUTCOME:
            why = catalogue.reserved[name].why
            raise UserError(f'Column "{name}" {why}, so it cannot be a risk factor too.')
    for name in extras:
        use = "a score" if name in settings.scores else "a k-means variable"
        if name not in known:
            raise UserError(f'Column "{name}" {catalogue.left_out[name].why}: it cannot be {use}.')
        if name in settings.scores and known[name].factor.kind is Kind.CATEGORY:
            raise UserError(f'A score must be a number, but column "{name}" is a category.')


def _notes(catalogue: Catalogue, recipe: Recipe, factors: list[RiskFactor]) -> Iterator[str]:
    for name, source in recipe.sources.items():
        column = catalogue.column(name)
        if column.impossible:
            values = counted(column.impossible, "value")
            yield f'Column "{name}" has {values} impossible for {source.factor.title}, now missing.'
        if column.strays:
            rows = counted(column.strays, "row")
            yield f'Column "{name}" has a word or a limit in {rows}, {_STRAYS[source.stray]}.'
        yield from column.codes_note(catalogue.settings.column(name))
    for factor in factors:
        if factor.role and factor.name not in recipe.sources:
            parts = quoted(recipe.variables[factor.name].columns)
            yield f"{factor.label} is calculated from {parts}."


def _open_questions(catalogue: Catalogue) -> Iterator[Question]:
    settings = catalogue.settings
    for column in () if "sex" in catalogue.roles() else catalogue.columns.values():
        factor = column.source.factor
        undecided = len(factor.levels) == 2 and settings.column(factor.name).role is None
        if undecided and "sex" in roles_named(factor.label):
            yield sex_question(Cells(catalogue.table, factor.name))
    name = catalogue.id
    if name and not catalogue.stored_id and settings.store_id and name not in settings.exclude:
        yield Question(
            f'Column "{name}" could identify people outside the study, so it is not stored, and '
            "a later visit cannot be matched to these patients.",
            "Store it all the same?",
            f'To store it, give --id "{name}".',
            key=("id",),
            choices=[Choice("Yes, store it", name), Choice("No", False, ("store_id",))],
        )


def _choose(
    catalogue: Catalogue, made: dict[str, Variable], values: dict[str, Floats]
) -> list[str]:
    """The names of the risk factors, with the reason for each other column put on record."""
    chosen, settings = [], catalogue.settings
    for name, column in values.items():
        if name in catalogue.left_out:
            continue
        wanted = name not in settings.exclude if name in made else catalogue.is_chosen(name)
        if wanted and np.fmin.reduce(column) < np.fmax.reduce(column):
            chosen.append(name)
        elif wanted:
            label = made[name].factor.label if name in made else name
            catalogue.left_out[name] = LeftOut(label, Reason.CONSTANT, "has one value only")
    behind = {column for variable in made.values() for column in variable.expression.columns}
    for name in catalogue.columns.keys() - catalogue.left_out.keys() - set(chosen):
        why = "is used through derived factors" if name in behind else "was not chosen"
        why = "is a score to compare with" if name in settings.scores else why
        catalogue.left_out[name] = LeftOut(name, Reason.CHOICE, why)
    return chosen


def _set_entry_aside(catalogue: Catalogue, known: dict[str, Variable], unit: str) -> None:
    """Nothing made of the entry alone is a risk factor. On the age scale, age is the entry."""
    settings, age = catalogue.settings, catalogue.roles().get("age")
    columns = {*filter(None, [settings.outcomes[0].entry_column])}
    columns |= {*age.expression.columns} if age and unit == AGE else set()
    why = "is the time scale" if unit == AGE else "is the time of entry"
    for name in columns | {n for n, v in known.items() if {*v.expression.columns} <= columns}:
        if name in (*settings.features, *settings.include):
            raise UserError(f'Column "{name}" {why}, so it cannot be a risk factor too.')
        label = name if name in catalogue.table.columns else known[name].factor.label
        catalogue.left_out[name] = LeftOut(label, Reason.ENTRY, why)


def _source(catalogue: Catalogue, name: str, chosen: list[str]) -> Source:
    """Behind Table 1, a column is held to that table's limits and not to its role's."""
    source = catalogue.column(name).source
    if catalogue.settings.table1 and name not in chosen:
        return replace(source, factor=replace(source.factor, cutoffs=()))
    return source


def _in_order(catalogue: Catalogue) -> tuple[LeftOut, ...]:
    order = dict.fromkeys([*catalogue.table.columns, *catalogue.left_out])
    return tuple(catalogue.left_out[name] for name in order if name in catalogue.left_out)


def assemble(
    table: Table,
    settings: CohortSettings,
    seed: int,
    extras: tuple[str, ...] = (),
    codes: Table | None = None,
) -> Assembly:
    """`extras` names further variables to keep, and `codes` is the table of diagnosis codes."""
    follow_ups = read_follow_ups(table, settings, codes)
    catalogue = Catalogue(table, settings, extras)
    selection = select_patients(catalogue, follow_ups)
    held_out, split = choose_held_out(table, settings, selection, seed)
    doubts = screen_leaks(catalogue, selection, held_out)
    made, not_available = _made_factors(catalogue)
    known, extras = catalogue.variables() | made, (*settings.scores, *extras)
    _check_names(catalogue, known, extras)
    _set_entry_aside(catalogue, known, selection.time_unit)

    def is_kept(name: str) -> bool:
        behind = known[name].factor.role or name in made or catalogue.is_chosen(name)
        return name in extras or bool(behind and name not in settings.exclude)

    rows = slice(None) if selection.kept.all() else selection.kept
    values = {
        name: catalogue.values(known[name].expression)[rows] for name in filter(is_kept, known)
    }
    chosen = _choose(catalogue, made, values)
    if not chosen:
        reasons = listed((f'"{each.column}" {each.why}' for each in _in_order(catalogue)), 10)
        raise UserError(f"No column is left to be a risk factor: {reasons}.")
    in_bands = [name for name, given in settings.columns.items() if given.bands]
    if doubts := [doubt for doubt in doubts if doubt.column in chosen + in_bands]:
        raise _ask_about(doubts)
    further = [n for n in values if n not in chosen and (n in extras or known[n].factor.role)]
    described = clear_labels([known[name].factor for name in chosen + further], values)
    expressions = {name: known[name].expression for name in chosen + further}
    used = {column for expression in expressions.values() for column in expression.columns}
    recipe = Recipe(
        {name: _source(catalogue, name, chosen) for name in table.columns if name in used},
        expressions,
        tuple(follow_up.settings for follow_up in follow_ups),
        selection.time_unit,
        catalogue.id,
        (selection.in_study or selection).time_unit,
    )
    cohort = Cohort(
        factors=tuple(described[: len(chosen)]),
        values={name: values[name] for name in expressions},
        outcomes=selection.outcomes,
        held_out=held_out,
        split=split,
        rows=np.flatnonzero(selection.kept),
        time_unit=selection.time_unit,
        extras=tuple(described[len(chosen) :]),
        scores=tuple(dict.fromkeys(settings.scores)),
        ids=id_texts(table, catalogue.stored_id)[rows] if catalogue.stored_id else None,
    )
    notes = [*table.notes, *(note for each in follow_ups for note in each.notes)]
    impossible = {name: catalogue.column(name).impossible for name in recipe.sources}
    return Assembly(
        with_origin(cohort, settings.origin),
        recipe,
        selection.flow,
        _in_order(catalogue),
        tuple(not_available),
        {name: count for name, count in impossible.items() if count},
        (*notes, *_notes(catalogue, recipe, described)),
        tuple(_open_questions(catalogue)),
    )
