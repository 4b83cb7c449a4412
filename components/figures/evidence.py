"""Figures for the evidence: models side by side, predicted against observed, benefit, stability."""

from dataclasses import replace

import numpy as np

from analytics.comparison.accuracy import Accuracies
from analytics.comparison.benefit import THRESHOLDS
from analytics.comparison.calibration import Calibrated, Calibration, Names
from analytics.comparison.evidence import Evidence
from analytics.comparison.external import Validation
from analytics.comparison.stability import Stability
from analytics.survival.curves import Curves
from components.figures.agreement import Dot, agreement_figure
from components.figures.curves import Line, Scale, curves_figure
from components.figures.forest import Model, forest_figure, named_rows
from components.figures.style import (
    ACCENT,
    CUT,
    GROUPS,
    NEUTRAL,
    Figure,
    axis,
    figure,
    group_colours,
    plain,
    points,
)
from components.text.numbers import percent, risk_text
from components.text.risks import briefly

MOST_CURVES = 32
MOST_FACTORS = 12
_MINOR = ("kmeans_", "rules", "cox_spline")
_LINES = {"smooth": (ACCENT, "solid"), "cox": (GROUPS[2], "dash"), "all": (NEUTRAL, "solid")}


def main_models(accuracies: Accuracies) -> Accuracies:
    """Those that a clinician would weigh against each other."""
    models = tuple(m for m in accuracies.models if not m.model.startswith(_MINOR))
    return replace(accuracies, models=models)


def models_figure(accuracies: Accuracies, on: str) -> Figure:
    rows = [Model(m.label, m.concordance, m.difference) for m in accuracies.models]
    return forest_figure(rows, rows[0], on, f"Model − {accuracies.models[0].model}")


def colours_by_id(calibration: Calibration) -> dict[int, str]:
    """The colours that the groups have everywhere else."""
    colours = group_colours([group.relative_risk for group in calibration.groups])
    return {group.id: colour for group, colour in zip(calibration.groups, colours, strict=True)}


def _dot(group: Calibrated, names: Names, colour: str, expected: float, marked: bool) -> Dot:
    seen, tag = group.observed, names.tags[group.id]
    path = plain(group.path).replace("; ", "<br>") + "<br>" if names.noun == "cluster" else ""
    return Dot(
        tag,
        colour,
        100 * expected,
        (100 * (seen.estimate or 0), 100 * (seen.lower or 0), 100 * (seen.upper or 0)),
        marked,
        f"<b>{names.noun.capitalize()} {tag}</b><br>{path}"
        f"Predicted {percent(expected)}, observed {risk_text(seen)}",
    )


def calibration_figure(calibration: Calibration, time_unit: str, on: str) -> Figure:
    """The 300 largest groups at most. A diamond's interval misses its prediction."""
    largest = sorted(calibration.estimable, key=lambda group: -group.patients)[:300]
    colours = colours_by_id(calibration)
    dots = [_dot(g, calibration.names, colours[g.id], g.predicted, not g.agrees) for g in largest]
    at = briefly("at", calibration.horizon, time_unit, calibration.origin)
    return agreement_figure(dots, f"Predicted risk {at}", f"Observed risk, {on}")


def interactions_figure(evidence: Evidence) -> Figure:
    """A diamond departs from the smooth model."""
    clusters, colours = evidence.by_cluster, colours_by_id(evidence.by_cluster)
    about = {cluster.id: cluster for cluster in clusters.estimable}
    dots = [
        _dot(about[c.id], clusters.names, colours[c.id], c.expected_risk, c.departs)
        for c in evidence.interactions.clusters
        if c.id in about and c.expected_risk is not None
    ]
    at = briefly("at", clusters.horizon, evidence.time_unit, clusters.origin)
    return agreement_figure(dots, f"Expected risk {at}", f"Observed risk, {evidence.on}")


def decision_figure(result: Evidence | Validation) -> Figure:
    """Net benefit, up to the threshold at which the main models have next to none left."""
    accuracies, values = main_models(result.accuracies), result.net_benefit
    own = accuracies.models[0].model
    labels = {m.model: m.label for m in accuracies.models if m.model in values}
    labels = {key: label for key, label in labels.items() if key == own or key != "hierarchy"}
    best = np.max([values[key] for key in (*labels, "all")], axis=0)
    top, styles = max(best.max(), 1e-4), _LINES | {own: (CUT, "solid")}
    shown = slice(max(int(np.argmax(np.append(best, 0) < top / 20)) + 2, 5))
    lines = [
        {
            "mode": "lines",
            "x": points(100 * THRESHOLDS[shown]),
            "y": points(100 * values[key][shown], 3),
            "name": plain(label),
            "meta": plain(label),
            "line": {"color": colour, "dash": dash, "width": 3 if key == own else 1.5},
            "hovertemplate": "%{meta}<br>%{y:.2f} at %{x}%<extra></extra>",
        }
        for i, (key, label) in enumerate((labels | {"all": "Flag everyone"}).items())
        for colour, dash in [styles.get(key, (GROUPS[(2 * i + 1) % len(GROUPS)], "dot"))]
    ]
    at = briefly("within", accuracies.horizon, result.time_unit, accuracies.origin)
    nobody = {"zeroline": True, "zerolinecolor": NEUTRAL}
    return figure(
        lines,
        xaxis=axis(f"Threshold: the risk {at} at which you would act (%)"),
        yaxis=axis("Net benefit per 100 patients", range=[-10 * top, 105 * top], **nobody),
        showlegend=True,
    )


def cluster_curves_figure(
    curves: Curves, calibration: Calibration, scale: Scale, time_unit: str
) -> Figure:
    """`curves` follow the groups of `calibration`. Of many, those with the most events show."""
    there = np.flatnonzero(curves.patients)
    shown = np.sort(there[np.argsort(-curves.events[there], kind="stable")[:MOST_CURVES]])
    noun, tags = calibration.names.noun.capitalize(), calibration.names.tags
    colours = colours_by_id(calibration)
    lines = [
        Line(curves, int(i), f"{noun} {tags[c.id]}", colours[c.id], tags[c.id])
        for i in shown
        for c in [calibration.groups[i]]
    ]
    horizon = calibration.horizon if scale is Scale.RISK else None
    return curves_figure(lines, scale, time_unit, horizon=horizon)


def factors_figure(stability: Stability) -> Figure:
    uses = stability.factors[:MOST_FACTORS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": points([100 * use.weight for use in uses], 1),
        "y": list(range(len(uses))),
        "width": min(0.7, 0.1 * len(uses)),
        "marker": {"color": ACCENT},
        "text": [f"used in {percent(use.used)}" for use in uses],
        "textposition": "auto",
        "constraintext": "none",
        "textangle": 0,
        "customdata": [plain(use.factor) for use in uses],
        "hovertemplate": "%{customdata}<br>%{x:.1f}% of the separation<extra></extra>",
    }
    return figure(
        [bars],
        xaxis=axis("Share of the separation in risk (%)", rangemode="tozero"),
        yaxis=named_rows([use.factor for use in uses]) | {"showgrid": False},
    )
