"""Hierarchies with a split chosen by hand, kept beside the fitted ones. Each is never changed."""

from analytics.errors import UserError
from analytics.hierarchy.choices import Choices, SplitChoice
from analytics.hierarchy.settings import Criterion
from analytics.hierarchy.steering import regrown
from analytics.hierarchy.view import View
from analytics.studies.names import checked_name, editing
from analytics.studies.store import OWN_SPLITS, Study


def save_split(study: Study, choices: Choices, choice: SplitChoice, name: str) -> View:
    """Saves the hierarchy, and under the same name the view that shows the split."""
    name = checked_name(name)
    found = regrown(choices, choice, study.cohort(), name)
    with editing(study) as names:
        own = study.own_hierarchies()
        taken = {"", "auto", *Criterion, *(each.name for each in own), *names.views}
        if name in taken:
            raise UserError("Give the split a name that no rule, split or view of this study has.")
        study.write(OWN_SPLITS, (*own, found.hierarchy))
        names.views[name] = found.view
        called = names.clusters.get(choices.cut.hierarchy.name, {})
        names.clusters[name] = {
            int(found.ids[n]): t for n, t in called.items() if found.ids[n] >= 0
        }
    return found.view


def undo_split(study: Study, name: str) -> View:
    """Removes it, with its view and its clusters' names. Returns the view that it was made from."""
    with editing(study) as names:
        own = study.own_hierarchies()
        steered = next((each.steered for each in own if each.name == name), None)
        if steered is None:
            raise UserError(f'This study has no split of your own called "{name}".')
        others = [t for t, view in names.views.items() if view.criterion == name and t != name]
        if others:
            raise UserError(f'The saved view "{others[0]}" shows this split. Remove that first.')
        study.write(OWN_SPLITS, tuple(each for each in own if each.name != name))
        names.views.pop(name, None)
        names.looks.pop(name, None)
        names.clusters.pop(name, None)
    left = {each.name for each in (*own, *study.hierarchies().by_rule)}
    return steered.origin if steered.origin.criterion in left else View()
