"""The flow of patients, from the file to the cohort and its parts, as journals draw it."""

from collections.abc import Sequence
from typing import Any

from components.figures.style import NEUTRAL, Figure, figure, plain, wrapped

_SIZE, _LINE, _GAP = 12, 15.6, 18


def participants_figure(
    first: str, left_out: Sequence[str], last: str, parts: Sequence[str], width: float
) -> Figure:
    """The layout has its height in pixels."""
    notes: list[dict[str, Any]] = []
    lines: list[tuple[float | None, float | None]] = []

    def box(texts: Sequence[str], x: float, y: float, wide: float, align: str = "center") -> float:
        rows = [plain(row) for text in texts for row in wrapped(text, wide - 16, _SIZE)]
        high = _LINE * len(rows) + 12
        place = {"x": x, "y": y, "yanchor": "top", "xanchor": "center", "align": align}
        frame = {"width": wide - 14, "height": high - 12, "borderpad": 6, "bordercolor": NEUTRAL}
        notes.append(
            {"text": "<br>".join(rows), "bgcolor": "#fff", "showarrow": False} | place | frame
        )
        return y + high

    def line(*corners: tuple[float, float]) -> None:
        lines.extend((*corners, (None, None)))

    stem, wide = 0.3 * width, 0.56 * width
    top = box([first], stem, 16, wide)
    beside = box(left_out or ["Nobody left out"], 0.68 * width, top + _GAP, 0.62 * width, "left")
    line((stem, top), (stem, beside + _GAP))
    line(*((x, (top + _GAP + beside) / 2) for x in (stem, 0.68 * width)))
    bottom = fork = box([last], stem, beside + _GAP, wide)
    for index, part in enumerate(parts):
        x = stem + wide * ((index + 0.5) / len(parts) - 0.5)
        line((x, fork), (x, fork + _GAP))
        bottom = max(bottom, box([part], x, fork + _GAP, wide / len(parts) - 8))
    xs, ys = zip(*lines, strict=True)
    hidden, stroke = {"visible": False, "fixedrange": True}, {"color": NEUTRAL, "width": 1.2}
    return figure(
        [{"mode": "lines", "x": xs, "y": ys, "line": stroke, "hoverinfo": "skip"}],
        annotations=notes,
        xaxis={"range": [0, width], **hidden},
        yaxis={"range": [bottom + 8, 0], **hidden},
        margin=dict.fromkeys("lrtb", 0),
        height=round(bottom + 8),
    )
