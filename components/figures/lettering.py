"""Text in figures: how wide it is, how it breaks, and how it is placed."""

from typing import Any
from unicodedata import east_asian_width

from components.figures.style import INK

SMALL, ROW = 11, 14.3
"""Pixels: the type of labels, and the height of a line of it."""


def _ems(letter: str) -> float:
    if letter in "MWmw%…" or east_asian_width(letter) == "W":
        return 1.0
    return 0.3 if letter in " ijlftI.,:;/()'" else 0.72 if letter.isupper() else 0.58


def text_width(text: str, size: float = SMALL) -> float:
    """In pixels, a little on the wide side."""
    return size * sum(map(_ems, text))


def wrapped(text: str, width: float, size: float = SMALL) -> list[str]:
    """Lines no wider than `width`. They break after a semicolon where they can."""
    lines: list[str] = []
    for clause in text.replace("; ", ";\n").split("\n"):
        for piece in [clause] if text_width(clause, size) <= width else clause.split(" "):
            if lines and text_width(f"{lines[-1]} {piece}", size) <= width:
                lines[-1] += f" {piece}"
            else:
                lines.append(shortened(piece, width, size))
    return lines


def shortened(text: str, width: float, size: float = SMALL) -> str:
    """By whole words where it can, since half a number is another number."""
    while len(text) > 2 and text_width(text, size) > width:
        text = text.removesuffix("…")
        text = f"{text.rpartition(' ')[0] or text[:-1]}…"
    return text


def note(
    text: str,
    x: float,
    y: float,
    xanchor: str,
    yanchor: str,
    xshift: float = 0,
    yshift: float = 0,
    size: float = SMALL,
    colour: str = INK,
    **more: Any,
) -> dict[str, Any]:
    """An annotation, placed by shares of the plot and moved by pixels."""
    place = {"x": round(x, 4), "y": round(y, 4), "xshift": xshift, "yshift": yshift}
    return {
        "text": text,
        **{"xref": "paper", "yref": "paper", "xanchor": xanchor, "yanchor": yanchor, **place},
        **{"align": xanchor, "font": {"size": size, "color": colour}, "showarrow": False},
        **{"borderpad": 0, "borderwidth": 0, **more},
    }
