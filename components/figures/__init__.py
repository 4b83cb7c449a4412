"""Result in, Plotly figure out, as a plain dict. Shared by the pages, the report and notebooks."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    """`plot_curves` and `plot_dendrogram`, imported late: Plotly's classes are slow to load."""
    if not name.startswith("plot_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.notebook"), name)
