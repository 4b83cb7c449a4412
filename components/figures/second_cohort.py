"""A second cohort's curves. Its other figures are those of the study's own evidence."""

import numpy as np

from analytics.comparison.external import Validation
from components.figures.curves import Line, Scale, curves_figure
from components.figures.style import TOLD_APART, Figure, Pixels, group_colours

_MOST_BANDS = 5


def _drawn(found: Validation) -> list[int]:
    """The groups that have patients here: of too many, those with the most events."""
    there = np.flatnonzero(found.curves.patients)
    return sorted(there[np.argsort(-found.curves.events[there], kind="stable")[:TOLD_APART]])


def curves_height(found: Validation) -> int:
    """In pixels, with room for the numbers at risk."""
    return 340 + 15 * len(_drawn(found))


def second_curves_figure(found: Validation, pixels: Pixels | None = None) -> Figure:
    """With numbers at risk, and with 95% bands unless they would hide each other."""
    groups, names, drawn = found.calibration.groups, found.calibration.names, _drawn(found)
    colours = group_colours([group.relative_risk for group in groups])
    bands = len(drawn) <= _MOST_BANDS
    lines = [
        Line(
            found.curves,
            int(i),
            f"{names.noun.capitalize()} {names.tags[groups[i].id]}",
            colours[i],
            names.tags[groups[i].id],
            band=bands,
            who=groups[i].name,
        )
        for i in drawn
    ]
    caption = f"{found.name}{', with 95% bands' * bands}."
    if len(drawn) < np.count_nonzero(found.curves.patients):
        caption += f" The {len(drawn)} clusters with the most events are drawn."
    return curves_figure(
        lines,
        Scale.RISK,
        found.time_unit,
        horizon=found.calibration.horizon,
        caption=caption,
        at_risk=True,
        pixels=pixels or (780, curves_height(found)),
    )
