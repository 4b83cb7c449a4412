"""What the URL asks of this page, worked out once for all its panels."""

from dataclasses import dataclass
from functools import cached_property

from analytics.arrays import Floats
from analytics.cohort.follow_up import describe_time
from analytics.hierarchy.clusters import GroupSummary, cut_concordance, describe
from analytics.hierarchy.model import Part
from analytics.survival.concordance import Estimate
from components.figures.curves import Scale
from components.figures.dendrogram import Height
from components.figures.style import Figure, enlarged
from components.server.address import Address
from components.server.cache import memoised

MOST_SELECTED = 4
PRESENTING_TYPE = 1.45
PART_NAMES = {Part.ALL: "All", Part.TRAINING: "Training", Part.HELD_OUT: "Held-out"}


@dataclass(frozen=True)
class Screen:
    address: Address

    @property
    def part(self) -> Part:
        chosen = self.address.get("part", Part)
        return chosen if chosen and self.address.hierarchies.held_out else Part.ALL

    @property
    def scale(self) -> Scale:
        return self.address.get("curves", Scale) or Scale.RISK

    @property
    def height(self) -> Height:
        return self.address.get("axis", Height) or Height.SQRT

    @property
    def presenting(self) -> bool:
        return "present" in self.address.parameters

    @property
    def horizon(self) -> str:
        return describe_time(self.address.cut.horizon, self.address.hierarchies.time_unit)

    @cached_property
    def selected(self) -> list[int]:
        """Those chosen that are still clusters, else the ones at the highest and lowest risk."""
        nodes, chosen = self.address.cut.nodes.tolist(), self.address.selection
        if chosen == ():
            return []
        kept = [node for node in chosen or () if node in nodes] or [nodes[0], nodes[-1]]
        return list(dict.fromkeys(kept))[:MOST_SELECTED]

    @cached_property
    def clusters(self) -> list[GroupSummary]:
        address, part = self.address, self.part
        return memoised(
            address.study,
            ("hierarchy",),
            ("clusters", address.cut.key, part.value),
            lambda: describe(address.cut, part=part),
        )

    @cached_property
    def predicted(self) -> Floats:
        """Every node's risk at the displayed horizon."""
        return self.address.cut.risks

    @cached_property
    def concordance(self) -> Estimate | None:
        return cut_concordance(self.address.cut)

    @cached_property
    def names(self) -> dict[int, str]:
        return self.address.cut.names

    def title(self, node: int) -> str:
        return f"Cluster {node}" + (f": {self.names[node]}" if node in self.names else "")

    def sized(self, figure: Figure) -> Figure:
        return enlarged(figure, PRESENTING_TYPE) if self.presenting else figure
