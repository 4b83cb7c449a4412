"""The patient's own risk from the smooth model, and whether it is unusual for their group."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from analytics.apply.individual import Individual, individual_model
from analytics.apply.lookup import OwnRisk
from analytics.arrays import Floats
from analytics.hierarchy.classes import hazard_of
from analytics.studies.views import StudyView
from analytics.wording import listed
from components.server.cache import memoised
from components.text.numbers import percent
from components.text.risks import in_100
from components.widgets import ui

_APART = 1.5
"""The least hazard ratio against the group's risk that is worth a warning."""


def model_of(cut: StudyView) -> Individual | None:
    study = cut.study
    if cut.update:
        return None
    key = "individual", cut.origin
    return memoised(study, ("hierarchy",), key, lambda: individual_model(cut.stage, study.cohort()))


def _usual(cut: StudyView, model: Individual, group: int) -> Floats:
    """The tenth and ninetieth centiles of individual risk among the group's patients."""

    def centiles() -> Floats:
        own, values = cut.grouping.membership() == group, cut.study.cohort().values
        risks = model.model.risk({name: values[name][own] for name in model.typical}, cut.horizon)
        return np.quantile(risks, [0.1, 0.9])

    return memoised(cut.study, ("hierarchy",), ("usual", cut.key, group), centiles)


def unusual(cut: StudyView, model: Individual, group: int, risk: float) -> Component | None:
    low, high = _usual(cut, model, group)
    own, groups = hazard_of(np.array([risk, cut.grouping.groups[group].risk]))
    higher, lower = risk > high and own > _APART * groups, risk < low and _APART * own < groups
    words = (
        f"This patient is unusual for their {cut.grouping.noun}. Their individual risk, "
        f"{percent(risk)}, is {'higher' if higher else 'lower'} than that of 9 in 10 of its "
        f"patients, most of whom lie between {percent(low)} and {percent(high)}."
    )
    return ui.notice(words, "warn") if higher or lower else None


def figure(own: OwnRisk) -> Component:
    if own.risk is None:
        value, note = "–", f"Needs {listed((factor.label for factor in own.wanted), 4)}"
    else:
        value, note = percent(own.risk), in_100(own.risk)
        if own.lacking:
            note += f", taking {listed((factor.label for factor in own.lacking), 3)} as typical"
    return html.Div(ui.stat("Individual risk", value, note), className="individual")
