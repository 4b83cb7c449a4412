"""Flask's share of the server: access guard, headers, upload, downloads and the curves."""

from importlib import import_module
from pkgutil import iter_modules

from flask import Flask


def register(server: Flask) -> None:
    """A module here adds its routes in a `register(server)`. The guard covers all of them."""
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        if hasattr(module, "register"):
            module.register(server)
