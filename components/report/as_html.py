"""A document as one HTML file, with its script and style inside."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from components.figures.style import CONFIG
from components.report.blocks import WIDTH, Document, Prompt

_TEMPLATES = Environment(
    loader=PackageLoader("components.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@cache
def _scripts() -> dict[str, str]:
    """By their hashes, which are all that the file's own policy lets run."""
    paths = (files("plotly") / "package_data/plotly.min.js", files(__package__) / "report.js")
    texts = [path.read_text(encoding="utf-8") for path in paths]
    return {base64.b64encode(hashlib.sha256(t.encode()).digest()).decode(): t for t in texts}


def as_html(document: Document, *, one_page: bool = False) -> str:
    """On `one_page`, a figure takes the height that the text leaves."""
    sections = [
        (section.title, blocks)
        for section in document.sections
        if (blocks := [block for block in section.blocks if not isinstance(block, Prompt)])
    ]
    return _TEMPLATES.get_template("report.html").render(
        document=document,
        sections=sections,
        one_page=one_page,
        config=CONFIG,
        width=WIDTH,
        scripts=_scripts(),
    )
