"""The evidence as tables of ready text, for the page, the report and the terminal."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from analytics.cohort.follow_up import describe_time
from analytics.cohort.model import AGE
from analytics.comparison.accuracy import Accuracies
from analytics.comparison.benefit import Flagged
from analytics.comparison.calibration import Names
from analytics.comparison.evidence import Assessment, Evidence, Rules
from analytics.comparison.explanation import Explanation
from analytics.comparison.interactions import Interaction
from analytics.comparison.stability import Stability
from analytics.errors import NotEstimable
from analytics.hierarchy.classes import NUMERALS
from analytics.survival.concordance import Estimate
from components.text.evidence import ratio_text
from components.text.numbers import concordance_text, figure_text, p_text, percent, risk_text

NONE = "–"


def _difference(value: Estimate | None) -> str:
    if value is None:
        return NONE
    return f"{value.estimate:+.3f} ({value.lower:+.3f} to {value.upper:+.3f})".replace("-", "−")


def _p(p: float | None) -> str:
    return NONE if p is None else p_text(p).removeprefix("p ").removeprefix("= ")


def models_table(accuracies: Accuracies) -> pd.DataFrame:
    difference = f"Difference from the {accuracies.models[0].model} (95% CI)"
    return pd.DataFrame(
        {
            "Model": model.label,
            "Concordance (95% CI)": concordance_text(model.concordance),
            difference: _difference(model.difference),
            "Brier score": f"{model.brier.estimate:.4f}" if model.brier else NONE,
        }
        for model in accuracies.models
    )


def model_notes(accuracies: Accuracies) -> list[str]:
    """Why a model is not estimable, and what was repaired. A shared note is said once."""
    said: dict[str, list[str]] = defaultdict(list)
    for model in accuracies.models:
        for note in model.remarks:
            said[note].append(model.label)
    kmeans = [model.label for model in accuracies.models if model.model.startswith("kmeans_")]
    said |= {note: ["K-means"] for note, labels in said.items() if labels == kmeans}
    lines: dict[str, list[str]] = defaultdict(list)
    for note in filter(None, said):
        lines["; ".join(said[note])].append(note)
    return [f"{labels}: {' '.join(notes)}" for labels, notes in lines.items()]


def calibration_table(result: Assessment, *, ratios: bool) -> pd.DataFrame:
    """Groups that hold none of these patients come last. A class's rule is too long for a row."""
    calibration, names = result.calibration, result.calibration.names
    predicted = "Predicted" + " by their folds" * (result.groups_on == "cross-validated")
    frame = pd.DataFrame(
        {
            names.noun.capitalize(): names.tags[group.id],
            "Path": group.path,
            "Patients": f"{group.patients:,}",
            "Events": f"{group.events:,}",
            predicted: percent(group.predicted),
            "Observed (95% CI)": risk_text(group.observed) if group.patients else NONE,
        }
        for group in sorted(calibration.groups, key=lambda group: not group.patients)
    ).drop(columns=["Path"] * (names.noun == "class"))
    tests = contrasts_table(result) if ratios else None
    return frame if tests is None else frame.merge(tests.iloc[:, [0, 2]], "left").fillna(NONE)


def flagging_table(flagged: Sequence[Flagged], names: Names) -> pd.DataFrame:
    return pd.DataFrame(
        {
            f"Flag this {names.noun} and above": names.tags[flag.id],
            "Events found": percent(flag.events),
            "Patients flagged": percent(flag.patients),
        }
        for flag in flagged
    )


def effects_table(smooth: Explanation) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Risk factor": row.label,
            "Comparison": f"{row.value} against {row.against}",
            "Hazard ratio (95% CI)": ratio_text(row.hazard_ratio),
        }
        for row in smooth.hazard_ratios
    )


def _reading(cluster: Interaction) -> str:
    if cluster.departs:
        return f"◆ {'higher' if cluster.exceeds else 'lower'} than expected"
    return cluster.note or "as expected"


def interactions_table(evidence: Evidence) -> pd.DataFrame:
    """Clusters that depart come first."""
    about = {cluster.id: cluster for cluster in evidence.by_cluster.groups}
    return pd.DataFrame(
        {
            "Cluster": str(cluster.id),
            "Expected": NONE if cluster.expected_risk is None else percent(cluster.expected_risk),
            "Observed (95% CI)": risk_text(about[cluster.id].observed),
            "Extra hazard ratio (95% CI)": ratio_text(cluster.ratio),
            "Corrected p": _p(cluster.p if cluster.adjusted_p is None else cluster.adjusted_p),
            "Reading": _reading(cluster),
        }
        for cluster in sorted(evidence.interactions.clusters, key=lambda c: not c.departs)
    )


def contrasts_table(result: Assessment) -> pd.DataFrame | None:
    """Hazard ratios and tests between the groups, where there are any."""
    contrasts, calibration, unit = result.contrasts, result.calibration, result.time_unit
    if isinstance(contrasts, NotEstimable):
        return None
    names, horizon = calibration.names, calibration.horizon - (calibration.origin or 0)
    free = f"Mean {'years' if unit == AGE else unit or 'time'} event-free"
    if calibration.origin is not None:
        free += f" from {describe_time(calibration.origin, unit)}"
    free += f" up to {describe_time(calibration.horizon, unit)}"
    places = max(0, 3 - len(str(int(horizon))))
    ratio = f"{'Cause-specific hazard' if result.curves.competing else 'Hazard'} ratio (95% CI)"
    return pd.DataFrame(
        {
            names.noun.capitalize(): names.tags[group.id],
            "Events / patients": f"{group.events:,} / {group.patients:,}",
            ratio: group.note or ratio_text(group.hazard_ratio),
            free: NONE if (mean := group.event_free_time) is None else f"{mean:,.{places}f}",
            f"p against {names.listed([contrasts.reference])}": _p(group.p_reference),
            "p against the next row": _p(group.p_next),
        }
        for group in contrasts.clusters
    )


def kept_table(stability: Stability) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Class": NUMERALS[each.id - 1] if each.id else "All patients",
            "Keep their class": percent(each.same),
            "Move by one": percent(each.within_one - each.same),
            "Move further": percent(1 - each.within_one),
        }
        for each in (*stability.kept[1:], *stability.kept[:1])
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
