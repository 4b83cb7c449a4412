"""The groups of a view, with their counts and risks, drawn from the stored counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics.cohort.follow_up import PER_YEAR
from analytics.hierarchy.grouping import Grouping
from analytics.hierarchy.model import Part
from analytics.hierarchy.paths import Path, rule_text
from analytics.survival.curves import Risk


@dataclass(frozen=True)
class Observed:
    """What happened to some patients. `rate` is events per 1,000 person-years, if known."""

    patients: int
    events: int
    risk: Risk
    cumulative_hazard: float | None
    rate: float | None


@dataclass(frozen=True)
class GroupSummary:
    """A cluster or a class, as `Group` has it, with what happened to its patients.

    `height` and `predicted_risk` come from training patients; risks are at the view's horizon.
    `held_out` is of those in `Grouping.unseen`, who may be out of fold.
    """

    id: int
    tag: str
    name: str
    nodes: tuple[int, ...]
    rule: tuple[Path, ...]
    height: float
    predicted_risk: float
    relative_risk: float
    observed: Observed
    held_out: Observed | None


def _observed(grouping: Grouping, part: Part) -> list[Observed]:
    result = grouping.curves(part, np.array([grouping.cut.horizon]))
    years = result.person_time / PER_YEAR.get(grouping.cut.stage.time_unit, np.inf)
    # On a scale such as age, the end of all follow-up is far beyond most groups' data.
    hazard = result.final_hazard if result.low is None else result.hazard.estimate[:, 0]
    return [
        Observed(
            patients=int(result.patients[i]),
            events=int(result.events[i]),
            risk=result.risk_at(i),
            cumulative_hazard=None if np.isnan(hazard[i]) else float(hazard[i]),
            rate=float(1000 * result.events[i] / years[i]) if years[i] else None,
        )
        for i in range(len(grouping.groups))
    ]


def describe_groups(grouping: Grouping, part: Part = Part.ALL) -> list[GroupSummary]:
    observed, heights = _observed(grouping, part), grouping.cut.hierarchy.tree.height
    unseen = _observed(grouping, Part.HELD_OUT) if grouping.unseen else None
    return [
        GroupSummary(
            id=group.id,
            tag=group.tag,
            name=group.name,
            nodes=group.nodes,
            rule=grouping.rules[i],
            height=float(heights[list(group.nodes)].sum()),
            predicted_risk=group.risk,
            relative_risk=group.relative_risk,
            observed=observed[i],
            held_out=unseen[i] if unseen else None,
        )
        for i, group in enumerate(grouping.groups)
    ]


def _observed_record(seen: Observed) -> dict[str, Any]:
    return {
        "patients": seen.patients,
        "events": seen.events,
        "cumulative_hazard": seen.cumulative_hazard,
        "events_per_1000_person_years": seen.rate,
        "observed_risk": seen.risk.estimate,
        "observed_risk_lower": seen.risk.lower,
        "observed_risk_upper": seen.risk.upper,
        "at_risk": seen.risk.at_risk,
        "note": seen.risk.note,
    }


def group_records(
    grouping: Grouping, part: Part = Part.ALL, classes: Grouping | None = None
) -> list[dict[str, Any]]:
    """At full precision, for JSON and downloads. A cluster says which of `classes` it is in."""
    number = {node: each.id for each in (classes.groups if classes else ()) for node in each.nodes}
    records = []
    for group in describe_groups(grouping, part):
        risk, words = {"predicted_risk": group.predicted_risk}, rule_text(group.rule)
        record: dict[str, Any]
        if grouping.classes:
            record = {"class": group.id, "name": group.name or group.tag}
            record |= {"clusters": list(group.nodes), **risk}
            record |= {**_observed_record(group.observed), "rule": words}
        else:
            record = {"id": group.id, "name": group.name, **risk, "ssr": group.height}
            record |= {**_observed_record(group.observed), "path": words}
            record["class"] = number.get(group.id)
        records.append(record | {"held_out": group.held_out and _observed_record(group.held_out)})
    return records
