"""One page a module or folder: its layout and thin callbacks."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from components.pages.page import Page


@cache
def all_pages() -> dict[str, Page]:
    """By path, in the order of the tabs."""
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    pages = [module.PAGE for module in modules if hasattr(module, "PAGE")]
    return {page.path: page for page in sorted(pages, key=lambda page: page.order)}
