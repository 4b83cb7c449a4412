"""The document model, which every format lays out. A plain string is a paragraph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from components.figures.style import Figure

WIDTH = 680
"""Pixels that fit A4 and US Letter alike, so a figure prints as it was drawn."""
HEIGHT = 860


@dataclass(frozen=True)
class Row:
    """`colour` marks the first cell, and each of `below` is a line under the whole row."""

    cells: Sequence[str]
    colour: str = ""
    below: Sequence[str] = ()


@dataclass(frozen=True)
class Grid:
    """A table whose first column names its rows. `groups` head runs of columns.

    Its cells are numbers, unless it is `prose`.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    groups: Sequence[tuple[str, int]] = ()
    prose: bool = False


@dataclass(frozen=True)
class Plot:
    """Drawn at this size in pixels, and then scaled to its place."""

    title: str
    figure: Figure
    height: float
    note: str = ""
    width: float = WIDTH

    def scale(self, width: float = WIDTH, height: float = HEIGHT) -> float:
        return min(width / self.width, height / self.height)

    @property
    def on_paper(self) -> float:
        """Its scale on a page, where nothing is enlarged."""
        return min(self.scale(), 1)


@dataclass(frozen=True)
class Finding:
    label: str
    text: str


@dataclass(frozen=True)
class Prompt:
    """What only the author can write. It shows where the document can be edited."""

    text: str


Block = str | Grid | Plot | Finding | Prompt


@dataclass(frozen=True)
class Section:
    """In a talk, a slide."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`kind` goes above the title, and `footer` on every page."""

    kind: str
    title: str
    summary: str
    warnings: Sequence[str]
    sections: Sequence[Section]
    footer: str
    simulated: bool

    def blocks(self) -> Iterator[Block]:
        return (block for section in self.sections for block in section.blocks)

    def caption(self, block: Grid | Plot) -> str:
        return block.title + " (simulated data)" * self.simulated

    def label(self, block: Grid | Plot) -> str:
        """Such as "Table 2"."""
        alike = [id(each) for each in self.blocks() if type(each) is type(block)]
        return f"{'Table' if isinstance(block, Grid) else 'Figure'} {alike.index(id(block)) + 1}"

    def figure(self, plot: Plot) -> Figure:
        """With its size and, since a picture travels alone, a mark on simulated data."""
        layout = plot.figure["layout"] | {"width": round(plot.width), "height": round(plot.height)}
        if self.simulated:
            corner = {"x": 0.995, "y": 0.997, "yanchor": "top", "font": {"size": 10}}
            layout["title"] = {"text": "Simulated data", **corner}
        return plot.figure | {"layout": layout}
