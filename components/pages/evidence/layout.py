"""The page: its answer, then a card for each question."""

from collections.abc import Callable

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
from components.pages.evidence import external
from components.pages.evidence.parts import (
    HEIGHT,
    benefit_card,
    beside,
    calibration_card,
    finding,
    folded,
    group_table,
    models_card,
    text_table,
)
from components.server.address import Address
from components.server.cache import memoised
from components.tables import evidence as tables
from components.text import evidence as words
from components.text.numbers import RULE_NAMES
from components.widgets.controls import button_group, go_button, switch
from components.widgets.graph import graph
from components.widgets.tables import table_downloads
from components.widgets.text import answer, card, method, notice, small


def _evidence(address: Address) -> Evidence:
    study, cut = address.study, address.cut
    return memoised(study, RESULTS, ("evidence", cut.key), lambda: evidence_for(cut))


def _download(
    rows: Callable[[Evidence], list[records.Record]],
) -> Callable[[Address], pd.DataFrame]:
    return lambda address: records.flat(rows(_evidence(address)), address.cut.standing)


TABLES = {
    "models": _download(lambda found: records.model_records(found.accuracies, found.on)),
    "calibration": _download(lambda found: records.calibration_records(found.calibration)),
    "net-benefit": _download(records.benefit_records),
    "effects": _download(lambda found: records.smooth_records(found, "hazard_ratios")),
    "equation": lambda address: pd.DataFrame(
        records.smooth_records(_evidence(address), "equation")
    ),
    "interactions": _download(records.interaction_records),
    "hazard-ratios": _download(records.contrast_records),
    "stability": _download(records.stability_records),
    "association-rules": _download(records.rule_records),
}


def _controls(address: Address, second: bool) -> Component:
    cut, hierarchy = address.cut, address.cut.hierarchy
    reset = dict.fromkeys(("cut", "open", "close", "select"))
    cuts = [
        go_button(
            f"{name.capitalize()}: {counted(clusters, 'cluster')}",
            reset | {"clusters": value},
            **{"aria-pressed": str(cut.standing == name).lower()},
        )
        for name, value, clusters in (
            ("suggested", None, hierarchy.suggested),
            ("best", "best", hierarchy.best),
        )
        if not hierarchy.steered and (name == "suggested" or clusters != hierarchy.suggested)
    ]
    cohorts = {None: "This cohort", "second": "A second cohort"}
    return html.Div(
        [
            switch("Patients to test on", "on", cohorts, "second" if second else None),
            html.Div(
                [
                    html.Span(f"{RULE_NAMES[hierarchy.criterion]} rule", className="muted small"),
                    button_group("Cut", cuts) if cuts else None,
                    dcc.Link("Change the cut", href=address.href("hierarchy"), className="button"),
                ],
                className="row",
            ),
        ],
        className="row evidence-controls",
    )


def _stability(evidence: Evidence) -> Component:
    title, stability = "Would they appear again?", evidence.stability
    sentence = finding(words.stability_sentence(evidence))
    if isinstance(stability, NotEstimable) or len(evidence.calibration.groups) == 1:
        return card(title, sentence)
    factors = graph(figures.factors_figure(stability), "Risk factors that the splits use", HEIGHT)
    splits = text_table(tables.splits_table(stability), "Top splits")
    kept = text_table(tables.kept_table(stability), "Patients who keep their class", "kept")
    return card(
        title,
        sentence,
        folded("Class by class", kept) if stability.kept else None,
        folded("The risk factors and splits that recur", beside(factors, splits)),
        method(*words.METHODS["stability"]),
        tools=table_downloads("stability"),
    )


