"""The way to a node, step by step."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.arrays import Floats
from analytics.hierarchy.grouping import Group
from analytics.hierarchy.model import Cut
from analytics.hierarchy.paths import EVERYONE, last_step
from components.text.numbers import percent
from components.widgets.tables import table


def path_steps(cut: Cut, node: int, risks: Floats, into: Group | None = None) -> Component:
    """`risks` are every node's at the displayed horizon. `into` is a class for a last row."""
    hierarchy, rows = cut.hierarchy, []
    for step in hierarchy.tree.lineage(node):
        condition = last_step(hierarchy.tree, cut.stage.candidates, step) if step else None
        words = html.Span(
            condition.short if condition else EVERYONE, title=condition and condition.text
        )
        rows.append([words, f"{hierarchy.sizes[step]:,}", percent(risks[step])])
    if into:
        words = html.Strong(f"All of class {into.tag}")
        rows.append([words, f"{hierarchy.sizes[list(into.nodes)].sum():,}", percent(into.risk)])
    frame = pd.DataFrame(rows, columns=["Path, step by step", "Patients", "Predicted"])
    return table(frame, "The path, step by step", numbers=("Patients", "Predicted"))
