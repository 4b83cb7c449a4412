import numpy as np
import pytest
from playwright.sync_api import expect

from tests.comparison.two_cohorts import fit_study, patients


@pytest.fixture(scope="module")
def link(module_serve, tmp_path_factory):
    frame = patients(1500, 0)
    frame["size"] = np.take(
        ["<=95", "95-105", ">105"], np.digitize(frame.pop("fpg"), [95, 105], True)
    )
    path = tmp_path_factory.mktemp("second") / "first"
    return module_serve(fit_study(path, frame, kmeans={"bootstraps": 2}).path)


def drop(page, link, frame, file):
    frame.to_csv(file, index=False)
    page.goto(link.to("evidence", on="second"))
    page.locator("input[type=file]").set_input_files(file)


def test_numbers_are_cut_into_bands_and_the_risks_updated(page, link, tmp_path):
    frame = patients(1500, 1).rename(columns={"fpg": "size"})
    drop(page, link, frame.assign(years=frame.years * 2), tmp_path / "north.csv")
    page.get_by_role("button", name="Yes, cut it at >95 >105").click()
    page.get_by_role("button", name="Test the classes").click()
    expect(page.locator("h1")).to_contain_text("The absolute risks did not carry over to north")
    page.get_by_role("button", name="Update the risks").click()
    expect(page.get_by_text("no independent test")).to_be_visible()
    expect(page.get_by_text("observed over expected is 1.00")).to_be_visible()
    for tab in ("Patient", "Hierarchy"):
        page.get_by_role("link", name=tab, exact=True).click()
        page.wait_for_url(f"**/{tab.lower()}?*")
        expect(page.get_by_text("Predicted risks are updated to north")).to_be_visible()
    expect(page.locator("h1")).to_contain_text("updated to north")
    page.get_by_role("button", name="Show the study's own risks").click()
    expect(page.locator("h1")).not_to_contain_text("updated")


def test_a_cohort_that_lacks_a_factor_is_tested_after_a_refit(page, link, tmp_path):
    drop(page, link, patients(900, 2).drop(columns="fpg"), tmp_path / "south.csv")
    page.get_by_role("button", name="Refit on the shared risk factors").click()
    expect(page.locator("#study-title")).to_have_text("first (shared risk factors)")
    page.get_by_role("button", name="Test the classes").click(timeout=180_000)
    expect(page.locator("h1")).to_contain_text("to south")


def test_the_form_shows_that_it_took_the_event_for_death(page, link, tmp_path):
    frame = patients(900, 3).rename(columns={"diabetes": "death", "fpg": "size"})
    drop(page, link, frame, tmp_path / "east.csv")
    page.get_by_role("button", name="Yes, cut it at >95 >105").click()
    chosen = page.get_by_label("Are deaths before the event recorded?").locator("option:checked")
    expect(chosen).to_have_text("The event includes death from any cause")
