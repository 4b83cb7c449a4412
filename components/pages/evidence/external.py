"""The study's clusters on a second cohort that is kept with it."""

import pandas as pd
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from analytics.apply.second_cohort import Kept, forget_cohort, kept_keys, read_kept, validate_on
from analytics.comparison import records
from analytics.comparison.external import Validation
from analytics.errors import UserError
from analytics.studies.comparison import RESULTS
from components.figures import evidence as figures
from components.pages.evidence import pairing
from components.pages.evidence.parts import HEIGHT, calibration_card, models_card, small
from components.server.address import Address
from components.server.cache import forget_views, memoised
from components.server.library import is_example
from components.server.settings import current_settings, require_writable
from components.text import evidence as words
from components.widgets.controls import switch
from components.widgets.graph import graph
from components.widgets.job import redraw_page
from components.widgets.tables import table
from components.widgets.text import answer, card, notice
from components.widgets.upload import drop_zone


def _keys(address: Address) -> list[str]:
    """An example goes along with whatever is shared, and real patients must not go with it."""
    shared = current_settings().read_only and is_example(address.study)
    return [] if shared else kept_keys(address.study)


def _shown_key(address: Address) -> str | None:
    """The cohort that the URL names, or else the newest."""
    keys = _keys(address)
    named = address.parameters.get("second")
    return named if named in keys else next(iter(keys), None)


def _validation(address: Address) -> Validation:
    study, cut, key = address.study, address.cut, _shown_key(address) or ""
    return memoised(
        study,
        (*RESULTS, key),
        ("validation", key, cut.key),
        lambda: validate_on(cut, read_kept(study, key).second),
    )


def _models(address: Address) -> pd.DataFrame:
    rows = records.model_records(_validation(address).accuracies, "external")
    return records.flat(rows, address.cut.standing)


def _calibration(address: Address) -> pd.DataFrame:
    rows = records.calibration_records(_validation(address).calibration)
    return records.flat(rows, address.cut.standing)


TABLES = {"external-models": _models, "external-calibration": _calibration}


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
    names = {each: read_kept(address.study, each).name for each in _keys(address)}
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


def _results(address: Address, kept: Kept) -> list[Component]:
    try:
        found = _validation(address)
    except UserError as error:
        return [answer(f"This cut cannot be tested on {kept.name}."), notice(str(error), "warn")]
    some = f"The {figures.MOST_CURVES} clusters with the most events are drawn."
    detail = [html.Strong(found.verdict.advice), f" {words.second_cohort_sentence(found)}"]
    return [
        answer(found.verdict.headline, detail),
        *([notice(" ".join(found.notes))] if found.notes else []),
        models_card(found, "external", "external-models"),
        calibration_card(found, "external", "external-calibration", address),
        card(
            f"The clusters' curves in {kept.name}",
            graph(figures.validation_curves_figure(found), "Curves, external", HEIGHT + 100),
            small(some) if len(found.calibration.groups) > figures.MOST_CURVES else None,
        ),
    ]


def sections(address: Address) -> list[Component]:
    """The answer, then the cards."""
    key = _shown_key(address)
    if key is None:
        opening = answer(
            "These clusters have not been tested on a second cohort.",
            "Held-out patients come from the same place and time as the rest. Patients from "
            "elsewhere are the harder test, and nothing is fitted to them.",
        )
        return [opening, _upload("Test them on a second cohort", address)]
    kept = read_kept(address.study, key)
    more = [] if current_settings().read_only else [_upload("Test on another cohort", address)]
    return [*_results(address, kept), _about(address, key, kept), *more]


def remove(clicks: int, pathname: str, search: str) -> None:
    if clicks:
        require_writable()
        address = Address.parse(pathname, search)
        forget_cohort(address.study, _shown_key(address) or "")
        forget_views()
        redraw_page()


def register(app: Dash) -> None:
    pairing.register(app)
    url = State("url", "pathname"), State("url", "search")
    app.callback(Input("second-remove", "n_clicks"), *url, prevent_initial_call=True)(remove)
