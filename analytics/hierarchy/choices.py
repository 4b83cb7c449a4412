"""The ways in which one node could be split, and what each gains among its training patients."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Cohort, Kind, Threshold
from analytics.cohort.units import shown_unit, threshold_from
from analytics.errors import UserError, unknown_name
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.fitting import Learner
from analytics.hierarchy.growing import grow
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import PathCondition, path_text, worded
from analytics.hierarchy.patients import Patients, order_patients
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.splitting import LIST_OF_LEVELS
from analytics.hierarchy.tree import GUESSED, LEFT, RIGHT, Tree
from analytics.survival.log_rank import log_rank
from analytics.survival.risk_sets import risk_sets

COMPETITORS = 5


@dataclass(frozen=True)
class SplitSide:
    """Its training patients. `missing` of them lack the factor."""

    text: str
    patients: int
    events: int
    missing: int


@dataclass(frozen=True)
class SplitChoice:
    """`sides` is by bin, as in a `Tree`, of a factor with these `thresholds`.

    `gain` is the rule's own score: the fall in height, or under log-rank the chi-squared.
    """

    factor: int
    thresholds: tuple[Threshold, ...]
    sides: Ints
    gain: float
    left: SplitSide
    right: SplitSide
    is_current: bool


def learner_of(cut: Cut, cohort: Cohort, candidates: Candidates) -> Learner:
    patients, smooth = order_patients(cohort, candidates), cut.stage.smooth
    rows = np.flatnonzero(~cohort.held_out[patients.position])
    return Learner(patients, rows, smooth.event if smooth else None)


class Choices:
    """Of one node of a view's hierarchy. Held-out patients have no part in any of them."""

    def __init__(self, cut: Cut, cohort: Cohort, node: int) -> None:
        tree = cut.hierarchy.tree
        if not 0 <= node < len(tree.parent):
            raise UserError(f"There is no node {node}: ids run from 0 to {len(tree.parent) - 1}.")
        self.cut, self.node, self._candidates = cut, node, cut.stage.candidates
        learner = learner_of(cut, cohort, self._candidates)
        self._patients, guide = learner.patients, learner.guide(cut.hierarchy.criterion)
        leaf = cut.hierarchy.leaf[self._patients.position[learner.rows]]
        within = tree.owner([node])[leaf] == 0
        self.rows = learner.rows[within]
        self._guide: Floats | None = None if guide is None else guide[within]
        self._leaf = leaf[within]

    def grown(self, patients: Patients, among: Bools, min_size: int) -> Tree:
        """The hierarchy of some of the node's `rows`."""
        guide = None if self._guide is None else self._guide[among]
        return grow(
            patients, self.rows[among], self.cut.hierarchy.criterion, min_size, None, guide
        )[0]

    def _alone(self, index: int, thresholds: tuple[Threshold, ...]) -> Patients:
        """The patients as if this were their only risk factor."""
        patients, factor = self._patients, self._candidates.factors[index]
        candidates = Candidates((factor,), (thresholds,), self._candidates.units)
        values = patients.values[factor.name][patients.position]
        columns = candidates.columns({factor.name: values}, len(values))
        return replace(patients, candidates=candidates, columns=columns, bins=columns.T.copy())

    def _gain(self, alone: Patients, right: Bools) -> float:
        if self.cut.hierarchy.criterion is not Criterion.LOGRANK:
            below = sum(self.grown(alone, side, len(right)).height[0] for side in (~right, right))
            return float(self.cut.hierarchy.tree.height[self.node] - below)
        group = np.full(len(alone.step), -1)
        group[self.rows] = right
        test = log_rank(risk_sets(alone.counts(group), 2))
        return test.statistic if test else 0.0

    def _choice(self, index: int, alone: Patients, sides: Ints) -> SplitChoice:
        bins, candidates = alone.columns[0, self.rows], alone.candidates
        right, lacking = sides[bins] & RIGHT == RIGHT, bins == len(sides) - 2
        gain, rule = self._gain(alone, right), self.cut.hierarchy.criterion
        if _is_list(candidates, 0) and len(sides) > 4 and rule is not Criterion.MARTINGALE:
            # As `choose_split` discounts it.
            chance = (rule is Criterion.LOGRANK) * (len(np.unique(bins[~lacking])) - 2)
            gain = (gain - chance) * LIST_OF_LEVELS

        def side(which: int, own: Bools) -> SplitSide:
            size, missing = int(own.sum()), int((own & lacking).sum())
            learned = missing >= self.cut.stage.min_size
            step = PathCondition(0, sides == which, missing / size, learned)
            words = worded(candidates, {0: step})
            events = int(alone.outcome.event[self.rows[own]].sum())
            return SplitSide(path_text(words, short=True), size, events, missing)

        tree = self.cut.hierarchy.tree
        is_current = tree.factor[self.node] == index and np.array_equal(
            right, tree.owner([int(tree.child[self.node]) + 1])[self._leaf] == 0
        )
        both = side(LEFT, ~right), side(RIGHT, right)
        return SplitChoice(index, candidates.thresholds[0], sides, gain, *both, bool(is_current))

    def _best(self, index: int) -> SplitChoice | None:
        """As the rule would split on this factor, if it would."""
        alone = self._alone(index, self._candidates.thresholds[index])
        tree = self.grown(alone, np.ones(len(self.rows), bool), self.cut.stage.min_size)
        sides = tree.sides[: alone.candidates.missing_bin(0) + 2]
        return self._choice(index, alone, sides) if tree.leaves > 1 else None

    def _at(self, index: int, alone: Patients, last_left: int) -> Iterable[SplitChoice]:
        """Between two bins, whatever it gains, with those who lack the factor on either side."""
        missing, least = alone.candidates.missing_bin(0), self.cut.stage.min_size
        counts = np.bincount(alone.columns[0, self.rows], minlength=missing + 2)
        known = counts[: last_left + 1].sum(), counts[last_left + 1 : missing].sum()
        for joined in (RIGHT, LEFT)[: 1 + bool(counts[missing])]:
            left = known[LEFT] + counts[missing] * (joined == LEFT)
            if min(known) and least <= left <= len(self.rows) - least:
                sides = (np.arange(missing + 2) > last_left).astype(np.int8)
                sides[missing:] = (LEFT if 2 * left >= len(self.rows) else RIGHT) + GUESSED
                sides[missing] = joined if counts[missing] else sides[missing]
                yield self._choice(index, alone, sides)

    def competing(self) -> list[SplitChoice]:
        """The best split on each of the best factors, and the current one, by falling gain."""
        tree, found = self.cut.hierarchy.tree, []
        if (index := int(tree.factor[self.node])) >= 0:
            alone = self._alone(index, self._candidates.thresholds[index])
            sides = tree.sides[tree.side_start[self.node] :][: alone.candidates.missing_bin(0) + 2]
            found.append(self._choice(index, alone, sides))
        best = filter(None, map(self._best, range(len(self._candidates.factors))))
        found += sorted((c for c in best if not c.is_current), key=_by_gain)[:COMPETITORS]
        return sorted(found, key=_by_gain)

    def on(self, name: str, at: float | None = None, clinical: bool = False) -> SplitChoice:
        """The split on a factor, by its column or label: from `at` up, or else at the best place.

        `at` is in the view's units. With `clinical`, only the factor's clinical cut-offs are tried.
        """
        index = factor_index(self._candidates, name)
        factor, stored = self._candidates.factors[index], self._candidates.thresholds[index]
        asked = factor.cutoffs if clinical else ()
        if at is not None:
            if factor.kind is not Kind.NUMBER:
                raise UserError(f"{factor.label} is not a measurement, so it takes no threshold.")
            if clinical or not np.isfinite(at):
                raise UserError("Give a number as the threshold, or else ask for a clinical one.")
            unit = shown_unit(factor, self._candidates.units)
            asked = (threshold_from(factor, float(at), unit),)
        elif clinical and not asked:
            raise UserError(f"Cutline knows no clinical cut-offs for {factor.label}.")
        if not asked and (best := self._best(index)):
            return best
        found: list[SplitChoice] = []
        for threshold in asked:
            thresholds = tuple(sorted({*stored, threshold}))
            found += self._at(index, self._alone(index, thresholds), thresholds.index(threshold))
        if not asked and not _is_list(self._candidates, index):
            alone = self._alone(index, stored)
            places = range(alone.candidates.missing_bin(0) - 1)
            found = [choice for place in places for choice in self._at(index, alone, place)]
        if not found:
            raise UserError(
                f"{factor.label} does not part this node's {len(self.rows):,} training patients "
                f"{'there ' * bool(asked)}into two groups of at least {self.cut.stage.min_size:,}"
                f"{' that differ in risk' * _is_list(self._candidates, index)}."
            )
        return min(found, key=_by_gain)


def _by_gain(choice: SplitChoice) -> float:
    return -round(choice.gain, 7)


def _is_list(candidates: Candidates, index: int) -> bool:
    factor = candidates.factors[index]
    return factor.kind is Kind.CATEGORY and not factor.ordered


def factor_index(candidates: Candidates, name: str) -> int:
    """A column's exact name comes first, and then a label in any case."""
    factors = candidates.factors
    for matches in (
        [factor.name == name for factor in factors],
        [name.casefold() in (f.name.casefold(), f.label.casefold()) for f in factors],
    ):
        if sum(matches) == 1:
            return matches.index(True)
    raise unknown_name("risk factor", name, (each for f in factors for each in (f.name, f.label)))
