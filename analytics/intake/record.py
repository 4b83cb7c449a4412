"""The "intake" result: how a study's cohort was made from its file. Light to import."""

from dataclasses import dataclass, replace

from analytics.intake.decisions import FlowStep, LeftOut, NotAvailable, Suspicion
from analytics.intake.recipe import Recipe
from analytics.intake.settings import CohortSettings
from analytics.intake.summary import BaselineRow, FollowUpSummary


@dataclass(frozen=True)
class Intake:
    """`impossible` counts, by column, values that became missing.

    `complete` patients have every risk factor. `follow_up` has an entry for each outcome. Only
    studies from before 0.3 have `suspicious` columns in use.
    """

    recipe: Recipe
    flow: tuple[FlowStep, ...]
    held_out: int
    left_out: tuple[LeftOut, ...]
    not_available: tuple[NotAvailable, ...]
    impossible: dict[str, int]
    notes: tuple[str, ...]
    baseline: tuple[BaselineRow, ...]
    complete: int
    follow_up: tuple[FollowUpSummary, ...]
    suspicious: tuple[Suspicion, ...] = ()
    cross_validated: bool = False

    def unanswered(self, settings: CohortSettings) -> list[Suspicion]:
        decided = (*settings.include, *settings.features)
        return [doubt for doubt in self.suspicious if doubt.column not in decided]

    def shown(self, units: tuple[str, ...]) -> "Intake":
        """With the baseline table in a view's units."""
        return replace(self, baseline=tuple(row.shown(units) for row in self.baseline))

    @property
    def patients(self) -> int:
        return self.flow[-1].remaining
