"""One settled view of a study: what pages, reports and commands are given."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from analytics.errors import UserError
from analytics.hierarchy.clusters import group_records
from analytics.hierarchy.grouping import Grouping, classes_of, clusters_of
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.update import Update
from analytics.hierarchy.view import View
from analytics.studies.names import read_names
from analytics.studies.store import Study


@dataclass(frozen=True)
class StudyView(Cut):
    study: Study
    view: View = field(default_factory=View, kw_only=True)

    @cached_property
    def names(self) -> dict[int, str]:
        """What people have called this hierarchy's nodes."""
        return read_names(self.study).clusters.get(self.hierarchy.name, {})

    @cached_property
    def by_cluster(self) -> Grouping:
        return clusters_of(self, self.names)

    @cached_property
    def by_class(self) -> Grouping | None:
        """The view's classes, else those that the study would choose. An older study has none."""
        if self.classes:
            return self.grouping
        chosen = self.hierarchy.classes
        return classes_of(replace(self, classes=min(chosen, len(self.nodes)))) if chosen else None

    @cached_property
    def grouping(self) -> Grouping:
        """The view's classes if it has them, and else its clusters."""
        return classes_of(self) if self.classes else self.by_cluster

    def record(self) -> dict[str, Any]:
        """The view, its clusters and its classes at full precision, as `cutline clusters` gives."""
        grouping, classes, spec = self.grouping, self.by_class, self.study.spec
        return {
            "simulated": spec.simulated,
            "unweighted": bool(spec.survey),
            "cut": self.height,
            "criterion": self.hierarchy.name,
            "standing": self.standing,
            "updated_to": self.update and self.update.cohort,
            "from": self.origin,
            "horizon": self.horizon,
            "time_unit": self.stage.time_unit or None,
            "concordance": {
                "estimate": grouping.concordance and grouping.concordance.estimate,
                "se": grouping.concordance and grouping.concordance.se,
                "on": grouping.judged_on,
            },
            "concordance_of": grouping.plural,
            "clusters": group_records(self.by_cluster, classes=classes),
            "classes": group_records(classes) if classes else [],
        }


def settle(study: Study, view: View, stage: Hierarchies | None = None) -> StudyView:
    """`stage` is the study's own, where it is at hand."""
    if view.criterion not in (None, *Criterion):
        study.own_hierarchies()  # Says so if they are damaged.
    own = (stage or study.hierarchies()).settle(view)
    cut = StudyView(**{f.name: getattr(own, f.name) for f in fields(Cut)}, study=study, view=view)
    if view.risks is None:
        return cut
    if view.risks not in study.keys("update"):
        raise UserError("These updated risks are no longer kept with this study.")
    return cut.with_update(study.read(view.risks, Update))
