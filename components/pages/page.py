"""What the shell needs to know about a page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd
from dash import Dash
from dash.development.base_component import Component

from components.server.address import Address


@dataclass(frozen=True)
class Page:
    """A module under components/pages holds one of these as `PAGE`.

    The shell calls `layout` whenever the URL changes, except for the `live` parameters, which the
    page's own callbacks follow. Until the study has the result named by `needs`, the shell shows
    its progress instead; pages that need one are the study's tabs, by `order`. `tables` are what
    `widgets.tables` can download, at full precision.
    """

    path: str
    title: str
    layout: Callable[[Address], Component]
    order: int = 0
    needs: str | None = None
    live: tuple[str, ...] = ()
    register: Callable[[Dash], None] | None = None
    tables: Mapping[str, Callable[[Address], pd.DataFrame]] = field(default_factory=dict)
