"""The "intake" result: how a study's cohort was made from its file. Light to import."""

from dataclasses import dataclass

from analytics.cohort.decisions import LeftOut, NotAvailable, Step, Suspicion
from analytics.cohort.recipe import Recipe
from analytics.studies.store import Study
from analytics.studies.summary import Baseline, FollowUpSummary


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


def read_intake(study: Study) -> Intake:
    return study.read("intake", Intake)
