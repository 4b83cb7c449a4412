"""What Word and PowerPoint files share."""

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np

from components.figures.lettering import text_width
from components.report.blocks import Grid

FONT = "Arial"


def printable(text: str) -> str:
    """Less the characters that XML cannot hold."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)


def described(properties: Any, title: str) -> None:
    """In place of what the library's blank file says of itself."""
    properties.title = printable(title)[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)


def column_widths(grid: Grid, width: float, size: float) -> list[float]:
    """For type of this size. No word is broken, and what is left goes to the cells that wrap."""
    columns = list(zip(grid.columns, *(row.cells for row in grid.rows), strict=True))
    words = [" ".join((*column, "n")).split() for column in columns]
    least, wanted = (
        np.minimum([max(text_width(text, size) for text in own) for own in texts], width / 2)
        for texts in (words, [column[1:] for column in columns])
    )
    least += size
    more = np.maximum(wanted + size - least, 0)
    if not grid.prose and least.sum() + more[1:].sum() < width:
        least[1:], more[1:] = least[1:] + more[1:], 0
    widths = least + more * np.clip((width - least.sum()) / max(more.sum(), 1), 0, 1)
    return list(widths * width / widths.sum())
