"""What a cluster's patients are like, beside the population."""

from dataclasses import dataclass, replace

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.model import Cohort, Kind
from analytics.cohort.units import in_unit, shown_unit
from analytics.hierarchy.candidates import Candidates
from analytics.hierarchy.tree import Tree
from analytics.kernels import kernel_in_place

_COMMONEST_LEVELS = 4


@dataclass(frozen=True)
class Trait:
    """A mean, or for a yes/no factor or level a share, in a cluster and in the population."""

    label: str
    is_share: bool
    cluster: float
    population: float
    difference: float
    """In the population's standard deviations."""

    def shown(self, candidates: Candidates) -> "Trait":
        """In the view's units."""
        for factor in candidates.factors:
            if factor.title == self.label and not self.is_share:
                unit = shown_unit(factor, candidates.units)
                own, all = (in_unit(factor, v, unit) for v in (self.cluster, self.population))
                return Trait(replace(factor, unit=unit).title, False, own, all, self.difference)
        return self


@dataclass(frozen=True)
class Profiles:
    """Sums and counts of known values as [trait, leaf], with the leaves from left to right."""

    labels: tuple[str, ...]
    is_share: tuple[bool, ...]
    spread: Floats
    sums: Floats
    known: Ints

    def traits(self, tree: Tree, node: int) -> list[Trait]:
        """The traits known for at least one of the node's patients, the most distinctive first."""
        own = slice(*tree.spans[node])
        sums, known = self.sums[:, own].sum(axis=1), self.known[:, own].sum(axis=1)
        found = []
        for i in np.flatnonzero((known > 0) & (self.spread > 0)):
            mean, overall = sums[i] / known[i], self.sums[i].sum() / self.known[i].sum()
            difference = (mean - overall) / self.spread[i]
            found.append(Trait(self.labels[i], self.is_share[i], mean, overall, difference))
        return sorted(found, key=lambda trait: -abs(trait.difference))


@kernel_in_place
def _sum_by_leaf(values: Floats, place: Ints, sums: Floats, known: Ints) -> float:
    """Fill each leaf's sum and count of the known values. Returns their standard deviation."""
    count, first, total, squares = 0, 0.0, 0.0, 0.0
    for i in range(len(values)):
        present = not np.isnan(values[i])
        sums[place[i]] += values[i] if present else 0.0
        known[place[i]] += present
        # From the first value, so that no digits cancel, and a constant has no spread at all.
        first = first if count else values[i]
        away = values[i] - first if present else 0.0
        count, total, squares = count + present, total + away, squares + away * away
    variance = (squares - total * total / count) / count
    return float(np.sqrt(variance)) if variance > 0 else 0.0


def summarise_leaves(cohort: Cohort, tree: Tree, leaf: Ints) -> Profiles:
    place = tree.spans[:, 0].astype(np.uint32)[leaf]
    labels, is_share, spread, sums, counts = [], [], [], [], []
    for factor in cohort.factors:
        values = cohort.values[factor.name]
        if factor.kind is Kind.CATEGORY:
            absent = np.isnan(values)
            commonest = np.argsort(-np.bincount(values[~absent].astype(int)), kind="stable")
            traits = [
                (factor.phrase(code), np.where(absent, np.nan, values == code))
                for code in commonest[:_COMMONEST_LEVELS]
            ]
        else:
            traits = [(factor.title if factor.kind is Kind.NUMBER else factor.phrase(1), values)]
        for label, trait in traits:
            total, known = np.zeros(tree.leaves), np.zeros(tree.leaves, np.int32)
            labels.append(label)
            is_share.append(factor.kind is not Kind.NUMBER)
            spread.append(_sum_by_leaf(trait, place, total, known))
            sums.append(total)
            counts.append(known)
    shape = (len(labels), tree.leaves)
    return Profiles(
        tuple(labels),
        tuple(is_share),
        np.array(spread),
        np.array(sums, dtype=float).reshape(shape),
        np.array(counts, dtype=np.int32).reshape(shape),
    )
