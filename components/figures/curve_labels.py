"""The text around curves: a label tied to the end of each, and the numbers at risk."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from analytics.arrays import Floats
from components.figures.lettering import ROW, note, shortened, text_width, wrapped
from components.figures.style import MUTED, Pixels, plain

_LEADER = 24
_WIDEST, _NARROWEST = 215, 120
Part = dict[str, Any]


class End(NamedTuple):
    """Where a curve ends, as shares of the plot's width and height."""

    tag: str
    who: str
    colour: str
    id: int | str | None
    x: float
    y: float


def label_width(labels: Sequence[tuple[str, str]], width: float) -> float:
    """The margin that these tags and descriptions get. A narrow figure has room for tags only."""
    room = min(_WIDEST if len(labels) > 5 else 0.82 * _WIDEST, width / 3)
    texts = [f"{tag}  {who}" if room >= _NARROWEST else tag for tag, who in labels]
    return min(room, _LEADER + 8 + max((text_width(text) for text in texts), default=0))


def _lines(end: End, width: float, most: int) -> list[str]:
    clauses = end.who.split("; ")
    for kept in range(len(clauses), 0, -1):
        who = "; ".join([*clauses[:kept], *"…" * (kept < len(clauses))])
        if len(lines := wrapped(f"{end.tag} \n{who}".strip(), width)) <= most:
            break
    else:
        lines[most - 1 :] = [shortened(f"{lines[most - 1]} …", width)]
    tag = lines[0][: len(end.tag)]
    if len(lines) > 1 and width + _LEADER + 4 < _NARROWEST:
        lines = [tag]
    return [f"<b>{plain(tag)}</b>{plain(lines[0][len(tag) :])}", *map(plain, lines[1:])]


def _stacked(wanted: Floats, sizes: Floats, bottom: float, top: float) -> Floats:
    """Middles near the rising `wanted` ones, for boxes of these sizes that do not overlap."""
    packed = np.cumsum(sizes) - sizes / 2
    free = wanted - packed
    between = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
    middles: Floats = packed + np.minimum(np.maximum(between, bottom), top - sizes.sum())
    return middles


def end_labels(ends: Sequence[End], plot: Pixels, margin: float) -> tuple[list[Part], list[Part]]:
    """Annotations in the right margin, and the shapes that lead to them from the curves."""
    ends, (width, height) = sorted(ends, key=lambda end: end.y), plot
    described = sum(bool(end.who) for end in ends)
    spare = height + 20 - len(ends) * (ROW + 3)
    most = int(np.clip(1 + spare // (ROW * max(described, 1)), 1, 4))
    texts = [_lines(end, margin - _LEADER - 4, most) for end in ends]
    sizes = np.array([ROW * len(lines) + 3 for lines in texts])
    middles = _stacked(np.array([end.y * height for end in ends]), sizes, -14, height + 6) / height
    notes, shapes = [], []
    for end, lines, y in zip(ends, texts, middles.tolist(), strict=True):
        click: Part = {} if end.id is None else {"name": str(end.id), "captureevents": True}
        notes.append(note("<br>".join(lines), 1, y, "left", "middle", _LEADER, **click))
        # The leader ends in a stroke as tall as the label, which says what belongs to it.
        x, half = 1 + (_LEADER - 4) / width, (ROW * len(lines) - 3) / 2 / height
        for line, corners in (
            ({"width": 1, "dash": "1px,2px"}, [(end.x, end.y), (1, end.y), (x, y)]),
            ({"width": 3}, [(x, y - half), (x, y + half)]),
        ):
            path = "M" + "L".join(f"{a:.4f},{b:.4f}" for a, b in corners)
            place = {"type": "path", "path": path, "xref": "paper", "yref": "paper"}
            shapes.append({**place, "line": {"color": end.colour, **line}})
    return notes, shapes


def numbers_at_risk(
    rows: Sequence[tuple[str, str, list[int]]], at: Sequence[float], few: str
) -> list[Part]:
    """Below the plot: for each tag and colour, a count under each tick. `few` stands for 0."""
    clear = text_width(f"{max(counts[0] for *_, counts in rows):,}") / 2 + 7
    tags = (f'<b>{plain(tag)}</b> <span style="color:{colour}">■</span>' for tag, colour, _ in rows)
    columns = (
        "<br>".join(f"{n[i]:,}" if n[i] else plain(few) for *_, n in rows) for i in range(len(at))
    )
    return [
        note("No. at risk", 0, 0, "left", "top", -62, -27, colour=MUTED),
        note("<br>".join(tags), 0, 0, "right", "top", -clear, -44),
        *(note(text, x, 0, "center", "top", 0, -44) for text, x in zip(columns, at, strict=True)),
    ]
