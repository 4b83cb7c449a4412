"""The exclusion flow, with no small group in it or between its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytics.disclosure.counts import SMALLEST_GROUP, rounded_group, withheld
from analytics.intake.decisions import FlowStep


@dataclass(frozen=True)
class Exclusion:
    """Patients left out for any of the `reasons`. None where too few to give."""

    reasons: tuple[str, ...]
    patients: int | None


@dataclass(frozen=True)
class Flow:
    """`in_file` is None where it would give a small exclusion away."""

    in_file: int | None
    exclusions: tuple[Exclusion, ...]


def exact_flow(steps: Sequence[FlowStep]) -> Flow:
    """Small steps are pooled, in the place of the first of them."""
    first, *rest = steps
    hidden = withheld([step.removed for step in rest])
    pooled = [step for step, hide in zip(rest, hidden, strict=True) if hide]
    patients = sum(step.removed for step in pooled)
    few = 0 < patients < SMALLEST_GROUP
    exclusions = [Exclusion((step.label,), step.removed) for step in rest if step not in pooled]
    if pooled:
        pool = Exclusion(tuple(step.label for step in pooled), None if few else patients)
        exclusions.insert(rest.index(pooled[0]), pool)
    return Flow(None if few else first.remaining, tuple(exclusions))


def rounded_flow(steps: Sequence[FlowStep], patients: int) -> Flow:
    """`patients` is the rounded size of the cohort."""
    removed = rounded_group([step.removed for step in steps[1:]]).tolist()
    exclusions = (Exclusion((s.label,), n or None) for s, n in zip(steps[1:], removed, strict=True))
    return Flow(patients + sum(removed), tuple(exclusions))
