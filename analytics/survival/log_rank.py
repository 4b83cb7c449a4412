"""The log-rank test, as R's `survdiff`.

Each view of a page makes two for every cluster, for which lifelines is too slow.
"""

import numpy as np

from analytics.survival.risk_sets import RiskSets
from analytics.survival.significance import ChiSquared, score_test


def log_rank(sets: RiskSets) -> ChiSquared | None:
    """Whether the groups share one hazard. None unless two of them are at risk at an event.

    With d events among Y at risk, and shares s by group: U = sum of (events - d s), and
    V = sum of d (Y - d)/(Y - 1) x (diag(s) - s s').
    """
    events, at_risk = sets.events.sum(axis=1), sets.at_risk.sum(axis=1)
    share = sets.at_risk / np.maximum(at_risk, 1)[:, None]
    weight = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
    variance = np.diag(weight @ share) - (share.T * weight) @ share
    return score_test(sets.events.sum(axis=0) - events @ share, variance)