def _smooth(evidence: Evidence) -> Component:
    title, smooth = "What drives the risk?", evidence.smooth
    sentence = finding(words.smooth_sentence(evidence))
    if isinstance(smooth, NotEstimable) or not smooth.hazard_ratios:
        return card(title, sentence)
    forest, name = hazard_ratios_figure(smooth), "Hazard ratios of the smooth model"
    shapes = graph(shapes_figure(smooth), "The shape of each effect", shapes_height(smooth))
    return card(
        title,
        sentence,
        html.Div(
            [graph(forest, name, forest_height(forest) - 30), shapes if smooth.shapes else None],
            className="columns",
            style={"--column": "560px"},
        ),
        folded(
            "Every hazard ratio",
            text_table(tables.effects_table(smooth), name),
            table_downloads("effects"),
        ),
        method(*words.METHODS["smooth"]),
        tools=[html.Span("The equation", className="muted small"), table_downloads("equation")],
    )


def _check(
    question: str, sentence: str, key: str, body: list[Component | None], open: bool = False
) -> Component:
    """The finding shows, and opens on what is behind it. Without a `body` it is a plain line."""
    line = [html.Strong(question), " ", sentence]
    if not body:
        return html.P(line, className="check")
    return folded(line, *body, *map(small, words.METHODS[key]), open=open, className="check")


def _interactions(evidence: Evidence, address: Address) -> Component:
    found, name = evidence.interactions, "Observed against expected risk"
    body: list[Component | None] = []
    if not found.reason:
        drawn = any(cluster.expected_risk is not None for cluster in found.clusters)
        figure = graph(figures.interactions_figure(evidence), name, HEIGHT) if drawn else None
        rows = group_table(tables.interactions_table(evidence), name, address, evidence.by_cluster)
        body = [beside(figure, rows), table_downloads("interactions")]
    sentence = words.interactions_sentence(evidence)
    return _check(
        "Do risk factors interact?", sentence, "interactions", body, bool(found.departing)
    )


def _checks(evidence: Evidence, address: Address, contrasts: pd.DataFrame | None) -> Component:
    calibration, rules = evidence.calibration, evidence.rules
    differ, mined = [], []
    if contrasts is not None:
        rows = group_table(contrasts, "Hazard ratios", address, calibration)
        differ = [rows, table_downloads("hazard-ratios")]
    if not isinstance(rules, NotEstimable) and rules.rules:
        rows = text_table(tables.rules_table(rules), "Association rules")
        mined = [rows, table_downloads("association-rules")]
    lines = figures.cluster_curves_figure(
        evidence.curves, calibration, Scale.LOGLOG, evidence.time_unit
    )
    some = f"The {figures.MOST_CURVES} clusters with the most events are drawn."
    parallel = [
        graph(lines, f"LOGLOGS plot, {evidence.groups_on}", HEIGHT + 60),
        small(some) if len(calibration.groups) > figures.MOST_CURVES else None,
    ]
    return card(
        "Further checks",
        _check("Do the groups differ?", words.contrasts_sentence(evidence), "contrasts", differ),
        _interactions(evidence, address),
        _check(
            "Are the hazards proportional?",
            words.proportionality_sentence(evidence),
            "proportionality",
            parallel,
        ),
        _check("Association rules.", words.rules_sentence(evidence), "rules", mined),
    )


def _own_cohort(address: Address) -> list[Component | None]:
    evidence = _evidence(address)
    detail = [html.Strong(evidence.verdict.advice), " ", words.judged_sentence(evidence)]
    on, contrasts = evidence.groups_on, None
    if not isinstance(evidence.contrasts, NotEstimable):
        contrasts = tables.contrasts_table(
            evidence.contrasts, evidence.calibration, evidence.time_unit, evidence.competing
        )
    return [
        answer(evidence.verdict.headline, detail),
        models_card(evidence, evidence.on, "models"),
        calibration_card(
            evidence, on, "calibration", address, contrasts, words.apparent_groups(evidence)
        ),
        benefit_card(evidence, on, "net-benefit", address),
        _stability(evidence),
        _smooth(evidence),
        _checks(evidence, address, contrasts),
    ]


def layout(address: Address) -> Component:
    second = address.parameters.get("on") == "second"
    opening, *cards = external.sections(address) if second else _own_cohort(address)
    exploratory = (
        notice(words.EXPLORATORY, "warn") if address.cut.standing == "exploratory" else None
    )
    return html.Div(
        [opening, _controls(address, second), exploratory, *cards], className="stack evidence"
    )
