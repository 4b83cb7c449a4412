"""The flow chart, units and a split of one's own, used as a clinician would."""

import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.clinics import clinic_frame, fitted

SIDES = (("left", "right"), ("top", "bottom"))


@pytest.fixture(scope="module")
def link(module_serve, tmp_path_factory):
    study = fitted(tmp_path_factory.mktemp("studies") / "clinic", clinic_frame())
    return module_serve(study.path)


def test_the_flow_chart_is_legible_and_drills_down(page, link):
    page.goto(link.to("hierarchy", clusters=28, classes="none"))
    page.get_by_role("button", name="Flow chart", exact=True).click()
    chart = page.get_by_test_id("flow-chart")
    clusters = chart.locator(".annotation", has_text=re.compile(r"Cluster \d"))
    expect(clusters).to_have_count(28)
    texts = chart.locator(".annotation text").evaluate_all(
        "all => all.map((text) => text.getBoundingClientRect().toJSON())"
    )
    for a, b in combinations(texts, 2):
        assert any(a[end] <= b[start] + 1 or b[end] <= a[start] + 1 for start, end in SIDES)
    chart.locator(".annotation", has_text="All patients").click()
    expect(clusters).to_have_count(1)
    clusters.click()
    expect(clusters).to_have_count(2)
    expect(page.get_by_test_id("cluster-count")).to_have_text("2")


def test_a_split_in_other_units_reaches_the_patient_page_and_is_undone(page, link):
    page.goto(link.to("hierarchy", clusters=1, classes="none"))
    page.get_by_text("Units", exact=True).click()
    page.get_by_role("button", name="mg/dL", exact=True).click()
    expect(page.locator("summary", has_text="mg/dL")).to_be_visible()
    page.get_by_role("button", name="Other splits").click()
    panel = page.locator("#own-split")
    expect(panel.get_by_role("button", name="Take")).to_have_count(5)
    panel.locator("#split-by").click()
    page.get_by_role("option", name="FPG (mg/dL)").click()
    panel.get_by_label("From this value up").fill("93")
    panel.get_by_role("button", name="Split and regrow").click()
    expect(page.locator(".steered")).to_contain_text(re.compile("exploratory.*FPG ≥ 93 mg/dL"))
    expect(page.locator("#standing")).to_have_text("exploratory")
    page.get_by_role("link", name="Patient", exact=True).click()
    page.get_by_label("FPG", exact=True).fill("93")
    expect(page.locator("main")).to_contain_text("FPG ≥ 93 mg/dL")
    page.get_by_role("link", name="Hierarchy", exact=True).click()
    expect(page.get_by_test_id("curves")).to_have_attribute("data-live", "")
    page.get_by_role("button", name="Undo this split").click()
    expect(page.locator(".steered")).to_have_count(0)
    expect(page.get_by_test_id("cluster-count")).to_have_text("1")
