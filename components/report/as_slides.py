"""A document as slides: each section is one, with editable text beside its figure or table."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from math import ceil
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from components.figures.style import INK
from components.report.blocks import Document, Finding, Grid, Plot, Prompt, Section
from components.report.office import FONT, column_widths, described, printable

Frame = tuple[float, float, float, float]
"""Left, top, width and height, in points."""

_SLIDE = (960, 540)
_TITLE, _BODY, _FOOTER = (36, 18, 888, 66), (36, 92, 888, 414), (36, 510, 888, 22)
_LAYOUTS: tuple[tuple[Frame, Frame], ...] = (
    ((36, 100, 276, 406), (324, 88, 600, 420)),
    ((36, 84, 888, 124), (36, 216, 888, 290)),
)
"""Text and picture, side by side or one above the other."""


def _place(shape: Any, frame: Frame) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, frame)


def _lines(text: str, width: float, size: float) -> int:
    return ceil(len(text) * size * 0.52 / max(width - 14, 10)) or 1


def _write(
    holder: Any, texts: Sequence[str], size: float, bold: bool = False, ink: str = INK
) -> None:
    frame = holder.text_frame
    frame.word_wrap = True
    for index, text in enumerate(texts):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        run, paragraph.space_before = paragraph.add_run(), Pt(size / 2 * bool(index))
        run.text, paragraph.alignment = printable(text), PP_ALIGN.LEFT
        run.font.name, run.font.size, run.font.bold = FONT, Pt(size), bold
        run.font.color.rgb = RGBColor.from_string(ink[1:])


def _fill(shape: Any, frame: Frame, texts: Sequence[str], largest: int, bold: bool = False) -> None:
    """In the largest type that fits: only PowerPoint itself shrinks text, and only when edited."""
    _place(shape, frame)

    def height(size: int) -> float:
        return size * sum(1.2 * _lines(text, frame[2] - 40, size) + 0.6 for text in texts)

    fitting = (size for size in range(largest, 8, -1) if height(size) <= frame[3])
    _write(shape, texts, next(fitting, 8), bold)


def _table(slide: Any, grid: Grid, frame: Frame) -> None:
    widths = column_widths(grid, frame[2], 18)
    rows = [grid.columns, *(row.cells for row in grid.rows)]

    def heights(size: int) -> list[float]:
        lines = (max(map(_lines, row, widths, [size] * len(row))) for row in rows)
        return [1.2 * size * count + 10 for count in lines]

    size = next((size for size in range(18, 8, -1) if sum(heights(size)) <= frame[3]), 8)
    table = slide.shapes.add_table(len(rows), len(widths), *map(Pt, frame)).table
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    for index, (row, height) in enumerate(zip(table.rows, heights(size), strict=True)):
        row.height = Pt(height)
        for cell, text in zip(row.cells, rows[index], strict=True):
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            _write(cell, [text], size, bold=not index, ink=INK if index else "#ffffff")
        if index and (colour := grid.rows[index - 1].colour):
            mark = row.cells[0].text_frame.paragraphs[0].add_run()
            mark.text, mark.font.size = " ●", Pt(size)
            mark.font.color.rgb = RGBColor.from_string(colour[1:])


def _slide(deck: Any, section: Section, drawn: Mapping[int, bytes]) -> None:
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    _fill(slide.shapes.title, _TITLE, [section.title], 28, bold=True)
    texts, notes = [], []
    frame: Frame = _BODY
    for block in section.blocks:
        match block:
            case str():
                texts.append(block)
            case Finding():
                texts.append(f"{block.label}: {block.text}")
            case Prompt():
                notes.append(block.text)
            case Grid():
                _table(slide, block, (*_BODY[:3], _BODY[3] - 64))
                frame = (_BODY[0], _BODY[1] + _BODY[3] - 56, _BODY[2], 56)
                notes.append(block.note)
            case Plot():
                scales = [block.scale(*place[2:]) for _, place in _LAYOUTS]
                scale = max(scales)
                frame, (left, top, width, _) = _LAYOUTS[scales.index(scale)]
                picture = slide.shapes.add_picture(BytesIO(drawn[id(block)]), 0, 0)
                left += (width - scale * block.width) / 2
                _place(picture, (left, top, scale * block.width, scale * block.height))
                picture._element.nvPicPr.cNvPr.set("descr", printable(block.title))
                notes.append(block.note)
    _fill(slide.placeholders[1], frame, texts, 20)
    slide.notes_slide.notes_text_frame.text = "\n".join(filter(None, notes))


def as_slides(document: Document, drawn: Mapping[int, bytes]) -> bytes:
    deck = Presentation()
    described(deck.core_properties, document.title)
    # The blank deck is 4:3. Its layouts widen too, for the slides that a speaker adds.
    wider = Pt(_SLIDE[0]) / deck.slide_width
    shapes = [shape for page in (deck.slide_master, *deck.slide_layouts) for shape in page.shapes]
    frames = [(s.left * wider, s.top, s.width * wider, s.height) for s in shapes]
    for shape, frame in zip(shapes, frames, strict=True):
        shape.left, shape.top, shape.width, shape.height = map(int, frame)
    deck.slide_width, deck.slide_height = map(Pt, _SLIDE)
    first = deck.slides.add_slide(deck.slide_layouts[0])
    _fill(first.shapes.title, (60, 90, 840, 150), [document.kind], 38, bold=True)
    below = [document.title, document.summary, *document.warnings]
    _fill(first.placeholders[1], (60, 256, 840, 240), below, 20)
    for section in document.sections:
        _slide(deck, section, drawn)
    for slide in deck.slides:
        _write(slide.shapes.add_textbox(*map(Pt, _FOOTER)), [document.footer], 10)
    deck.save(saved := BytesIO())
    return saved.getvalue()
