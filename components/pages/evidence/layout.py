"""The page: its answer, then a card for each question."""

from collections.abc import Callable

import pandas as pd
from dash import dcc, html
from dash.development.base_component import Component

from analytics.comparison.evidence import Evidence
from analytics.errors import NotEstimable
from analytics.studies.comparison import RESULTS, evidence_for
from analytics.wording import counted
from components.figures import evidence as figures
from components.figures.curves import Scale
from components.pages.evidence import external
from components.pages.evidence.parts import (
    HEIGHT,
    beside,
    calibration_card,
    cluster_table,
    finding,
    models_card,
    small,
    text_table,
)
from components.server.address import Address
from components.server.cache import memoised
from components.tables import evidence as tables
from components.tables import evidence_records as records
from components.text import evidence as words
from components.text.numbers import RULE_NAMES
from components.widgets.controls import go_button, switch
from components.widgets.graph import graph
from components.widgets.tables import table_downloads
from components.widgets.text import answer, card, method, notice

_ADDITIVE = (
    "Observed and additive are cumulative hazards. The additive one is learned from training "
    "patients, who exaggerate the extremes: go by the extra hazard ratio and its test."
)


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
        if name == "suggested" or clusters != hierarchy.suggested
    ]
    cohorts = {None: "This cohort", "second": "A second cohort"}
    return html.Div(
        [
            switch("Patients to test on", "on", cohorts, "second" if second else None),
            html.Div(
                [
                    html.Span(f"{RULE_NAMES[hierarchy.criterion]} rule", className="muted small"),
                    html.Div(cuts, className="switch", role="group", **{"aria-label": "Cut"}),
                    dcc.Link("Change the cut", href=address.href("hierarchy"), className="button"),
                ],
                className="row",
            ),
        ],
        className="row evidence-controls",
    )


def _interactions(evidence: Evidence, address: Address) -> Component:
    name = "Observed against additive hazard"
    drawn = any(c.observed and c.additive is not None for c in evidence.interactions.clusters)
    frame = tables.interactions_table(evidence)
    body = beside(
        graph(figures.interactions_figure(evidence), name, HEIGHT),
        cluster_table(frame, name, address, evidence.calibration),
    )
    return card(
        "Do risk factors interact?",
        finding(words.interactions_sentence(evidence)),
        body if drawn else None,
        small(_ADDITIVE) if drawn and evidence.on == "held-out" else None,
        method(*words.METHODS["interactions"]),
        tools=table_downloads("interactions") if drawn else None,
    )


def _proportionality(evidence: Evidence) -> Component:
    drawn = figures.cluster_curves_figure(
        evidence.curves, evidence.calibration, Scale.LOGLOG, evidence.time_unit
    )
    some = f"The {figures.MOST_CURVES} clusters with the most events are drawn."
    return card(
        "Are the hazards proportional?",
        finding(words.proportionality_sentence(evidence)),
        graph(drawn, f"LOGLOGS plot, {evidence.on}", HEIGHT),
        small(some) if evidence.clusters > figures.MOST_CURVES else None,
        method(*words.METHODS["proportionality"]),
    )


def _contrasts(evidence: Evidence, address: Address) -> Component:
    title, sentence = "Do the clusters differ?", finding(words.contrasts_sentence(evidence))
    if isinstance(evidence.contrasts, NotEstimable):
        return card(title, sentence)
    frame = tables.contrasts_table(evidence.contrasts, evidence)
    return card(
        title,
        sentence,
        cluster_table(frame, "Hazard ratios", address, evidence.calibration),
        method(*words.METHODS["contrasts"]),
        tools=table_downloads("hazard-ratios"),
    )


def _stability(evidence: Evidence) -> Component:
    title, stability = "Would the clusters appear again?", evidence.stability
    sentence = finding(words.stability_sentence(evidence))
    if isinstance(stability, NotEstimable) or evidence.clusters == 1:
        return card(title, sentence)
    clusters = figures.stability_figure(stability, evidence.calibration)
    factors = graph(figures.factors_figure(stability), "Risk factors that matter", HEIGHT)
    splits = text_table(tables.splits_table(stability), "Top splits")
    return card(
        title,
        sentence,
        graph(clusters, "How often each cluster came back", 230),
        beside(
            html.Div([html.H3("Which risk factors matter"), factors]),
            html.Div([html.H3("The top splits"), splits]),
        ),
        method(*words.METHODS["stability"]),
        tools=table_downloads("stability"),
    )


def _rules(evidence: Evidence) -> Component:
    rules = evidence.rules
    title, sentence = "Association rules", finding(words.rules_sentence(evidence))
    if isinstance(rules, NotEstimable) or not rules.rules:
        return card(title, sentence, method(*words.METHODS["rules"]))
    return card(
        title,
        sentence,
        text_table(tables.rules_table(rules), title),
        method(*words.METHODS["rules"]),
        tools=table_downloads("association-rules"),
    )


def _own_cohort(address: Address) -> list[Component]:
    evidence = _evidence(address)
    detail = [html.Strong(evidence.verdict.advice), " ", words.judged_sentence(evidence)]
    return [
        answer(evidence.verdict.headline, detail),
        models_card(evidence, evidence.on, "models"),
        calibration_card(evidence, evidence.on, "calibration", address),
        _stability(evidence),
        _interactions(evidence, address),
        html.Div(
            [_contrasts(evidence, address), _proportionality(evidence)],
            className="columns",
            style={"--column": "560px"},
        ),
        _rules(evidence),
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
