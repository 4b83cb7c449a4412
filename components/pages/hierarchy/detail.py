"""One cluster in detail: its risks, its path step by step, its profile, and drilling down."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.hierarchy.clusters import GroupSummary, Observed
from analytics.hierarchy.grouping import Group
from analytics.hierarchy.model import Part
from analytics.hierarchy.paths import EVERYONE, last_step
from analytics.hierarchy.profile import Trait
from analytics.hierarchy.view import edits_for
from analytics.studies.views import StudyView
from analytics.wording import counted
from components.figures.groups import group_title
from components.pages.hierarchy.classes import move_switch
from components.pages.hierarchy.naming import cluster_name_menu
from components.pages.hierarchy.screen import Screen, clusters_under, fragile
from components.text.numbers import figure_text, percent, risk_text
from components.widgets import ui

_TRAITS_SHOWN = 20


def _replacing(cut: StudyView, old: set[int], new: list[int]) -> dict[str, str | None]:
    """The changes to the URL that put the clusters `new` in place of `old`."""
    nodes = set(cut.nodes.tolist()) - old | set(new)
    opened, closed = edits_for(cut.hierarchy.tree, cut.clusters, nodes)
    lists = {"open": opened, "close": closed, "select": new, "move": [], "class": []}
    return {name: ",".join(map(str, ids)) or None for name, ids in lists.items()}


def drilled(cut: StudyView, node: int) -> dict[str, str | None]:
    """The changes that split a cluster further. None for a leaf."""
    child, risk = int(cut.hierarchy.tree.child[node]), cut.hierarchy.predicted
    children = sorted((child, child + 1), key=lambda c: -risk[c])
    return _replacing(cut, {node}, children) if child >= 0 else {}


def merged(cut: StudyView, node: int) -> dict[str, str | None]:
    """The changes that make one cluster of all below a node."""
    return _replacing(cut, set(clusters_under(cut, node)), [node])


def _drill_buttons(cut: StudyView, node: int) -> list[Component]:
    split = drilled(cut, node)
    merge = merged(cut, int(cut.hierarchy.tree.parent[node])) if node else {}
    why_not = None if split else "Too few patients or events to split"
    return [
        ui.go([ui.icon("split"), "Split further"], split, disabled=not split, title=why_not),
        ui.go([ui.icon("merge"), "Merge back"], merge, disabled=not merge),
        ui.go("Other splits", {"split": node}, title="Choose a split yourself"),
    ]


def _observed(label: str, seen: Observed) -> Component:
    counts = f"{counted(seen.patients, 'patient')}, {counted(seen.events, 'event')} in all"
    risk, _, interval = risk_text(seen.risk).partition(" (")
    value = [risk, html.Small(f" ({interval}") if interval else None]
    return ui.stat(label, value, [counts, html.Br(), seen.risk.note.capitalize()])


def _risks(screen: Screen, cluster: GroupSummary) -> Component:
    against = f"All patients: {percent(screen.cut.risks[0])}"
    stats = [
        ui.stat(f"Predicted {screen.horizon}", percent(cluster.predicted_risk), against),
        _observed(f"Observed{screen.whose} (95% CI)", cluster.observed),
    ]
    if cluster.held_out and screen.counted is not Part.HELD_OUT:
        stats.append(_observed("Observed, held-out (95% CI)", cluster.held_out))
    return ui.div("stats", *stats)


def _bar(trait: Trait) -> Component:
    """Up to two standard deviations either side of the population's mean."""
    length = 25 * min(abs(trait.difference), 2)
    style = {"width": f"{length:.0f}%", "left": f"{50 - length * (trait.difference < 0):.0f}%"}
    title = f"{trait.difference:+.1f} standard deviations"
    return html.Span(html.Span(style=style), className="difference", title=title)


def _profile(cut: StudyView, node: int) -> Component:
    rows = []
    for stored in cut.hierarchy.profiles.traits(cut.hierarchy.tree, node)[:_TRAITS_SHOWN]:
        trait = stored.shown(cut.stage.candidates)
        text = percent if trait.is_share else figure_text
        rows.append([trait.label, text(trait.cluster), text(trait.population), _bar(trait)])
    frame = pd.DataFrame(rows, columns=["Profile (means)", "Here", "All", "Gap"])
    return ui.table(frame, "Profile against the population", numbers=("Here", "All"))


def path_steps(cut: StudyView, node: int, into: Group | None = None) -> Component:
    """The way to a node, step by step. `into` is a class for a last row."""
    tree, sizes = cut.hierarchy.tree, cut.hierarchy.sizes
    rows = [(html.Span(EVERYONE), sizes[0], cut.risks[0])]
    for step in tree.lineage(node)[1:]:
        condition = last_step(tree, cut.stage.candidates, step)
        words = html.Span(condition.short, title=condition.text)
        rows.append((words, sizes[step], cut.risks[step]))
    if into:
        words = html.Strong(f"All of class {into.tag}")
        rows.append((words, sizes[list(into.nodes)].sum(), into.risk))
    cells = [[words, f"{patients:,}", percent(risk)] for words, patients, risk in rows]
    frame = pd.DataFrame(cells, columns=["Path, step by step", "Patients", "Predicted"])
    return ui.table(frame, "The path, step by step")


def detail(screen: Screen) -> list[Component]:
    """Of the cluster selected last, or else of the one at the highest risk."""
    cut = screen.cut
    node = [*screen.selected, *(screen.inside.nodes if screen.inside else ()), int(cut.nodes[0])][0]
    index, why = cut.nodes.tolist().index(node), fragile(cut).get(node)
    cluster, group = screen.clusters[index], cut.by_cluster.groups[index]
    heading = html.H2([ui.swatch(screen.colours[node]), group_title(cut.by_cluster, group)])
    title = ui.div("row", heading, why and ui.badge("fragile", "warn", why))
    tools = ui.div("row", *_drill_buttons(cut, node), cluster_name_menu(node, cluster.name))
    return [
        ui.div("card-head", title, tools),
        _risks(screen, cluster),
        ui.div("detail-tables", path_steps(cut, node), _profile(cut, node)),
        move_switch(screen, node),
    ]
