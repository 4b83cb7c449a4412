"""A study's own patients as a new study, with only the risk factors that two cohorts share."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from analytics.errors import UserError, unknown_name
from analytics.intake.decisions import LeftOut, Reason
from analytics.intake.summary import complete_patients
from analytics.studies.spec import Spec, make_spec, spec_values
from analytics.studies.store import Study


def _spec_without(spec: Spec, without: Collection[str], kept: Collection[str]) -> Spec:
    """What would give the same study from the file."""
    values = spec_values(spec)
    values["factors"] = [rule for rule in values.get("factors", ()) if rule["name"] in kept]
    for table, key in (
        *((values, key) for key in ("features", "include", "scores")),
        (values.get("kmeans", {}), "variables"),
    ):
        table[key] = [name for name in table.get(key, ()) if name in kept]
    return make_spec(values | {"exclude": list(dict.fromkeys([*spec.exclude, *without]))})


def write_narrowed(study: Study, without: Collection[str], folder: Path, name: str) -> Study:
    """With no stage yet, and none of the variables that come from the columns in `without`.

    The same patients are held out, and the study's file is not needed.
    """
    cohort, intake = study.cohort(), study.intake()
    recipe = intake.recipe
    if unknown := [column for column in without if column not in recipe.sources]:
        raise unknown_name("column of the study called", unknown[0], recipe.sources)
    kept = {k: v for k, v in recipe.variables.items() if not {*v.columns} & {*without}}
    cohort = replace(
        cohort,
        factors=tuple(each for each in cohort.factors if each.name in kept),
        extras=tuple(each for each in cohort.extras if each.name in kept),
        scores=tuple(each for each in cohort.scores if each in kept),
        values={each: cohort.values[each] for each in kept},
    )
    if not cohort.factors:
        raise UserError("That would leave the study with no risk factor.")
    sources = {source.name: source for source in recipe.sources_of(kept)}
    left_out = {each.column: each for each in intake.left_out}
    left_out |= {c: LeftOut(c, Reason.CHOICE, "was left out in a refit") for c in without}
    intake = replace(
        intake,
        recipe=replace(recipe, sources=sources, variables=kept),
        left_out=tuple(left_out.values()),
        impossible={column: n for column, n in intake.impossible.items() if column in sources},
        baseline=tuple(row for row in intake.baseline if row.variable.name in kept),
        complete=complete_patients(cohort),
    )
    spec = _spec_without(study.spec, without, kept)
    narrowed = Study.create(folder, name, spec, study.manifest.data_hash)
    narrowed.write("cohort", cohort)
    narrowed.write("intake", intake)
    return narrowed
