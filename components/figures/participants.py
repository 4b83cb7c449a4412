"""The flow of patients, from the file to the cohort and its parts, as journals draw it."""

from collections.abc import Sequence

from components.figures.lettering import note, wrapped
from components.figures.parts import Corners, diagram
from components.figures.style import NEUTRAL, Figure, plain

_SIZE, _LINE, _GAP = 12, 15.6, 18


def participants_figure(
    first: str, left_out: Sequence[str], last: str, parts: Sequence[str], width: float
) -> Figure:
    notes = []

    def box(texts: Sequence[str], x: float, y: float, wide: float, align: str = "center") -> float:
        rows = [plain(row) for text in texts for row in wrapped(text, wide - 16, _SIZE)]
        high = _LINE * len(rows) + 12
        frame = {"width": wide - 14, "height": high - 12, "borderpad": 6, "borderwidth": 1}
        style = {"align": align, "bordercolor": NEUTRAL, "bgcolor": "#fff"}
        notes.append(note("<br>".join(rows), x, y, "center", "top", size=_SIZE) | frame | style)
        return y + high

    stem, wide = 0.3 * width, 0.56 * width
    top = box([first], stem, 16, wide)
    beside = box(left_out or ["Nobody left out"], 0.68 * width, top + _GAP, 0.62 * width, "left")
    lines: list[Corners] = [[(stem, top), (stem, beside + _GAP)]]
    lines.append([(x, (top + _GAP + beside) / 2) for x in (stem, 0.68 * width)])
    bottom = fork = box([last], stem, beside + _GAP, wide)
    for index, part in enumerate(parts):
        x = stem + wide * ((index + 0.5) / len(parts) - 0.5)
        lines.append([(x, fork), (x, fork + _GAP)])
        bottom = max(bottom, box([part], x, fork + _GAP, wide / len(parts) - 8))
    return diagram(notes, lines, width, bottom + 8)
