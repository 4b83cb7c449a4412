"""Every node's observed and shrunk risk, from training patients."""

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import CENSORED, EVENT
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel
from analytics.survival.fenwick import add, below
from analytics.survival.tally import Tally


@kernel
def _observed(
    parent: Ints, spans: Ints, time: Floats, status: Ints, leaf: Ints, count: Ints, horizon: float
) -> Floats:
    """Aalen-Johansen, or 1 - Kaplan-Meier: F += S d/Y and S *= 1 - d/Y, in each node above a row.

    Taking tied events one after another changes neither, as long as they precede the censorings.
    """
    at_risk = np.zeros(spans[0, 1] + 1, np.int32)
    patients, followed = np.zeros(len(parent), np.int64), np.zeros(len(parent), np.bool_)
    for i in range(len(time)):
        if leaf[i] >= 0:
            patients[leaf[i]] += count[i]
            followed[leaf[i]] |= time[i] >= horizon
    for node in range(len(parent) - 1, -1, -1):
        add(at_risk, spans[node, 0], patients[node])
        if node:
            followed[parent[node]] |= followed[node]
    free, risk = np.ones(len(parent)), np.zeros(len(parent))
    for i in range(np.searchsorted(time, horizon, side="right")):
        if leaf[i] < 0:
            continue
        node = int(np.int64(leaf[i] if status[i] != CENSORED else -1))
        while node >= 0:
            share = count[i] / (below(at_risk, spans[node, 1]) - below(at_risk, spans[node, 0]))
            if status[i] == EVENT:
                risk[node] += free[node] * share
            free[node] *= 1 - share
            node = parent[node]
        add(at_risk, spans[leaf[i], 0], -count[i])
    return np.where(followed | (free == 0), risk, np.nan)


def observed_risks(tree: Tree, training: Tally, horizon: float) -> Floats:
    """Each node's risk at the horizon, NaN if not estimable. Groups are leaves, in step order."""
    return _observed(
        tree.parent,
        tree.spans,
        training.time,
        training.status,
        training.group,
        training.count,
        float(horizon),
    )


@kernel
def _shrunk(
    parent: Ints, patients: Ints, events: Ints, observed: Floats, shrinkage: float
) -> Floats:
    predicted = observed.copy()
    for left in range(1, len(parent), 2):
        up = parent[left]
        least, mean_step, mean_leaning = 1.0, 0.0, 0.0
        for node in (left, left + 1):
            share = patients[node] / patients[up]
            evidence = max(events[node], events[up] * share)
            known = not np.isnan(observed[node])
            weight = evidence / (evidence + shrinkage) if known else 0.0
            step = observed[node] - predicted[up] if known else 0.0
            predicted[node] = predicted[up] + weight * step
            least = min(least, weight)
            mean_step += share * step
            mean_leaning += share * predicted[node]
        for node in (left, left + 1):
            if mean_leaning > 0:
                scaled = predicted[node] * (predicted[up] + least * mean_step) / mean_leaning
                predicted[node] = min(scaled, 1.0)
    return predicted


def shrunk_risks(tree: Tree, observed: Floats, shrinkage: float) -> Floats:
    """A child leans on its parent: w observed + (1 - w) predicted(parent), w = m / (m + shrinkage).

    m is the larger of the child's events and its share of its parent's by head count: few events
    are good evidence of low risk where many were due. w is 0 where nothing was observed.

    The small child is mostly the risky one, and leans most, so every split would lose some risk.
    Both are therefore scaled to the mean that they would have if both took the smaller w.
    """
    return _shrunk(tree.parent, tree.patients, tree.events, observed, float(shrinkage))
