"""Figures for the evidence: models side by side, predicted against observed, benefit, stability."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analytics.comparison.accuracy import Accuracies
from analytics.comparison.benefit import THRESHOLDS
from analytics.comparison.calibration import Calibrated, Calibration, Names
from analytics.comparison.evidence import Assessment, Evidence
from analytics.comparison.stability import Stability
from analytics.hierarchy.grouping import Group
from analytics.survival.curves import Curves
from components.figures.agreement import agreement_figure
from components.figures.curves import MOST_BANDS, Line, Scale, curves_figure
from components.figures.forest import forest_figure
from components.figures.parts import bars_figure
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
from components.text.evidence import span
from components.text.numbers import percent

MOST_FACTORS = 12
CURVES_HEIGHT = 420
_MINOR = ("kmeans_", "rules", "cox_spline")
_LINES = {"smooth": (ACCENT, "solid"), "cox": (GROUPS[2], "dash"), "all": (NEUTRAL, "solid")}


def main_models(accuracies: Accuracies) -> Accuracies:
    """Those that a clinician would weigh against each other."""
    models = tuple(m for m in accuracies.models if not m.model.startswith(_MINOR))
    return replace(accuracies, models=models)


def models_figure(accuracies: Accuracies, on: str) -> Figure:
    rows, own = [(m.label, m) for m in accuracies.models], accuracies.models[0]
    return forest_figure(rows, own, on, f"Model − {own.model}")


def colours_by_id(calibration: Calibration) -> dict[int, str]:
    """The colours that the groups have everywhere else."""
    colours = group_colours([group.relative_risk for group in calibration.groups])
    return {group.id: colour for group, colour in zip(calibration.groups, colours, strict=True)}


def calibration_figure(result: Assessment) -> Figure:
    """The 300 largest groups at most. A diamond's interval misses its prediction."""
    found, up = result.calibration, f"Observed risk, {result.groups_on}"
    dots = sorted(found.estimable, key=lambda group: -group.patients)[:300]
    missed = {group.id for group in dots if not group.agrees}
    return agreement_figure(found, dots, missed, f"Predicted risk {span('at', found, result)}", up)


def interactions_figure(evidence: Evidence) -> Figure:
    """A diamond departs from the smooth model."""
    found, tested = evidence.by_cluster, evidence.interactions.clusters
    expected = {c.id: c.expected_risk for c in tested if c.expected_risk is not None}
    dots = [replace(c, predicted=expected[c.id]) for c in found.estimable if c.id in expected]
    across, up = f"Expected risk {span('at', found, evidence)}", f"Observed risk, {evidence.on}"
    return agreement_figure(found, dots, {c.id for c in tested if c.departs}, across, up)


def decision_figure(result: Assessment) -> Figure:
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
    at = span("within", accuracies, result)
    nobody = {"zeroline": True, "zerolinecolor": NEUTRAL}
    return figure(
        lines,
        xaxis=axis(f"Threshold: the risk {at} at which you would act (%)"),
        yaxis=axis("Net benefit per 100 patients", range=[-10 * top, 105 * top], **nobody),
        showlegend=True,
    )


def group_lines(
    curves: Curves, names: Names, groups: Sequence[Group | Calibrated], scale: Scale
) -> list[Line]:
    """Of those `groups` that have something to draw. Of many, only the two ends have bands."""
    colours = group_colours([group.relative_risk for group in groups])
    lines = [
        Line(curves, i, f"{names.noun.capitalize()} {tag}", colours[i], tag, who=group.name)
        for i, group in enumerate(groups)
        for tag in [names.tags[group.id]]
        if curves.at_risk[i].any()
    ]
    banded = range(len(lines)) if len(lines) <= MOST_BANDS else (0, len(lines) - 1)
    return [replace(n, band=scale is Scale.RISK and i in banded) for i, n in enumerate(lines)]


def judged_curves_figure(result: Assessment, scale: Scale, caption: str = "") -> Figure:
    """Of the patients who judge the groups. It is `CURVES_HEIGHT` high."""
    found, pixels = result.calibration, (780, CURVES_HEIGHT)
    lines, unit = group_lines(result.curves, found.names, found.groups, scale), result.time_unit
    # Only a second cohort's curves have the round times that numbers at risk need.
    at_risk = not isinstance(result, Evidence)
    return curves_figure(
        lines, scale, unit, None, found.horizon, caption=caption, at_risk=at_risk, pixels=pixels
    )


def factors_figure(stability: Stability) -> Figure:
    uses = stability.factors[:MOST_FACTORS]
    bars = [(use.factor, use.weight, f"used in {percent(use.used)}") for use in uses]
    return bars_figure(bars, axis("Share of the separation in risk (%)", rangemode="tozero"))
