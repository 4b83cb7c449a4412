"""The dendrogram's card, and what assets/cutline.js needs to move its cut-line with no server."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.settings import Criterion
from analytics.studies.views import StudyView
from components.figures.curves import shown_time
from components.figures.dendrogram import Height, places
from components.figures.style import points
from components.pages.hierarchy.screen import MOST_SELECTED, UNEDITED, Screen
from components.text.numbers import RULE_NAMES, interval_text
from components.widgets import ui

_AXIS_NAMES = {Height.SQRT: "Square root", Height.LOG: "Logarithmic", Height.LINEAR: "Linear"}
_ABOUT_RULES = {
    Criterion.GUIDED: "Follows a smooth model of all risk factors, and is the steadiest",
    Criterion.LOGRANK: "Makes even splits",
    Criterion.MARTINGALE: "The published rule. It tends to peel off small groups at high risk",
}


def _tree_key(screen: Screen) -> str:
    return f"{screen.address.parameters['study']} {screen.cut.hierarchy.name}"


def _tree_data(screen: Screen) -> dict[str, Any]:
    stage, hierarchy = screen.cut.stage, screen.cut.hierarchy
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
    cut, concordance = screen.cut, screen.cut.by_cluster.concordance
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


def interval(grouping: Grouping) -> str:
    found = grouping.concordance
    return f"95% CI {interval_text(found)}" if found else "No events to compare"


def standing(cut: StudyView) -> Component:
    if cut.standing == "exploratory":
        return ui.badge(cut.standing, "warn", "Chosen by hand")
    return ui.badge(cut.standing, "good", "Chosen by cross-validation")


def _read_out(name: str, value: str | None = None) -> Component:
    return html.Span(value, **{"data-testid": name})


def class_read_out(screen: Screen) -> Component | None:
    if not (classes := screen.grouping.classes):
        return None
    found = screen.grouping.concordance
    value = _read_out("class-concordance", f"{found.estimate:.3f}" if found else "–")
    return ui.stat(f"As {classes} classes", value, interval(screen.grouping))


def number_field(name: str, label: str, **settings: Any) -> Component:
    """assets/cutline.js reads it, and puts the view's own value back."""
    settings |= {"size": "xs", "hideControls": True, "allowNegative": False}
    return dmc.NumberInput(id=f"{name}-field", label=label, **settings)


def drawing(name: str, label: str, *overlay: Component) -> Component:
    """A place for a figure that assets/curves.js fetches, under a canvas for drags and hovers."""
    plot = ui.graph(ui.BLANK, label, "100%", id=f"{name}-plot")
    return ui.div("drawing", plot, html.Canvas(), *overlay, id=name, data_testid=name)


def _rule_switch(screen: Screen) -> Component:
    stage, current = screen.cut.stage, screen.cut.hierarchy
    rules = [
        ui.go(
            RULE_NAMES[each.criterion] if each.name == each.criterion else each.name,
            {"criterion": each.name, **UNEDITED},
            "chosen" * (each.name == stage.opens_on),
            title=_ABOUT_RULES[each.criterion] if each.name == each.criterion else None,
            aria_pressed=each.name == current.name,
        )
        for each in (*stage.by_rule, *[current] * bool(current.steered))
    ]
    return ui.group("Split rule", "switch", *rules)


def _cut_tools(screen: Screen) -> Component:
    hierarchy, height = screen.cut.hierarchy, screen.ruler.name

    def cut_at(name: str, count: int, why: str) -> Component | None:
        button = ui.go(f"{name} {count:,}", {"clusters": count, **UNEDITED}, title=why)
        return None if hierarchy.steered else button

    best = cut_at("Best", hierarchy.best, "The most accurate cut in cross-validation")
    more = ui.menu(
        html.Span(ui.icon("options"), role="img", **{"aria-label": "More about the cut"}),
        ui.div("row", number_field("ssr", height), best),
        html.H3(f"{height} axis"),
        ui.switch(f"{height} axis", "axis", _AXIS_NAMES, screen.ruler.scale),
    )
    why = "The fewest clusters that predict about as well"
    count = number_field("count", "Clusters", allowDecimal=False)
    return ui.div("row", count, cut_at("Suggested", hierarchy.suggested, why), more)


def dendrogram_card(screen: Screen, *beside: Component | None) -> Component:
    read_outs = ui.div(
        "stats",
        ui.stat("Clusters", _read_out("cluster-count"), html.Span(id="standing")),
        ui.stat(html.Span(id="judged-on"), _read_out("concordance"), html.Span(id="interval")),
        html.Div(id="class-read-out"),
    )
    slider = ui.attributes(
        aria_label="SSR cut",
        aria_orientation="vertical",
        aria_valuemin=0,
        aria_valuemax=screen.ruler.top,
        aria_valuenow=screen.cut.height,
    )
    handle = html.Span(className="cut-handle")
    line = html.Div(handle, id="cut-line", role="slider", tabIndex="0", **slider)
    parts = [
        ui.div("card-head cut-controls", _rule_switch(screen), _cut_tools(screen)),
        ui.div("card-head read-outs", read_outs, html.Div(id="class-switch")),
        drawing("dendrogram", "Dendrogram", line, html.Div(id="cut-tip", hidden=True)),
        *beside,
        dcc.Store(id="tree-data", data=_tree_data(screen)),
        dcc.Store(id="view-data"),
        dcc.Store(id="refused-horizon"),
    ]
    return html.Section(parts, className="card fills", **{"aria-label": "Dendrogram and cut"})
