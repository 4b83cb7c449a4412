"""Survival association rules: conjunctions whose martingale residuals differ from their parents'.

A martingale residual is events observed less events expected, so residuals are compared through
those two sums: given a parent's events, those of a rule within it are binomial under the null.
That stays exact where events are rare, which a t-test of such skewed residuals does not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from analytics.arrays import Bools, Floats, Ints
from analytics.cohort.model import Outcome, RiskFactor
from analytics.comparison.items import MOST_ITEMS, Item, choose_items
from analytics.errors import NotEstimable
from analytics.kernels import kernel_in_place
from analytics.survival.cox_risk import RiskModel, fit_risk_model
from analytics.survival.significance import LEVEL

FEWEST_COVERED = 50
_LONGEST = 4


@dataclass(frozen=True)
class AssociationRule:
    """`items` index the model's. Counts are training patients; `p` is Bonferroni-corrected."""

    items: tuple[int, ...]
    text: str
    patients: int
    events: int
    expected: float
    p: float

    @property
    def ratio(self) -> float:
        return _ratio(self.events, self.expected)


def _ratio(events: float, expected: float) -> float:
    """Observed over expected. Half an event on each side keeps it above 0."""
    return (events + 0.5) / (expected + 0.5)


@dataclass(frozen=True)
class RuleModel:
    """`rules` run from the most specific, which is the one that covers the fewest patients.

    `otherwise` is the ratio of the patients whom no rule covers.
    """

    base: RiskModel
    adjusted_for: tuple[str, ...]
    items: tuple[Item, ...]
    rules: tuple[AssociationRule, ...]
    tested: int
    otherwise: float
    notes: tuple[str, ...]

    @property
    def variables(self) -> set[str]:
        in_rules = {self.items[i].variable for rule in self.rules for i in rule.items}
        return in_rules | {term.variable for term in self.base.design.terms}

    def score(self, values: Mapping[str, Floats], imputed: Mapping[str, Floats]) -> Floats:
        """The base model's log hazard ratio, adjusted by the patient's most specific rule."""
        ratios = np.array([*(rule.ratio for rule in self.rules), self.otherwise])
        return (
            self.base.score(imputed) + np.log(ratios)[_first_rule(self.items, self.rules, values)]
        )


def _patterns(items: Sequence[Item], values: Mapping[str, Floats]) -> tuple[Ints, Ints]:
    """The distinct sets of items that patients meet, as bits, and each patient's set."""
    bits = np.zeros(len(next(iter(values.values()))), np.int64)
    for index, item in enumerate(items):
        bits |= item.met(values).astype(np.int64) << index
    return np.unique(bits, return_inverse=True)


def _first_rule(
    items: Sequence[Item], rules: Sequence[AssociationRule], values: Mapping[str, Floats]
) -> Ints:
    """One past the last rule where there is none."""
    patterns, pattern = _patterns(items, values)
    first = np.full(len(patterns), len(rules))
    for index in range(len(rules) - 1, -1, -1):
        mask = sum(1 << item for item in rules[index].items)
        first[patterns & mask == mask] = index
    return first[pattern]


@kernel_in_place
def _sum_conjunctions(
    patterns: Ints,
    weights: Floats,
    factor: Ints,
    triple: Ints,
    own: Ints,
    after: Ints,
    sums: Floats,
) -> None:
    """`sums[triple[a, b, c], d]` adds the three `weights` over patterns with items a < b < c < d.

    The index one past the last item stands for none, and comes last. Two items of one factor are
    not combined. `own` and `after` are room for a pattern's items.
    """
    none = len(factor)
    for row in range(len(patterns)):
        n = 0
        for item in range(none):
            own[n] = item
            n += patterns[row] >> item & 1
        own[n], after[n] = none, n
        for i in range(n - 1, -1, -1):
            same = i + 1 < n and factor[own[i + 1]] == factor[own[i]]
            after[i] = after[i + 1] if same else i + 1
        patients, events, expected = weights[row, 0], weights[row, 1], weights[row, 2]
        for a in range(n + 1):
            for b in range(after[a], n + 1):
                for c in range(after[b], n + 1):
                    cells = sums[triple[own[a], own[b], own[c]]]
                    for d in range(np.uint64(after[c]), np.uint64(n + 1)):
                        last = np.uint64(own[d])
                        cells[last, 0] += patients
                        cells[last, 1] += events
                        cells[last, 2] += expected


