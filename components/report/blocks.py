"""What the template can lay out. A plain string is a paragraph."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from components.figures.style import Figure

WIDTH = 680
"""Pixels that fit A4 and US Letter alike, so a figure prints as it was drawn."""


@dataclass(frozen=True)
class Row:
    """`colour` marks the first cell, and `below` is a line under the whole row."""

    cells: Sequence[str]
    colour: str = ""
    below: str = ""


@dataclass(frozen=True)
class Grid:
    """A table whose first column names its rows. `groups` head runs of columns."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    groups: Sequence[tuple[str, int]] = ()


@dataclass(frozen=True)
class Plot:
    title: str
    figure: Figure
    height: int
    note: str = ""


@dataclass(frozen=True)
class FlowChart:
    """Each entry is a count and what it counts."""

    first: tuple[str, str]
    left_out: Sequence[tuple[str, str]]
    last: tuple[str, str]
    parts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Finding:
    label: str
    text: str


Block = str | Grid | Plot | FlowChart | Finding


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block] = field(default_factory=tuple)
