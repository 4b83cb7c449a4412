"""Which subgroups are at what risk, at the level of detail that I choose?"""

from dash import Dash

from components.pages.hierarchy import callbacks, classes, cluster_table, flow, naming, own_split
from components.pages.hierarchy.layout import layout
from components.pages.hierarchy.screen import UNEDITED
from components.pages.page import Page
from components.server.address import CLASS_NAMES


def register(app: Dash) -> None:
    for part in (callbacks, naming, flow, own_split):
        part.register(app)


PAGE = Page(
    "hierarchy",
    "Hierarchy",
    layout,
    order=20,
    needs="hierarchy",
    live=(
        *UNEDITED,
        *CLASS_NAMES,
        "clusters",
        "classes",
        "horizon",
        "from",
        "part",
        "curves",
        "columns",
    ),
    register=register,
    tables={"clusters": cluster_table.download, "classes": classes.download},
)
