"""The two split rules: kernels that score every candidate split of a node in one pass.

They read the node's own patients, in time order. Its bins are first merged into slots, so that each
boundary between two slots of a factor is a candidate. Factor `active[a]` has slots `start[a]` to
`start[a + 1] - 1`, the last for missing. Candidate s sends slots up to s left; score[0, s] has
missing on the right, score[1, s] on the left. `at_risk` holds each slot's patients, and is used up.
"""

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.kernels import kernel


@kernel(inline="always")
def _leave(bins: Ints, row: int, active: Ints, slot: Ints, at_risk: Ints) -> None:
    # Unsigned indices spare numba its check for negative ones.
    for a in range(len(active)):
        at_risk[slot[a, bins[np.uint32(row), active[a]]]] -= 1


@kernel
def martingale_scores(
    bins: Ints,
    event: Bools,
    active: Ints,
    slot: Ints,
    start: Ints,
    at_risk: Ints,
    inverse: Floats,
) -> Floats:
    """G = H_left(end) + H_right(end) - H(end): the fall in the sum of squared martingale residuals.

    Each event adds 1/Y to the H of its own side, Y being those still at risk there. `inverse[y]`
    is 1/y.
    """
    score = np.zeros((2, len(at_risk)))
    one = np.uint32(1)
    parent, has_missing = 0.0, at_risk[start[1:] - one] > 0
    for row in range(len(event)):
        if event[row]:
            y = np.uint32(len(event) - row)
            parent += inverse[y]
            for a in range(len(active)):
                own, missing = slot[a, bins[row, active[a]]], np.uint32(start[a + 1] - one)
                last = np.uint32(missing - one)
                for side in range(2 if has_missing[a] else 1):
                    # The event is on the right of the candidates before `turn`.
                    turn = start[a] if side and own == missing else min(own, last)
                    left = np.uint32(at_risk[missing] if side else 0)
                    for s in range(start[a], turn):
                        left = np.uint32(left + at_risk[s])
                        score[side, s] += inverse[np.uint32(y - left)]
                    for s in range(turn, last):
                        left = np.uint32(left + at_risk[s])
                        score[side, s] += inverse[left]
        _leave(bins, row, active, slot, at_risk)
    return score - parent


@kernel(error_model="numpy")
def logrank_scores(
    bins: Ints,
    event: Bools,
    step: Ints,
    active: Ints,
    slot: Ints,
    start: Ints,
    at_risk: Ints,
) -> Floats:
    """The log-rank statistic U^2 / V, summed over event times with d events and Y at risk, L left:

    U = sum of (d_left - d L/Y), and V = sum of d (Y - d)/(Y - 1) x L (Y - L)/Y^2.
    """
    excess, variance = np.zeros(len(at_risk)), np.zeros((2, len(at_risk)))
    one = np.uint32(1)
    seen = -1
    for row in range(len(event)):
        if event[row]:
            if step[row] != seen:
                seen, d, y = step[row], 1, float(len(event) - row)
                while row + d < len(event) and step[row + d] == seen:
                    d += 1
                weight = d * (y - d) / max(y - 1, 1) / y**2
                for s in range(len(at_risk)):
                    excess[s] -= d / y * at_risk[s]
                for a in range(len(active)):
                    missing = np.uint32(start[a + 1] - one)
                    unknown, left = float(at_risk[missing]), np.uint32(0)
                    for s in range(start[a], np.uint32(missing - one)):
                        left = np.uint32(left + at_risk[s])
                        variance[0, s] += weight * left * (y - left)
                        variance[1, s] += weight * (left + unknown) * (y - left - unknown)
            for a in range(len(active)):
                excess[slot[a, bins[row, active[a]]]] += 1
        _leave(bins, row, active, slot, at_risk)
    score = np.zeros((2, len(at_risk)))
    for a in range(len(active)):
        u = 0.0
        for s in range(start[a], start[a + 1] - 2):
            u += excess[s]
            for side in range(2):
                if variance[side, s] > 0:
                    score[side, s] = (u + side * excess[start[a + 1] - 1]) ** 2 / variance[side, s]
    return score
