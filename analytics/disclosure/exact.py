"""A view's true numbers, less those that would describe a small group."""

from dataclasses import replace

import numpy as np

from analytics.arrays import Bools
from analytics.disclosure.counts import SMALLEST_GROUP, withheld
from analytics.disclosure.model import Release, Seen
from analytics.disclosure.outline import deciding_nodes, outline, round_times
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.settings import Criterion
from analytics.studies.views import StudyView
from analytics.survival.curves import Band, Curves, curves
from analytics.survival.tally import Tally


def _hidden(found: Curves, counts: Tally) -> Bools:
    """Which groups to withhold. Patients who are in none are a part of the total too."""
    return withheld([*found.patients, counts.count.sum() - found.patients.sum()])[:-1]


def exact_seen(grouping: Grouping, counts: Tally, competing: bool) -> list[Seen]:
    """Of any patients, counted by group. A risk needs a large group at risk up to the horizon.

    The highest class may have few left only because most have had the event. It is then enough
    that no one patient's outcome moves its risk by more than one of 11 would.
    """
    found = curves(counts, len(grouping.groups), np.array([grouping.cut.horizon]), competing)
    free = 1 - found.risk.estimate if grouping.classes and counts.entry is None else 1
    enough = (found.fewest >= SMALLEST_GROUP * free)[:, 0]
    return [
        Seen() if hide else Seen(int(found.patients[i]), int(found.events[i]), risk)
        for i, hide in enumerate(_hidden(found, counts))
        for risk in [found.risk_at(i) if enough[i] else None]
    ]


def _only(found: Curves, shown: Bools, counted: Bools) -> Curves:
    def cut_short(band: Band) -> Band:
        rows = (band.estimate, band.lower, band.upper)
        return Band(*(np.where(shown, row.round(4), np.nan) for row in rows))

    risk, hazard = cut_short(found.risk), cut_short(found.hazard)
    low = None if found.low is None else found.low * shown
    return replace(found, risk=risk, hazard=hazard, at_risk=found.at_risk * counted, low=low)


def exact_curves(grouping: Grouping, counts: Tally, competing: bool) -> Curves:
    """On round times, while enough are at risk. A group that `exact_seen` withholds has none."""
    size = len(grouping.groups)
    grid, _ = round_times(counts, size, grouping.cut.stage.time_unit, SMALLEST_GROUP)
    found = curves(counts, size, grid, competing)
    kept = ~_hidden(found, counts)[:, None]
    return _only(found, *((n >= SMALLEST_GROUP) & kept for n in (found.fewest, found.at_risk)))


def _population(everyone: Grouping, shown: Curves) -> Curves:
    """Its curve ends where, less the groups', it would give a small group's."""
    found = everyone.curves(grid=shown.time)
    in_tails = found.at_risk[0] - shown.at_risk.sum(axis=0)
    safe = ((in_tails == 0) & shown.at_risk.any(axis=0)) | (in_tails >= SMALLEST_GROUP)
    return _only(found, np.logical_and.accumulate(safe)[None], safe[None])


def _heights_are_safe(grouping: Grouping) -> bool:
    """SSR is nearly the training events, so all events less SSR would be the held-out ones."""
    hierarchy, nodes = grouping.cut.hierarchy, deciding_nodes(grouping)
    held_out = (hierarchy.sizes - hierarchy.tree.patients)[nodes]
    return hierarchy.criterion is Criterion.GUIDED or not withheld(held_out).any()


def exact_release(chosen: StudyView) -> Release:
    view = outline(chosen, SMALLEST_GROUP)
    grouping, everyone = view.grouping, clusters_of(view, nodes=[0])
    counts, competing = grouping.counts(), view.stage.competing
    seen, shown = exact_seen(grouping, counts, competing), exact_curves(grouping, counts, competing)
    unseen = grouping.unseen and grouping.unseen.take(grouping.unseen.group >= 0)
    few_held_out = 0 < view.stage.held_out < SMALLEST_GROUP
    hazards = grouping.curves(grid=np.array([view.horizon])).hazard.estimate[:, 0].tolist()
    return Release(
        view=view,
        merged=len(view.nodes) < len(chosen.nodes),
        grouping=grouping,
        seen=seen,
        unseen=exact_seen(grouping, unseen, competing) if unseen else (),
        # The root's is just the training risk, which with everyone's gives the held-out one.
        predicted=() if few_held_out else [group.risk for group in grouping.groups],
        hazards=[hazard if own.risk else None for hazard, own in zip(hazards, seen, strict=True)],
        rates=[group.observed.rate for group in describe_groups(grouping)],
        everyone=exact_seen(everyone, everyone.counts(), competing)[0],
        held_out=None if few_held_out else view.stage.held_out,
        curves=shown,
        population=_population(everyone, shown),
        concordance=None if few_held_out else grouping.concordance,
        heights=_heights_are_safe(grouping),
    )
