"""Placing new patients in the clusters of a view."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analytics.arrays import Bools, Floats, Ints, Texts
from analytics.cohort.model import RiskFactor
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import path_text, paths


@dataclass(frozen=True)
class Predictions:
    """One entry a patient.

    `guessed` marks those who met a split with a missing value or a level that it had not seen in
    training, and followed the larger child.
    """

    cluster: Ints
    predicted_risk: Floats
    path: Texts
    guessed: Bools


def factors_needed(cut: Cut) -> list[RiskFactor]:
    """The risk factors that the view's paths ask about."""
    tree = cut.hierarchy.tree
    above = tree.owner(cut.nodes) < 0
    return [cut.stage.candidates.factors[index] for index in np.unique(tree.factor[above])]


def predict(cut: Cut, values: Mapping[str, Floats], patients: int) -> Predictions:
    tree = cut.hierarchy.tree
    cluster, guessed = tree.descend(cut.stage.candidates.bins(values, patients), cut.nodes)
    text = np.empty(len(tree.parent), dtype=object)
    text[cut.nodes] = [path_text(path) for path in paths(tree, cut.stage.candidates, cut.nodes)]
    return Predictions(cluster, cut.risks[cluster], text[cluster], guessed)
