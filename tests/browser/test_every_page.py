"""What must hold on every page: accessible, offline, fit for a tablet, and markup stays text."""

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages
from components.pages import all_pages

MARKUP = '<a href="#planted"><b>x</b></a>'
PAGES = ["studies", *(page.path for page in all_pages().values() if page.needs)]


@pytest.fixture(scope="module")
def link(module_serve, tmp_path_factory):
    rng, n = np.random.default_rng(0), 1500
    x, ward = rng.normal(size=(3, n)).round(2), rng.integers(0, 3, n)
    onset = rng.exponential(12 * np.exp(-x[0] - ward))
    frame = pd.DataFrame({f"{MARKUP} {name}": x[i] for i, name in enumerate("uvw")})
    frame["ward"] = np.array([MARKUP, "<img src=planted>", "%{x} east"])[ward]
    frame = frame.assign(years=np.minimum(onset, 6).round(2), ill=(onset <= 6) * 1)
    spec = {"name": MARKUP, "time": "years", "event": "ill", "comparison": {"bootstraps": 4}}
    spec["columns"] = {name: {"label": name} for name in frame.columns[:3]}
    folder = tmp_path_factory.mktemp("studies") / "marked"
    study = create_study(folder, MARKUP, Table(frame), make_spec(spec))
    run_stages(study)
    return module_serve(study.path)


def settled(page):
    """Waits until the callbacks have answered and every figure is drawn."""
    expect(page.locator("main h1")).to_contain_text(" ")
    expect(page.locator("main")).to_contain_text(MARKUP)
    expect(page.locator("#detail:empty, [data-dash-is-loading=true]")).to_have_count(0)
    expect(page.locator(".figure:not(:has(.cartesianlayer))")).to_have_count(0)


def serious_violations(page):
    return [
        (found["id"], [node["html"][:200] for node in found["nodes"][:3]])
        for found in Axe().run(page).response["violations"]
        if found["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_accessible_and_keeps_markup_as_text(page, link, name):
    page.goto(link.to(name, clusters=6))
    settled(page)
    assert serious_violations(page) == []
    expect(page.locator("main a[*|href*=planted], main img, .modebar-btn")).to_have_count(0)
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    assert serious_violations(page) == []
    page.set_viewport_size({"width": 768, "height": 1024})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 768")
