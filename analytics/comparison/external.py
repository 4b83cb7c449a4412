"""A view's clusters and risks, unchanged, on a second cohort."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort
from analytics.comparison.accuracy import Accuracies, judge
from analytics.comparison.benefit import Flagged, flagging
from analytics.comparison.calibration import Calibration, calibrate
from analytics.comparison.comparators import Comparators
from analytics.comparison.evidence import compare_view
from analytics.comparison.verdict import Verdict, read_comparison
from analytics.errors import UserError
from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.prediction import factors_needed
from analytics.survival.curves import Curves, curves, outcome_curves, time_grid
from analytics.survival.tally import tally
from analytics.wording import quoted


@dataclass(frozen=True)
class Validation:
    """It holds nothing about a single patient. `curves` follow the groups of `calibration`."""

    standing: str
    outcome: str
    time_unit: str
    verdict: Verdict
    clusters: int
    accuracies: Accuracies
    net_benefit: dict[str, Floats]
    flagged: tuple[Flagged, ...]
    calibration: Calibration
    curves: Curves
    notes: tuple[str, ...]
    shared_patients: int = 0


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


def _notes(stage: Hierarchies, cohort: Cohort, stopped: int) -> list[str]:
    notes = []
    if stopped:
        notes.append(
            f"{stopped:,} of the {len(cohort):,} patients are in no cluster, since a value is "
            "missing or new to the study. They are judged by the risk of the last group that they "
            "reach."
        )
    if stage.competing != cohort.outcome.competing:
        has, lacks = ("study", "second cohort") if stage.competing else ("second cohort", "study")
        notes.append(
            f"The {has} allows for competing events and the {lacks} does not, so predicted and "
            f"observed risks differ in kind: those of the {lacks} run higher."
        )
    return notes


def validate(
    cut: Cut, cohort: Cohort, reached: Ints, comparators: Comparators | None = None
) -> Validation:
    """Nothing is fitted to `cohort`, which has the study's variables, units and time unit.

    `reached` is each patient's last node, which need not be a cluster.
    """
    absent = {name for name, column in cohort.values.items() if np.isnan(column).all()}
    _check_factors(cut, absent)
    grouping, outcome = groups_of(cut), cohort.outcome
    member = grouping.of_node[reached]
    if (member < 0).all():
        raise UserError(
            "No patient of the second cohort reaches a cluster: each has a value that is missing "
            "or new to the study. Check the matched columns and their units."
        )
    entries = comparators.predict(cohort, cut.stage.horizon, absent) if comparators else ()
    models = [judge(entry, outcome) for entry in entries]
    accuracies, net_benefit = compare_view(grouping, reached, outcome, models)
    counts, grid = tally(outcome, member), time_grid(float(outcome.time.max()))
    calibration = replace(
        calibrate(grouping, counts, outcome.competing),
        predicted=float(cut.risks[reached].mean()),
        observed=outcome_curves(outcome, grid=np.array([cut.horizon])).risk_at(0),
    )
    return Validation(
        standing=cut.standing,
        outcome=outcome.name,
        time_unit=cut.stage.time_unit,
        verdict=read_comparison(accuracies, len(grouping.groups), "the second cohort's patients"),
        clusters=len(cut.nodes),
        accuracies=accuracies,
        net_benefit=net_benefit,
        flagged=flagging(grouping, counts),
        calibration=calibration,
        curves=curves(counts, len(grouping.groups), grid, outcome.competing),
        notes=tuple(_notes(cut.stage, cohort, int((member < 0).sum()))),
    )
