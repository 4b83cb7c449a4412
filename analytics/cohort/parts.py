"""Dealing patients into parts: those held out, and the folds of cross-validation."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from analytics.arrays import Bools, Ints
from analytics.cohort.model import EVENT, Cohort, Split

FOLDS = 5
MOST_REPEATS = 10
_USUAL_SHARE = 0.3
_EVENTS_TO_JUDGE = 100


def default_share(status: Ints) -> float:
    """The share to hold out: none where too few events would be left to judge on."""
    return _USUAL_SHARE * (_USUAL_SHARE * np.count_nonzero(status == EVENT) >= _EVENTS_TO_JUDGE)


def hold_out(status: Ints, share: float, seed: int) -> Bools:
    """Mark `share` of the patients with the event, and of those without it."""
    rng = np.random.default_rng(seed)
    held_out = np.zeros(len(status), dtype=bool)
    for stratum in (status == EVENT, status != EVENT):
        rows = rng.permutation(np.flatnonzero(stratum))
        held_out[rows[: min(round(share * len(rows)), max(len(rows) - 1, 0))]] = True
    return held_out


def deal_folds(status: Ints, seed: tuple[int, int]) -> Ints:
    """Each patient's fold, with the events spread evenly. scikit-learn is too slow to import."""
    order = np.random.default_rng(seed).permutation(len(status))
    order = order[np.argsort(status[order] != EVENT, kind="stable")]
    fold = np.empty(len(status), dtype=np.int8)
    fold[order] = np.arange(len(status)) % FOLDS
    return fold


def deal_repeats(cohort: Cohort, seed: int) -> Ints:
    """[repeat, patient], with -1 for the held-out. Few events need many repeats to be steady."""
    status = cohort.outcome.status[~cohort.held_out]
    events = int(cohort.outcome.event[~cohort.held_out].sum())
    repeats = min(max(min(2_000 // events, 20_000 // len(status)), 1), MOST_REPEATS)
    fold = np.full((repeats, len(cohort)), -1, dtype=np.int8)
    fold[:, ~cohort.held_out] = [deal_folds(status, (seed, each)) for each in range(repeats)]
    return fold


def judged_by_folds(cohort: Cohort) -> bool:
    return cohort.split is Split.FOLDS and len(cohort) >= FOLDS


def left_out(fold: Ints) -> Iterator[tuple[int, Ints]]:
    """Each fit's repeat, and the patients whom it has not seen."""
    for repeat, own in product(range(len(fold)), range(FOLDS)):
        yield repeat, np.flatnonzero(fold[repeat] == own)
