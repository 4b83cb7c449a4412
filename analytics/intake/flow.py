"""Who is in the cohort, who was left out at which step, and who is held out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats
from analytics.cohort.follow_up import tie_times
from analytics.cohort.model import EVENT, Outcome, Split
from analytics.cohort.parts import FOLDS, default_share, hold_out
from analytics.errors import UserError
from analytics.intake.catalogue import Catalogue
from analytics.intake.decisions import FlowStep
from analytics.intake.derived import condition
from analytics.intake.outcome_checks import check_follow_up
from analytics.intake.reading.cells import Cells
from analytics.intake.reading.outcomes import FollowUp, convert_time
from analytics.intake.reading.table import Table
from analytics.intake.repeats import check_one_row_each
from analytics.intake.settings import CohortSettings
from analytics.intake.spelling import YES_NO
from analytics.intake.table1 import Table1
from analytics.wording import counted, listed

_PARTS = dict.fromkeys(("train", "training", "derivation", "development"), 0.0) | dict.fromkeys(
    ("test", "validation", "holdout", "held out", "held-out"), 1.0
)


@dataclass(frozen=True)
class Selection:
    """`start` is each row's day of baseline, where the outcome comes from dates.

    With delayed entry, `in_study` has the same patients by their time in the study.
    """

    kept: Bools
    flow: tuple[FlowStep, ...]
    outcomes: tuple[Outcome, ...]
    time_unit: str
    start: Floats | None
    in_study: "Selection | None" = None


def _verdicts(catalogue: Catalogue) -> Iterator[tuple[str, Floats]]:
    """For each rule, 1 where it leaves a patient out, and NaN where that is not known."""
    settings = catalogue.settings
    for wanted in settings.where:
        matches = catalogue.values(condition(wanted, catalogue.find)) == 1
        yield f"Not known to have {wanted.text}", 1.0 - matches
    rules = [(rule.name, condition(rule, catalogue.find)) for rule in settings.exclusions]
    if settings.table1:
        rules += Table1(catalogue.roles(), settings.table1).exclusions.items()
    for label, expression in rules:
        yield label, catalogue.values(expression)


def _outcome(follow_up: FollowUp, kept: Bools, unit: str, flow: list[FlowStep]) -> Outcome:
    given = follow_up.settings
    time = tie_times(convert_time(follow_up.time[kept], follow_up.unit, unit) + 0.0)
    status = follow_up.status[kept].astype(np.int8)
    outcome = Outcome(given.name or "", time, status, follow_up.competing, bool(given.is_death))
    if not outcome.event.any():
        steps = [f"{step.label}: {step.removed:,}" for step in flow if step.removed]
        column = given.event or given.event_date
        raise UserError(
            "There are no events"
            + (f' in column "{column}"' if column else "")
            + f" among the {counted(len(time), 'patient')}"
            + (f" who are left ({listed(steps)} left out)" if steps else "")
            + ", so there is no risk to estimate."
        )
    if not time.any():
        raise UserError("Every follow-up time is zero, so there is no risk over time to estimate.")
    return outcome


def _entered(outcome: Outcome, entry: Floats, last: Floats) -> Outcome:
    """An entry of zero for everyone is no delayed entry."""
    entry, last = np.split(tie_times(np.append(entry, last) + 0.0), 2)
    return replace(outcome, time=last, entry=entry if entry.any() else None)


def select_patients(catalogue: Catalogue, follow_ups: list[FollowUp]) -> Selection:
    table = catalogue.table
    kept = table.filled()
    flow = [FlowStep("Patients in the file", 0, int(kept.sum()))]

    def remove(label: str, rows: Bools, remark: str = "", always: bool = False) -> None:
        removed = int((kept & rows).sum())
        kept[rows] = False
        if removed or always:
            flow.append(FlowStep(label, removed, flow[-1].remaining - removed, remark))

    for label, verdict in _verdicts(catalogue):
        unknown = int((kept & np.isnan(verdict)).sum())
        remark = f"Kept {counted(unknown, 'patient')} whose value is unknown." if unknown else ""
        remove(label, verdict == 1, remark, always=True)
    if catalogue.settings.where:
        catalogue.leave_out_ids_among(kept)
    check_one_row_each(catalogue, kept)
    names = [f" ({each.settings.name})" if len(follow_ups) > 1 else "" for each in follow_ups]
    for follow_up, which in zip(follow_ups, names, strict=True):
        check_follow_up(table, follow_up, kept)
        if follow_up.entry is not None:
            remove("Missing time of entry", np.isnan(follow_up.entry))
        remove(f"Missing time or event{which}", np.isnan(follow_up.time + follow_up.status))
        remove(f"Negative follow-up time{which}", follow_up.negative)
        if follow_up.entry is not None and follow_up.entry[kept].any():
            remove(f"No follow-up after the entry{which}", follow_up.time == 0)
    censored = [
        f"Censored {counted(count, 'event')}{which} after {when}."
        for each, which in zip(follow_ups, names, strict=True)
        for when, rows in (
            ("the study's end", each.after_study),
            ("the last contact", each.late & ~each.after_study & (each.status != EVENT)),
        )
        if (count := int((kept & rows).sum()))
    ]
    flow[0] = replace(flow[0], remark=" ".join(censored))
    unit = follow_ups[0].unit
    outcomes = tuple(_outcome(follow_up, kept, unit, flow) for follow_up in follow_ups)
    if len({outcome.name for outcome in outcomes}) < len(outcomes):
        raise UserError("Two outcomes have the same name. Give each a name of its own.")
    plain, scale = Selection(kept, tuple(flow), outcomes, unit, follow_ups[0].start), ""
    entered = []
    for outcome, each in zip(outcomes, follow_ups, strict=True):
        if each.entry is None or each.last is None:
            return plain
        scale = scale or each.scale
        times = (convert_time(t[kept], each.scale, scale) for t in (each.entry, each.last))
        entered.append(_entered(outcome, *times))
    return replace(plain, outcomes=tuple(entered), time_unit=scale, in_study=plain)


def _marked_held_out(table: Table, name: str, kept: Bools) -> Bools:
    cells = Cells(table, name)
    marks = cells.recode(YES_NO | _PARTS)
    if not (marks == 0).any():  # Only the held-out patients are marked.
        marks = np.where(cells.rows(~cells.blank), marks, 0)
    if (unclear := kept & np.isnan(marks)).any():
        raise UserError(
            f'Column "{name}" must hold 1 for a held-out patient and 0 for the others, '
            f"but has something else in {table.where(unclear)}."
        )
    return marks[kept] == 1


def choose_held_out(
    table: Table, settings: CohortSettings, selection: Selection, seed: int
) -> tuple[Bools, Split]:
    outcome = selection.outcomes[0]
    if not settings.validation_column:
        share = default_share(outcome.status) if settings.holdout is None else settings.holdout
        by_folds = settings.holdout is None and not share and len(outcome.status) >= FOLDS
        return hold_out(outcome.status, share, seed), Split.FOLDS if by_folds else Split.RANDOM
    held_out = _marked_held_out(table, settings.validation_column, selection.kept)
    if not outcome.event[~held_out].any():
        raise UserError(
            f'There are no events among training patients: column "{settings.validation_column}"'
            " holds out everyone who had one."
        )
    return held_out, Split.GIVEN
