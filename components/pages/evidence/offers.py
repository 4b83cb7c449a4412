"""What can be done when a second cohort does not fit: update the risks, or refit the study."""

import shutil

import dash_mantine_components as dmc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from analytics.apply.second_cohort import columns_behind, read_kept
from analytics.apply.updating import update_risks
from analytics.intake.matching import Lacking
from analytics.studies.narrowing import write_narrowed
from analytics.studies.store import Study
from components.pages.new_study.state.draft import KEPT_TABLE, LONGEST_NAME
from components.server import library
from components.server.address import Address, view_parameters
from components.server.settings import current_settings, current_workspace, require_writable
from components.widgets.navigation import navigate
from components.widgets.text import card


def refit_button(id: str) -> Component | None:
    if current_settings().read_only:
        return None
    return html.Button("Refit on the shared risk factors", id=id, className="button fits")


def start_refit(study: Study, lacking: Lacking) -> Study:
    """A new study of the same patients. The earlier one stays."""
    require_writable()
    scratch, mark = current_workspace().scratch(), " (shared risk factors)"
    name = study.name.removesuffix(mark)[: LONGEST_NAME - len(mark)] + mark
    try:
        write_narrowed(study, columns_behind(study, lacking.variables), scratch, name)
        if (study.path / KEPT_TABLE).is_file():
            shutil.copy2(study.path / KEPT_TABLE, scratch)
        narrowed = Study.open(current_workspace().adopt(scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    library.start_stages(narrowed)
    return narrowed


def second_page(study: Study, **parameters: str) -> str:
    """Of a study in the workspace."""
    return Address("evidence", {"study": study.path.name, "on": "second"} | parameters).href()


def update_card(key: str, cohort: str, groups: str) -> Component:
    name = dmc.TextInput(
        id="update-name", value=f"Updated to {cohort}"[:60], label="Name of the new view", w=320
    )
    return card(
        f"Update the risks to {cohort}",
        html.P(
            f"For use among patients like these. It keeps the {groups} and their relative hazards, "
            "and refits the baseline, so it mends risks that are all too high or all too low, and "
            "not a wrong order or slope. The study's own risks stay as they are."
        ),
        html.Div(
            [name, html.Button("Update the risks", id="update-run", value=key, className="button")],
            className="row update",
        ),
    )


def update(clicks: int, key: str, name: str, pathname: str, search: str) -> None:
    if clicks:
        require_writable()
        address = Address.parse(pathname, search)
        view = update_risks(address.cut, read_kept(address.study, key), name or "")
        navigate(address.href(None, **view_parameters(view)))


def register(app: Dash) -> None:
    app.callback(
        Input("update-run", "n_clicks"),
        *(State("update-run", "value"), State("update-name", "value")),
        *(State("url", "pathname"), State("url", "search")),
        prevent_initial_call=True,
    )(update)
