"""Views and clusters that people have named, kept with the study."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

from analytics.errors import UserError, unknown_name
from analytics.hierarchy.view import View
from analytics.studies.folder import keep_copy
from analytics.studies.store import Study

_LONGEST = 60


@dataclass
class SavedNames:
    """`clusters` is by hierarchy, then by id: each numbers its own nodes.

    `looks` is, by view, how a page showed it: parameters of its URL.
    """

    views: dict[str, View] = field(default_factory=dict)
    clusters: dict[str, dict[int, str]] = field(default_factory=dict)
    looks: dict[str, dict[str, str]] = field(default_factory=dict)

    def view(self, name: str) -> View:
        if name not in self.views:
            raise unknown_name("saved view", name, self.views)
        return self.views[name]


def read_names(study: Study) -> SavedNames:
    """None of them where the file is damaged, since no number depends on them."""
    readable = study.has("names") and not names_problem(study)
    return study.read("names", SavedNames) if readable else SavedNames()


def names_problem(study: Study) -> str:
    try:
        if study.has("names"):
            study.read("names", SavedNames)
    except UserError:
        return "This study's saved views and cluster names are not shown: names.json is damaged."
    return ""


@contextmanager
def editing(study: Study) -> Iterator[SavedNames]:
    from filelock import FileLock

    with FileLock(study.path / "names.lock"):
        names = deepcopy(read_names(study))
        yield names
        if names_problem(study):
            keep_copy(study.path, [study.path / "names.json"])
        study.write("names", names)


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if len(name) > _LONGEST:
        raise UserError(f"A name can have {_LONGEST} characters at most.")
    return name


def save_view(study: Study, name: str, view: View, look: dict[str, str] | None = None) -> None:
    name = checked_name(name)
    with editing(study) as names:
        if not name or name in names.views:
            raise UserError("Give the view a name that no other view of this study has.")
        names.views[name], names.looks[name] = view, look or {}


def forget_view(study: Study, name: str) -> None:
    """Updated risks go with their last view, since they hold a second cohort's event times."""
    with editing(study) as names:
        risks = names.views.pop(name, View()).risks
        names.looks.pop(name, None)
        if risks in {*study.keys("update")} - {view.risks for view in names.views.values()}:
            study.remove(risks)


def name_cluster(study: Study, hierarchy: str, node: int, name: str) -> None:
    """An empty name removes the one that was there."""
    with editing(study) as names:
        named = names.clusters.setdefault(hierarchy, {})
        named[node] = checked_name(name)
        if not named[node]:
            del named[node]
