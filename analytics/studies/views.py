"""One settled view of a study: what pages, reports and commands are given."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

from analytics.hierarchy.grouping import Grouping, classes_of, clusters_of
from analytics.hierarchy.model import Cut
from analytics.hierarchy.view import View
from analytics.studies.names import read_names
from analytics.studies.store import Study


@dataclass(frozen=True)
class StudyView(Cut):
    study: Study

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


def in_study(study: Study, cut: Cut) -> StudyView:
    return StudyView(**{each.name: getattr(cut, each.name) for each in fields(Cut)}, study=study)


def settle(study: Study, view: View) -> StudyView:
    return in_study(study, study.hierarchies().settle(view))
