"""External validation: pairing a second file's columns with a study's, and keeping that cohort."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from analytics.apply.ranges import cohort_ranges, far_off
from analytics.apply.second_file import External, read_external
from analytics.apply.shared_patients import CannotTellWhich, shared_patients
from analytics.arrays import Bools, Ints
from analytics.cohort.model import Cohort
from analytics.comparison.external import Validation, absent_from, check_factors, remedies, validate
from analytics.comparison.stage import Comparison
from analytics.errors import UserError, unknown_name
from analytics.hierarchy.prediction import factors_needed, learned_ways, reach
from analytics.intake.catalogue import Catalogue
from analytics.intake.matching import Lacking, Match, Matcher
from analytics.intake.questions import Question
from analytics.intake.reading.table import Table
from analytics.studies.inputs import named_for
from analytics.studies.spec import Spec, make_spec, set_value, spec_values
from analytics.studies.store import Study
from analytics.studies.views import StudyView
from analytics.wording import counted, listed, quoted

Pairs = Mapping[str, str]
"""From a column of the study's own file to one of the second file, or to "" for none."""

_FEWEST_EVENTS = 10
_CARRIED_OVER = ("day_first", "decimal", "stray", "table1")


def starting_values(study: Study, table: Table) -> dict[str, Any]:
    """As much of the study's spec as fits the second file, as values. It may lack outcomes."""
    own, recipe = spec_values(study.spec), study.intake().recipe
    there = set(named_for(table, study.spec).columns)
    values = {key: own[key] for key in _CARRIED_OVER if key in own}
    values["columns"] = {name: c for name, c in own.get("columns", {}).items() if name in there}
    for key in own.keys() & {"exclusions", "where"}:
        rules = zip(own[key], getattr(study.spec, key), strict=True)
        values[key] = [written for written, rule in rules if there >= set(rule.columns)]
    if there >= set(recipe.outcomes[0].columns):
        values["outcomes"] = [recipe.outcomes[0].model_dump(mode="json", exclude_defaults=True)]
        set_value(values, ("time_unit",), recipe.file_unit or None)
    return values


def _paired(study: Study, table: Table, spec: Spec, pairs: Pairs) -> tuple[Table, Spec]:
    """A column takes its partner's role, so that units convert, or else its partner's name."""
    table, sources = named_for(table, spec), study.intake().recipe.sources
    if not pairs:
        return table, spec
    if unknown := [name for name in pairs if name not in sources]:
        raise unknown_name("column of the study called", unknown[0], sources)
    chosen = [column for column in pairs.values() if column]
    if twice := [column for column in chosen if chosen.count(column) > 1]:
        raise UserError(f'Column "{twice[0]}" is matched to two risk factors. Choose one.')
    matcher = Matcher(study.intake().recipe, table, Catalogue(table, spec, lenient=True))
    passed_over = {matcher.match(sources[name].factor).found for name in pairs} | set(pairs)
    names = {c: c for c in table.columns if c in chosen or c not in passed_over}
    values = spec_values(spec)
    for name, column in pairs.items():
        role = sources[name].factor.role
        if column and table.column(column) is not None:
            set_value(values, ("columns", column, "role"), role or "")
            names[column] = column if role else name
    if len(set(names.values())) < len(names):
        raise UserError(
            "Two columns would have the same name once matched. Rename one in the file."
        )

    def renamed(by_column: Mapping[str, Any]) -> dict[str, Any]:
        return {names[column]: value for column, value in by_column.items() if column in names}

    values["columns"] = renamed(values.get("columns", {}))
    frame = table.frame[list(names)].rename(columns=names)
    labels, value_labels = renamed(table.labels), renamed(table.value_labels)
    return replace(table, frame=frame, labels=labels, value_labels=value_labels), make_spec(values)


@dataclass(frozen=True)
class Pairing:
    """One column that the study reads. `needed` says that the view's paths depend on it."""

    match: Match
    needed: bool
    question: Question | None
    has_bands: bool


def review_pairs(cut: StudyView, table: Table, spec: Spec, pairs: Pairs) -> list[Pairing]:
    """Where each column was found, those that the view needs first."""
    recipe = cut.study.intake().recipe
    table, spec = _paired(cut.study, table, spec, pairs)
    catalogue = Catalogue(table, spec, lenient=True)
    matcher = Matcher(recipe, table, catalogue)
    needed = recipe.sources_of(factor.name for factor in factors_needed(cut, cut.grouping))
    found = []
    for source in recipe.sources.values():
        match = matcher.match(source.factor)
        match = replace(match, found=pairs.get(source.name, match.found) or None)
        question = catalogue.questions.get(match.found or "") if source.factor.role else None
        found.append(Pairing(match, source in needed, question, source.factor.ordered))
    return sorted(found, key=lambda pairing: not pairing.needed)


def _also_in(own: Cohort, cohort: Cohort, study: Study) -> Bools:
    recipe = study.intake().recipe
    # A derived variable says nothing new, unless the study did not keep its parts.
    names = recipe.variables.keys() - absent_from(own)
    parts = {name: {*each.columns} - {name} for name, each in recipe.variables.items()}
    measured = [name for name in parts if name in names and not parts[name] & names]
    return shared_patients(own, cohort, measured)


