"""A place to drop a file. assets/upload.js streams it to the server."""

from collections.abc import Sequence
from contextlib import suppress

from dash import dcc, html
from dash.development.base_component import Component

from analytics.errors import UserError
from analytics.intake.formats import SUFFIXES
from analytics.studies.uploads import Origin, Upload, discard_where
from components.server.settings import (
    MEGABYTE,
    current_settings,
    current_workspace,
    require_writable,
)
from components.widgets import ui

_FORMATS = "CSV, Excel, SPSS, Stata, SAS or Parquet"


def too_large() -> str:
    limit = current_settings().upload_mb
    size = f"{limit // 1024} GB" if limit % 1024 == 0 else f"{limit:,} MB"
    return f"The file is larger than {size}. Save a copy with fewer rows or columns."


def drop_zone(
    id: str, label: str, hint: str = _FORMATS, accept: Sequence[str] = SUFFIXES
) -> Component:
    """Once a file has arrived, `Input(id, "data")` gives a callback its token."""
    store = dcc.Store(id=id)
    if current_settings().read_only:
        return html.Div([store, ui.notice("This Cutline is read-only, and takes no uploads.")])
    # The script fills the last part: Dash has no file input that leaves the file unread.
    parts = [
        ui.icon("upload"),
        html.Strong(label),
        ui.hint(hint),
        html.Span(className="drop-parts"),
    ]
    data = ui.attributes(
        data_store=id,
        data_accept=",".join(accept),
        data_limit=current_settings().upload_mb * MEGABYTE,
        data_too_large=too_large(),
    )
    return html.Div([store, html.Label(parts, className="drop-zone", **data)])


def find_upload(token: str) -> Upload:
    """Call its `table()`, and `discard()` when done."""
    require_writable()
    return Upload.find(current_workspace(), token)


def forget_uploads(*tokens: str | None) -> None:
    """Remove these, and every earlier file that the same browser sent from the same page."""
    require_writable()
    origins = set()
    for token in filter(None, tokens):
        with suppress(UserError):
            upload = find_upload(token)
            origins.add(upload.origin)
            upload.discard()
    discard_where(current_workspace(), lambda upload: upload.origin in origins - {Origin()})
