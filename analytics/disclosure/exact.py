"""A view's true numbers, less those that would describe a small group."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from analytics.arrays import Bools
from analytics.cohort.model import Cohort
from analytics.disclosure import outline
from analytics.disclosure.counts import SMALLEST_GROUP, withheld
from analytics.disclosure.model import ExactRelease, ReleasedCluster, Seen
from analytics.hierarchy.clusters import Observed, cut_concordance, describe, node_curves
from analytics.hierarchy.model import Cut
from analytics.survival.curves import Band, Curves

_POINTS_A_STEP = 12
_ROOT = np.zeros(1, dtype=np.int64)


def _seen(observed: Observed) -> Seen:
    enough = observed.risk.at_risk >= SMALLEST_GROUP
    return Seen(observed.patients, observed.events, observed.risk if enough else None)


def _only(curves: Curves, shown: Bools) -> Curves:
    def cut_short(band: Band) -> Band:
        rows = (band.estimate, band.lower, band.upper)
        return Band(*(np.where(shown, row.round(4), np.nan) for row in rows))

    risk, hazard = cut_short(curves.risk), cut_short(curves.hazard)
    return replace(curves, risk=risk, hazard=hazard, at_risk=curves.at_risk * shown)


def _curves(cut: Cut) -> tuple[Curves, Curves]:
    """The population's curve ends where, less the clusters', it would give a small group's."""
    grid = outline.round_times(cut, SMALLEST_GROUP, _POINTS_A_STEP)
    curves, population = (node_curves(cut, nodes, grid=grid) for nodes in (cut.nodes, _ROOT))
    shown = curves.at_risk >= SMALLEST_GROUP
    in_tails = np.where(shown, 0, curves.at_risk).sum(axis=0)
    safe = ((in_tails == 0) & shown.any(axis=0)) | (in_tails >= SMALLEST_GROUP)
    return _only(curves, shown), _only(population, np.logical_and.accumulate(safe)[None])


def exact_release(chosen: Cut, cohort: Callable[[], Cohort]) -> ExactRelease:
    """`cohort` is called only where a category is split."""
    cut = outline.without_small_clusters(chosen, SMALLEST_GROUP)
    candidates = outline.without_rare_levels(cut, cohort, SMALLEST_GROUP)
    found, (curves, population) = describe(cut), _curves(cut)
    hidden = withheld([cluster.held_out.patients if cluster.held_out else 0 for cluster in found])
    few_held_out = 0 < chosen.stage.held_out < SMALLEST_GROUP
    hazards = node_curves(cut, cut.nodes, grid=np.array([cut.horizon])).hazard.estimate[:, 0]
    clusters = tuple(
        ReleasedCluster(
            id=cluster.id,
            path=path,
            relative_risk=cluster.relative_risk,
            everyone=_seen(cluster.observed),
            held_out=Seen() if hide else _seen(cluster.held_out) if cluster.held_out else None,
            # The root's is just the training risk, which with everyone's gives the held-out one.
            predicted_risk=None if few_held_out else cluster.predicted_risk,
            # SSR is nearly the training events, so all events less SSR would be the held-out ones.
            height=None if hidden.any() else cluster.height,
            hazard=float(hazard) if _seen(cluster.observed).risk else None,
            rate=cluster.observed.rate,
        )
        for cluster, path, hide, hazard in zip(
            found, outline.path_texts(cut, candidates), hidden, hazards, strict=True
        )
    )
    return ExactRelease(
        cut=cut,
        merged=len(cut.nodes) < len(chosen.nodes),
        candidates=candidates,
        clusters=clusters,
        everyone=_seen(describe(cut, _ROOT)[0].observed),
        held_out=None if few_held_out else chosen.stage.held_out,
        times=curves.time[::_POINTS_A_STEP],
        at_risk=curves.at_risk[:, ::_POINTS_A_STEP],
        curves=curves,
        population=population,
        concordance=None if few_held_out else cut_concordance(cut),
    )
