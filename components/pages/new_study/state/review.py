"""What the form makes of a table and the values so far: counts, or what stands in their way."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from analytics.cohort.model import AGE
from analytics.errors import UserError
from analytics.intake.assembly import Assembly
from analytics.intake.reading.table import Table
from analytics.studies.creation import assemble_table
from analytics.studies.spec import Spec, make_spec
from analytics.survival.curves import median_follow_up
from components.pages.new_study.state.edits import RULES, Values, outcome_mode, rule_join
from components.pages.new_study.state.survey import ColumnGuess, survey


@dataclass(frozen=True)
class Review:
    """`assembly` is what Start would store, unless there is a `problem`.

    `spec` is None while the values are incomplete. `is_death` is how the first outcome was read.
    """

    columns: dict[str, ColumnGuess]
    spec: Spec | None
    assembly: Assembly | None
    problem: UserError | None
    is_death: bool = False

    @property
    def time_unit(self) -> str:
        unit = self.assembly.cohort.time_unit if self.assembly else ""
        return "years" if unit == AGE else unit

    @cached_property
    def median_follow_up(self) -> float | None:
        return median_follow_up(self.assembly.cohort.outcome) if self.assembly else None


def _outcome_lacks(outcome: Values, has_codes: bool) -> str:
    mode = outcome_mode(outcome)
    if mode == "first_of":
        return next(filter(None, (_outcome_lacks(p, has_codes) for p in outcome["first_of"])), "")
    if mode == "time":
        needs = {"time": "the length of follow-up", "event": "whether the event happened"}
        absent = [what for key, what in needs.items() if not outcome.get(key)]
        return f"Choose the column that says {absent[0]}" if absent else ""
    if not outcome.get("start"):
        return "Choose the column with the date on which follow-up starts"
    if not re.fullmatch(r"(\d{4}-\d\d-\d\d)?", outcome.get("study_end", "")):
        return "Write the last day of the study as year, month and day, such as 2020-12-31"
    if mode == "dates":
        ends = outcome.get("event_date") or (outcome.get("event") and outcome.get("end"))
        return "" if ends else "Choose the date of the event, or an end date and an event column"
    codes = outcome["codes"]
    if not has_codes:
        return "Upload the table of diagnosis codes"
    if not all(codes.get(key) for key in ("id", "code", "date")):
        return "Choose the id, code and date columns of the table of diagnosis codes"
    return "" if codes.get("preset") or codes.get("icd10") else "Give the ICD-10 codes"


def _is_whole(condition: Values) -> bool:
    if "all" in condition or "any" in condition:
        parts = condition[rule_join(condition)]
        return bool(parts) and all(map(_is_whole, parts))
    needs_value = condition.get("operator") not in ("missing", "present")
    return bool(condition.get("column")) and ("value" in condition or not needs_value)


def _lacks(values: Values, has_codes: bool) -> Iterator[str]:
    outcomes = values["outcomes"]
    for number, outcome in enumerate(outcomes, 1):
        if lack := _outcome_lacks(outcome, has_codes):
            yield f"{lack}{f' for outcome {number}' if len(outcomes) > 1 else ''}."
    for kind, noun in zip(RULES, ("risk factor of your own", "exclusion rule"), strict=True):
        if not all(rule.get("name") and _is_whole(rule) for rule in values.get(kind, ())):
            yield f"Give each {noun} a name, a column and a value, or remove it."
    if not all(map(_is_whole, values.get("where", ()))):
        yield "Give each condition on the patients a column and a value, or remove it."


def _complete_part(values: Values, has_codes: bool) -> Spec:
    rules = {k: [r for r in values.get(k, ()) if r.get("name") and _is_whole(r)] for k in RULES}
    rules["where"] = [each for each in values.get("where", ()) if _is_whole(each)]
    outcomes = [each for each in values["outcomes"] if not _outcome_lacks(each, has_codes)]
    return make_spec(values | rules | {"outcomes": outcomes})


def guess_columns(
    table: Table, tried: Iterable[Values], codes: Table | None
) -> dict[str, ColumnGuess]:
    """Under the latest values that can be used, so that the form can still be put right."""
    for values in tried:
        with suppress(UserError):
            return survey(table, _complete_part(values, codes is not None), codes)
    return survey(table, Spec(id=""))


def completed(values: Values, has_codes: bool) -> Spec:
    """The spec, or a `UserError` that says in the form's words what it still lacks."""
    if lack := next(_lacks(values, has_codes), None):
        raise UserError(lack)
    return make_spec(values)


def review(table: Table, values: Values, earlier: list[Values], codes: Table | None) -> Review:
    """`earlier` are the values before each edit, the latest last."""
    columns = guess_columns(table, [values, *earlier[:-4:-1]], codes)
    spec = None
    try:
        spec = completed(values, codes is not None)
        assembly = assemble_table(table, spec, codes)
        return Review(columns, spec, assembly, None, assembly.cohort.outcome.is_death)
    except UserError as problem:
        return Review(columns, spec, None, problem)
