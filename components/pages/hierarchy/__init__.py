"""Which subgroups are at what risk, at the level of detail that I choose?

The panels follow the view by one callback. The figures have a route of their own: see drawings.py.
"""

from collections.abc import Callable
from math import ceil, floor
from typing import Any

from dash import Input, Output

from analytics.errors import UserError
from components.figures.curves import shown_time
from components.pages import Page
from components.pages.hierarchy import classes, cluster_table, cut_line, layout
from components.pages.hierarchy.detail import detail
from components.pages.hierarchy.headline import byline, headline
from components.pages.hierarchy.screen import UNEDITED, Screen
from components.server.address import CLASS_NAMES, Address
from components.widgets.callbacks import action, follows, in_browser

_ROWS_WITHOUT_SCROLLING = 12
_PANELS: dict[str, Callable[[Screen], Any]] = {
    "view-data.data": cut_line.view_data,
    "headline.children": headline,
    "byline.children": byline,
    "standing.children": lambda screen: cut_line.standing(screen.cut),
    "judged-on.children": lambda s: f"{s.cut.by_cluster.judged_on.capitalize()} concordance",
    "interval.children": lambda screen: cut_line.interval(screen.cut.by_cluster),
    "class-read-out.children": cut_line.class_read_out,
    "class-switch.children": classes.number_switch,
    "scale-switch.children": layout.scale_switch,
    "part-switch.children": layout.part_switch,
    "curves-note.children": layout.curves_note,
    "classes.children": classes.class_card,
    # A selected cluster's detail comes up to the dendrogram.
    "classes.style": lambda screen: {"order": 1 if screen.selected else 0},
    "detail.children": detail,
    "column-switch.children": cluster_table.column_switch,
    "cluster-table.rowData": cluster_table.rows,
    "cluster-table.columnDefs": cluster_table.columns,
    "table-frame.style": lambda s: {"--rows": min(len(s.cut.nodes), _ROWS_WITHOUT_SCROLLING)},
}
"""What fills each property that depends on the view."""


@follows("hierarchy", *(Output(*place.split(".")) for place in _PANELS))
def draw(address: Address) -> list[Any]:
    screen = Screen(address)
    return [panel(screen) for panel in _PANELS.values()]


@action(Input("refused-horizon", "data"), changes=False)
def explain_horizon(address: Address, refused: float) -> None:
    """In the unit of the field. The shell shows the error."""
    stage = address.hierarchies
    divisor, unit = shown_time(stage.last_time, stage.time_unit)
    first = ceil(100 * stage.first_event / divisor) / 100
    last = floor(100 * stage.last_training_time / divisor) / 100
    if stage.origin is not None:
        raise UserError(
            f"Choose an origin from {ceil(100 * stage.first_entry / divisor) / 100:g}, when "
            f"the first patient entered, and a later horizon from {first:g} to {last:g}."
        )
    raise UserError(
        f"Choose a horizon from {first:g} to {f'{last:g} {unit}'.strip()}. An earlier one has "
        "no event before it, and a later one is past the end of follow-up."
    )


in_browser("hierarchy.show", Input("tree-data", "data"), Input("view-data", "data"))
in_browser("hierarchy.describe", Input("cluster-table", "rowData"))
in_browser("hierarchy.tradeoffClicked", Input("tradeoff", "clickData"))

_VIEW = (*UNEDITED, *CLASS_NAMES, "clusters", "classes", "horizon", "from")
_LIVE = (*_VIEW, "part", "curves", "columns")
_TABLES = {"clusters": cluster_table.download, "classes": classes.download}
PAGE = Page("hierarchy", "Hierarchy", layout.layout, needs="hierarchy", live=_LIVE, tables=_TABLES)
