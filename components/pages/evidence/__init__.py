"""Do the subgroups predict as well as other models, and would they appear again?"""

from functools import partial
from typing import Any

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from analytics.comparison import records
from analytics.comparison.evidence import Evidence
from analytics.errors import NotEstimable
from analytics.studies.comparison import RESULTS, evidence_for
from analytics.wording import counted
from components.figures import evidence as figures
from components.figures.curves import Scale
from components.figures.forest import forest_height
from components.figures.smooth import hazard_ratios_figure, shapes_figure, shapes_height
from components.pages import Page
from components.pages.evidence import external, parts
from components.pages.evidence.parts import HEIGHT, finding, group_table, text_table
from components.pages.hierarchy.screen import UNEDITED
from components.server.address import Address
from components.server.cache import memoised
from components.tables import evidence as tables
from components.text import evidence as words
from components.text.numbers import RULE_NAMES
from components.widgets import ui


def _evidence(address: Address) -> Evidence:
    study, cut = address.study, address.cut
    return memoised(study, RESULTS, ("evidence", cut.key), lambda: evidence_for(cut))


def _equation(address: Address) -> pd.DataFrame:
    return pd.DataFrame(records.smooth_records(_evidence(address), "equation"))


_download = partial(parts.download_of, _evidence)
_TABLES = {
    "models": _download(lambda found: records.model_records(found.accuracies, found.on)),
    "calibration": _download(lambda found: records.calibration_records(found.calibration)),
    "net-benefit": _download(records.benefit_records),
    "effects": _download(lambda found: records.smooth_records(found, "hazard_ratios")),
    "equation": _equation,
    "interactions": _download(records.interaction_records),
    "hazard-ratios": _download(records.contrast_records),
    "stability": _download(records.stability_records),
    "association-rules": _download(records.rule_records),
}


def _controls(address: Address, second: bool) -> Component:
    cut, hierarchy = address.cut, address.cut.hierarchy
    cuts = [
        ui.go(
            f"{name.capitalize()}: {counted(clusters, 'cluster')}",
            UNEDITED | {"clusters": "best" if name == "best" else None},
            aria_pressed=cut.standing == name,
        )
        for name, clusters in (("suggested", hierarchy.suggested), ("best", hierarchy.best))
        if not hierarchy.steered and (name == "suggested" or clusters != hierarchy.suggested)
    ]
    view = ui.div(
        "row",
        ui.hint(f"{RULE_NAMES[hierarchy.criterion]} rule"),
        ui.group("Cut", "switch", *cuts) if cuts else None,
        dcc.Link("Change the cut", href=address.href("hierarchy"), className="button"),
    )
    cohorts = {None: "This cohort", "second": "A second cohort"}
    switch = ui.switch("Patients to test on", "on", cohorts, "second" if second else None)
    return ui.div("row evidence-controls", switch, view)


def _calibration(evidence: Evidence, address: Address) -> Component:
    """A class's rule is too long for a row, which leaves room for its ratio."""
    rows = tables.calibration_table(evidence, ratios=evidence.calibration.names.noun == "class")
    sentence = words.calibration_sentence(evidence)
    return ui.card(
        f"Are the predicted risks right?{' (apparent)' * (evidence.groups_on == 'apparent')}",
        finding(f"{sentence} {words.apparent_groups(evidence)}"),
        ui.div("beside", *parts.calibration_parts(evidence, rows, address)),
        ui.method(*words.METHODS["calibration"]),
        tools=ui.downloads("calibration"),
    )


def _stability(evidence: Evidence) -> Component:
    title, stability = "Would they appear again?", evidence.stability
    sentence = finding(words.stability_sentence(evidence))
    if isinstance(stability, NotEstimable) or len(evidence.calibration.groups) == 1:
        return ui.card(title, sentence)
    factors = ui.graph(
        figures.factors_figure(stability), "Risk factors that the splits use", HEIGHT
    )
    splits = text_table(tables.splits_table(stability), "Top splits")
    kept = text_table(tables.kept_table(stability), "Patients who keep their class", "kept")
    return ui.card(
        title,
        sentence,
        ui.folded("Class by class", kept) if stability.kept else None,
        ui.folded("The risk factors and splits that recur", ui.div("beside", factors, splits)),
        ui.method(*words.METHODS["stability"]),
        tools=ui.downloads("stability"),
    )


