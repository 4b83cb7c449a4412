"""A view's groups and risks, unchanged, on a second cohort."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.cohort.model import Cohort, Outcome
from analytics.comparison.accuracy import judge
from analytics.comparison.benefit import flagging
from analytics.comparison.calibration import calibrate
from analytics.comparison.case_mix import CaseMix, case_mix
from analytics.comparison.comparators import Comparators
from analytics.comparison.evidence import Assessment, compare_view
from analytics.comparison.hazards import contrast_groups
from analytics.comparison.transfer import Transfer, read_transfer
from analytics.comparison.verdict import Verdict, read_comparison
from analytics.errors import UserError
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Cut
from analytics.hierarchy.prediction import factors_needed, node_risks
from analytics.intake.matching import Lacking
from analytics.survival.censoring import pooled_risk
from analytics.survival.concordance import Estimate
from analytics.survival.curves import curves, time_grid
from analytics.survival.tally import tally
from analytics.wording import quoted


@dataclass(frozen=True)
class Validation(Assessment):
    """The `verdict` has the headline of `transfer`, and the ranking in its advice.

    `own_concordance` is the study's, judged `own_on`.
    """

    name: str
    transfer: Transfer
    own_concordance: Estimate | None
    own_on: str
    case_mix: CaseMix
    notes: tuple[str, ...]
    shared_patients: int = 0

    @property
    def apparent(self) -> bool:
        """Whether the risks were updated to these very patients."""
        return self.groups_on == "apparent"


def remedies(cut: Cut, absent: Collection[str]) -> str:
    """What can be done for want of the `absent` variables. No cut avoids the first split."""
    tree, factors = cut.hierarchy.tree, cut.stage.candidates.factors
    most = next(j for j, i in enumerate(tree.factor[tree.splits], 1) if factors[i].name in absent)
    fewer = f"cut at {most:,} clusters or fewer, " * (most > 1)
    return f"Match a column, {fewer}or refit the study on the risk factors that both cohorts have."


def check_factors(grouping: Grouping, absent: Collection[str]) -> None:
    """`absent` are the names of the variables that the second cohort lacks."""
    cut = grouping.cut
    if lacking := [f.label for f in factors_needed(cut, grouping) if f.name in absent]:
        need = f"These {grouping.plural} need {quoted(lacking)}, which the second cohort lacks."
        raise Lacking(f"{need} {remedies(cut, absent)}", absent)


def absent_from(cohort: Cohort) -> set[str]:
    return {name for name, column in cohort.values.items() if np.isnan(column).all()}


def _notes(grouping: Grouping, cohort: Cohort, stopped: int) -> list[str]:
    notes, stage = [], grouping.cut.stage
    if stopped:
        notes.append(
            f"{stopped:,} of the {len(cohort):,} patients are in no {grouping.noun}, since a value "
            "is missing or new to the study. They are judged by the risk of the last group that "
            "they reach."
        )
    if stage.competing != cohort.outcome.competing:
        has, lacks = ("study", "second cohort") if stage.competing else ("second cohort", "study")
        notes.append(
            f"The {has} allows for competing events and the {lacks} does not, so predicted and "
            f"observed risks differ in kind: those of the {lacks} run higher."
        )
    return notes


def _grid(outcome: Outcome, time_unit: str) -> Floats:
    """With every round time, also in years, at which a figure may give the numbers at risk."""
    first, last = outcome.origin or 0.0, float(outcome.time.max())
    grid = time_grid(max(first, last), outcome.origin)
    for unit in {1.0, PER_YEAR.get(time_unit, 1.0)} if last > first else ():
        step = 10.0 ** np.floor(np.log10((last - first) / unit / 7))
        ticks = ((np.ceil(first / unit / step) + np.arange(71)) * step).round(12) * unit
        grid = np.union1d(grid, ticks[ticks <= last])
    return grid


def from_origin(cohort: Cohort, origin: float | None) -> Cohort:
    """With its risks from a view's origin. Patients with no entry time are there from the start."""
    outcome = cohort.outcome.since(origin)
    if origin is not None and outcome.entry is None:
        outcome = replace(outcome, entry=np.full(len(cohort), np.nextafter(0, -1)))
    return replace(cohort, outcomes=(outcome,))


def validate(
    grouping: Grouping,
    own: Cohort,
    cohort: Cohort,
    reached: Ints,
    comparators: Comparators | None,
    name: str,
    apparent: bool,
) -> Validation:
    """Nothing is fitted to `cohort`, which has the variables and units of the study's `own`.

    `reached` is each patient's last node, which need not be a cluster.
    """
    cut, cohort = grouping.cut, from_origin(cohort, grouping.cut.origin)
    outcome, absent = cohort.outcome, absent_from(cohort)
    member, risk = grouping.of_node[reached], node_risks(grouping)[reached]
    if (member < 0).all():
        raise UserError(
            f"No patient of the second cohort reaches a {grouping.noun}: each has a value that is "
            "missing or new to the study. Check the matched columns and their units."
        )
    entries = comparators.predict(cohort, cut.stage.horizon, absent) if comparators else ()
    models = [judge(entry, outcome) for entry in entries]
    accuracies, net_benefit = compare_view(grouping, reached, outcome, models)
    counts, size, mix = tally(outcome, member), len(grouping.groups), case_mix(own, cohort, cut)
    calibration = replace(
        calibrate(grouping, counts, outcome.competing),
        predicted=pooled_risk(outcome, cut.horizon, risk),
        observed=mix.second.risk,
    )
    ranking = read_comparison(accuracies, size, "the second cohort's patients")
    transfer = read_transfer(ranking.useful, calibration, risk, outcome, apparent)
    return Validation(
        name=name,
        standing=cut.standing,
        on="external",
        groups_on="apparent" if apparent else "external",
        outcome=outcome.name,
        time_unit=cut.stage.time_unit,
        verdict=Verdict(
            transfer.headline(grouping.plural, name),
            f"{ranking.headline} {ranking.advice}".strip(),
            ranking.useful,
        ),
        transfer=transfer,
        clusters=len(cut.nodes),
        accuracies=accuracies,
        own_concordance=grouping.concordance,
        own_on=grouping.judged_on,
        net_benefit=net_benefit,
        flagged=flagging(grouping, counts),
        calibration=calibration,
        contrasts=contrast_groups(grouping, counts),
        curves=curves(counts, size, _grid(outcome, cut.stage.time_unit), outcome.competing),
        case_mix=mix,
        notes=tuple(_notes(grouping, cohort, int((member < 0).sum()))),
    )
