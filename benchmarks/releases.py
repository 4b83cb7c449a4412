"""Today's code and release 0.2.0 under the same conditions, each with its own compile cache."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.earlier import earlier_release
from benchmarks.measuring import HERE, Cost, whole_process

EARLIER = "0.2.0"


@dataclass(frozen=True)
class Release:
    root: Path
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        return {"NUMBA_CACHE_DIR": str(self.folder / "kernels"), "PYTHONPATH": str(self.root)}

    def emptied(self) -> "Release":
        shutil.rmtree(self.folder / "kernels", ignore_errors=True)
        return self

    def study(self, name: str) -> Path:
        self.folder.mkdir(exist_ok=True)
        return self.folder / name

    def run(self, *arguments: object, runs: int = 1) -> Cost:
        settings = (f"{name}={value}" for name, value in self.environment.items())
        command = ("env", *settings, sys.executable, self.root / "app.py", *arguments)
        return whole_process(*command, runs=runs)


def releases(folder: Path) -> tuple[Release, Release]:
    return Release(HERE.parent, folder / "today"), Release(earlier_release(), folder / "earlier")
