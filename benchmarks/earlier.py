"""Release 0.2.0, unpacked from git, to run beside today's code."""

import subprocess
import tarfile
import tempfile
from functools import cache
from io import BytesIO
from pathlib import Path

COMMIT = "0724ea5"


@cache
def earlier_release() -> Path:
    """Its folder. Run its code there, with that folder first on the path."""
    folder = Path(tempfile.gettempdir(), f"cutline-{COMMIT}")
    if not folder.exists():
        root = Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=root)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder
