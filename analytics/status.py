"""Progress for whoever waits on a call in Python: one line, in a terminal or a notebook."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from analytics.work import Progress, quiet

UNNOTICED = 1.0
"""Seconds. A shorter wait shows nothing."""


@contextmanager
def status(first: str) -> Iterator[Progress]:
    """The line is wiped at the end. A script whose output is kept gets none."""
    stream, began, over, latest = sys.stderr, time.monotonic(), Event(), [first]
    if not (stream and stream.isatty()) and "ipykernel" not in sys.modules:
        yield quiet
        return

    def show() -> None:
        width, room = 0, shutil.get_terminal_size((100, 1)).columns - 1
        while not over.wait(0.25 if width else UNNOTICED):
            line = f"[{time.monotonic() - began:.0f} s] {latest[0]}"[:room].ljust(width)
            print(line, end="\r", file=stream, flush=True)
            width = len(line)
        print(" " * width, end="\r" * bool(width), file=stream, flush=True)

    def progress(doing: str, done: float) -> None:
        latest[0] = f"{doing}, {done:.0%}" if done else doing

    (shower := Thread(target=show, daemon=True)).start()
    try:
        yield progress
    finally:
        over.set()
        shower.join()
