"""Choosing the units in which every page and export shows the risk factors."""

from dash import html
from dash.development.base_component import Component

from analytics.cohort.units import factor_units
from analytics.hierarchy.candidates import Candidates
from analytics.wording import listed
from components.widgets.controls import go_button, menu


def units_menu(candidates: Candidates) -> Component | None:
    """A button for each unit that some risk factor could take in place of its own."""
    offered: dict[str, list[str]] = {}
    for factor in candidates.factors:
        for unit in factor_units(factor)[1:]:
            offered.setdefault(unit, []).append(factor.label)
    items = []
    for unit, labels in offered.items():
        chosen, others = unit in candidates.units, [u for u in candidates.units if u != unit]
        units = ",".join(others if chosen else [unit, *others]) or None
        button = go_button(unit, {"units": units}, **{"aria-pressed": str(chosen).lower()})
        items.append(html.Div([button, html.Span(listed(labels, 4))], className="row unit-choice"))
    label = f"Units: {', '.join(candidates.units)}".removesuffix(": ")
    return menu(label, html.H3("Show in"), *items) if items else None
