"""What the URL asks of this page, worked out once for all its panels."""

from dataclasses import dataclass
from functools import cached_property

from analytics.hierarchy.clusters import GroupSummary, describe_groups
from analytics.hierarchy.grouping import Group, Grouping
from analytics.hierarchy.model import Part
from analytics.studies.comparison import RESULTS, fragile_clusters
from analytics.studies.views import StudyView
from components.figures.curves import Scale
from components.figures.dendrogram import Height, Ruler
from components.figures.groups import node_colours
from components.server.address import Address
from components.server.cache import memoised
from components.tables.clusters import headings
from components.text.risks import briefly

MOST_SELECTED = 4
LOOK = ("curves", "part", "axis", "select", "class", "tree")
"""The parameters that say how a view is shown."""
UNEDITED = dict.fromkeys(("cut", "open", "close", "move", "select", "class", "split"))
"""What a new cut drops from the URL."""


def clusters_under(cut: StudyView, node: int) -> list[int]:
    """By falling risk."""
    return list(map(int, cut.nodes[cut.hierarchy.tree.owner([node])[cut.nodes] == 0]))


def fragile(cut: StudyView) -> dict[int, str]:
    """For each fragile cluster, why it is."""
    shares = memoised(cut.study, RESULTS, ("fragile", cut.key), lambda: fragile_clusters(cut))
    why = "Came back in only {:.0%} of hierarchies regrown on resampled patients"
    return {node: why.format(share) for node, share in shares.items()}


@dataclass(frozen=True)
class Screen:
    address: Address

    @property
    def cut(self) -> StudyView:
        return self.address.cut

    @cached_property
    def grouping(self) -> Grouping:
        """The view's classes, or its clusters where it has no two classes."""
        return self.cut.grouping if (self.cut.classes or 0) > 1 else self.cut.by_cluster

    @property
    def parts(self) -> dict[Part, str]:
        """Whose curves can be shown, by name."""
        if self.cut.stage.held_out:
            return {Part.ALL: "All", Part.TRAINING: "Training", Part.HELD_OUT: "Held-out"}
        unseen = self.grouping.classes and not self.cut.is_edited
        folds = {Part.HELD_OUT: "Out of fold"} if unseen and self.cut.stage.folds else {}
        return {Part.ALL: "All", **folds}

    @property
    def part(self) -> Part:
        chosen = self.address.get("part", Part)
        return chosen if chosen and chosen in self.parts else Part.ALL

    @property
    def counted(self) -> Part:
        """Whom the tables count. Only classes have out-of-fold counts, in a column of their own."""
        return self.part if self.cut.stage.held_out else Part.ALL

    @property
    def whose(self) -> str:
        """For a column's heading."""
        return "" if self.counted is Part.ALL else f", {self.parts[self.counted].lower()}"

    @property
    def scale(self) -> Scale:
        return self.address.get("curves", Scale) or Scale.RISK

    @cached_property
    def ruler(self) -> Ruler:
        return Ruler.of(self.cut.hierarchy, self.address.get("axis", Height))

    @property
    def presenting(self) -> bool:
        return "present" in self.address.parameters

    @property
    def horizon(self) -> str:
        return briefly("by", self.cut.horizon, self.cut.stage.time_unit, self.cut.origin)

    def headings(self, grouping: Grouping) -> dict[str, str]:
        """Of the main columns of a table of these groups, by the keys of `cells`."""
        names = {
            "patients": f"Patients{self.whose}",
            "events": f"Events{self.whose}",
            "predicted": f"Predicted risk {self.horizon}",
            "observed": f"Observed risk{self.whose} (95% CI)",
        }
        if grouping.unseen and self.counted is not Part.HELD_OUT:
            names["held_out"] = headings(grouping)["held_out"]
        return names

    @cached_property
    def selected(self) -> list[int]:
        """Those chosen that are still clusters, the latest first."""
        kept = (node for node in self.address.selection or () if node in self.colours)
        return list(dict.fromkeys(kept))[:MOST_SELECTED]

    @property
    def inside(self) -> Group | None:
        """The class whose clusters are brought forward."""
        number = self.address.get("class", int) if self.grouping.classes else None
        return next((group for group in self.grouping.groups if group.id == number), None)

    @cached_property
    def colours(self) -> dict[int, str]:
        return node_colours(self.grouping)

    @cached_property
    def class_of(self) -> dict[int, Group]:
        classes = self.grouping.groups if self.grouping.classes else ()
        return {node: group for group in classes for node in group.nodes}

    def _described(self, grouping: Grouping) -> list[GroupSummary]:
        address, part = self.address, self.counted
        key = (grouping.noun, address.cut.key, part.value, *(g.name for g in grouping.groups))
        return memoised(address.study, ("hierarchy",), key, lambda: describe_groups(grouping, part))

    @cached_property
    def clusters(self) -> list[GroupSummary]:
        return self._described(self.cut.by_cluster)

    @cached_property
    def groups(self) -> list[GroupSummary]:
        return self._described(self.grouping) if self.grouping.classes else self.clusters
