"""Whole commands with their kernels compiled, beside release 0.2.0 and beside R."""

import shutil
import sys
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.cohorts import DESIGN, cohort_file
from benchmarks.measuring import HERE, Cost, compare, row, self_timed, verdict, whole_process
from benchmarks.registers import FIT, OUTCOME, VARIABLES, china_csv, simulated_csv, untied_csv
from benchmarks.releases import EARLIER, Release, releases

ONLY_HIERARCHY = ("--only", "hierarchy")
_IN_A_SESSION = """
import sys, analytics
from benchmarks.measuring import fastest
options = {"time": "yr_f", "event": "diabetes", "features": sys.argv[2:], "only": "hierarchy"}
print(fastest(lambda: analytics.fit(sys.argv[1], **options), 3))
"""


def _public(name: str, file: Path | None = None) -> tuple[object, ...]:
    return file or cohort_file(name), "--time", DESIGN[name].time, "--event", DESIGN[name].event


def nagala() -> tuple[object, ...]:
    return _public("NAGALA")


def _fit(release: Release, *arguments: object, runs: int = 1, name: str = "timed") -> Cost:
    """The fastest of some runs. Each makes a new study: replacing one is other work."""

    def run() -> Cost:
        shutil.rmtree(release.study(name), ignore_errors=True)
        return release.run("fit", *arguments, "--out", release.study(name))

    return min((run() for _ in range(runs)), key=lambda cost: cost.seconds)


@cache
def _small(folder: Path) -> tuple[object, ...]:
    file = folder / "small.csv"
    pd.read_csv(cohort_file("NHANES diabetes")).sample(400, random_state=1).to_csv(
        file, index=False
    )
    return _public("NHANES diabetes", file)


def full_fits(folder: Path) -> None:
    for release in releases(folder):
        _fit(release, *_small(folder))  # It has gaps, so every stage's kernels are compiled.
    _fit(releases(folder)[0], china_csv(folder), *FIT, *ONLY_HIERARCHY)
    wide = simulated_csv(folder, 20_000, 500, 0), *OUTCOME
    for work, arguments, target, runs in (
        ("400 patients of NHANES; 0.2.0 has a single split", _small(folder), 1, 3),
        ("NAGALA", nagala(), 3, 3),
        ("China, 11 variables", (china_csv(folder), *FIT), 3, 1),
        ("20,000 simulated patients, 500 columns", wide, 3, 1),
    ):
        ours, theirs = (_fit(release, *arguments, runs=runs) for release in releases(folder))
        compare(work, ours, EARLIER, theirs, target)


def reading(folder: Path) -> None:
    patients = folder / "patients.csv"
    pd.read_csv(cohort_file("NAGALA"), nrows=100).to_csv(patients, index=False)
    for release in releases(folder):
        _fit(release, *nagala(), *ONLY_HIERARCHY, name="read")
    for command, *more in (("clusters",), ("sql",), ("predict", patients)):
        ours, theirs = (
            release.run(command, release.study("read"), *more, runs=4)
            for release in releases(folder)
        )
        compare(f"`{command}`, NAGALA{', 100 rows' * len(more)}", ours, EARLIER, theirs, 2)


def _beside_rpart(folder: Path, times: int, runs: int, target: float) -> Cost:
    today, data = releases(folder)[0], china_csv(folder, times)
    _fit(today, china_csv(folder), *FIT, *ONLY_HIERARCHY)  # So that its kernels are compiled.
    ours = _fit(today, data, *FIT, *ONLY_HIERARCHY, runs=runs + (times > 1))
    theirs = whole_process("Rscript", HERE / "peers.R", "fit", data, runs=runs)
    work = f"`fit --only hierarchy`, {211_833 * times:,} rows"
    compare(work, ours, "Rscript with rpart", theirs, target)
    return ours


def _at_most(work: str, ours: Cost, other: str, theirs: Cost, limit: float) -> None:
    ratio = ours.seconds / theirs.seconds
    target = verdict(f"At most {limit:g}×", ratio <= limit)
    row(work, ours, f"{other}: {theirs}", f"{ratio:.2f}×", target)


def beside_rpart(folder: Path) -> None:
    tied = _beside_rpart(folder, 1, 3, 2)
    untied = _fit(releases(folder)[0], untied_csv(folder), *FIT, *ONLY_HIERARCHY, runs=3)
    _at_most("The same, with each time moved by up to a day", untied, "Tied", tied, 1.3)
    ours = self_timed(sys.executable, "-c", _IN_A_SESSION, china_csv(folder), *VARIABLES)
    theirs = self_timed("Rscript", HERE / "peers.R", "session", china_csv(folder))
    work = "`analytics.fit` of that file, in a session that has its libraries loaded"
    compare(work, ours, "The same in R", theirs, 2)


def large(folder: Path) -> None:
    peak = _beside_rpart(folder, 10, 1, 10).megabytes
    row("Its memory", f"{peak:,.0f} MB", "", "", verdict("Under 1,300 MB", peak < 1300))


def wide(folder: Path) -> None:
    today = releases(folder)[0]
    _fit(today, *_small(folder))
    narrow, widest = (_fit(today, simulated_csv(folder, 2000, n, 0), *OUTCOME) for n in (500, 1997))
    _at_most("Every stage, 2,000 simulated patients, 1,999 columns", widest, "502", narrow, 4)
    levels = simulated_csv(folder, 100_000, 5, 1000)
    cost = _fit(today, levels, *OUTCOME, "--include", "occupation")
    row("Every stage, 100,000 simulated patients, a category of 1,000 levels", cost, "", "", "")
