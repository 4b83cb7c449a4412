"""The evidence at full precision, for JSON, CSV and Excel. What is not estimable is None."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from analytics.cohort.follow_up import span_columns
from analytics.comparison.accuracy import Accuracies
from analytics.comparison.benefit import THRESHOLDS
from analytics.comparison.calibration import Calibration
from analytics.comparison.case_mix import MixRow, Side
from analytics.comparison.evidence import Assessment, Evidence
from analytics.comparison.external import Validation
from analytics.comparison.hazards import Ratio
from analytics.errors import NotEstimable
from analytics.survival.concordance import Estimate

Record = dict[str, Any]


def _estimate(value: Estimate | None) -> Record:
    return {key: value and getattr(value, key) for key in ("estimate", "se", "lower", "upper")}


def _ratio(value: Ratio | Estimate | None) -> Record:
    return {key: value and getattr(value, key) for key in ("estimate", "lower", "upper")}


def model_records(accuracies: Accuracies, on: str) -> list[Record]:
    return [
        {
            "model": model.model,
            "label": model.label,
            "concordance": _estimate(model.concordance)
            | {"on": "cross-validated" if model.repeats else on},
            "difference": _estimate(model.difference),
            "brier": _estimate(model.brier),
            "brier_difference": _estimate(model.brier_difference),
            "not_estimable": model.reason or None,
            "notes": " ".join(model.notes) or None,
            "repeats": model.repeats or None,
        }
        for model in accuracies.models
    ]


def calibration_records(calibration: Calibration) -> list[Record]:
    return [
        {
            "id": cluster.id,
            "patients": cluster.patients,
            "events": cluster.events,
            **span_columns(calibration.origin, calibration.horizon),
            "predicted_risk": cluster.predicted,
            "observed_risk": asdict(cluster.observed),
            "path": cluster.path,
        }
        for cluster in calibration.groups
    ]


def interaction_records(evidence: Evidence) -> list[Record]:
    return [
        {
            "id": cluster.id,
            "expected_risk": cluster.expected_risk,
            "observed_hazard": _ratio(cluster.observed),
            "additive_hazard": cluster.additive,
            "hazard_ratio": _ratio(cluster.ratio),
            "corrected_p": cluster.p,
            "adjusted_p": cluster.adjusted_p,
            "departs": cluster.departs,
            "note": cluster.note or None,
        }
        for cluster in evidence.interactions.clusters
    ]


def contrast_records(evidence: Assessment) -> list[Record]:
    found = () if isinstance(evidence.contrasts, NotEstimable) else evidence.contrasts.clusters
    return [asdict(cluster) | {"hazard_ratio": _ratio(cluster.hazard_ratio)} for cluster in found]


def stability_records(evidence: Evidence) -> list[Record]:
    if isinstance(evidence.stability, NotEstimable):
        return []
    shares, fragile = evidence.stability.came_back, evidence.stability.fragile
    return [{"id": n, "came_back": share, "fragile": n in fragile} for n, share in shares.items()]


def rule_records(evidence: Evidence) -> list[Record]:
    return [
        {
            "rule": rule.text,
            "patients": rule.patients,
            "events": rule.events,
            "expected": rule.expected,
            "ratio": rule.ratio,
            "corrected_p": rule.p,
        }
        for rule in (() if isinstance(evidence.rules, NotEstimable) else evidence.rules.rules)
    ]


def benefit_records(result: Assessment) -> list[Record]:
    return [
        {"threshold": threshold, "model": model, "value": value}
        for model, values in result.net_benefit.items()
        for threshold, value in zip(THRESHOLDS.tolist(), values.tolist(), strict=True)
    ]


def smooth_records(evidence: Evidence, part: str) -> list[Record]:
    """`part` is "hazard_ratios" or "equation"."""
    return list(map(asdict, getattr(evidence.smooth, part, ())))


def flat(records: list[Record], standing: str) -> pd.DataFrame:
    """Nested keys are joined, as in `concordance_se`, and every row says what cut it is for."""
    return pd.json_normalize(records, sep="_").assign(cut=standing)


def _part(result: Any, **replaced: Any) -> Record:
    if isinstance(result, NotEstimable):
        return {"not_estimable": result.reason}
    return asdict(result) | replaced


def _shared(result: Assessment) -> Record:
    accuracies, calibration = result.accuracies, result.calibration
    return {
        "clusters": result.clusters,
        "groups": calibration.names.plural,
        "standing": result.standing,
        "on": result.on,
        "patients": accuracies.patients,
        "events": accuracies.events,
        "time_unit": result.time_unit or None,
        "verdict": f"{result.verdict.headline} {result.verdict.advice}".strip(),
        "useful": result.verdict.useful,
        "brier_from": result.accuracies.origin,
        "brier_horizon": result.accuracies.horizon,
        "null_brier": accuracies.null_brier,
        "models": model_records(accuracies, result.on),
        "calibration": {
            "on": result.groups_on,
            "from": calibration.origin,
            "horizon": calibration.horizon,
            "predicted_risk": calibration.predicted,
            "observed_risk": asdict(calibration.observed),
            "clusters": calibration_records(calibration),
        },
        "net_benefit": benefit_records(result),
        "flagging": list(map(asdict, result.flagged)),
        "between_clusters": _part(result.contrasts, clusters=contrast_records(result)),
    }


def evidence_record(evidence: Evidence) -> Record:
    stability = _part(evidence.stability, clusters=stability_records(evidence))
    return _shared(evidence) | {
        "smooth_model": _part(evidence.smooth),
        "interactions": interaction_records(evidence),
        "proportional_hazards": _part(evidence.proportionality),
        "stability": {key: value for key, value in stability.items() if key != "came_back"},
        "association_rules": _part(evidence.rules, rules=rule_records(evidence)),
    }


def cohort_records(validation: Validation) -> list[Record]:
    """The study's patients beside the second cohort's: a row for each number, and each level."""

    def side(row: MixRow, own: Side) -> Record:
        quartiles = dict(zip(("q1", "median", "q3"), own.quartiles, strict=False))
        return {"known": own.known} | (quartiles if row.level is None else {"patients": own.count})

    return [
        {
            "variable": row.label,
            "study": side(row, row.own),
            "second": side(row, row.second),
            "standardised_difference": row.difference,
        }
        for row in validation.case_mix.rows
    ]


def validation_record(validation: Validation) -> Record:
    curves, transfer, mix = validation.curves, validation.transfer, validation.case_mix
    headline = transfer.headline(validation.calibration.names.plural, "the second cohort")
    bands = {"risk": curves.risk.estimate, "lower": curves.risk.lower, "upper": curves.risk.upper}
    by_group = [
        {"id": group.id, "at_risk": curves.at_risk[i].tolist()}
        | {key: [None if np.isnan(x) else x for x in v[i].tolist()] for key, v in bands.items()}
        for i, group in enumerate(validation.calibration.groups)
    ]
    return _shared(validation) | {
        "verdict": f"{headline} {validation.verdict.advice}",
        "ranking_held": transfer.ranking_held,
        "order_held": transfer.order_held,
        "risks_held": transfer.risks_held,
        "observed_over_expected": _ratio(transfer.observed_over_expected),
        "calibration_slope": _ratio(transfer.slope),
        "concordance": _estimate(validation.accuracies.models[0].concordance) | {"on": "external"},
        "curves": {"time": curves.time.tolist(), "clusters": by_group},
        "cohorts": {
            "study": asdict(mix.own),
            "second": asdict(mix.second),
            "variables": cohort_records(validation),
            "most_different": [row.factor.label for row in mix.most_different],
        },
        "shared_patients": validation.shared_patients,
        "notes": validation.notes,
    }
