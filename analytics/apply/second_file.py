"""A second cohort's file, read into a study's variables, units and time unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytics.cohort.follow_up import TIME_UNITS, tie_times
from analytics.cohort.model import AGE, Cohort, Outcome
from analytics.errors import UserError
from analytics.intake.assembly import read_follow_ups
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import FlowStep
from analytics.intake.flow import select_patients
from analytics.intake.matching import Match, Matcher
from analytics.intake.questions import Choice, Question
from analytics.intake.reading.ids import id_texts
from analytics.intake.reading.outcomes import convert_time
from analytics.intake.reading.table import Table
from analytics.studies.inputs import named_for
from analytics.studies.spec import Spec
from analytics.studies.store import Study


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
    spec: Spec,
    needed: Sequence[str] | None = None,
    codes: Table | None = None,
) -> External:
    """Everyone is held out. `spec` describes the file.

    A column that the `needed` variables (by default the risk factors) lack is refused; any other
    is missing for everyone.
    """
    intake, table = study.intake(), named_for(table, spec)
    recipe, factors = intake.recipe, tuple(r.variable for r in intake.baseline if r.is_factor)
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
    required = [factor.name for factor in factors] if needed is None else needed
    values = matcher.values([row.variable for row in intake.baseline], required)
    id_name = catalogue.id or (recipe.id if recipe.id in table.columns else None)
    cohort = Cohort(
        factors=factors,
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
