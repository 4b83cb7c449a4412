import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.comparison.two_cohorts import fit_study, in_other_terms, patients

MARKUP = "<img src=x>liver"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    frame = patients(3000, 0).rename(columns={"steatosis": MARKUP})
    return fit_study(tmp_path_factory.mktemp("evidence") / "first", frame)


@pytest.fixture(scope="module")
def link(module_serve, study):
    return module_serve(study.path)


def choose(page, label, option):
    control = page.get_by_role("combobox", name=label)
    control.select_option(control.locator("option", has_text=option).get_attribute("value"))


def test_the_evidence_follows_the_cut_and_can_be_downloaded(page, link):
    page.goto(link.to("evidence", clusters=3, classes="none"))
    expect(page.locator("h1")).to_contain_text(
        "3 subgroups rank held-out patients worse than a Cox"
    )
    expect(page.get_by_text("Exploratory: this view")).to_be_visible()
    page.get_by_text("Association rules.", exact=True).click()
    expect(page.get_by_role("group", name="Association rules")).to_contain_text(MARKUP)
    expect(page.get_by_role("figure", name="Hazard ratios of the smooth")).to_contain_text(MARKUP)
    expect(page.locator(".js-plotly-plot")).to_have_count(8)
    expect(page.locator("main img")).to_have_count(0)
    page.get_by_role("button", name="Suggested").click()
    expect(page.get_by_text("Exploratory: this view")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download models as CSV").click()
    first = pd.read_csv(download.value.path()).iloc[0]
    row = page.get_by_role("row", name=first.label)
    expect(row).to_contain_text(f"{first.concordance_estimate:.3f}")
    assert first.cut == "suggested"
    with page.expect_download() as download:
        page.get_by_role("button", name="Download equation as CSV").click()
    assert set(pd.read_csv(download.value.path()).variable.dropna()) == {"age", "fpg", MARKUP}


def test_a_second_cohort_with_other_columns_is_matched_tested_and_removed(
    page, link, study, tmp_path
):
    frame = patients(1500, 1)
    other = in_other_terms(frame)
    other.loc[~frame.diabetes & (frame.index % 9 == 0), "Status"] = "died"
    other.to_csv(tmp_path / "elsewhere.csv", index=False)
    page.goto(link.to("evidence"))
    page.get_by_role("button", name="A second cohort").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "elsewhere.csv")
    expect(page.get_by_text("Converted from mmol/L")).to_be_visible()
    expect(page.get_by_role("button", name="Test the classes")).to_be_disabled()
    choose(page, MARKUP, "Ultrasound")
    page.get_by_role("button", name="converted").click()
    expect(page.get_by_text(f"1,500 patients with {frame.diabetes.sum()} events")).to_be_visible()
    choose(page, "Are deaths before the event recorded?", "Status is died")
    expect(page.get_by_text("Where deaths are not recorded")).to_be_hidden()
    expect(page.get_by_role("button", name="Test the classes")).to_be_enabled()
    page.evaluate("cutline.go({clusters: 3})")
    expect(page.get_by_text("exploratory", exact=False).first).to_be_visible()
    page.get_by_role("button", name="Test the classes").click()
    expect(page.get_by_text("The second cohort allows for competing events")).to_be_visible()
    expect(page.locator("h1")).to_contain_text("to elsewhere")
    assert not any((link.home / "uploads").iterdir())
    page.goto(link.to("evidence", on="second", clusters=4, classes="none"))
    expect(page.get_by_text("4 subgroups rank the second cohort's patients")).to_be_visible()
    page.get_by_role("button", name="Remove this cohort").click()
    expect(page.locator("h1")).to_contain_text("have not been tested on a second cohort")
    assert not list(study.path.glob("external*"))
    page.goto(link.to("evidence", on="second"))
    for name in ("second", "third"):
        more = patients(400, 2).rename(columns={"steatosis": MARKUP})
        more.to_csv(tmp_path / f"{name}.csv", index=False)
        page.locator("input[type=file]").set_input_files(tmp_path / f"{name}.csv")
        page.get_by_role("button", name="Test the classes").click()
        expect(page.get_by_text(f"About {name}")).to_be_visible()
    for gone in ("third", "second"):
        page.get_by_role("button", name="Remove this cohort").click()
        expect(page.get_by_text(f"About {gone}")).to_be_hidden()
    assert not list(study.path.glob("external*"))
