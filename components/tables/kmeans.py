"""The k-means stage as tables: `..._frame` at full precision, `..._table` as ready text."""

from collections.abc import Callable, Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from analytics.apply.kmeans import Assigned
from analytics.arrays import Ints
from analytics.cohort.units import displayed
from analytics.kmeans.model import ON_A_BORDER, Clustering, Solution
from analytics.kmeans.profile import FEWEST_DESCRIBED
from analytics.kmeans.records import measures_frame
from components.text.kmeans import model_name
from components.text.numbers import concordance_text, percent, risk_text
from components.text.risks import briefly

_HIDDEN = f"<{FEWEST_DESCRIBED} patients"


def measures_table(found: Clustering) -> pd.DataFrame:
    rows = measures_frame(found).itertuples()
    return pd.DataFrame(
        {
            "k": row.k,
            "Spread left": percent(row.within_share),
            "In one cloud": percent(row.within_share_one_cloud),
            "Silhouette": f"{row.silhouette:.3f}" if row.k > 1 else "",
            "Gap (SE)": f"{row.gap:.3f} ({row.gap_se:.3f})",
            "Near a border": percent(row.border_share),
            "Lowest stability": f"{row.lowest_stability:.2f}",
        }
        for row in rows
    )


def centres_frame(found: Clustering, solution: Solution) -> pd.DataFrame:
    """In the form in which centres are supplied."""
    centres = found.space.in_units(solution.centres)
    frame = pd.DataFrame(centres, columns=[variable.name for variable in found.variables])
    frame.insert(0, "cluster", np.arange(1, solution.k + 1), allow_duplicates=True)
    return frame


def _mean_and_sd(mean: float, sd: float, spread: float) -> str:
    """The variable's `spread` in the cohort gets two or three figures."""
    places = max(0, 1 - int(np.floor(np.log10(spread / 5))) - (spread < 5))
    return _HIDDEN if np.isnan(mean) else f"{mean:z,.{places}f} ({sd:,.{places}f})"


def clusters_table(
    found: Clustering, solution: Solution, units: Sequence[str] = ()
) -> pd.DataFrame:
    """Table 1: everyone, then a column for each cluster."""
    columns = [(found.solutions[0], 0)]
    columns += [(solution, c) for c in range(solution.k) if solution.k > 1]
    rows: list[list[str]] = []

    def add(label: str, cell: Callable[[Solution, int], str], everyone: bool = True) -> None:
        rows.append([label, *(cell(s, c) if everyone or s.k > 1 else "" for s, c in columns)])

    add("Patients", lambda s, c: f"{s.patients[c]:,} ({percent(s.patients[c] / found.patients)})")
    if solution.women is not None:
        add("Women", _women)
    for j, variable in enumerate(found.variables):
        gaps = f", {percent(found.missing[j])} imputed" if found.missing[j] >= 0.005 else ""
        title, slope, offset = displayed(variable, units)
        values = (
            (s.profile.mean[c, j] * slope + offset, s.profile.sd[c, j] * slope) for s, c in columns
        )
        rows.append([title + gaps, *(_mean_and_sd(*v, found.space.sd[j] * slope) for v in values)])
    at = briefly("at", found.horizon, found.time_unit, found.origin)
    for i, name in enumerate(accuracy.outcome for accuracy in found.accuracy):
        rows.append([f"{name}: events", *(f"{s.risks[i].events[c]:,}" for s, c in columns)])
        risks = (risk_text(s.risks[i].risk_at(c)) for s, c in columns)
        rows.append([f"{name}: risk {at} (95% CI)", *risks])
    if solution.k > 1:
        add("Near a border", lambda s, c: percent(s.on_border[c] / s.patients[c]), False)
        add("Stability", lambda s, c: f"{s.stability[c]:.2f}", False)
        if found.andis_variables:
            add("Resembles (ANDIS)", lambda s, c: s.resembles[c] or "none", False)
    names = [f"Cluster {c + 1}" for _, c in columns[1:]]
    return pd.DataFrame(rows, columns=["Characteristic", "All", *names])


def _women(solution: Solution, cluster: int) -> str:
    share = np.nan if solution.women is None else solution.women[cluster]
    if solution.patients[cluster] < FEWEST_DESCRIBED:
        return _HIDDEN
    return "not known" if np.isnan(share) else percent(share)


def accuracy_frame(found: Clustering) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "outcome": accuracy.outcome,
            "model": model.model,
            "concordance": model.concordance and model.concordance.estimate,
            "concordance_se": model.concordance and model.concordance.se,
            "vs_cox": model.difference and model.difference.estimate,
            "vs_cox_se": model.difference and model.difference.se,
            "on": found.judged_on,
            "notes": " ".join(model.remarks),
        }
        for accuracy in found.accuracy
        for model in accuracy.models
    )


def accuracy_table(found: Clustering) -> pd.DataFrame:
    """Table 2: a row for each model, and a column for each outcome."""
    by_model = zip(*(accuracy.models for accuracy in found.accuracy), strict=True)
    return pd.DataFrame(
        [[model_name(m[0].model), *(concordance_text(o.concordance) for o in m)] for m in by_model],
        columns=["Model", *(f"{accuracy.outcome} (95% CI)" for accuracy in found.accuracy)],
    )


def cross_table_text(counts: Ints, rows: str, columns: str, names: Sequence[str]) -> pd.DataFrame:
    """Such as Ward's clusters against k-means, or one visit against the next."""
    body = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, counts, strict=True)]
    return pd.DataFrame(body, columns=[rows, *(f"{columns} {name}" for name in names)])


def assigned_table(assigned: Assigned) -> pd.DataFrame:
    labels, ratio, imputed = (each[assigned.counted] for each in astuple(assigned.now))
    rows = [
        [
            name,
            f"{size:,} ({percent(size / len(labels))})",
            percent((ratio[labels == c] >= ON_A_BORDER).mean()) if size else "",
            percent((imputed[labels == c] > 0).mean()) if size else "",
        ]
        for c, (name, size) in enumerate(zip(assigned.names, assigned.sizes, strict=True))
    ]
    if empty := len(labels) - assigned.sizes.sum():
        rows.append(["None: no values", f"{empty:,} ({percent(empty / len(labels))})", "", ""])
    return pd.DataFrame(rows, columns=["Cluster", "Patients", "Near a border", "Partly imputed"])
