"""With the server out of reach no figure stays on a page, and the page returns with the server."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.clinics import clinic_frame, fitted
from tests.studies_on_disk import make_study, stalled


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("outage") / "clinic", clinic_frame(), features=["fpg"])


@pytest.fixture(scope="module")
def link(module_serve, study):
    return module_serve(study.path)


def is_cleared(page):
    expect(page.get_by_role("heading", name="Cutline cannot be reached")).to_be_visible()
    assert not page.locator("main").inner_text().strip()


def is_back(page):
    expect(page.get_by_text("Cutline cannot be reached")).to_be_hidden()
    page.problems[:] = [each for each in page.problems if "Failed to load resource" not in each]


@pytest.mark.parametrize("outage", ["refused", "proxy"])
def test_a_risk_does_not_stay_beside_a_changed_answer(page, link, outage):
    page.goto(link.to("patient", clusters=2))
    heading, glucose = page.locator("main h1"), page.get_by_role("textbox", name="FPG")
    glucose.fill("6.5")
    expect(heading).to_contain_text("% risk")
    high = heading.inner_text()
    page.route("**/*", lambda r: r.abort() if outage == "refused" else r.fulfill(status=502))
    glucose.fill("4.5")
    is_cleared(page)
    page.unroute("**/*")
    is_back(page)
    expect(glucose).to_have_value("4.5")
    expect(heading).not_to_have_text(high)
    expect(heading).to_contain_text("% risk")


def test_new_read_outs_do_not_stay_beside_an_old_table(page, link):
    page.goto(link.to("hierarchy", clusters=2))
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", "3")
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    page.get_by_role("slider", name="SSR cut").press("ArrowDown")
    is_cleared(page)
    page.context.set_offline(False)
    is_back(page)
    expect(page.get_by_test_id("cluster-count")).to_have_text("3")
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", "4")


def test_a_slow_answer_shows_progress(page, link):
    held = []
    page.route("**/_dash-update-component*", lambda route: held.append(route))
    page.goto(link.to("studies"))
    expect(page.locator("html.slow")).to_have_count(1)
    page.unroute("**/_dash-update-component*")
    expect(page.locator("html.slow")).to_have_count(0)
    expect(page.locator("main h1")).to_be_visible()


def test_a_fit_does_not_say_that_it_goes_on_without_its_server(page, serve, tmp_path):
    study = make_study(tmp_path / "trial", stages=())
    link = serve(study.path)
    with stalled(study):
        page.goto(link)
        page.get_by_role("button", name="Run it now").click()
        expect(page.get_by_text("the work goes on")).to_be_visible()
        link.process.kill()
        is_cleared(page)
    serve(study.path, options=["--port", urlsplit(link).port])
    expect(page.get_by_text("This stopped when Cutline was closed")).to_be_visible()
    is_back(page)
