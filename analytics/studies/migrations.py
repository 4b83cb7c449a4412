"""Reading results that an earlier release stored. The files themselves are never rewritten."""

from collections.abc import Callable
from itertools import takewhile
from operator import methodcaller
from typing import Any

import numpy as np

from analytics.arrays import Ints
from analytics.cohort.model import COMPETING, EVENT

FORMAT = 2
"""Each result names its own format, since a new one can be written into an older study."""

Stored = dict[str, Any]


def _hazards_from_1(hierarchy: Stored) -> Stored:
    """Ratios that follow the stored risks, on the baseline that they give the training patients."""
    from analytics.hierarchy.classes import hazard_of
    from analytics.survival.baseline import Baseline, hazard_steps

    training = hierarchy["counts"]["group"] % 2 == 0
    own = {name: column[training] for name, column in hierarchy["counts"].items()}
    time, moment = np.unique(own["time"], return_inverse=True)
    ratio = np.maximum(hazard_of(hierarchy["predicted"]), 1e-12)
    steps, other_steps = (
        hazard_steps(moment, own["status"] == status, each[own["group"] // 2], own["count"])
        for status, each in ((EVENT, ratio), (COMPETING, ratio**0))
    )
    baseline = vars(Baseline.from_steps(time, steps, other_steps))
    return {"ratio": ratio[None], "competing_ratio": ratio**0, "baseline": baseline}


def _missing_from_1(hierarchy: Stored, factors: list[Stored]) -> Ints:
    """From the profiles, which count each factor's known values by leaf among all patients."""
    from analytics.hierarchy.tree import Tree, node_sums

    tree, counts, profiles = (hierarchy[name] for name in ("tree", "counts", "profiles"))
    spans = Tree(**tree, missing=tree["patients"]).spans
    everyone = node_sums(tree["parent"], counts["group"] // 2, counts["count"])
    before = np.cumsum(np.pad(profiles["known"], ((0, 0), (1, 0))), axis=1)
    labels, traits = [*profiles["labels"], ""], [0]
    for factor in factors:
        levels = methodcaller("startswith", f"{factor['label']}: ")
        own = len(list(takewhile(levels, labels[traits[-1] :])))
        traits.append(traits[-1] + (own if factor["kind"] == "category" else 1))
    trait = np.array(traits)[tree["factor"][tree["parent"][1:]]]
    known = before[trait, spans[1:, 1]] - before[trait, spans[1:, 0]]
    return np.append(0, (1 - known / everyone[1:]) * tree["patients"][1:]).round().astype(np.int64)


def _hierarchy_from_1(stage: Stored) -> None:
    """Risks at the fitted horizon stay. What recalibrated each other horizon by itself goes."""
    for hierarchy in stage["by_rule"]:
        tree = hierarchy["tree"]
        tree["height"] = tree.pop("ssr")
        tree["missing"] = _missing_from_1(hierarchy, stage["candidates"]["factors"])
        hierarchy.update(name=hierarchy["criterion"], hazards=_hazards_from_1(hierarchy))
        hierarchy["out_of_fold"] = None
        del hierarchy["shrinkage"]


def _kmeans_from_1(stage: Stored) -> None:
    """Its rows of the Evidence page stay where they are, in the comparison stage."""
    stage.pop("models", None)
    for outcome in stage["clustering"]["accuracy"] if stage["clustering"] else ():
        for row in outcome["models"]:
            row.update(label=row["model"], difference=row.pop("vs_cox"), reason="")
            row.update(brier=None, brier_difference=None)


_STEPS: dict[tuple[int, str], Callable[[Stored], None]] = {
    (1, "hierarchy"): _hierarchy_from_1,
    (1, "kmeans"): _kmeans_from_1,
}
"""By the format and the result that they start from. A new field with a default needs none."""


def upgraded(result: str, stored: Stored, format: int) -> Stored:
    """`stored` is the result as plain values and arrays, and is changed in place."""
    for number in range(format, FORMAT):
        if step := _STEPS.get((number, result.partition("-")[0])):
            step(stored)
    return stored
