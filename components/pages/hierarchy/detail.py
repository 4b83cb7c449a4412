"""One cluster in detail: its risks, its path step by step, its profile, and drilling down."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.hierarchy.clusters import GroupSummary, Observed
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.profile import Trait
from analytics.hierarchy.view import edits_for
from analytics.wording import counted
from components.figures.groups import group_title
from components.pages.hierarchy.classes import move_switch
from components.pages.hierarchy.cluster_table import fragile_note
from components.pages.hierarchy.naming import cluster_name_menu
from components.pages.hierarchy.screen import Screen
from components.text.numbers import figure_text, percent, risk_text
from components.widgets.controls import go_button
from components.widgets.path import path_steps
from components.widgets.tables import table
from components.widgets.text import badge, icon, stat, swatch

_TRAITS_SHOWN = 20


def _replacing(cut: Cut, old: set[int], new: list[int]) -> dict[str, str | None]:
    """The changes to the URL that put the clusters `new` in place of `old`."""
    nodes = set(cut.nodes.tolist()) - old | set(new)
    opened, closed = edits_for(cut.hierarchy.tree, cut.clusters, nodes)
    lists = {"open": opened, "close": closed, "select": new, "move": [], "class": []}
    return {name: ",".join(map(str, ids)) or None for name, ids in lists.items()}


def drilled(cut: Cut, node: int) -> dict[str, str | None]:
    """The changes that split a cluster further. None for a leaf."""
    child, risk = int(cut.hierarchy.tree.child[node]), cut.hierarchy.predicted
    children = sorted((child, child + 1), key=lambda c: -risk[c])
    return _replacing(cut, {node}, children) if child >= 0 else {}


def merged(cut: Cut, node: int) -> dict[str, str | None]:
    """The changes that make one cluster of all below a node."""
    under = cut.nodes[cut.hierarchy.tree.owner([node])[cut.nodes] == 0]
    return _replacing(cut, set(under.tolist()), [node])


def _drill_buttons(cut: Cut, node: int) -> list[Component]:
    split, merge = (
        drilled(cut, node),
        merged(cut, int(cut.hierarchy.tree.parent[node])) if node else {},
    )
    why_not = None if split else "Too few patients or events to split"
    return [
        go_button([icon("split"), "Split further"], split, disabled=not split, title=why_not),
        go_button([icon("merge"), "Merge back"], merge, disabled=not merge),
        go_button("Other splits", {"split": node}, title="Choose a split yourself"),
    ]


def _observed(label: str, seen: Observed) -> Component:
    counts = f"{counted(seen.patients, 'patient')}, {counted(seen.events, 'event')} in all"
    risk, _, interval = risk_text(seen.risk).partition(" (")
    value = [risk, html.Small(f" ({interval}") if interval else None]
    return stat(label, value, [counts, html.Br(), seen.risk.note.capitalize()])


def _risks(screen: Screen, cluster: GroupSummary) -> Component:
    everyone = screen.address.cut.risks[0]
    against = f"All patients: {percent(everyone)}"
    stats = [
        stat(f"Predicted {screen.horizon}", percent(cluster.predicted_risk), against),
        _observed(f"Observed{screen.whose} (95% CI)", cluster.observed),
    ]
    if cluster.held_out and screen.counted is not Part.HELD_OUT:
        stats.append(_observed("Observed, held-out (95% CI)", cluster.held_out))
    return html.Div(stats, className="stats")


def _bar(trait: Trait) -> Component:
    """Up to two standard deviations either side of the population's mean."""
    length = 25 * min(abs(trait.difference), 2)
    style = {"width": f"{length:.0f}%", "left": f"{50 - length * (trait.difference < 0):.0f}%"}
    title = f"{trait.difference:+.1f} standard deviations"
    return html.Span(html.Span(style=style), className="difference", title=title)


def _profile(cut: Cut, node: int) -> Component:
    rows = []
    for stored in cut.hierarchy.profiles.traits(cut.hierarchy.tree, node)[:_TRAITS_SHOWN]:
        trait = stored.shown(cut.stage.candidates)
        text = percent if trait.is_share else figure_text
        rows.append([trait.label, text(trait.cluster), text(trait.population), _bar(trait)])
    frame = pd.DataFrame(rows, columns=["Profile (means)", "Here", "All", "Gap"])
    return table(frame, "Profile against the population", numbers=("Here", "All"))


def detail(screen: Screen, fragile: dict[int, float]) -> list[Component]:
    """Of the cluster selected last, or else of the one at the highest risk."""
    cut = screen.address.cut
    node = [*screen.selected, *(screen.inside.nodes if screen.inside else ()), int(cut.nodes[0])][0]
    index = cut.nodes.tolist().index(node)
    cluster, name = (
        screen.clusters[index],
        group_title(cut.by_cluster, cut.by_cluster.groups[index]),
    )
    title = [
        html.H2([swatch(screen.colours[node]), name]),
        badge("fragile", "warn", fragile_note(fragile[node])) if node in fragile else None,
    ]
    tools = [*_drill_buttons(cut, node), cluster_name_menu(node, cluster.name)]
    return [
        html.Div(
            [html.Div(title, className="row"), html.Div(tools, className="row")],
            className="card-head",
        ),
        _risks(screen, cluster),
        html.Div(
            [
                path_steps(cut, node, cut.risks),
                _profile(cut, node),
            ],
            className="detail-tables",
        ),
        move_switch(screen, node),
    ]
