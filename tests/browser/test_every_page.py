"""What must hold on every page: accessible, offline, legible on any screen, markup stays text."""

import shutil

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analytics.intake.reading.table import Table
from analytics.studies.creation import create_study
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages
from components.pages import shell
from tests.browser.firefox import firefox_page
from tests.browser.legibility import SCREENS, illegible, illegible_on_any_screen

MARKUP = '<a href="#planted"><b>x</b></a>'
PAGES = ["studies", *(page.path for page in shell.PAGES.values() if page.needs)]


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
    page.wait_for_function(
        """() => /^(?!This cannot).* /.test(document.querySelector("main h1")?.textContent ?? "") &&
          !document.querySelector(`#detail:empty, [data-dash-is-loading=true],
            .figure:not(:has(.cartesianlayer)), .drawing:not([aria-busy=false])`)"""
    )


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
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert serious_violations(page) == []
    expect(page.locator("main a[*|href*=planted], main img, .modebar-btn")).to_have_count(0)
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    assert serious_violations(page) == []


@pytest.fixture(params=["chromium", "firefox"])
def either_browser(request, tmp_path):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("No Firefox.")
    with firefox_page(program, tmp_path) as page:
        yield page


def test_every_page_is_legible_on_every_screen(either_browser, link):
    page, found = either_browser, []
    addresses = {name: link.to(name, clusters=12) for name in ("new", *PAGES)}
    for name, address in {**addresses, "presenting": link.to("hierarchy", present=1)}.items():
        page.set_viewport_size(dict(zip(("width", "height"), SCREENS["desktop"], strict=True)))
        page.goto(address)
        settled(page)
        found += [f"{name}, {problem}" for problem in illegible_on_any_screen(page)]
    assert not found, "\n".join(found)


def test_the_check_of_legibility_finds_each_kind_of_fault(either_browser):
    either_browser.goto(
        "data:text/html,<p>Under</p><p style='margin-top: -30px'>Over</p>"
        "<p style='width: 30px; overflow: hidden'>Shortened</p>"
        "<p style='width: 30px; overflow: auto'>Scrolled</p>"
        "<svg width=30><text y=20>Drawn past its edge</text></svg>"
        "<details class=menu><summary>A</summary><p style='margin-left: -30px'>Lost</p></details>"
    )
    assert illegible(either_browser) == [
        "overlap: Under | Over",
        "clipped: Shortened",
        "clipped: Drawn past its edge",
        "off the screen: Lost",
    ]
