"""Timing a call or a process, and printing Cutline beside a peer."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CUTLINE = (sys.executable, HERE.parent / "app.py")
ROWS: list[tuple[object, ...]] = []
"""Those of the part that is running."""


@dataclass(frozen=True)
class Cost:
    """`megabytes` is the peak resident memory of the largest process."""

    seconds: float
    megabytes: float = 0.0

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" + (f", {self.megabytes:,.0f} MB" if self.megabytes else "")


def fastest(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def whole_process(*command: object, runs: int = 1) -> Cost:
    """The fastest of some runs, from start to exit."""
    return min((_run(command)[0] for _ in range(runs)), key=lambda cost: cost.seconds)


def self_timed(*command: object) -> Cost:
    """A process whose last line of output is the seconds that its work took."""
    cost, output = _run(command)
    return Cost(float(output.split()[-1]), cost.megabytes)


def _run(command: tuple[object, ...]) -> tuple[Cost, str]:
    # A child's peak starts at its parent's size, so a small go-between starts it and reports.
    go_between = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [sys.executable, "-c", go_between, *map(str, command)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    output, _, last = f"\n{done.stdout.strip()}".rpartition("\n")
    seconds, kilobytes = map(float, last.split())
    return Cost(seconds, kilobytes / 1024), output


def row(*cells: object) -> None:
    ROWS.append(cells)
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(work: str, ours: Cost, peer: str, theirs: Cost, target: float) -> None:
    ratio = theirs.seconds / ours.seconds
    row(work, ours, f"{peer}: {theirs}", f"{ratio:.2f}×", verdict(f"{target:g}×", ratio >= target))


def verdict(target: str, met: bool) -> str:
    return f"{target}, {'met' if met else 'MISSED'}"
