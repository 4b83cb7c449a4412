"""The clusters' curves against the whole population, with numbers at risk."""

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from analytics.arrays import Floats
from analytics.hierarchy.clusters import node_curves
from analytics.studies.comparison import hazards_reading
from analytics.survival.curves import time_grid
from components.figures.curves import Line, Scale, curves_figure, population_line, shown_time
from components.figures.style import Figure, risk_colours
from components.pages.hierarchy.screen import PART_NAMES, Screen
from components.server.cache import memoised
from components.widgets.controls import switch
from components.widgets.tables import table
from components.widgets.text import swatch

_MOST_DRAWN = 28
_SCALE_NAMES = {
    Scale.RISK: "Risk",
    Scale.SURVIVAL: "Survival",
    Scale.HAZARD: "Cum. hazard",
    Scale.LOGLOG: "LOGLOGS",
}


def scale_switch(screen: Screen) -> Component:
    return switch("Curve", "curves", _SCALE_NAMES, screen.scale)


def part_switch(screen: Screen) -> Component | None:
    if not screen.address.hierarchies.held_out:
        return None
    return switch("Patients shown", "part", PART_NAMES, screen.part)


def _drawn(screen: Screen) -> list[int]:
    """All the clusters or, of very many, the selected ones and others evenly spread by risk."""
    nodes = screen.address.cut.nodes.tolist()
    spread = set(np.linspace(0, len(nodes) - 1, _MOST_DRAWN).round().astype(int).tolist())
    return [node for rank, node in enumerate(nodes) if rank in spread or node in screen.selected]


def _round_times(last: float) -> list[float]:
    steps = (step * 10.0**power for power in range(-6, 10) for step in (1, 2, 5))
    step = next(step for step in steps if last / step < 7)
    return [step * i for i in range(int(last / step) + 1)]


def _lines(screen: Screen, nodes: list[int], grid: Floats) -> list[Line]:
    """The nodes' curves, and last the whole population's."""
    cut = screen.address.cut
    own = node_curves(cut, np.array(nodes, int), screen.part, grid)
    predicted = cut.hierarchy.predicted
    colours = risk_colours(predicted[nodes] / predicted[0])
    lines = [
        Line(own, i, screen.title(node), colours[i], str(node), node, node in screen.selected, True)
        for i, node in enumerate(nodes)
    ]
    return [*lines, population_line(node_curves(cut, np.array([0]), screen.part, grid))]


def cluster_curves(screen: Screen) -> Figure:
    stage = screen.address.hierarchies
    *lines, population = _lines(screen, _drawn(screen), time_grid(stage.last_time))
    horizon = screen.address.cut.horizon
    return screen.sized(curves_figure(lines, screen.scale, stage.time_unit, population, horizon))


def numbers_at_risk(screen: Screen) -> Component:
    stage = screen.address.hierarchies
    divisor, unit = shown_time(stage.last_time, stage.time_unit)
    times = _round_times(stage.last_time / divisor or 1.0)
    selected = [node for node in screen.address.cut.nodes.tolist() if node in screen.selected]
    rows = [
        [html.Span([swatch(line.colour), line.name])]
        + [f"{number:,}" for number in line.curves.at_risk[line.group]]
        for line in _lines(screen, selected, np.array(times) * divisor)
    ]
    columns = [f"{time:g}" for time in times]
    frame = pd.DataFrame(
        rows, columns=[f"At risk, by {unit.removesuffix('s') or 'time'}", *columns]
    )
    return table(frame, "Numbers at risk", numbers=columns)


def note(screen: Screen) -> str:
    """How to read the curves."""
    address = screen.address
    if screen.scale is Scale.LOGLOG:
        key = ("hazards", address.cut.key)
        return memoised(address.study, ("hierarchy",), key, lambda: hazards_reading(address.cut))
    drawn, total = len(_drawn(screen)), len(address.cut.nodes)
    some = f"{drawn} of {total:,} clusters are drawn; select any other to add it. " * (
        drawn < total
    )
    return f"{some}Bands are 95% intervals. A curve fades with fewer than 10 at risk."
