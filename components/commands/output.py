"""Results go to standard output; progress and notes go to standard error."""

import json
import os
import stat
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from analytics.work import Progress, quiet

if TYPE_CHECKING:
    import pandas as pd

    from analytics.answers import Answer

_ROWS_AT_ONCE = 10_000


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(result: Any) -> None:
    """What cannot be estimated must already be None: NaN is not JSON."""
    print(json.dumps(result, indent=2, allow_nan=False, default=lambda value: value.tolist()))


def _goes_to_a_file() -> bool:
    """A pipe's reader may print to the terminal, where a bar would run into its lines."""
    with suppress(OSError):
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def in_parts(frame: "pd.DataFrame") -> Iterator["pd.DataFrame"]:
    """As text, a long list is many times the size of its frame."""
    unseen = len(frame) > _ROWS_AT_ONCE and sys.stderr.isatty() and _goes_to_a_file()
    with progress_bar() if unseen else nullcontext(quiet) as progress:
        for at in range(0, len(frame) or 1, _ROWS_AT_ONCE):
            progress("Writing the rows", at / (len(frame) or 1))
            yield frame[at : at + _ROWS_AT_ONCE]


def _print_rows(frame: "pd.DataFrame") -> None:
    for index, part in enumerate(in_parts(frame)):
        with_nulls = part.convert_dtypes(convert_integer=False)
        rows = json.dumps(with_nulls.to_dict("records"), allow_nan=False)[1:-1]
        print("," if index else "[", rows, sep="\n", end="")
    print("\n]")


def print_csv(frame: "pd.DataFrame") -> None:
    from components.tables.spreadsheets import csv_text

    for index, text in enumerate(map(csv_text, in_parts(frame))):
        sys.stdout.buffer.write((text.partition("\n")[2] if index else text).encode())


def show(answer: "Answer[Any]", format: str | None, print_text: Callable[[], None]) -> None:
    """Its notes, and then the answer in the format that was asked for."""
    for each in answer.notes:
        note(each)
    if format == "csv":
        print_csv(answer.frame)
    elif format != "json":
        print_text()
    elif answer.record:
        print_json(answer.record)
    else:
        _print_rows(answer.frame)


def print_table(frame: "pd.DataFrame | dict[str, list[str]]", words: Collection[str] = ()) -> None:
    """Cells are ready text. All columns but the first and those in `words` are aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, column in enumerate(frame):
        is_number = index and column not in words
        table.add_column(Text(column), justify="right" if is_number else "left", overflow="fold")
    for row in zip(*(cells for _, cells in frame.items()), strict=True):
        table.add_row(*(Text(str(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)


@contextmanager
def progress_bar(first: str = "Starting") -> Iterator[Progress]:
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
    from rich.progress import BarColumn, TaskProgressColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(first, total=None)
        # Short of its total, or the clock would stop at the end of the first stage.
        yield lambda doing, done: bar.update(
            task, description=escape(doing), completed=min(done, 0.99), total=1
        )
