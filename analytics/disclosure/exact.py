"""A view's true numbers, less those that would describe a small group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.arrays import Bools
from analytics.disclosure.counts import SMALLEST_GROUP, withheld
from analytics.disclosure.model import ExactRelease, ReleasedGroup, Seen
from analytics.disclosure.outline import deciding_nodes, outline, round_times
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.settings import Criterion
from analytics.studies.views import StudyView
from analytics.survival.curves import Band, Curves, Risk, curves
from analytics.survival.tally import Tally


def hidden_parts(sizes: Sequence[int], everyone: int) -> Bools:
    """Which groups to withhold, where those of `everyone` who are in none are a part too."""
    return withheld([*sizes, everyone - sum(sizes)])[:-1]


def rests_on_enough(risk: Risk, grouping: Grouping) -> bool:
    """A cluster needs a large group at risk at the horizon.

    The highest class may have few left only because most have had the event. It is enough that no
    one patient's outcome moves its risk by more than one in 11 would.
    """
    free = 1 - risk.estimate if grouping.classes and risk.estimate is not None else 1
    return risk.at_risk >= SMALLEST_GROUP * free


def exact_seen(grouping: Grouping, counts: Tally, competing: bool) -> list[Seen]:
    """Of any patients, counted by group."""
    found = curves(counts, len(grouping.groups), np.array([grouping.cut.horizon]), competing)
    hidden = hidden_parts(found.patients.tolist(), int(counts.count.sum()))
    return [
        Seen() if hide else Seen(int(found.patients[i]), int(found.events[i]), risk)
        for i, hide in enumerate(hidden)
        for risk in [found.risk_at(i) if rests_on_enough(found.risk_at(i), grouping) else None]
    ]


def _only(found: Curves, shown: Bools) -> Curves:
    def cut_short(band: Band) -> Band:
        rows = (band.estimate, band.lower, band.upper)
        return Band(*(np.where(shown, row.round(4), np.nan) for row in rows))

    risk, hazard = cut_short(found.risk), cut_short(found.hazard)
    return replace(found, risk=risk, hazard=hazard, at_risk=found.at_risk * shown)


def exact_curves(grouping: Grouping, counts: Tally, competing: bool) -> Curves:
    """On round times, while enough are at risk. A group that `exact_seen` withholds has none."""
    size = len(grouping.groups)
    grid = round_times(counts, size, grouping.cut.stage.time_unit, SMALLEST_GROUP)
    found = curves(counts, size, grid, competing)
    hidden = hidden_parts(found.patients.tolist(), int(counts.count.sum()))
    return _only(found, (found.at_risk >= SMALLEST_GROUP) & ~hidden[:, None])


def _population(everyone: Grouping, shown: Curves) -> Curves:
    """Its curve ends where, less the groups', it would give a small group's."""
    found = everyone.curves(grid=shown.time)
    in_tails = found.at_risk[0] - shown.at_risk.sum(axis=0)
    safe = ((in_tails == 0) & shown.at_risk.any(axis=0)) | (in_tails >= SMALLEST_GROUP)
    return _only(found, np.logical_and.accumulate(safe)[None])


def _heights_are_safe(grouping: Grouping) -> bool:
    """SSR is nearly the training events, so all events less SSR would be the held-out ones."""
    hierarchy, nodes = grouping.cut.hierarchy, deciding_nodes(grouping)
    held_out = (hierarchy.sizes - hierarchy.tree.patients)[nodes]
    return hierarchy.criterion is Criterion.GUIDED or not withheld(held_out).any()


def exact_release(chosen: StudyView) -> ExactRelease:
    view = outline(chosen, SMALLEST_GROUP)
    grouping, everyone = view.grouping, clusters_of(view, nodes=[0])
    counts, competing = grouping.counts(), view.stage.competing
    seen, shown = exact_seen(grouping, counts, competing), exact_curves(grouping, counts, competing)
    unseen = []
    if grouping.unseen:
        unseen = exact_seen(grouping, grouping.unseen.take(grouping.unseen.group >= 0), competing)
    few_held_out = 0 < view.stage.held_out < SMALLEST_GROUP
    hazards = grouping.curves(grid=np.array([view.horizon])).hazard.estimate[:, 0]
    groups = tuple(
        ReleasedGroup(
            everyone=seen[i],
            unseen=unseen[i] if unseen else None,
            # The root's is just the training risk, which with everyone's gives the held-out one.
            predicted_risk=None if few_held_out else group.predicted_risk,
            hazard=float(hazards[i]) if seen[i].risk else None,
            rate=group.observed.rate,
        )
        for i, group in enumerate(describe_groups(grouping))
    )
    return ExactRelease(
        view=view,
        merged=len(view.nodes) < len(chosen.nodes),
        grouping=grouping,
        groups=groups,
        everyone=exact_seen(everyone, everyone.counts(), competing)[0],
        held_out=None if few_held_out else view.stage.held_out,
        curves=shown,
        population=_population(everyone, shown),
        concordance=None if few_held_out else grouping.concordance,
        heights=_heights_are_safe(grouping),
    )
