"""The clusters of a view, with their risks and curves, drawn from the stored counts."""

from dataclasses import dataclass

import numpy as np

from analytics.arrays import Floats, Ints
from analytics.cohort.follow_up import PER_YEAR
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.paths import Path, paths
from analytics.survival.concordance import Estimate, group_concordance
from analytics.survival.curves import Curves, Risk, curves, time_grid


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
    path: Path
    height: float
    predicted_risk: float
    relative_risk: float
    observed: Observed
    held_out: Observed | None


def cut_concordance(cut: Cut) -> Estimate | None:
    """On the patients named by `Hierarchies.judged_on`. None where no pair can be compared."""
    hierarchy = cut.hierarchy
    counts = hierarchy.judged.regrouped(hierarchy.tree.owner(cut.nodes))
    return group_concordance(counts, hierarchy.predicted[cut.nodes])


def node_curves(cut: Cut, nodes: Ints, part: Part = Part.ALL, grid: Floats | None = None) -> Curves:
    """Curves for nodes that do not overlap, in the order given. `[0]` is the whole population."""
    counts = cut.hierarchy.grouped(cut.hierarchy.tree.owner(nodes), part)
    grid = time_grid(cut.stage.last_time) if grid is None else grid
    return curves(counts, len(nodes), grid, cut.stage.competing)


def _observed(cut: Cut, nodes: Ints, part: Part) -> list[Observed]:
    result = node_curves(cut, nodes, part, np.array([cut.horizon]))
    years = result.person_time / PER_YEAR.get(cut.stage.time_unit, np.inf)
    return [
        Observed(
            patients=int(result.patients[i]),
            events=int(result.events[i]),
            risk=result.risk_at(i),
            cumulative_hazard=float(result.final_hazard[i]),
            rate=float(1000 * result.events[i] / years[i]) if years[i] else None,
        )
        for i in range(len(nodes))
    ]


def describe(cut: Cut, nodes: Ints | None = None, part: Part = Part.ALL) -> list[Cluster]:
    """The view's clusters by falling risk, or other nodes that do not overlap, in their order."""
    nodes = cut.nodes if nodes is None else nodes
    tree, fitted = cut.hierarchy.tree, cut.hierarchy.predicted
    predicted, observed = cut.risks, _observed(cut, nodes, part)
    held_out = _observed(cut, nodes, Part.HELD_OUT) if cut.stage.held_out else None
    return [
        Cluster(
            id=int(node),
            path=path,
            height=float(tree.height[node]),
            predicted_risk=float(predicted[node]),
            relative_risk=float(fitted[node] / fitted[0]),
            observed=observed[i],
            held_out=held_out[i] if held_out else None,
        )
        for i, (node, path) in enumerate(
            zip(nodes, paths(tree, cut.stage.candidates, nodes), strict=True)
        )
    ]
