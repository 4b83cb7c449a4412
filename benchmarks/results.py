"""Writing a benchmark's figures into docs/results.md, the one page that holds them."""

import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
_OPENING = """# Results

Every current figure, written here by the command under its heading. The cohorts are the files in
`CUTLINE_TEST_DATA` and data sets of R's `survival`: `benchmarks/cohorts.py` lists them.
"""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def publish(heading: str, command: str, *paragraphs: str) -> None:
    """Print a section, and put it in place of the page's own with that heading."""
    body = "\n\n".join((f"From `{command}`.", *paragraphs))
    print(f"## {heading}\n\n{body}\n", flush=True)
    earlier = PAGE.read_text(encoding="utf-8").split("\n## ")[1:] if PAGE.exists() else []
    sections = dict(section.strip().split("\n\n", 1) for section in earlier) | {heading: body}
    text = _OPENING + "".join(f"\n## {name}\n\n{own}\n" for name, own in sections.items())
    PAGE.write_text(text, encoding="utf-8")
