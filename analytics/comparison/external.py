"""A view's clusters and risks, unchanged, on a second cohort."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from analytics.cohort.model import Cohort
from analytics.comparison.accuracy import Accuracies, judge
from analytics.comparison.calibration import Calibration, calibrate
from analytics.comparison.comparators import Comparators
from analytics.comparison.evidence import compare_with_cut
from analytics.comparison.verdict import Verdict, read_comparison
from analytics.errors import UserError
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.prediction import factors_needed
from analytics.survival.curves import Curves, curves, time_grid
from analytics.survival.tally import tally
from analytics.wording import quoted


@dataclass(frozen=True)
class Validation:
    """It holds nothing about a single patient. `curves` follow the clusters of `calibration`."""

    standing: str
    outcome: str
    time_unit: str
    verdict: Verdict
    accuracies: Accuracies
    calibration: Calibration
    curves: Curves
    notes: tuple[str, ...]


def _check_factors(cut: Cut, absent: Collection[str]) -> None:
    lacking = [factor.label for factor in factors_needed(cut) if factor.name in absent]
    if not lacking:
        return
    tree, factors = cut.hierarchy.tree, cut.stage.candidates.factors
    most = next(j for j, i in enumerate(tree.factor[tree.splits], 1) if factors[i].name in absent)
    raise UserError(
        f"These clusters need {quoted(lacking)}, which the second cohort lacks. Match a column to "
        + (f"it, cut at {most:,} clusters or fewer, " if most > 1 else "it, ")
        + "or fit the study again on the risk factors that both cohorts have."
    )


def _notes(stage: Hierarchies, cohort: Cohort, guessed: int) -> list[str]:
    notes = []
    if guessed:
        notes.append(
            f"{guessed:,} of the {len(cohort):,} patients had a missing value or a level that a "
            "split had not seen in training, and followed its larger side."
        )
    if stage.competing != cohort.outcome.competing:
        has, lacks = ("study", "second cohort") if stage.competing else ("second cohort", "study")
        notes.append(
            f"The {has} allows for competing events and the {lacks} does not, so predicted and "
            f"observed risks differ in kind: those of the {lacks} run higher."
        )
    return notes


def validate(cut: Cut, cohort: Cohort, comparators: Comparators | None = None) -> Validation:
    """Nothing is fitted to `cohort`, which has the study's variables, units and time unit."""
    absent = {name for name, column in cohort.values.items() if np.isnan(column).all()}
    _check_factors(cut, absent)
    tree, outcome = cut.hierarchy.tree, cohort.outcome
    node, guessed = tree.descend(cut.stage.candidates.bins(cohort.values, len(cohort)), cut.nodes)
    member = tree.owner(cut.nodes)[node]
    entries = comparators.predict(cohort, cut.stage.horizon, absent) if comparators else ()
    models = [judge(entry, outcome) for entry in entries]
    accuracies = compare_with_cut(cut, member, outcome, models)
    counts, grid = tally(outcome, member), time_grid(float(outcome.time.max()))
    return Validation(
        standing=cut.standing,
        outcome=outcome.name,
        time_unit=cut.stage.time_unit,
        verdict=read_comparison(accuracies, len(cut.nodes), "the second cohort's patients"),
        accuracies=accuracies,
        calibration=calibrate(cut, counts, outcome.competing),
        curves=curves(counts, len(cut.nodes), grid, outcome.competing),
        notes=tuple(_notes(cut.stage, cohort, int(guessed.sum()))),
    )
