"""Choosing the rule, the cut and the number of classes, by patients whom a fit has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.parts import FOLDS
from analytics.hierarchy.classes import MOST_CLASSES, merge_into_classes
from analytics.hierarchy.fitting import Grown
from analytics.hierarchy.patients import Patients
from analytics.hierarchy.refits import clusters_of_nodes, cut_nodes
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.tradeoff import concordance_by_cut
from analytics.hierarchy.tree import Tree
from analytics.survival.baseline import exposures
from analytics.survival.concordance import influences
from analytics.survival.tally import Tally

MOST_SUGGESTED = 30
"""More clusters than this gain little, and make the rules of classes too long to use."""

_BEATS_CHANCE = 2.0
_DIFFERS = 1.645
_LEAD = 1.0
"""In standard errors: for any split at all, for neighbouring classes, and for leaving `guided`."""

_BEYOND_DOUBT = 3.3
"""For any classes at all: p = 0.01, with an error widened by the root of 2. On noise the folds'
luck is shared, since each is fitted to the others' patients, and the jackknife cannot see that."""

_ENOUGH_EVENTS = 800
"""An error is worked out on folds with this many events, and scaled to all the folds."""


@dataclass(frozen=True)
class Trial:
    """A hierarchy on `rows` that it has not seen: their leaves, and the concordance of each cut.

    `counts` has a row for each of them, whose group is a cluster of the last cut that is suggested.
    """

    tree: Tree
    ratio: Floats
    rows: Ints
    leaf: Ints
    concordance: Floats
    counts: Tally

    @classmethod
    def of(cls, grown: Grown, patients: Patients, rows: Ints) -> "Trial":
        tree, leaf, own = grown.tree, grown.leaf[rows], patients.outcome.take(rows)
        by_cut = concordance_by_cut(tree, grown.ratio, patients, rows, leaf)
        group = clusters_of_nodes(tree.parent, leaf, MOST_SUGGESTED).astype(np.int32)
        counts = Tally(own.time, own.status, group, np.ones(len(rows), np.int32), own.entry)
        return cls(tree, grown.ratio, rows, leaf, by_cut, counts)

    def clusters(self, count: int) -> Ints:
        """For each group of `counts`."""
        parent = self.tree.parent[: 2 * MOST_SUGGESTED - 1]
        return clusters_of_nodes(parent, np.arange(len(parent)), count)


def mean_concordance(by_fold: Sequence[Floats], leaves: int) -> Floats:
    """For 1 to `leaves` clusters. A fold with fewer leaves stays at its last value."""
    cuts = np.arange(leaves)
    curves = [curve.take(cuts, mode="clip") for curve in by_fold if len(curve)]
    return np.mean(curves, axis=0) if curves else np.full(leaves, 0.5)


def _influence(trials: Sequence[Trial], clusters: int) -> Floats:
    """Each judged patient's on the mean concordance. Its length is the standard error."""
    events, once = trials[0].tree.events[0] / 4, len(trials) <= FOLDS
    used = trials[: int(_ENOUGH_EVENTS // max(events, 1)) + 1] if once else trials
    found = [influences(trial.counts, trial.ratio[trial.clusters(clusters)]) for trial in used]
    parts = [f[1] if f else np.zeros(len(t.rows)) for t, f in zip(used, found, strict=True)]
    influence: Floats = np.concatenate(parts)
    if not once:  # Repeats judge the same patients.
        judged = np.concatenate([trial.rows for trial in used])
        influence = np.bincount(judged, influence).astype(np.float64, copy=False)
    return influence * ((len(used) / len(trials)) ** 0.5 / max(sum(map(bool, found)), 1))


@dataclass(frozen=True)
class Cuts:
    """The cross-validated concordance of 1, 2, ... clusters, and the two cuts chosen from it."""

    concordance: Floats
    best: int
    suggested: int
    beyond_doubt: bool = False


def choose_cuts(trials: Sequence[Trial], leaves: int) -> Cuts:
    """Suggested is the fewest clusters that are within one paired error of the most accurate.

    Cuts share their patients and most of their splits, so the error of a difference between two is
    far smaller than that of either.
    """
    concordance = mean_concordance([trial.concordance for trial in trials], leaves)
    best, top = (int(np.argmax(concordance[:most])) + 1 for most in (None, MOST_SUGGESTED))
    gap, influence = concordance[top - 1] - concordance, _influence(trials, top)
    error = np.linalg.norm(influence)
    if gap[0] <= _BEATS_CHANCE * error:
        return Cuts(concordance, best, 1)
    near = (
        count
        for count in range(2, top)
        if gap[count - 1] <= 1.5 * error
        and gap[count - 1] <= np.linalg.norm(influence - _influence(trials, count))
    )
    return Cuts(concordance, best, next(near, top), bool(gap[0] > _BEYOND_DOUBT * error))


def choose_rule(trials: Mapping[Criterion, Sequence[Trial]]) -> Criterion:
    """By the mean concordance of 2 to 30 clusters. Guided is the steadiest, so it wins a doubt."""
    curves = {
        rule: mean_concordance([trial.concordance for trial in own], MOST_SUGGESTED)
        for rule, own in trials.items()
    }
    leader = max(curves, key=lambda rule: curves[rule][1:].mean())
    lead = (curves[leader] - curves[Criterion.GUIDED])[1:].mean()
    if lead <= 0:
        return Criterion.GUIDED
    own, guided = (
        np.mean([_influence(trials[rule], count) for count in (6, 16, 26)], axis=0)
        for rule in (leader, Criterion.GUIDED)
    )
    return leader if lead > _LEAD * np.linalg.norm(own - guided) else Criterion.GUIDED


def choose_classes(patients: Patients, trials: Sequence[Trial], clusters: int) -> int:
    """The most classes in which each has clearly more events, out of fold, than the one below."""
    judged = np.flatnonzero(np.bincount(np.concatenate([trial.rows for trial in trials])))
    event, exposure = patients.outcome.event, np.zeros(len(patients.step))
    moment, entered = patients.step[judged] // 3, patients.entered_by(judged)
    exposure[judged] = exposures(moment, event[judged], np.ones(len(judged)), entered)
    repeats = sum(len(trial.rows) for trial in trials) / len(judged)
    by_cluster = []
    for trial in trials:
        cut = cut_nodes(trial.tree.parent, clusters)
        reached = trial.clusters(clusters)[trial.counts.group]
        sums = [np.bincount(reached, w[trial.rows], cut[-1] + 1)[cut] for w in (event, exposure)]
        by_cluster.append((trial.ratio[cut], trial.tree.patients[cut], sums))
    for classes in range(min(MOST_CLASSES, clusters), 1, -1):
        totals = np.zeros((2, classes))
        for ratio, size, sums in by_cluster:
            rank = merge_into_classes(ratio, size, classes)
            totals += [np.bincount(rank, each, classes) / repeats for each in sums]
        if (_steps_up(*totals) > _DIFFERS).all():
            return classes
    return 1


def _steps_up(observed: Floats, exposure: Floats) -> Floats:
    """For each class after the first, the z of its share of its own and its neighbour's events."""
    both = observed[1:] + observed[:-1]
    share = exposure[1:] / np.maximum(exposure[1:] + exposure[:-1], 1e-300)
    return (observed[1:] - both * share) / np.sqrt(np.maximum(both * share * (1 - share), 1e-300))
