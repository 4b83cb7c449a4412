"""The dendrogram's card, and what assets/cutline.js needs to move its cut-line with no server."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from analytics.hierarchy.settings import Criterion
from analytics.survival.concordance import Estimate
from components.figures.curves import shown_time
from components.figures.dendrogram import Height, places
from components.figures.style import figure, points
from components.pages.hierarchy.screen import MOST_SELECTED, UNEDITED, Screen
from components.text.numbers import RULE_NAMES, interval_text
from components.widgets.controls import go_button, menu, switch
from components.widgets.graph import graph
from components.widgets.text import badge, icon, stat

_AXIS_NAMES = {Height.SQRT: "Square root", Height.LOG: "Logarithmic", Height.LINEAR: "Linear"}
_ABOUT_RULES = {
    Criterion.GUIDED: "Follows a smooth model of all risk factors, and is the steadiest",
    Criterion.LOGRANK: "Makes even splits",
    Criterion.MARTINGALE: "The published rule. It tends to peel off small groups at high risk",
}


def _tree_key(screen: Screen) -> str:
    return f"{screen.address.parameters['study']} {screen.address.cut.hierarchy.name}"


def _tree_data(screen: Screen) -> dict[str, Any]:
    stage, hierarchy = screen.address.hierarchies, screen.address.cut.hierarchy
    placed = places(hierarchy)
    return {
        "key": _tree_key(screen),
        "criterion": hierarchy.name,
        "ssr": hierarchy.tree.height.tolist(),
        "splits": hierarchy.tree.splits.tolist(),
        "rests": hierarchy.heights.tolist(),
        "concordance": points(hierarchy.judged_concordance, 8),
        "left": points(placed.left, 6),
        "right": points(placed.right, 6),
        "top": screen.ruler.top,
        "axis": screen.ruler.scale,
        "heightName": screen.ruler.name,
        "unedited": UNEDITED,
        "mostSelected": MOST_SELECTED,
        "horizons": [stage.first_event, stage.last_training_time],
        "firstEntry": stage.first_entry,
        "timeDivisor": shown_time(stage.last_time, stage.time_unit)[0],
    }


def view_data(screen: Screen) -> dict[str, Any]:
    cut, concordance = screen.address.cut, screen.address.cut.by_cluster.concordance
    return {
        "key": _tree_key(screen),
        "parameters": screen.address.parameters,
        "ssr": cut.height,
        "clusters": cut.clusters,
        "nodes": cut.nodes.tolist(),
        "colours": screen.colours,
        "classOf": {node: f"class-{group.id}" for node, group in screen.class_of.items()},
        "selected": screen.selected,
        "horizon": cut.horizon,
        "origin": cut.origin,
        "concordance": concordance and concordance.estimate,
    }


def _interval(concordance: Estimate | None) -> str:
    return f"95% CI {interval_text(concordance)}" if concordance else "No events to compare"


def notes(screen: Screen) -> tuple[Component, str, str, Component | None]:
    """The cut's standing, what the clusters' concordance is, its interval, and the classes'."""
    cut, clusters, own = screen.address.cut, screen.address.cut.by_cluster, None
    by_hand = cut.standing == "exploratory"
    why = "Chosen by hand" if by_hand else "Chosen by cross-validation"
    if screen.grouping.classes:
        found = screen.grouping.concordance
        value = html.Span(
            f"{found.estimate:.3f}" if found else "–", **{"data-testid": "class-concordance"}
        )
        own = stat(f"As {screen.grouping.classes} classes", value, _interval(found))
    return (
        badge(cut.standing, "warn" if by_hand else "good", why),
        f"{clusters.judged_on.capitalize()} concordance",
        _interval(clusters.concordance),
        own,
    )


def number_field(name: str, label: str, **settings: Any) -> Component:
    """assets/groups.js reads it, and puts the view's own value back."""
    return dmc.NumberInput(
        id=f"{name}-field",
        label=label,
        size="xs",
        hideControls=True,
        allowNegative=False,
        **settings,
    )


def drawing(name: str, label: str, *overlay: Component) -> Component:
    """A place for a figure that assets/curves.js fetches, under a canvas for drags and hovers."""
    blank = figure([], xaxis={"visible": False}, yaxis={"visible": False})
    return html.Div(
        [graph(blank, label, "100%", id=f"{name}-plot"), html.Canvas(), *overlay],
        id=name,
        className="drawing",
        **{"data-testid": name},
    )


def _rule_switch(screen: Screen) -> Component:
    stage, current = screen.address.hierarchies, screen.address.cut.hierarchy
    rules = [
        go_button(
            RULE_NAMES[each.criterion] if each.name == each.criterion else each.name,
            {"criterion": each.name, **UNEDITED},
            "chosen" * (each.name == stage.opens_on),
            title=_ABOUT_RULES[each.criterion] if each.name == each.criterion else None,
            **{"aria-pressed": str(each.name == current.name).lower()},
        )
        for each in (*stage.by_rule, *[current] * bool(current.steered))
    ]
    return html.Div(rules, className="switch", role="group", **{"aria-label": "Split rule"})


def _toolbar(screen: Screen) -> list[Component]:
    hierarchy, height = screen.address.cut.hierarchy, screen.ruler.name
    suggested, best = (
        go_button(f"{name} {count:,}", {"clusters": count, **UNEDITED}, title=title)
        for name, count, title in (
            ("Suggested", hierarchy.suggested, "The fewest clusters that predict about as well"),
            ("Best", hierarchy.best, "The most accurate cut in cross-validation"),
        )
    )
    if hierarchy.steered:
        suggested = best = None
    more = menu(
        html.Span(icon("options"), role="img", **{"aria-label": "More about the cut"}),
        html.Div([number_field("ssr", height), best], className="row"),
        html.H3(f"{height} axis"),
        switch(f"{height} axis", "axis", _AXIS_NAMES, screen.ruler.scale),
    )
    count = number_field("count", "Clusters", allowDecimal=False)
    read_outs = [
        stat("Clusters", html.Span(**{"data-testid": "cluster-count"}), html.Span(id="standing")),
        stat(
            html.Span(id="judged-on"),
            html.Span(**{"data-testid": "concordance"}),
            html.Span(id="interval"),
        ),
        html.Div(id="class-read-out"),
    ]
    return [
        html.Div(
            [_rule_switch(screen), html.Div([count, suggested, more], className="row")],
            className="card-head cut-controls",
        ),
        html.Div(
            [html.Div(read_outs, className="stats"), html.Div(id="class-switch")],
            className="card-head read-outs",
        ),
    ]


def dendrogram_card(screen: Screen, *beside: Component | None) -> Component:
    line = html.Div(
        html.Span(className="cut-handle"),
        id="cut-line",
        role="slider",
        tabIndex="0",
        **{
            "aria-label": "SSR cut",
            "aria-orientation": "vertical",
            "aria-valuemin": 0,
            "aria-valuemax": screen.ruler.top,
            "aria-valuenow": screen.address.cut.height,
        },
    )
    return html.Section(
        [
            *_toolbar(screen),
            drawing("dendrogram", "Dendrogram", line, html.Div(id="cut-tip", hidden=True)),
            *beside,
            dcc.Store(id="tree-data", data=_tree_data(screen)),
            dcc.Store(id="view-data"),
            dcc.Store(id="refused-horizon"),
        ],
        className="card fills",
        **{"aria-label": "Dendrogram and cut"},
    )
