"""What Word and PowerPoint files share."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from components.figures.style import text_width
from components.report.blocks import Grid

FONT = "Arial"


def described(properties: Any, title: str) -> None:
    """In place of what the library's blank file says of itself."""
    properties.title = title[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)


def column_widths(grid: Grid, width: float, size: float) -> list[float]:
    """For type of this size. No word is broken, and what is left goes to the cells that wrap."""
    texts = list(zip(*(row.cells for row in grid.rows), strict=True))
    least, wanted = np.array(
        [
            (
                max(text_width(word, size) for word in " ".join((name, *cells, "n")).split()),
                max(text_width(cell, size) for cell in cells),
            )
            for name, cells in zip(grid.columns, texts, strict=True)
        ]
    ).T.clip(max=width / 2)
    least += size
    more = np.maximum(wanted + size - least, 0)
    if not grid.prose and least.sum() + more[1:].sum() < width:
        least[1:], more[1:] = least[1:] + more[1:], 0
    widths = least + more * np.clip((width - least.sum()) / max(more.sum(), 1), 0, 1)
    return list(widths * width / widths.sum())
