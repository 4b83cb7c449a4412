"""R as an oracle, run live so that no number is pasted."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def run_r(script, **frames):
    """The value of `script`, with each frame loaded under its name and `survival` attached.

    Skips the test where R is missing. Lists come back as dicts of arrays.
    """
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    with tempfile.TemporaryDirectory() as folder:
        lines = ["suppressMessages(library(survival))"]
        for name, frame in frames.items():
            pd.DataFrame(frame).to_csv(Path(folder, f"{name}.csv"), index=False)
            lines.append(f'{name} <- read.csv("{name}.csv")')
        lines.append(f"result <- local({{\n{script}\n}})")
        lines.append('jsonlite::write_json(result, "out.json", digits = NA, na = "null")')
        Path(folder, "oracle.R").write_text("\n".join(lines))
        done = subprocess.run(["Rscript", "oracle.R"], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return _arrays(json.loads(Path(folder, "out.json").read_text()))


def _arrays(value):
    if isinstance(value, dict):
        return {key: _arrays(item) for key, item in value.items()}
    return np.array(value, dtype=float)
