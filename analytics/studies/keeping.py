"""What a refit keeps of the earlier study: whatever would be no different if it were made anew."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from analytics.errors import UserError
from analytics.hierarchy.grouping import classes_of
from analytics.hierarchy.model import Cut, Hierarchies
from analytics.hierarchy.paths import paths
from analytics.hierarchy.view import View, edits_for
from analytics.intake.settings import CohortSettings
from analytics.studies import codec
from analytics.studies.folder import result_files
from analytics.studies.names import SavedNames, names_problem, read_names
from analytics.studies.stages import STAGES
from analytics.studies.store import OWN_SPLITS, Study


def _same_inputs(stage: str, old: Study, new: Study) -> bool:
    """The cohort, and every setting but those that made it and those of other stages."""
    others = {*CohortSettings.model_fields, *STAGES} - {stage}
    settings = [study.spec.model_dump(exclude=others) for study in (old, new)]
    return settings[0] == settings[1] and codec.same(old.cohort(), new.cohort())


def _same_hierarchies(stage: str, old: Study, new: Study) -> bool:
    fitted = (study.read("hierarchy", Hierarchies) for study in (old, new))
    return _same_inputs(stage, old, new) and codec.same(*fitted)


def _second_cohort_applies(old: Study, new: Study) -> bool:
    """It was read into the old study's variables, and checked against its patients alone."""

    def follow_up(study: Study) -> Counter[tuple[float, ...]]:
        outcome = study.cohort().outcome
        columns = outcome.time, outcome.duration, outcome.status
        return Counter(zip(*(column.tolist() for column in columns), strict=True))

    reading = {"columns", "factors", "table1", "exclusions", "time_unit"}
    return (
        old.spec.model_dump(include=reading) == new.spec.model_dump(include=reading)
        and set(new.cohort().variables) <= set(old.cohort().variables)
        and follow_up(new) <= follow_up(old)
    )


_KINDS: dict[str, tuple[str, Callable[[Study, Study], bool]]] = {
    "hierarchy": ("the hierarchy", partial(_same_inputs, "hierarchy")),
    "kmeans": ("k-means", partial(_same_inputs, "kmeans")),
    "ward": ("Ward's clusters", partial(_same_inputs, "kmeans")),
    OWN_SPLITS: ("your own splits", partial(_same_hierarchies, "hierarchy")),
    "comparison": ("the comparison of models", partial(_same_hierarchies, "comparison")),
    "external": ("a second cohort", _second_cohort_applies),
    "update": ("updated risks", partial(_same_hierarchies, "hierarchy")),
}
"""What each is called and whether it applies, by a result's name up to any "-".

Each comes after those that it needs. Other kinds go into the copy.
"""


def _conditions(stage: Hierarchies, name: str, nodes: Iterable[int]) -> list[frozenset[str]]:
    """In words, since ids and bins differ from fit to fit."""
    hierarchy = stage.rule(name)
    found = paths(hierarchy.tree, stage.candidates_of(hierarchy), nodes)
    return [frozenset(step.text for step in path if step.text) for path in found]


def _parts(cut: Cut) -> list[list[int]]:
    """A view's clusters: class by class, where somebody has named or edited its classes."""
    if cut.moved or cut.class_names:
        return [sorted(group.nodes) for group in classes_of(cut).groups]
    return [sorted(cut.nodes)]


def _carry_names(old: Study, new: Study) -> Iterator[str]:
    @cache
    def new_ids(name: str) -> dict[frozenset[str], int]:
        nodes = range(len(new.hierarchies().rule(name).tree.parent))
        return dict(zip(_conditions(new.hierarchies(), name, nodes), nodes, strict=True))

    def same_nodes(name: str, nodes: Iterable[int]) -> list[int]:
        return [new_ids(name)[each] for each in _conditions(old.hierarchies(), name, nodes)]

    def same_view(view: View) -> View:
        if view.risks and not new.has(view.risks):
            raise LookupError
        before, after = old.hierarchies(), new.hierarchies()
        cut = before.settle(view)
        name = cut.hierarchy.name
        nodes = sorted(same_nodes(name, cut.nodes))
        parts = [sorted(same_nodes(name, part)) for part in _parts(cut)]
        view = replace(view, moved=tuple((same_nodes(name, [n])[0], to) for n, to in cut.moved))
        opened, closed = edits_for(after.rule(name).tree, len(nodes), nodes)
        by_id = replace(view, criterion=name, clusters=len(nodes), cut=None, best=False)
        for each in (view, replace(by_id, opened=tuple(opened), closed=tuple(closed))):
            with suppress(UserError):
                found = after.settle(each)
                same_time = view.horizon is None or before.time_unit == after.time_unit
                if same_time and (found.hierarchy.name, _parts(found)) == (name, parts):
                    return each
        raise LookupError

    names, kept = read_names(old), SavedNames()
    for title, view in names.views.items():
        try:
            kept.views[title] = same_view(view)
            # Selected ids may now be other clusters'.
            kept.looks[title] = {
                k: v for k, v in names.looks.get(title, {}).items() if k != "select"
            }
        except (UserError, LookupError):
            yield f'the view "{title}"'
    for name, titles in names.clusters.items():
        for node, title in titles.items():
            try:
                kept.clusters.setdefault(name, {})[same_nodes(name, [node])[0]] = title
            except (UserError, LookupError):
                yield f'the cluster name "{title}"'
    if names_problem(old):
        yield "the damaged file of names"
    if kept.views or any(kept.clusters.values()):
        new.write("names", kept)


def carry_over(old: Study, new: Study) -> list[str]:
    """Give `new` what still applies of `old`. Returns the rest, in a user's words."""
    found = result_files(old.path)
    left = {n: found[n] for n in found if n != "names" and old.has(n) and not new.has(n)}
    lost = []
    for prefix, (called, applies) in _KINDS.items():
        for name in [name for name in left if name.partition("-")[0] == prefix]:
            files = left.pop(name)
            with suppress(UserError):
                if applies(old, new):
                    old.check(name)
                    for file in files:
                        shutil.copy2(file, new.path)
            if not new.has(name):
                lost.append(called)
    return [*lost, *(f'the result "{name}"' for name in left), *_carry_names(old, new)]