def _smooth(evidence: Evidence) -> Component:
    title, smooth = "What drives the risk?", evidence.smooth
    sentence = finding(words.smooth_sentence(evidence))
    if isinstance(smooth, NotEstimable) or not smooth.hazard_ratios:
        return ui.card(title, sentence)
    forest, name = hazard_ratios_figure(smooth), "Hazard ratios of the smooth model"
    shapes = ui.graph(shapes_figure(smooth), "The shape of each effect", shapes_height(smooth))
    ratios = ui.graph(forest, name, forest_height(forest) - 30)
    every = text_table(tables.effects_table(smooth), name)
    return ui.card(
        title,
        sentence,
        ui.div("columns", ratios, shapes if smooth.shapes else None, style={"--column": "560px"}),
        ui.folded("Every hazard ratio", every, ui.downloads("effects")),
        ui.method(*words.METHODS["smooth"]),
        tools=[ui.hint("The equation"), ui.downloads("equation")],
    )


def _check(
    question: str, sentence: str, key: str, body: list[Any], open: bool = False
) -> Component:
    """The finding shows, and opens on what is behind it. Without a `body` it is a plain line."""
    line = [html.Strong(question), " ", sentence]
    if not body:
        return html.P(line, className="check")
    return ui.folded(line, *body, *map(ui.small, words.METHODS[key]), open=open, className="check")


def _interactions(evidence: Evidence, address: Address) -> Component:
    found, name = evidence.interactions, "Observed against expected risk"
    body: list[Component | None] = []
    if not found.reason:
        drawn = any(cluster.expected_risk is not None for cluster in found.clusters)
        figure = ui.graph(figures.interactions_figure(evidence), name, HEIGHT) if drawn else None
        rows = group_table(tables.interactions_table(evidence), name, address, evidence.by_cluster)
        body = [ui.div("beside", figure, rows), ui.downloads("interactions")]
    sentence, departs = words.interactions_sentence(evidence), bool(found.departing)
    return _check("Do risk factors interact?", sentence, "interactions", body, departs)


def _checks(evidence: Evidence, address: Address) -> Component:
    calibration, rules = evidence.calibration, evidence.rules
    differ, mined = [], []
    if (contrasts := tables.contrasts_table(evidence)) is not None:
        rows = group_table(contrasts, "Hazard ratios", address, calibration)
        differ = [rows, ui.downloads("hazard-ratios")]
    if not isinstance(rules, NotEstimable) and rules.rules:
        rows = text_table(tables.rules_table(rules), "Association rules")
        mined = [rows, ui.downloads("association-rules")]
    lines = figures.judged_curves_figure(evidence, Scale.LOGLOG)
    name = f"LOGLOGS plot, {evidence.groups_on}"
    parallel = [ui.graph(lines, name, figures.CURVES_HEIGHT, widest=820)]
    proportional = words.proportionality_sentence(evidence)
    return ui.card(
        "Further checks",
        _check("Do the groups differ?", words.contrasts_sentence(evidence), "contrasts", differ),
        _interactions(evidence, address),
        _check("Are the hazards proportional?", proportional, "proportionality", parallel),
        _check("Association rules.", words.rules_sentence(evidence), "rules", mined),
    )


def _own_cohort(address: Address) -> list[Component | None]:
    evidence = _evidence(address)
    detail = [html.Strong(evidence.verdict.advice), " ", words.judged_sentence(evidence)]
    return [
        ui.answer(evidence.verdict.headline, detail),
        parts.models_card(evidence, evidence.on, "models"),
        _calibration(evidence, address),
        parts.benefit_card(evidence, "net-benefit", address),
        _stability(evidence),
        _smooth(evidence),
        _checks(evidence, address),
    ]


def layout(address: Address) -> Component:
    second = address.parameters.get("on") == "second"
    opening, *cards = external.sections(address) if second else _own_cohort(address)
    by_hand = (
        ui.notice(words.EXPLORATORY, "warn") if address.cut.standing == "exploratory" else None
    )
    return ui.div("stack evidence", opening, _controls(address, second), by_hand, *cards)


PAGE = Page("evidence", "Evidence", layout, "comparison", ("select",), _TABLES | external.TABLES)
