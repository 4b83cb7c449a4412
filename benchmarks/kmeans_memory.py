"""Peak memory of the k-means stage on the simulated register.

`python -m benchmarks.kmeans_memory [PEOPLE]`. The stage runs in a process of its own.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analytics.examples.diabetes_register import PEOPLE
from analytics.examples.listing import register_example
from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.kmeans import read_kmeans

_STAGE = """
import sys, pathlib
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
run_stages(Study.open(pathlib.Path(sys.argv[1])), ["kmeans"])
"""

if __name__ == "__main__":
    people = int(sys.argv[1]) if sys.argv[1:] else PEOPLE
    frame, spec = register_example(people)
    with tempfile.TemporaryDirectory() as folder:
        study = create_study(Path(folder, "register"), "Register", Table(frame), spec)
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", _STAGE, study.path], check=True)
        seconds = time.perf_counter() - start
        distinct = read_kmeans(study).required().verdict.distinct_clusters
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts in KiB.
    print(f"{people:,} people: {seconds:.0f} s, {peak:,.0f} MiB, distinct clusters: {distinct}")