def _differs(own: Floats, parent: Floats) -> Floats:
    """The two-sided exact p that a rule has its expected share of its parent's events."""
    events, among = own[:, 1], parent[:, 1].astype(np.int64)
    share = np.clip(own[:, 2] / np.maximum(parent[:, 2], 1e-300), 1e-12, 1 - 1e-12)
    tail = np.minimum(bdtr(events, among, share), bdtrc(events - 1, among, share))
    return np.where(own[:, 0] < parent[:, 0], np.minimum(2 * tail, 1), 1.0)


def mine(
    items: Sequence[Item], values: Mapping[str, Floats], event: Bools, expected: Floats
) -> tuple[list[AssociationRule], int]:
    """The rules that differ from the rest of every parent, and how many were tested."""
    patterns, pattern = _patterns(items, values)
    weights = np.column_stack([np.bincount(pattern, w) for w in (None, event, expected)])
    factor = np.unique([item.variable for item in items], return_inverse=True)[1]
    none, (a, b, c) = len(items), np.indices((len(items) + 1,) * 3)
    ascending = (a <= b) & (b <= c)
    triple, triples = np.cumsum(ascending).reshape(a.shape) - 1, np.argwhere(ascending)
    sums = np.zeros((len(triples), none + 1, 3))
    _sum_conjunctions(patterns, weights, factor, triple, *np.empty((2, none + 1), np.int64), sums)
    first, last = np.nonzero(sums[:-1, :, 0] >= FEWEST_COVERED)
    tested, own = np.column_stack([triples[first], last]), sums[first, last]
    p = np.zeros(len(tested))
    for position in range(_LONGEST):
        rows = np.flatnonzero((p * len(tested) < LEVEL) & (tested[:, position] < none))
        parents = triple[tuple(np.delete(tested[rows], position, axis=1).T)]
        p[rows] = np.maximum(p[rows], _differs(own[rows], sums[parents, none]))
    rules = [
        AssociationRule(
            items=chosen,
            text="; ".join(items[i].text for i in chosen),
            patients=int(own[row, 0]),
            events=int(own[row, 1]),
            expected=float(own[row, 2]),
            p=float(p[row] * len(tested)),
        )
        for row in np.flatnonzero(p * len(tested) < LEVEL)
        for chosen in [tuple(i for i in tested[row].tolist() if i < none)]
    ]
    return sorted(rules, key=lambda rule: (rule.patients, -len(rule.items))), len(tested)


def fit_rules(
    factors: Sequence[RiskFactor],
    base_variables: Sequence[RiskFactor],
    values: Mapping[str, Floats],
    imputed: Mapping[str, Floats],
    outcome: Outcome,
) -> RuleModel | NotEstimable:
    """On training patients. `base_variables` are age and sex, or as many of them as there are."""
    base = fit_risk_model(base_variables, imputed, outcome)
    if isinstance(base, NotEstimable):
        return base
    event = outcome.event
    before = 0.0 if outcome.entry is None else base.event.baseline_at(outcome.entry)
    expected = (base.event.baseline_at(outcome.time) - before) * np.exp(base.score(imputed))
    others = [factor for factor in factors if factor not in base_variables]
    items, possible = choose_items(others, values, event, expected, FEWEST_COVERED)
    if not items:
        return NotEstimable(
            f"No risk factor besides age and sex covers {FEWEST_COVERED} training patients."
        )
    rules, tested = mine(items, values, event, expected)
    uncovered = _first_rule(items, rules, values) == len(rules)
    notes = [f"Mined from the {MOST_ITEMS} strongest of {possible:,} yes/no items."]
    notes *= possible > MOST_ITEMS
    roles = tuple(variable.role or variable.label for variable in base_variables)
    if not rules:
        alone = " and ".join(roles)
        rest = f"this is a Cox model of {alone} alone" if alone else "everyone has the same risk"
        notes.append(f"No rule passed the test, so {rest}.")
    otherwise = _ratio(float(event[uncovered].sum()), float(expected[uncovered].sum()))
    return RuleModel(base, roles, tuple(items), tuple(rules), tested, otherwise, tuple(notes))
