"""The evidence as tables of ready text, for the page, the report and the terminal."""

from collections import defaultdict

import pandas as pd

from analytics.comparison.accuracy import Accuracies
from analytics.comparison.calibration import Calibration
from analytics.comparison.evidence import Evidence, Rules
from analytics.comparison.hazards import Contrasts, Ratio
from analytics.comparison.interactions import Interaction
from analytics.comparison.stability import Stability
from analytics.survival.concordance import Estimate
from components.text.numbers import (
    NOT_ESTIMABLE,
    concordance_text,
    figure_text,
    p_text,
    percent,
    risk_text,
)

NONE = "–"


def _signed(value: float, digits: int) -> str:
    return f"{value:+.{digits}f}".replace("-", "−")


def _difference(value: Estimate | None, digits: int = 3) -> str:
    if value is None:
        return NONE
    estimate, lower, upper = (
        _signed(v, digits) for v in (value.estimate, value.lower, value.upper)
    )
    return f"{estimate} ({lower} to {upper})"


def _figures(value: float) -> str:
    return f"{value:,.{sum(value < limit for limit in (99.95, 9.995, 0.0995, 0.00995))}f}"


def _ratio(ratio: Ratio | None) -> str:
    if ratio is None:
        return NONE
    if not ratio.upper:
        return "0"
    estimate, lower, upper = (_figures(v) for v in (ratio.estimate, ratio.lower, ratio.upper))
    return f"{estimate} ({lower}–{upper})"


def _p(p: float | None) -> str:
    return NONE if p is None else p_text(p).removeprefix("p ").removeprefix("= ")


def models_table(accuracies: Accuracies) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": model.label,
            "Concordance (95% CI)": concordance_text(model.concordance),
            "Difference from the hierarchy (95% CI)": _difference(model.difference),
            "Brier score": f"{model.brier.estimate:.4f}" if model.brier else NONE,
        }
        for model in accuracies.models
    )


def model_notes(accuracies: Accuracies) -> list[str]:
    """Why a model is not estimable, and what was repaired. A shared note is said once."""
    said: dict[str, list[str]] = defaultdict(list)
    for model in accuracies.models:
        for note in (model.reason, *model.notes):
            said[note].append(model.label)
    kmeans = [model.label for model in accuracies.models if model.model.startswith("kmeans_")]
    said |= {note: ["K-means"] for note, labels in said.items() if labels == kmeans}
    lines: dict[str, list[str]] = defaultdict(list)
    for note in filter(None, said):
        lines["; ".join(said[note])].append(note)
    return [f"{labels}: {' '.join(notes)}" for labels, notes in lines.items()]


def calibration_table(calibration: Calibration) -> pd.DataFrame:
    """Clusters that hold none of these patients come last."""
    return pd.DataFrame(
        {
            "Cluster": cluster.id,
            "Path": cluster.path,
            "Patients": f"{cluster.patients:,}",
            "Events": f"{cluster.events:,}",
            "Predicted": percent(cluster.predicted),
            "Observed (95% CI)": risk_text(cluster.observed) if cluster.patients else NONE,
        }
        for cluster in sorted(calibration.clusters, key=lambda cluster: not cluster.patients)
    )


def _reading(cluster: Interaction) -> str:
    if cluster.departs:
        return f"◆ {'more' if cluster.exceeds else 'less'} than additive"
    return "explained by exact values" if cluster.explained else cluster.note


def interactions_table(evidence: Evidence) -> pd.DataFrame:
    """Clusters that depart come first."""
    return pd.DataFrame(
        {
            "Cluster": cluster.id,
            "Observed (95% CI)": _ratio(cluster.observed) if cluster.observed else NOT_ESTIMABLE,
            "Additive": NONE if cluster.additive is None else _figures(cluster.additive),
            "Extra hazard ratio (95% CI)": _ratio(cluster.ratio),
            "Corrected p": _p(cluster.p),
            "Reading": _reading(cluster),
        }
        for cluster in sorted(evidence.interactions.clusters, key=lambda c: not c.departs)
    )


def contrasts_table(contrasts: Contrasts, evidence: Evidence) -> pd.DataFrame:
    unit, horizon = evidence.time_unit, evidence.calibration.horizon
    free = f"Mean {unit or 'time'} event-free, of {horizon:,.5g}"
    places = max(0, 3 - len(str(int(horizon))))
    ratio = f"{'Cause-specific hazard' if evidence.competing else 'Hazard'} ratio (95% CI)"
    return pd.DataFrame(
        {
            "Cluster": cluster.id,
            "Events / patients": f"{cluster.events:,} / {cluster.patients:,}",
            free: NONE if (mean := cluster.event_free_time) is None else f"{mean:,.{places}f}",
            ratio: cluster.note or _ratio(cluster.hazard_ratio),
            f"p against cluster {contrasts.reference}": _p(cluster.p_reference),
            "p against the next row": _p(cluster.p_next),
        }
        for cluster in contrasts.clusters
    )


def splits_table(stability: Stability) -> pd.DataFrame:
    def span(limits: tuple[float, float] | None) -> str:
        return " to ".join(dict.fromkeys(f"{limit:g}" for limit in limits or ())) or NONE

    return pd.DataFrame(
        {
            "Among": split.among,
            "Split": split.split,
            "Same risk factor again": percent(split.same_factor),
            "Usual threshold": span(split.thresholds),
        }
        for split in stability.splits
    )


def rules_table(rules: Rules) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Rule": rule.text,
            "Training patients": f"{rule.patients:,}",
            "Events": f"{rule.events:,}",
            "Expected": figure_text(rule.expected),
            "Observed / expected": figure_text(rule.ratio),
        }
        for rule in rules.rules
    )
