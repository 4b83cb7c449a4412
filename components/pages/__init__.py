"""One page a module or folder: its layout and thin callbacks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd
from dash.development.base_component import Component

from components.server.address import Address


@dataclass(frozen=True)
class Page:
    """What the shell needs to know about a page.

    It calls `layout` whenever the URL changes, except for the `live` parameters, which the page's
    own callbacks follow. Until the study has the result named by `needs`, it shows its progress
    instead; pages that need one are the study's tabs. `tables` are what `ui.downloads` gives, at
    full precision.
    """

    path: str
    title: str
    layout: Callable[[Address], Component]
    needs: str | None = None
    live: tuple[str, ...] = ()
    tables: Mapping[str, Callable[[Address], pd.DataFrame]] = field(default_factory=dict)
