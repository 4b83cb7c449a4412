"""Whole commands: beside R, and as the cohort grows longer and wider."""

import sys
from pathlib import Path

from benchmarks.measuring import (
    CUTLINE,
    HERE,
    compare,
    fastest,
    row,
    self_timed,
    verdict,
    whole_process,
)
from benchmarks.registers import FIT, OUTCOME, china_csv, china_study, simulated_csv

ONLY_HIERARCHY = ("--only", "hierarchy")


def fit_beside_r(folder: Path) -> None:
    china_study(folder, 1, *ONLY_HIERARCHY)  # So that kernels and bytecode are cached.
    for times, runs, target in ((1, 3, 1), (10, 1, 4)):
        data = china_csv(folder, times)
        command = ("fit", data, "--out", folder / "timed", *FIT, *ONLY_HIERARCHY)
        ours = whole_process(*CUTLINE, *command, runs=runs)
        theirs = whole_process("Rscript", HERE / "peers.R", "fit", data, runs=runs)
        work = f"`cutline fit --only hierarchy`, {211_833 * times:,} rows"
        compare(work, ours, "Rscript with rpart", theirs, target)
    row("`cutline --help`", whole_process(*CUTLINE, "--help", runs=3), "", "", "")


def growth(folder: Path) -> None:
    studies = [china_study(folder, times, *ONLY_HIERARCHY) for times in (1, 10)]

    small, large = (self_timed(sys.executable, "-m", __name__, s, "hierarchy", 2) for s in studies)
    ratio = large.seconds / small.seconds
    target = verdict("at most 12×, under 2 GB", ratio <= 12 and large.megabytes < 2000)
    row(
        "Hierarchy stage, 2.1 million rows",
        large,
        f"211,833 rows: {small}",
        f"{ratio:.1f}×",
        target,
    )
    for name in ("kmeans", "comparison"):
        small, large = (self_timed(sys.executable, "-m", __name__, s, name, 1) for s in studies)
        ratio = large.seconds / small.seconds
        row(f"{name} stage, 2.1 million rows", large, f"211,833 rows: {small}", f"{ratio:.1f}×", "")
    for work, data in (
        ("500 columns", simulated_csv(folder, 20_000, 500, 0)),
        ("a category of 1,000 levels", simulated_csv(folder, 100_000, 5, 1000)),
    ):
        features = ("--include", "occupation") if "category" in work else ()
        cost = whole_process(*CUTLINE, "fit", data, "--out", folder / "odd", *OUTCOME, *features)
        row(f"`cutline fit`, every stage, {work}", cost, "", "", "")


if __name__ == "__main__":
    from analytics.studies.stages import run_stages
    from analytics.studies.store import Study

    print(
        fastest(lambda: run_stages(Study.open(Path(sys.argv[1])), sys.argv[2:3]), int(sys.argv[3]))
    )
