"""Everything that is computed, and Cutline's Python interface. See docs/python.md.

Knows nothing of Dash, Plotly or Flask.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analytics.api import fit, open_study
    from analytics.errors import UserError
    from analytics.estimator import SubgroupTree

__all__ = ["SubgroupTree", "UserError", "fit", "open_study"]
_HOMES = {"SubgroupTree": "estimator", "UserError": "errors", "fit": "api", "open_study": "api"}


def __getattr__(name: str) -> Any:
    """Imported on first use: pandas and scikit-learn take seconds."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
