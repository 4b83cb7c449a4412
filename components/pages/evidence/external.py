"""The study's groups on a second cohort that is kept with it."""

from functools import partial

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, State, html
from dash.development.base_component import Component

from analytics.apply.second_cohort import Kept, forget_cohort, keep_cohort, read_kept, validate_on
from analytics.apply.updating import update_risks
from analytics.comparison import records
from analytics.comparison.external import Validation
from analytics.errors import UserError
from analytics.intake.matching import Lacking
from analytics.studies.comparison import RESULTS
from components.figures.curves import Scale
from components.figures.evidence import CURVES_HEIGHT, judged_curves_figure
from components.pages.evidence import pairing, parts
from components.server.address import Address, view_parameters
from components.server.cache import forget_views, memoised
from components.server.library import shown_cohorts
from components.server.settings import current_settings
from components.tables import second_cohort as tables
from components.tables.evidence import calibration_table, contrasts_table
from components.text import second_cohort as words
from components.text.evidence import METHODS
from components.widgets import ui
from components.widgets.callbacks import action, navigate, redraw_page
from components.widgets.upload import drop_zone


def _shown_key(address: Address) -> str:
    """The cohort that the URL names, or else the newest, or else ""."""
    keys = shown_cohorts(address.study)
    named = address.parameters.get("second")
    return named if named in keys else next(iter(keys), "")


def _validation(address: Address) -> Validation:
    study, cut, key = address.study, address.cut, _shown_key(address)

    def validate() -> Validation:
        kept = read_kept(study, key)
        return validate_on(cut, kept.second, kept.name)

    return memoised(study, (*RESULTS, key), ("validation", key, cut.key), validate)


_download = partial(parts.download_of, _validation)
TABLES = {
    "external-models": _download(lambda found: records.model_records(found.accuracies, "external")),
    "external-calibration": _download(lambda found: records.calibration_records(found.calibration)),
    "external-hazard-ratios": _download(records.contrast_records),
    "external-net-benefit": _download(records.benefit_records),
    "external-cohorts": _download(records.cohort_records),
}


def _upload(title: str, address: Address) -> Component:
    return ui.card(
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
    remove = ui.button("Remove this cohort", "danger", id="second-remove", value=key)
    return ui.card(
        f"About {kept.name}",
        ui.switch("Second cohort", "second", names, key) if len(names) > 1 else None,
        ui.div("scrolls", ui.table(matches, "Matched columns", ())),
        ui.small(
            "These columns and the outcome are kept with the study, so that the results follow the "
            "cut. The file itself, and its patient ids, are not."
        ),
        tools=None if current_settings().read_only else remove,
    )


def _verdict(found: Validation) -> Component:
    tones = {False: "bad", None: "warn", True: "good"}
    lines = (
        ui.notice([html.Strong(each.title), " ", each.detail], tones[each.held])
        for each in words.findings(found)
    )
    notes = ui.small(" ".join(found.notes)) if found.notes else None
    how = ui.method(*words.METHODS["verdict"])
    return ui.card("What carried over", *lines, notes, how, className="verdict")


def _groups(found: Validation, address: Address) -> Component:
    drawn, rows = parts.calibration_parts(found, calibration_table(found, ratios=True), address)
    lines = judged_curves_figure(found, Scale.RISK, f"{found.name}. Bands: 95% CI.")
    curves = ui.graph(lines, "Curves, external", CURVES_HEIGHT, widest=820)
    tests = None
    if (ratios := contrasts_table(found)) is not None:
        table = parts.group_table(ratios, "Hazard ratios, external", address, found.calibration)
        tests = ui.folded("Tests between them", table, ui.downloads("external-hazard-ratios"))
    return ui.card(
        f"The {found.calibration.names.plural} in {found.name}",
        ui.div("beside", html.Div(drawn), curves),
        rows,
        tests,
        ui.method(METHODS["calibration"][0], *METHODS["contrasts"]),
        tools=ui.downloads("external-calibration"),
    )


def _cohorts(found: Validation) -> Component:
    return ui.card(
        "The two cohorts",
        parts.finding(words.differences_sentence(found)),
        parts.text_table(tables.cohorts_table(found), "The two cohorts", "cohorts"),
        ui.method(*words.METHODS["cohorts"]),
        tools=ui.downloads("external-cohorts"),
    )


def _update_card(key: str, cohort: str, groups: str) -> Component:
    name = f"Updated to {cohort}"[:60]
    field = dmc.TextInput(id="update-name", value=name, label="Name of the new view", w=320)
    return ui.card(
        f"Update the risks to {cohort}",
        html.P(
            f"For use among patients like these. It keeps the {groups} and their relative hazards, "
            "and refits the baseline, so it mends risks that are all too high or all too low, and "
            "not a wrong order or slope. The study's own risks stay as they are."
        ),
        ui.div("row update", field, ui.button("Update the risks", id="update-run", value=key)),
    )


def _results(address: Address, key: str, name: str) -> list[Component | None]:
    try:
        found = _validation(address)
    except UserError as error:
        refit = pairing.refit_button("kept-refit") if isinstance(error, Lacking) else None
        opening = ui.answer(f"This view cannot be tested on {name}.")
        return [opening, ui.notice(str(error), "warn"), refit]
    fixed = found.apparent or current_settings().read_only
    return [
        ui.answer(found.verdict.headline, words.judged_sentence(found)),
        _verdict(found),
        _groups(found, address),
        _cohorts(found),
        parts.models_card(found, "external", "external-models"),
        parts.benefit_card(found, "external-net-benefit", address),
        None if fixed else _update_card(key, name, found.calibration.names.plural),
    ]


def sections(address: Address) -> list[Component | None]:
    """The answer, then the cards."""
    key = _shown_key(address)
    if not key:
        opening = ui.answer(
            f"These {address.cut.grouping.plural} have not been tested on a second cohort.",
            "Held-out patients come from the same place and time as the rest. Patients from "
            "elsewhere are the harder test, and nothing is fitted to them.",
        )
        return [opening, _upload("Test them on a second cohort", address)]
    kept = read_kept(address.study, key)
    more = [] if current_settings().read_only else [_upload("Test on another cohort", address)]
    return [*_results(address, key, kept.name), _about(address, key, kept), *more]


@action(Input("second-remove", "n_clicks"), State("second-remove", "value"))
def remove(address: Address, key: str) -> None:
    """By the button's own key: after a first click, the address would mean another cohort."""
    forget_cohort(address.study, key)
    forget_views()
    redraw_page()


@action(Input("kept-refit", "n_clicks"))
def refit(address: Address) -> None:
    """The cohort goes along to the new study."""
    try:
        _validation(address)
    except Lacking as error:
        kept = read_kept(address.study, _shown_key(address))
        study = pairing.start_refit(address.study, error)
        pairing.go_to_refit(study, second=keep_cohort(study, kept.name, kept.second))


@action(
    Input("update-run", "n_clicks"), State("update-run", "value"), State("update-name", "value")
)
def update(address: Address, key: str, name: str) -> None:
    view = update_risks(address.cut, read_kept(address.study, key), name or "")
    navigate(address.href(None, **view_parameters(view)))
