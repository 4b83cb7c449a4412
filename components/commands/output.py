"""Results go to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from analytics.work import Progress

if TYPE_CHECKING:
    import pandas as pd


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    """What cannot be estimated must already be None: NaN is not JSON."""
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda value: value.tolist()))


def print_csv(frame: "pd.DataFrame") -> None:
    from components.tables.spreadsheets import csv_text

    sys.stdout.flush()
    sys.stdout.buffer.write(csv_text(frame).encode())


def print_table(
    frame: "pd.DataFrame | dict[str, list[str]]", numbers: Collection[str] = ()
) -> None:
    """Cells are ready text. The columns in `numbers` are aligned right and never wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in frame:
        justify = "right" if column in numbers else "left"
        table.add_column(Text(column), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in zip(*(cells for _, cells in frame.items()), strict=True):
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar in a terminal; elsewhere one line for each new step."""
    if not sys.stderr.isatty():
        seen: set[str] = set()

        def say(doing: str, done: float) -> None:
            if doing not in seen:
                seen.add(doing)
                note(f"{doing}...")

        yield say
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda doing, done: bar.update(task, description=escape(doing), completed=done)