def _other_people(study: Study, cohort: Cohort) -> Cohort:
    shared = _also_in(study.cohort(), cohort, study)
    if shared.any() and (events := int(cohort.outcome.event[~shared].sum())) < _FEWEST_EVENTS:
        raise UserError(
            f"{shared.sum():,} of this file's {len(cohort):,} patients are the study's own. The "
            f"rest have {counted(events, 'event')}, too few to judge by. A second cohort must be "
            "other people."
        )
    return replace(cohort.take(~shared), ids=None)


def read_second_cohort(
    cut: StudyView, table: Table, spec: Spec, pairs: Pairs, codes: Table | None = None
) -> External:
    """It keeps no patient ids. A column that the view needs and the file lacks is refused."""
    needed = [factor.name for factor in factors_needed(cut, cut.grouping)]
    table, spec = _paired(cut.study, table, spec, pairs)
    try:
        found = read_external(cut.study, table, spec, needed, codes)
    except Lacking as error:
        raise Lacking(f"{error} {remedies(cut, error.variables)}", error.variables) from None
    others = _other_people(cut.study, found.cohort)
    # A column that the user paired by hand must not quietly count as absent.
    for column in (pairs.get(match.column) for match in found.matches if not match.found):
        if column and (question := Catalogue(table, spec, lenient=True).questions.get(column)):
            raise question
    applied = {rule.name for rule in spec.exclusions}
    notes = [f"Left out {step.removed:,}: {step.label}." for step in found.flow if step.removed]
    notes += [step.remark for step in found.flow if step.remark]
    if unmet := [each.text for each in cut.study.spec.where if each not in spec.where]:
        notes.append(f"The study kept only patients with {listed(unmet)}, unlike this test.")
    if shared := len(found.cohort) - len(others):
        notes.append(f"Left out {shared:,}: also among the study's own patients.")
    if skipped := [rule.name for rule in cut.study.spec.exclusions if rule.name not in applied]:
        notes.append(f"The study's exclusion of {quoted(skipped)} was not applied to this file.")
    matches = tuple(replace(m, found=pairs.get(m.column, m.found) or None) for m in found.matches)
    return External(others, found.flow, matches, (*notes, *found.notes), shared)


def columns_behind(study: Study, absent: Collection[str]) -> list[str]:
    """The study's columns that a refit must do without, for want of the `absent` variables."""
    recipe = study.intake().recipe
    used = recipe.sources_of(recipe.variables.keys() - absent)
    lacking = recipe.sources_of(recipe.variables.keys() & absent)
    return [source.name for source in lacking if source not in used]


def place_cohort(cut: StudyView, cohort: Cohort) -> Ints:
    """The node that each patient reaches."""
    check_factors(cut.grouping, absent_from(cohort))
    own, recipe, values = cut.study.cohort(), cut.study.intake().recipe, cohort.values
    ranges = cohort_ranges(own)
    doubtful = {f.name: far_off(recipe, ranges, f.name, values) for f in factors_needed(cut)}
    return reach(cut, learned_ways(cut, own), values, len(cohort), doubtful)


def fingerprint(cohort: Cohort) -> str:
    """Equal for cohorts with the same follow-up, in any order."""
    outcome = cohort.outcome
    pairs = np.sort(outcome.time.astype(np.float32) + 1j * outcome.status)
    return hashlib.sha256(pairs.tobytes()).hexdigest()[:16]


def _updated_to(cut: StudyView, cohort: Cohort) -> bool:
    """Whether the view's risks were fitted to any of these patients."""
    study, update = cut.study, cut.update
    if update is None or update.fingerprint == fingerprint(cohort):
        return update is not None
    if update.cohort_key not in kept_keys(study):
        return False
    try:
        return bool(
            _also_in(read_kept(study, update.cohort_key).second.cohort, cohort, study).any()
        )
    except CannotTellWhich:
        return True


def validate_on(cut: StudyView, second: External, name: str = "the second cohort") -> Validation:
    """Without the comparison stage, the view is judged alone."""
    study, cohort, notes = cut.study, second.cohort, second.notes
    others = study.read("comparison", Comparison).comparators if study.has("comparison") else None
    if cut.update and others:
        notes += ("The other models were not updated: compare only their concordance.",)
    reached, apparent = place_cohort(cut, cohort), _updated_to(cut, cohort)
    found = validate(cut.grouping, study.cohort(), cohort, reached, others, name, apparent)
    return replace(found, notes=notes + found.notes, shared_patients=second.shared_patients)


@dataclass(frozen=True)
class Kept:
    """A second cohort that is kept with the study, so that its results can follow the cut."""

    name: str
    second: External


def cohort_name(file: str) -> str:
    return PurePath(file).name.partition(".")[0][:60] or "the second cohort"


def cohort_key(name: str, second: External) -> str:
    """Its name among the study's results. A cohort that is kept again takes its own place."""
    digest = hashlib.sha256(ascii((name, fingerprint(second.cohort))).encode())
    return f"external-{digest.hexdigest()[:8]}"


def keep_cohort(study: Study, name: str, second: External) -> str:
    key = cohort_key(name, second)
    study.write(key, Kept(name, second))
    return key


def kept_keys(study: Study) -> list[str]:
    """The newest first."""
    return study.keys("external")


def read_kept(study: Study, key: str) -> Kept:
    if key not in kept_keys(study):
        raise UserError("That second cohort is no longer kept with this study.")
    return study.read(key, Kept)


def forget_cohort(study: Study, key: str) -> None:
    if key in kept_keys(study):
        study.remove(key)
