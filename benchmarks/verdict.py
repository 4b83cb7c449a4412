"""How often the k-means verdict is right, in 20 seeds: `python -m benchmarks.verdict`.

It fails if a required row is right in fewer than 19. The other rows show what the verdict misses.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from analytics.arrays import Floats
from analytics.kmeans.verdict import find_verdict
from benchmarks.clouds import LAYOUTS, SINGLE_CLOUDS, planted, z_scores
from benchmarks.results import publish, table

SEEDS = 20
NEEDED = 19
PATIENTS = 4_000

Case = tuple[str, Callable[..., Floats], int, int]


def required() -> Iterator[Case]:
    for name, cloud in SINGLE_CLOUDS.items():
        yield f"One cloud, {name}", cloud, PATIENTS, 1
    for layout in LAYOUTS:
        for k in range(2, 7):
            yield f"{k} clusters, {layout}", partial(planted, k=k, layout=layout), PATIENTS, k


def limits() -> Iterator[Case]:
    three = partial(planted, k=3, layout="equally far apart")
    for apart in (4, 3):
        yield f"3 clusters, {apart} SD apart", partial(three, apart=apart), PATIENTS, 3
    yield "3 clusters, the smallest 5%", partial(three, smallest=0.05), PATIENTS, 3
    for patients in (2_000, 1_000, 300):
        yield "3 clusters", three, patients, 3
    for name in SINGLE_CLOUDS:
        yield f"One cloud, {name}", SINGLE_CLOUDS[name], 20_000, 1


def report(case: Case) -> tuple[str, str, int, str]:
    name, make, patients, truth = case
    data = (z_scores(make(np.random.default_rng(seed), patients)) for seed in range(SEEDS))
    found = [find_verdict(z, seed).distinct_clusters for seed, z in enumerate(data)]
    wrong = ", ".join(str(k) for k in sorted(set(found) - {truth}))
    return name, f"{patients:,}", found.count(truth), wrong


if __name__ == "__main__":
    needed, others = ([report(case) for case in cases] for cases in (required(), limits()))
    header = ("Simulated data", "Patients", f"Right, of {SEEDS}", "Wrong answers")
    publish("The k-means verdict", "python -m benchmarks.verdict", table(header, needed + others))
    sys.exit(min(right for _, _, right, _ in needed) < NEEDED)
