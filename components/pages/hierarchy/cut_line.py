"""The dendrogram with its cut-line, and what assets/cutline.js needs to move it with no server."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from components.figures.curves import shown_time
from components.figures.dendrogram import Height, dendrogram_figure, places, split_label, top_ssr
from components.figures.style import points, risk_colours
from components.pages.hierarchy.screen import MOST_SELECTED, Screen
from components.text.numbers import RULE_NAMES, interval_text
from components.widgets.controls import go_button, menu, switch
from components.widgets.graph import graph
from components.widgets.text import badge, icon, stat

_AXIS_NAMES = {Height.SQRT: "Square root", Height.LOG: "Logarithmic", Height.LINEAR: "Linear"}
_LABELLED = 40
_NO_EDITS = {"cut": None, "open": None, "close": None}


def _tree_key(screen: Screen) -> str:
    return f"{screen.address.parameters['study']} {screen.address.cut.hierarchy.name}"


def _tree_data(screen: Screen, margin: dict[str, float]) -> dict[str, Any]:
    stage, hierarchy = screen.address.hierarchies, screen.address.cut.hierarchy
    placed = places(hierarchy)
    return {
        "key": _tree_key(screen),
        "criterion": hierarchy.name,
        "ssr": hierarchy.tree.height.tolist(),
        "splits": hierarchy.tree.splits.tolist(),
        "labels": [split_label(stage, hierarchy, n) for n in hierarchy.tree.splits[:_LABELLED]],
        "rests": hierarchy.heights.tolist(),
        "concordance": points(hierarchy.judged_concordance, 8),
        "colour": risk_colours(hierarchy.predicted / hierarchy.predicted[0]),
        "left": points(placed.left, 6),
        "right": points(placed.right, 6),
        "top": top_ssr(hierarchy),
        "axis": screen.height,
        "margin": margin,
        "mostSelected": MOST_SELECTED,
        "horizons": [stage.first_event, stage.last_training_time],
        "timeDivisor": shown_time(stage.last_time, stage.time_unit)[0],
    }


def view_data(screen: Screen) -> dict[str, Any]:
    cut, concordance = screen.address.cut, screen.concordance
    return {
        "key": _tree_key(screen),
        "parameters": screen.address.parameters,
        "ssr": cut.height,
        "clusters": cut.clusters,
        "nodes": cut.nodes.tolist(),
        "selected": screen.selected,
        "horizon": cut.horizon,
        "concordance": concordance and concordance.estimate,
    }


def interval_note(screen: Screen) -> str:
    concordance = screen.concordance
    return f"95% CI {interval_text(concordance)}" if concordance else "No events to compare"


def standing_note(screen: Screen) -> Component:
    standing = screen.address.cut.standing
    why = "Chosen by hand" if standing == "exploratory" else "Chosen by cross-validation"
    return badge(standing, "warn" if standing == "exploratory" else "good", why)


def number_field(name: str, label: str, **settings: Any) -> Component:
    return dmc.NumberInput(
        id=f"{name}-field",
        label=label,
        size="xs",
        hideControls=True,
        allowNegative=False,
        debounce=True,
        **settings,
    )


def _options(screen: Screen) -> Component:
    stage, criterion = screen.address.hierarchies, screen.address.cut.hierarchy.criterion
    rules = [
        go_button(
            name + (" (default)" if rule is stage.opens_on else ""),
            {"criterion": rule, "select": None, **_NO_EDITS},
            **{"aria-pressed": str(rule is criterion).lower()},
        )
        for rule, name in RULE_NAMES.items()
    ]
    about = (
        "Martingale is the published rule, and tends to peel off small groups at high risk. "
        "Log-rank makes more even splits."
    )
    return menu(
        [icon("options"), f"{RULE_NAMES[criterion]} rule"],
        html.H3("Split rule"),
        html.Div(rules, className="switch"),
        html.Span(about, className="muted small"),
        html.H3("SSR axis"),
        switch("SSR axis", "axis", _AXIS_NAMES, screen.height),
    )


def _toolbar(screen: Screen) -> Component:
    stage, hierarchy = screen.address.hierarchies, screen.address.cut.hierarchy
    read_outs = [
        stat("Clusters", html.Span(**{"data-testid": "cluster-count"}), html.Span(id="standing")),
        stat(
            f"{stage.judged_on.capitalize()} concordance",
            html.Span(**{"data-testid": "concordance"}),
            html.Span(id="interval"),
        ),
    ]
    chosen = [
        go_button(f"{name} {count:,}", {"clusters": count, **_NO_EDITS}, title=title)
        for name, count, title in (
            ("Suggested", hierarchy.suggested, "The fewest clusters that predict about as well"),
            ("Best", hierarchy.best, "The most accurate cut in cross-validation"),
        )
    ]
    fields = [number_field("ssr", "SSR"), number_field("count", "Clusters", allowDecimal=False)]
    controls = [
        html.Div(fields, className="row"),
        html.Div([*chosen, _options(screen)], className="row"),
    ]
    return html.Div(
        [html.Div(read_outs, className="stats"), html.Div(controls, className="cut-controls")],
        className="cut-toolbar",
    )


def dendrogram_card(screen: Screen) -> Component:
    stage, cut = screen.address.hierarchies, screen.address.cut
    drawn = screen.sized(dendrogram_figure(stage, cut.hierarchy, screen.height))
    drawn["layout"]["meta"] = {"marks": "dendrogram"}
    line = html.Div(
        html.Span(className="cut-handle"),
        id="cut-line",
        role="slider",
        tabIndex="0",
        **{
            "aria-label": "SSR cut",
            "aria-orientation": "vertical",
            "aria-valuemin": 0,
            "aria-valuemax": top_ssr(cut.hierarchy),
            "aria-valuenow": cut.height,
        },
    )
    overlay = [html.Canvas(id="cut-canvas"), line, html.Div(id="cut-tip", hidden=True)]
    return html.Section(
        [
            _toolbar(screen),
            html.Div([graph(drawn, "Dendrogram", "100%"), *overlay], id="dendrogram"),
            dcc.Store(id="tree-data", data=_tree_data(screen, drawn["layout"]["margin"])),
            dcc.Store(id="view-data"),
            dcc.Store(id="cut-marks"),
            dcc.Store(id="refused-horizon"),
        ],
        className="card fills",
        **{"aria-label": "Dendrogram and cut"},
    )
