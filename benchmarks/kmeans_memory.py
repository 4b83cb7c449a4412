"""Peak memory of the k-means stage on the simulated register.

`python -m benchmarks.kmeans_memory [PEOPLE]`. The stage runs in a process of its own.
"""

import sys
import tempfile
from pathlib import Path

from analytics.examples.diabetes_register import PEOPLE
from analytics.examples.listing import register_example
from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from benchmarks.measuring import whole_process
from benchmarks.results import machine, publish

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
        cost = whole_process(sys.executable, "-c", _STAGE, study.path, runs=2)
    found = f"The stage on {people:,} simulated people, with {machine()}: {cost}."
    publish("Memory of k-means", "python -m benchmarks.kmeans_memory", found)
