"""Reading results that an earlier release stored. The files themselves are never rewritten."""

from collections.abc import Callable
from typing import Any

FORMAT = 2
"""Each result names its own format, since a new one can be written into an older study."""

Stored = dict[str, Any]


def _hierarchy_from_1(stage: Stored) -> None:
    for hierarchy in stage["by_rule"]:
        hierarchy["name"] = hierarchy["criterion"]
        hierarchy["tree"]["height"] = hierarchy["tree"].pop("ssr")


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
