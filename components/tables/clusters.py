"""The cluster table at full precision, for the terminal and for downloads."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from analytics.hierarchy.clusters import Cluster, Observed
from analytics.hierarchy.paths import path_text

if TYPE_CHECKING:
    import pandas as pd


def _observed(seen: Observed) -> dict[str, Any]:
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


def cluster_records(clusters: Sequence[Cluster], names: Mapping[int, str]) -> list[dict[str, Any]]:
    return [
        {
            "id": cluster.id,
            "name": names.get(cluster.id, ""),
            "predicted_risk": cluster.predicted_risk,
            "ssr": cluster.height,
            **_observed(cluster.observed),
            "path": path_text(cluster.path),
            "held_out": _observed(cluster.held_out) if cluster.held_out else None,
        }
        for cluster in clusters
    ]


def cluster_frame(
    clusters: Sequence[Cluster], names: Mapping[int, str], horizon: float
) -> "pd.DataFrame":
    # Imported late: it would be a third of the time that `cutline clusters` takes.
    import pandas as pd

    frame = pd.json_normalize(cluster_records(clusters, names), sep="_")
    return frame.drop(columns="held_out", errors="ignore").assign(horizon=horizon)
