"""Merging clusters into a few risk classes."""

import numpy as np

from analytics.arrays import Floats, Ints

MOST_CLASSES = 5
NUMERALS = ("I", "II", "III", "IV", "V")
_SMALLEST_SHARE = 0.04
"""Of the patients, and of the expected events. A smaller class is made only for want of another."""
_MOST_BORDERS = 400


def merge_into_classes(hazard: Floats, patients: Ints, classes: int) -> Ints:
    """Each cluster's class, from 0 for the lowest risk. `hazard` may be on any scale.

    Clusters are sorted, and cut into runs by dynamic programming. The runs keep the highest
    expected concordance: the sum of each class's share of the expected events, times the share of
    the patients in lower classes and half of those in its own.
    """
    order = np.argsort(hazard, kind="stable")
    borders = np.linspace(0, len(order), min(len(order), _MOST_BORDERS) + 1).round().astype(int)
    running = (np.cumsum(np.append(0, each[order])) for each in (patients, patients * hazard))
    size, mass = (
        (total[borders] - total[borders, None]) / max(total[-1], 1e-300) for total in running
    )
    worth = mass * (size[0, :, None] + size / 2)
    worth -= 1000 * np.maximum(_SMALLEST_SHARE - np.minimum(size, mass), 0)
    worth[size <= 0] = -np.inf
    best, starts = worth[0], []
    for _ in range(min(classes, len(order)) - 1):
        starts.append(np.argmax(best[:, None] + worth, axis=0))
        best = np.max(best[:, None] + worth, axis=0)
    rank, end = np.zeros(len(order), np.int64), -1
    for start in reversed(starts):
        end = start[end]
        rank[order[borders[end] :]] += 1
    return rank


def hazard_of(risk: Floats) -> Floats:
    return -np.log1p(-np.minimum(risk, 1 - 1e-12))


def with_hazard_times(risk: Floats, factor: Floats | float) -> Floats:
    return -np.expm1(-hazard_of(risk) * factor)
