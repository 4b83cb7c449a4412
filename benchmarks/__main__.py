"""`make bench`: Cutline beside each peer, as the table of docs/performance.md.

`make bench ONLY="kernels fit"` runs some parts. It needs Linux, R with rpart and cluster, and
CUTLINE_TEST_DATA. Leave the machine otherwise idle.
"""

import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import browser, kernels, load, processes
from benchmarks.measuring import row

PARTS = {
    "kernels": kernels.run,
    "fit": processes.fit_beside_r,
    "browser": browser.run,
    "load": load.run,
    "growth": processes.growth,
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    raise SystemExit(f"There is no part {unknown.pop()}. Choose from: {', '.join(PARTS)}.")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
row("Work", "Cutline", "Beside", "Ratio", "Target")
row(*["---"] * 5)
with tempfile.TemporaryDirectory() as folder:
    for part in sys.argv[1:] or PARTS:
        PARTS[part](Path(folder))
