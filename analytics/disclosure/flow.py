"""The exclusion flow, with no small group in it or between its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
    exclusions = [Exclusion((s.label,), s.removed) for s in rest]
    if not hidden.any():
        return Flow(first.remaining, tuple(exclusions))
    pooled = [step for step, hide in zip(rest, hidden, strict=True) if hide]
    patients = sum(step.removed for step in pooled)
    enough = patients >= SMALLEST_GROUP
    exclusions = [each for each, hide in zip(exclusions, hidden, strict=True) if not hide]
    pool = Exclusion(tuple(step.label for step in pooled), patients if enough else None)
    exclusions.insert(int(np.argmax(hidden)), pool)
    return Flow(first.remaining if enough else None, tuple(exclusions))


def rounded_flow(steps: Sequence[FlowStep], patients: int) -> Flow:
    """`patients` is the rounded size of the cohort."""
    removed = rounded_group([step.removed for step in steps[1:]]).tolist()
    exclusions = (Exclusion((s.label,), n or None) for s, n in zip(steps[1:], removed, strict=True))
    return Flow(patients + sum(removed), tuple(exclusions))
