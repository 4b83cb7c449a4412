"""A view as the folds would have made it, for a study that holds nobody out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.hierarchy.model import Cut, Folds
from analytics.survival.concordance import Ranking, within_folds
from analytics.survival.tally import Tally, tally


@dataclass(frozen=True)
class Replay:
    """[repeat, patient]: their group and its risk at the fitted horizon, by a fit without them."""

    folds: Folds
    group: Ints
    risk: Floats

    def _ranking(self, repeat: int | None = None) -> Ranking | None:
        scored = (
            (rows, np.arange(len(rows)), self.risk[own, rows])
            for own, rows in self.folds.left_out()
            if repeat in (None, own)
        )
        return within_folds(self.folds.outcome, scored)

    @cached_property
    def ranking(self) -> Ranking | None:
        return self._ranking()

    @cached_property
    def _median(self) -> int:
        found = (self._ranking(repeat) for repeat in range(len(self.group)))
        order = np.argsort([each.estimate if each else 0.5 for each in found], kind="stable")
        return int(order[(len(order) - 1) // 2])

    def counts(self) -> Tally:
        """By class, in the repeat of median concordance, so that each patient is counted once."""
        return tally(self.folds.outcome, self.group[self._median])

    def predicted(self, rank: int) -> Floats:
        """The risks that the patients of one class in `counts` were given."""
        return self.risk[self._median, self.group[self._median] == rank]


def replay(cut: Cut, classes: int | None) -> Replay | None:
    """Where the study chose the cut, and the rule too, each fit makes its own choice.

    Otherwise it has as many clusters as the view. None without folds, or after an edit by hand.
    """
    stage, folds, hierarchy = cut.stage, cut.stage.folds, cut.hierarchy
    if folds is None or hierarchy.out_of_fold is None or cut.is_edited:
        return None
    chosen = cut.standing if len(cut.nodes) > 1 else "exploratory"
    by_rule = chosen != "exploratory" and hierarchy.name == stage.opens_on
    group, risk = np.empty(folds.fold.shape, np.int64), np.empty(folds.fold.shape)
    for fit, (repeat, rows) in enumerate(folds.left_out()):
        own = (by_rule and stage.by_rule[folds.rule[fit]].out_of_fold) or hierarchy.out_of_fold
        counts = {"suggested": own.suggested[fit], "best": own.best[fit]}
        clusters = max(counts.get(chosen, len(cut.nodes)), classes or 1)
        placed = own.fits.place(fit, own.leaf[repeat, rows], clusters, classes)
        group[repeat, rows], risk[repeat, rows] = placed
    return Replay(folds, group, risk)
