"""The "intake" result: how a study's cohort was made from its file. Light to import."""

from dataclasses import dataclass

from analytics.intake.decisions import LeftOut, NotAvailable, Step, Suspicion
from analytics.intake.recipe import Recipe
from analytics.intake.summary import Baseline, FollowUpSummary


@dataclass(frozen=True)
class Intake:
    """`suspicious` columns are in use. `impossible` counts, by column, values that became missing.

    `complete` patients have every risk factor. `follow_up` has an entry for each outcome.
    """

    recipe: Recipe
    flow: tuple[Step, ...]
    held_out: int
    left_out: tuple[LeftOut, ...]
    suspicious: tuple[Suspicion, ...]
    not_available: tuple[NotAvailable, ...]
    impossible: dict[str, int]
    notes: tuple[str, ...]
    baseline: tuple[Baseline, ...]
    complete: int
    follow_up: tuple[FollowUpSummary, ...]

    @property
    def patients(self) -> int:
        return self.flow[-1].remaining
