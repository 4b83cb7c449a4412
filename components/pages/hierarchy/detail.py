"""One cluster in detail: its risks, its path step by step, its profile, and drilling down."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.hierarchy.clusters import GroupSummary, Observed
from analytics.hierarchy.model import Cut, Part
from analytics.hierarchy.profile import Trait
from analytics.hierarchy.view import edits_for
from analytics.wording import counted
from components.figures.style import risk_colour
from components.pages.hierarchy.cluster_table import fragile_note
from components.pages.hierarchy.naming import cluster_name_menu
from components.pages.hierarchy.screen import PART_NAMES, Screen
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
    lists = {"open": opened, "close": closed, "select": new}
    return {name: ",".join(map(str, ids)) or None for name, ids in lists.items()}


def _drill_buttons(cut: Cut, node: int) -> list[Component]:
    tree, risk = cut.hierarchy.tree, cut.hierarchy.predicted
    child, parent = int(tree.child[node]), int(tree.parent[node])
    split: dict[str, str | None] = {}
    merge = split
    if child >= 0:
        split = _replacing(cut, {node}, sorted((child, child + 1), key=lambda c: -risk[c]))
    if parent >= 0:
        under = cut.nodes[tree.owner([parent])[cut.nodes] == 0]
        merge = _replacing(cut, set(under.tolist()), [parent])
    why_not = None if split else "Too few patients or events to split"
    return [
        go_button([icon("split"), "Split further"], split, disabled=not split, title=why_not),
        go_button([icon("merge"), "Merge back"], merge, disabled=not merge),
    ]


def _observed(label: str, seen: Observed) -> Component:
    counts = f"{counted(seen.patients, 'patient')}, {counted(seen.events, 'event')} in all"
    risk, _, interval = risk_text(seen.risk).partition(" (")
    value = [risk, html.Small(f" ({interval}") if interval else None]
    return stat(label, value, [counts, html.Br(), seen.risk.note.capitalize()])


def _risks(screen: Screen, cluster: GroupSummary) -> Component:
    everyone = screen.predicted[0]
    against = f"All patients: {percent(everyone)}"
    stats = [
        stat(f"Predicted by {screen.horizon}", percent(cluster.predicted_risk), against),
        _observed(f"Observed, {PART_NAMES[screen.part].lower()} (95% CI)", cluster.observed),
    ]
    if cluster.held_out and screen.part is not Part.HELD_OUT:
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
    for trait in cut.hierarchy.profiles.traits(cut.hierarchy.tree, node)[:_TRAITS_SHOWN]:
        text = percent if trait.is_share else figure_text
        rows.append([trait.label, text(trait.cluster), text(trait.population), _bar(trait)])
    frame = pd.DataFrame(rows, columns=["Profile (means)", "Here", "All", "Gap"])
    return table(frame, "Profile against the population", numbers=("Here", "All"))


def _chips(screen: Screen) -> list[Component]:
    """The selected clusters, each with a way to drop it."""
    predicted = screen.address.cut.hierarchy.predicted
    return [
        go_button(
            [swatch(risk_colour(predicted[node] / predicted[0])), f"{node} ×"],
            {"select": ",".join(str(n) for n in screen.selected if n != node) or "none"},
            "chip",
            **{"aria-label": f"Deselect cluster {node}"},
        )
        for node in screen.selected
    ]


def detail(screen: Screen, fragile: dict[int, float]) -> list[Component]:
    if not screen.selected:
        hint = "Select a cluster in the dendrogram, the curves or the table to see its detail."
        return [html.H2("Cluster detail"), html.P(hint, className="muted")]
    cut, node = screen.address.cut, screen.selected[0]
    cluster = next(cluster for cluster in screen.clusters if cluster.id == node)
    title = [
        html.H2([swatch(risk_colour(cluster.relative_risk)), screen.title(node)]),
        badge("fragile", "warn", fragile_note(fragile[node])) if node in fragile else None,
    ]
    tools = [*_drill_buttons(cut, node), cluster_name_menu(node, screen.names.get(node, ""))]
    return [
        html.Div(
            [html.Div(title, className="row"), html.Div(tools, className="row")],
            className="card-head",
        ),
        _risks(screen, cluster),
        html.Div(
            [
                path_steps(cut, node, screen.predicted),
                _profile(cut, node),
            ],
            className="detail-tables",
        ),
        html.Div(
            [html.Span("Selected", className="muted small"), *_chips(screen)], className="row"
        ),
    ]
