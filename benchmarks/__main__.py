"""`make bench`: speed beside peers and release 0.2.0, written into docs/results.md.

`make bench ONLY="first reading"` runs some parts, and `ONLY=waits` the first five. It needs Linux,
R with rpart and cluster, and CUTLINE_TEST_DATA. Leave the machine otherwise idle.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import browser, first_use, kernels, libraries, load, processes
from benchmarks.measuring import ROWS
from benchmarks.results import machine, publish, table

PARTS = {
    "first": (first_use.run, "The first use, with nothing compiled", 4),
    "full": (processes.full_fits, "Fitting every stage", 7),
    "reading": (processes.reading, "Commands that read a study", 1),
    "rpart": (processes.beside_rpart, "From file to hierarchy", 1),
    "wide": (processes.wide, "Many columns or levels", 3),
    "large": (processes.large, "2.1 million rows", 3),
    "kernels": (kernels.run, "Single computations", 2),
    "libraries": (libraries.run, "What is written here and not left to a library", 1),
    "browser": (browser.run, "Dragging", 4),
    "load": (load.run, "Many users", 3),
}
"""Each part's work, its heading, and about how many minutes it takes on two cores."""


def main(asked: list[str]) -> None:
    names = [part for name in asked for part in (list(PARTS)[:5] if name == "waits" else [name])]
    if unknown := set(names) - PARTS.keys():
        choices = ", ".join(f"{name} ({minutes} min)" for name, (*_, minutes) in PARTS.items())
        raise SystemExit(f"There is no part {unknown.pop()}. Choose from: waits, {choices}.")
    # As on a user's computer: bytecode is written, and numba has its usual settings.
    for name in list(os.environ):
        if name.startswith("NUMBA_") or name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        for name in names or PARTS:
            work, heading, minutes = PARTS[name]
            print(f"{heading}: about {minutes} min.", flush=True)
            start = time.monotonic()
            ROWS.clear()
            work(Path(folder))
            rows = table(("Work", "Cutline", "Beside", "Ratio", "Target"), ROWS)
            took = f"It took {time.monotonic() - start:.0f} s on {machine()}."
            publish(
                f"Speed: {heading[0].lower()}{heading[1:]}", f"make bench ONLY={name}", took, rows
            )


main(sys.argv[1:])
