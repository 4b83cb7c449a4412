"""A document as a Word file, with real headings, captions and tables."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from components.figures.lettering import text_width
from components.report.blocks import WIDTH, Document, Finding, Grid, Plot, Prompt
from components.report.office import FONT, column_widths, described, printable

_TEXT_WIDTH = Mm(170)
_STYLES = {
    # Size, and the space before and after, in points.
    "Normal": (10, 0, 6),
    "Title": (20, 0, 10),
    "Heading 1": (14, 16, 6),
    "Caption": (10, 12, 4),
    "Table text": (8, 1.5, 1.5),
    "Note": (8, 3, 10),
    "Footer": (8, 0, 0),
}


def _element(name: str, *children: Any, **attributes: Any) -> Any:
    element = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})
    element.extend(children)
    return element


def _write(paragraph: Any, text: str, *, bold: bool | None = None) -> Any:
    run = paragraph.add_run(printable(text))
    run.bold = bold
    return run


def _rule(side: str, eighths: int, colour: str = "000000") -> Any:
    return _element(side, val="single", sz=eighths, color=colour)


def _blank(document: Document) -> Any:
    file = docx.Document()
    described(file.core_properties, document.title)
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        font, spacing = file.styles[name].font, file.styles[name].paragraph_format
        # The blank file names its theme's fonts, which would overrule ours.
        font._element.get_or_add_rPr()._remove_rFonts()
        font.name, font.size, font.color.rgb = FONT, Pt(size), RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.1
    file.styles["Caption"].paragraph_format.keep_with_next = True
    footer = page.footer.paragraphs[0]
    _write(footer, f"{document.footer}   Page ")
    footer._p.append(_element("fldSimple", _element("r"), instr="PAGE"))
    return file


def _table(file: Any, grid: Grid) -> None:
    """Ruled as journals do. Headings repeat on each page, and a short table stays on one."""
    table = file.add_table(0, len(grid.columns))
    table.autofit = False
    size = _STYLES["Table text"][0]
    widths = column_widths(grid, _TEXT_WIDTH.pt, size)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    whole = sum(1 + len(row.below) for row in grid.rows) <= 24

    def add(spans: list[tuple[str, int]], rule: int, heading: bool = False, mark: str = "") -> None:
        row, at = table.add_row(), 0
        flags = ("cantSplit", "tblHeader")[: 1 + heading]
        row._tr.get_or_add_trPr().extend(map(_element, flags))
        cells, opens = row.cells, {text for text, _ in spans[1:]} == {""}
        for text, span in spans:
            cell = cells[at].merge(cells[at + span - 1]) if span > 1 else cells[at]
            if rule:
                line = _rule("bottom", rule, "000000" if rule > 2 else "D0D0D0")
                cell._tc.get_or_add_tcPr().append(_element("tcBorders", line))
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style
            paragraph.paragraph_format.keep_with_next = whole or heading or not rule or opens
            if at and not grid.prose:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            elif mark:
                _write(paragraph, "● ").font.color.rgb = RGBColor.from_string(mark[1:])
            elif span > 1 and not heading:
                paragraph.paragraph_format.left_indent = Mm(4)
            _write(paragraph, text, bold=heading or None)
            at += span

    style = file.styles["Table text"].style_id
    properties = table._tbl.tblPr
    properties.insert_element_before(_element("tblBorders", _rule("top", 8)), "w:tblLayout")
    padding = (_element(side, w=60, type="dxa") for side in ("left", "right"))
    properties.insert_element_before(_element("tblCellMar", *padding), "w:tblLook")
    if grid.groups:
        add(list(grid.groups), 2, heading=True)
    add([(name, 1) for name in grid.columns], 6, heading=True)
    for row in grid.rows:
        # A range must not break at its dash, so it takes a line of its own.
        tight = np.any([text_width(c, size) + 4 for c in row.cells[1:]] > np.array(widths[1:]))
        cells = [row.cells[0], *(c.replace(" (", "\n(") if tight else c for c in row.cells[1:])]
        lines = [[(cell, 1) for cell in cells], *([(n, len(row.cells))] for n in row.below)]
        for spans in lines:
            rule = (8 if row is grid.rows[-1] else 2) * (spans is lines[-1])
            add(spans, rule, mark=row.colour * (spans is lines[0]))


def as_word(document: Document, drawn: Mapping[int, bytes]) -> bytes:
    file = _blank(document)

    def paragraph(text: str, style: str | None = None, *, bold: bool | None = None) -> Any:
        added = file.add_paragraph(style=style)
        _write(added, text, bold=bold)
        return added

    paragraph(f"{document.kind}: {document.title}", "Title")
    paragraph(document.summary)
    for warning in document.warnings:
        paragraph(warning, bold=True)
    for section in document.sections:
        paragraph(section.title, "Heading 1")
        for block in section.blocks:
            match block:
                case str():
                    paragraph(block)
                case Finding():
                    _write(paragraph(f"{block.label}. ", bold=True), block.text)
                case Prompt():
                    run = _write(file.add_paragraph(), f"[{block.text}]")
                    run.font.highlight_color = WD_COLOR_INDEX.YELLOW
                case Grid() | Plot():
                    paragraph(f"{document.label(block)}. {document.caption(block)}", "Caption")
                    if isinstance(block, Grid):
                        _table(file, block)
                    else:
                        width = int(_TEXT_WIDTH * block.on_paper * block.width / WIDTH)
                        picture = file.add_picture(BytesIO(drawn[id(block)]), width=width)
                        picture._inline.docPr.set("descr", printable(block.title))
                        file.paragraphs[-1].paragraph_format.keep_with_next = bool(block.note)
                    paragraph(block.note, "Note")
    file.save(saved := BytesIO())
    return saved.getvalue()
