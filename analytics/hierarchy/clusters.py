"""The clusters of a view, with their risks and curves, drawn from the stored counts."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.hierarchy.grouping import Grouping, clusters_of
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.paths import Path
from analytics.survival.concordance import Estimate
from analytics.survival.curves import Curves, Risk


@dataclass(frozen=True)
class Observed:
    """What happened to some patients. `rate` is events per 1,000 person-years, if known."""

    patients: int
    events: int
    risk: Risk
    cumulative_hazard: float
    rate: float | None


@dataclass(frozen=True)
class Cluster:
    """`height` and `predicted_risk` come from training patients; risks are at the view's horizon.

    `relative_risk` is the predicted risk over the population's at the fitted horizon. It ranks and
    colours the cluster, whatever horizon is displayed.
    """

    id: int
    rule: tuple[Path, ...]
    height: float
    predicted_risk: float
    relative_risk: float
    observed: Observed
    held_out: Observed | None

    @property
    def path(self) -> Path:
        return self.rule[0]


def cut_concordance(cut: Cut) -> Estimate | None:
    return clusters_of(cut).concordance


def node_curves(cut: Cut, nodes: Ints, part: Part = Part.ALL, grid: Floats | None = None) -> Curves:
    return clusters_of(cut, nodes=nodes).curves(part, grid)


def _observed(grouping: Grouping, part: Part) -> list[Observed]:
    result = grouping.curves(part, np.array([grouping.cut.horizon]))
    years = result.person_time / PER_YEAR.get(grouping.cut.stage.time_unit, np.inf)
    return [
        Observed(
            patients=int(result.patients[i]),
            events=int(result.events[i]),
            risk=result.risk_at(i),
            cumulative_hazard=float(result.final_hazard[i]),
            rate=float(1000 * result.events[i] / years[i]) if years[i] else None,
        )
        for i in range(len(grouping.groups))
    ]


def describe_groups(grouping: Grouping, part: Part = Part.ALL) -> list[Cluster]:
    observed, heights = _observed(grouping, part), grouping.cut.hierarchy.tree.height
    unseen = _observed(grouping, Part.HELD_OUT) if grouping.unseen else None
    return [
        Cluster(
            id=group.id,
            rule=grouping.rules[i],
            height=float(heights[list(group.nodes)].sum()),
            predicted_risk=group.risk,
            relative_risk=group.relative_risk,
            observed=observed[i],
            held_out=unseen[i] if unseen else None,
        )
        for i, group in enumerate(grouping.groups)
    ]


def describe(cut: Cut, nodes: Ints | None = None, part: Part = Part.ALL) -> list[Cluster]:
    return describe_groups(clusters_of(cut, nodes=nodes), part)
