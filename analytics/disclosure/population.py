"""The exclusion flow and the baseline table, with no small group in them or between their rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.cohort.model import Kind, RiskFactor
from analytics.disclosure.counts import SMALLEST_GROUP, rounded_group, withheld
from analytics.intake.decisions import FlowStep
from analytics.intake.summary import Baseline

BASELINE_ROUNDED_TO = 10
SMALLEST_BASELINE_COUNT = 15
"""The least that rounds to 20."""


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


@dataclass(frozen=True)
class Level:
    """`patients` is None where few have the level or, with `nearly_all`, where few lack it."""

    name: str
    patients: int | None
    nearly_all: bool = False


@dataclass(frozen=True)
class Characteristic:
    """A variable at baseline. Quartiles are empty where withheld, and `missing` None where few."""

    variable: RiskFactor
    quartiles: tuple[float, ...]
    levels: tuple[Level, ...]
    missing: int | None


def _about(count: int) -> int | None:
    """Exact counts would not do: "Age ≥ 65" less a cluster, or less another row, can be small."""
    nearest = (count + BASELINE_ROUNDED_TO // 2) // BASELINE_ROUNDED_TO * BASELINE_ROUNDED_TO
    return nearest if count >= SMALLEST_BASELINE_COUNT else None


def _levels(row: Baseline) -> tuple[Level, ...]:
    known, counts = row.everyone.known, row.everyone.counts
    if row.variable.kind is Kind.YES_NO:
        nearly_all = _about(counts[0]) is not None and _about(known - counts[0]) is None
        return (Level(row.levels[0], None if nearly_all else _about(counts[0]), nearly_all),)
    parts = np.array([*counts, known - sum(counts)])
    pooled = withheld(parts, SMALLEST_BASELINE_COUNT) | (parts == 0)
    pooled[-1] = True
    named = [Level(row.levels[i], _about(counts[i])) for i in np.flatnonzero(~pooled)]
    others = int(parts[pooled].sum())
    rest = Level("Other levels" if named else "Any level", _about(others))
    return (*named, rest) if others else tuple(named)


def characteristic(row: Baseline, *, quartiles: bool) -> Characteristic:
    """Quartiles need enough patients in each quarter."""
    is_number = row.variable.kind is Kind.NUMBER
    enough = quartiles and row.everyone.known >= 4 * SMALLEST_GROUP
    few_known = _about(row.everyone.known) is None
    return Characteristic(
        row.variable,
        row.everyone.quartiles if enough else (),
        () if is_number or few_known else _levels(row),
        None if few_known else _about(row.missing),
    )
