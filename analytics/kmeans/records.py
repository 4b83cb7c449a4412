"""The k-means stage at full precision, for JSON, CSV and Excel."""

from typing import Any

import numpy as np
import pandas as pd

from analytics.kmeans.model import Clustering, Solution
from analytics.kmeans.profile import QUANTILES


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """For JSON, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def measures_frame(found: Clustering) -> pd.DataFrame:
    measures, solutions = found.measures, found.solutions
    return pd.DataFrame(
        {
            "k": [solution.k for solution in solutions],
            "within_share": measures.within,
            "within_share_one_cloud": measures.within_one_cloud,
            "silhouette": [solution.silhouette for solution in solutions],
            "gap": measures.gap.gap,
            "gap_se": measures.gap.se,
            "border_share": [solution.border_share for solution in solutions],
            "lowest_stability": [solution.stability.min() for solution in solutions],
        }
    )


def clusters_frame(found: Clustering, solution: Solution) -> pd.DataFrame:
    """A row for each cluster."""
    columns: dict[str, Any] = {
        "cluster": np.arange(1, solution.k + 1),
        "patients": solution.patients,
        "women_share": solution.women,
        "near_border": solution.on_border,
        "stability": solution.stability,
        "resembles": solution.resembles,
    }
    profile = solution.profile
    for j, variable in enumerate(found.variables):
        columns[f"{variable.name} mean"] = profile.mean[:, j]
        columns[f"{variable.name} sd"] = profile.sd[:, j]
        for q, share in enumerate(QUANTILES):
            columns[f"{variable.name} p{100 * share:.0f}"] = profile.quantiles[:, j, q]
    for accuracy, risks in zip(found.accuracy, solution.risks, strict=True):
        columns[f"{accuracy.outcome} events"] = risks.events
        for part in ("estimate", "lower", "upper"):
            columns[f"{accuracy.outcome} risk {part}"] = getattr(risks.risk, part)[:, 0]
    return pd.DataFrame(columns)


def kmeans_record(found: Clustering, solution: Solution) -> dict[str, Any]:
    """The whole stage for JSON, with the clusters of one k."""
    measures, gap = found.measures, found.measures.gap
    return {
        "distinct_clusters": found.verdict.distinct_clusters,
        "patients": found.patients,
        "variables": [variable.name for variable in found.variables],
        "measures": records(measures_frame(found)),
        "gap": {
            "maximum": gap.maximum,
            "first_within_se": gap.first_within_se,
            "references": gap.references,
            "patients": gap.patients,
        },
        "hopkins": {"estimate": measures.hopkins, "one_cloud": measures.hopkins_one_cloud},
        "silhouette_patients": measures.silhouette_patients,
        "k": solution.k,
        "from": found.origin,
        "horizon": found.horizon,
        "time_unit": found.time_unit or None,
        "clusters": records(clusters_frame(found, solution)),
        "models": [
            {
                "outcome": accuracy.outcome,
                "model": model.model,
                "concordance": {
                    "estimate": model.concordance and model.concordance.estimate,
                    "se": model.concordance and model.concordance.se,
                    "on": found.judged_on,
                },
                "notes": model.remarks,
            }
            for accuracy in found.accuracy
            for model in accuracy.models
        ],
        "notes": found.notes,
    }
