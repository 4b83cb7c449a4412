"""Predicted against observed risk, group by group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.paths import path_text
from analytics.survival.censoring import pooled_risk
from analytics.survival.curves import Risk, curves
from analytics.survival.tally import Tally
from analytics.wording import listed


@dataclass(frozen=True)
class Names:
    """What a grouping's groups are called: "class" or "cluster", and each one's tag by its id."""

    noun: str
    plural: str
    tags: dict[int, str]

    @classmethod
    def of(cls, grouping: Grouping) -> "Names":
        return cls(grouping.noun, grouping.plural, {g.id: g.tag for g in grouping.groups})

    def counted(self, count: int) -> str:
        return f"{count:,} {self.noun if count == 1 else self.plural}"

    def listed(self, ids: Sequence[int], most: int = 3) -> str:
        """As in "class IV", or "clusters 4, 7 and 12 more"."""
        return f"{self.plural if ids[1:] else self.noun} {listed(map(self.tags.get, ids), most)}"


@dataclass(frozen=True)
class Calibrated:
    """`name` is one that a person gave, or "". `relative_risk` gives the group its colour."""

    id: int
    name: str
    path: str
    relative_risk: float
    patients: int
    events: int
    predicted: float
    observed: Risk

    @property
    def agrees(self) -> bool | None:
        """Whether the prediction lies in the 95% interval of the observed risk, if there is one."""
        lower, upper = self.observed.lower, self.observed.upper
        return None if lower is None or upper is None else lower <= self.predicted <= upper


@dataclass(frozen=True)
class Calibration:
    """At the view's horizon. `predicted` and `observed` are for all the patients together."""

    horizon: float
    names: Names
    groups: tuple[Calibrated, ...]
    predicted: float
    observed: Risk
    origin: float | None = None

    @property
    def estimable(self) -> tuple[Calibrated, ...]:
        return tuple(group for group in self.groups if group.agrees is not None)


def calibrate(grouping: Grouping, counts: Tally, competing: bool) -> Calibration:
    """`counts` are the judged patients, by group."""
    horizon, size = grouping.cut.horizon, len(grouping.groups)
    at = np.array([horizon])
    each = curves(counts, size, at, competing)
    everyone = curves(counts.regrouped(np.zeros(size, int)), 1, at, competing)
    groups = tuple(
        Calibrated(
            id=group.id,
            name=group.name,
            path=" or ".join(path_text(path, short=True) for path in grouping.rules[i]),
            relative_risk=group.relative_risk,
            patients=int(each.patients[i]),
            events=int(each.events[i]),
            predicted=grouping.predicted_for_unseen(group)
            if counts is grouping.unseen
            else group.risk,
            observed=each.risk_at(i),
        )
        for i, group in enumerate(grouping.groups)
    )
    risks, placed = np.array([group.predicted for group in groups]), counts.take(counts.group >= 0)
    mean = (
        float(np.average(risks, weights=each.patients))
        if counts.entry is None
        else pooled_risk(placed.as_outcome(), horizon, risks[placed.group])
    )
    names, overall = Names.of(grouping), everyone.risk_at(0)
    return Calibration(horizon, names, groups, mean, overall, grouping.cut.origin)
