"""The study's groups on a second cohort that is kept with it."""

from collections.abc import Callable

import pandas as pd
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from analytics.apply.second_cohort import (
    Kept,
    forget_cohort,
    keep_cohort,
    read_kept,
    validate_on,
)
from analytics.comparison import records
from analytics.comparison.external import Validation
from analytics.errors import UserError
from analytics.intake.matching import Lacking
from analytics.studies.comparison import RESULTS
from components.figures.evidence import calibration_figure
from components.figures.second_cohort import curves_height, second_curves_figure
from components.pages.evidence import offers, pairing
from components.pages.evidence.parts import (
    HEIGHT,
    benefit_card,
    beside,
    finding,
    folded,
    group_table,
    models_card,
    small,
    text_table,
)
from components.server.address import Address
from components.server.cache import forget_views, memoised
from components.server.library import shown_cohorts
from components.server.settings import current_settings, require_writable
from components.tables import second_cohort as tables
from components.text import second_cohort as words
from components.text.evidence import METHODS
from components.text.risks import few_note
from components.widgets.controls import switch
from components.widgets.graph import graph
from components.widgets.job import redraw_page
from components.widgets.navigation import navigate
from components.widgets.tables import table, table_downloads
from components.widgets.text import answer, card, method, notice
from components.widgets.upload import drop_zone


def _shown_key(address: Address) -> str | None:
    """The cohort that the URL names, or else the newest."""
    keys = shown_cohorts(address.study)
    named = address.parameters.get("second")
    return named if named in keys else next(iter(keys), None)


def _validation(address: Address) -> Validation:
    study, cut, key = address.study, address.cut, _shown_key(address) or ""

    def validate() -> Validation:
        kept = read_kept(study, key)
        return validate_on(cut, kept.second, kept.name)

    return memoised(study, (*RESULTS, key), ("validation", key, cut.key), validate)


def _download(rows: Callable[[Validation], list[records.Record]]) -> Callable[..., pd.DataFrame]:
    return lambda address: records.flat(rows(_validation(address)), address.cut.standing)


TABLES = {
    "external-models": _download(lambda found: records.model_records(found.accuracies, "external")),
    "external-calibration": _download(lambda found: records.calibration_records(found.calibration)),
    "external-hazard-ratios": _download(records.contrast_records),
    "external-net-benefit": _download(records.benefit_records),
    "external-cohorts": _download(records.cohort_records),
}


def _upload(title: str, address: Address) -> Component:
    return card(
        title,
        html.P(
            "One row a patient, with the follow-up and the risk factors at baseline. Its columns "
            "may have other names and units: you match them next."
        ),
        drop_zone("second-file", "Choose or drop the second cohort's file"),
        pairing.open_form(address),
    )


def _about(address: Address, key: str, kept: Kept) -> Component:
    names = {each: read_kept(address.study, each).name for each in shown_cohorts(address.study)}
    matches = pd.DataFrame(
        {"In the study": m.label, "In this file": m.found or "not there", "Unit": m.how}
        for m in kept.second.matches
    )
    remove = html.Button("Remove this cohort", id="second-remove", className="button danger")
    return card(
        f"About {kept.name}",
        switch("Second cohort", "second", names, key) if len(names) > 1 else None,
        html.Div(table(matches, "Matched columns"), className="scrolls"),
        small(
            "These columns and the outcome are kept with the study, so that the results follow the "
            "cut. The file itself, and its patient ids, are not."
        ),
        tools=None if current_settings().read_only else remove,
    )


def _verdict(found: Validation) -> Component:
    tones = {False: "bad", None: "warn", True: "good"}
    lines = (
        notice([html.Strong(each.title), " ", each.detail], tones[each.held])
        for each in words.findings(found)
    )
    notes = small(" ".join(found.notes)) if found.notes else None
    return card(
        "What carried over", *lines, notes, method(*words.METHODS["verdict"]), className="verdict"
    )


def _groups(found: Validation, address: Address) -> Component:
    calibration, name = found.calibration, f"Calibration, {found.groups_on}"
    drawn = calibration_figure(calibration, found.time_unit, found.groups_on)
    curves = graph(second_curves_figure(found), "Curves, external", curves_height(found))
    ratios = tables.ratios_table(found)
    tests = ratios is not None and folded(
        "Tests between them",
        group_table(ratios, "Hazard ratios, external", address, calibration),
        table_downloads("external-hazard-ratios"),
    )
    starred = any(group.observed.note for group in calibration.estimable)
    return card(
        f"The {calibration.names.plural} in {found.name}",
        beside(graph(drawn, name, HEIGHT) if calibration.estimable else html.Div(), curves),
        group_table(tables.groups_table(found), name, address, calibration),
        small(few_note(calibration.origin)) if starred else None,
        tests or None,
        method(METHODS["calibration"][0], *METHODS["contrasts"]),
        tools=table_downloads("external-calibration"),
    )


def _cohorts(found: Validation) -> Component:
    return card(
        "The two cohorts",
        finding(words.differences_sentence(found)),
        text_table(tables.cohorts_table(found), "The two cohorts", "cohorts"),
        method(*words.METHODS["cohorts"]),
        tools=table_downloads("external-cohorts"),
    )


def _results(address: Address, key: str, kept: Kept) -> list[Component | None]:
    try:
        found = _validation(address)
    except UserError as error:
        refit = offers.refit_button("kept-refit") if isinstance(error, Lacking) else None
        return [
            answer(f"This view cannot be tested on {kept.name}."),
            notice(str(error), "warn"),
            refit,
        ]
    fixed = found.apparent or current_settings().read_only
    return [
        answer(found.verdict.headline, words.judged_sentence(found)),
        _verdict(found),
        _groups(found, address),
        _cohorts(found),
        models_card(found, "external", "external-models"),
        benefit_card(found, found.groups_on, "external-net-benefit", address),
        None if fixed else offers.update_card(key, kept.name, found.calibration.names.plural),
    ]


def sections(address: Address) -> list[Component | None]:
    """The answer, then the cards."""
    key = _shown_key(address)
    if key is None:
        opening = answer(
            f"These {address.cut.grouping.plural} have not been tested on a second cohort.",
            "Held-out patients come from the same place and time as the rest. Patients from "
            "elsewhere are the harder test, and nothing is fitted to them.",
        )
        return [opening, _upload("Test them on a second cohort", address)]
    kept = read_kept(address.study, key)
    more = [] if current_settings().read_only else [_upload("Test on another cohort", address)]
    return [*_results(address, key, kept), _about(address, key, kept), *more]


def remove(clicks: int, pathname: str, search: str) -> None:
    if clicks:
        require_writable()
        address = Address.parse(pathname, search)
        forget_cohort(address.study, _shown_key(address) or "")
        forget_views()
        redraw_page()


def refit(clicks: int, pathname: str, search: str) -> None:
    """The cohort goes along to the new study."""
    address = Address.parse(pathname, search)
    try:
        if clicks:
            _validation(address)
    except Lacking as error:
        kept = read_kept(address.study, _shown_key(address) or "")
        study = offers.start_refit(address.study, error)
        navigate(offers.second_page(study, second=keep_cohort(study, kept.name, kept.second)))


def register(app: Dash) -> None:
    offers.register(app)
    pairing.register(app)
    url = State("url", "pathname"), State("url", "search")
    app.callback(Input("second-remove", "n_clicks"), *url, prevent_initial_call=True)(remove)
    app.callback(Input("kept-refit", "n_clicks"), *url, prevent_initial_call=True)(refit)
