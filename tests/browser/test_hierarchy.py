"""The hierarchy page, used as a clinician would."""

import re

import pytest
from playwright.sync_api import expect

from analytics.examples.listing import EXAMPLES
from analytics.hierarchy.clusters import cut_concordance
from analytics.hierarchy.view import View
from analytics.studies.stages import run_stages


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = EXAMPLES["olmsted"].build(tmp_path_factory.mktemp("studies") / "county")
    run_stages(study, ["hierarchy"])
    return study


@pytest.fixture(scope="module")
def link(module_serve, study):
    return module_serve(study.path)


class Hierarchy:
    def __init__(self, page, address, clusters):
        self.page = page
        self.line = page.get_by_role("slider", name="SSR cut")
        self.count = page.get_by_test_id("cluster-count")
        self.concordance = page.get_by_test_id("concordance")
        self.detail = page.locator("#detail")
        page.goto(address)
        self.settles_at(clusters)

    def settles_at(self, clusters):
        expect(self.count).to_have_text(str(clusters))
        expect(self.page.locator("#headline")).to_contain_text(f"{clusters} clusters")
        rows = self.page.get_by_role("grid")
        expect(rows).to_have_attribute("aria-rowcount", str(clusters + 1))

    def draws(self, cut):
        """Each curve is tagged with its cluster's id."""
        tags = self.page.locator("#curves .textpoint").filter(has_not_text="All")
        expect(tags).to_have_count(len(cut.nodes))
        for node in cut.nodes:
            expect(tags.filter(has_text=re.compile(rf"^\s*{node}$"))).to_have_count(1)

    def handle(self):
        box = self.line.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)
        self.page.keyboard.press("Enter")


def computed(study, **view):
    cut = study.hierarchies().settle(View(**view))
    return cut, f"{cut_concordance(cut).estimate:.3f}"


def test_drag_drill_down_and_reload(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    for part in (view.line, view.concordance, page.locator("#curves")):
        expect(part).to_be_in_viewport(ratio=1)
    before, (x, y) = view.concordance.inner_text(), view.handle()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 130, steps=1)
    expect(view.count).not_to_have_text("3")
    ssr = float(view.line.get_attribute("aria-valuenow"))
    cut, concordance = computed(study, cut=ssr)
    expect(view.count).to_have_text(str(cut.clusters))
    expect(view.concordance).to_have_text(concordance)
    assert concordance != before
    assert "clusters=3" in page.url  # Still being dragged.
    page.mouse.up()
    view.settles_at(cut.clusters)
    view.draws(cut)

    lowest = int(cut.nodes[-1])
    page.locator("#cut-canvas").click(position={"x": 74, "y": 380})
    expect(view.detail.get_by_role("heading")).to_have_text(f"Cluster {lowest}")
    view.press("Split further")
    view.settles_at(cut.clusters + 1)
    drilled = computed(study, cut=ssr, opened=(lowest,))[1]
    expect(view.concordance).to_have_text(drilled)
    selected = view.detail.get_by_role("heading").inner_text()

    page.reload()
    view.settles_at(cut.clusters + 1)
    expect(view.concordance).to_have_text(drilled)
    expect(view.detail.get_by_role("heading")).to_have_text(selected)
    assert float(view.line.get_attribute("aria-valuenow")) == ssr
    view.press("Merge back")
    view.settles_at(cut.clusters)
    page.go_back()
    view.settles_at(cut.clusters + 1)
    view.draws(computed(study, cut=ssr, opened=(lowest,))[0])


def test_curves_never_stay_from_another_view(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    held = []
    page.route(re.compile(r"curves\.json.*clusters=5"), lambda route: held.append(route))
    page.route(re.compile(r"curves\.json.*clusters=9"), lambda route: route.abort())
    with page.expect_request(re.compile(r"curves\.json")):
        view.type("Clusters", "5")
    view.type("Clusters", "7")
    view.settles_at(7)
    with page.expect_request_finished(lambda request: "clusters=5" in request.url):
        held[0].continue_()
    page.evaluate("new Promise((done) => requestIdleCallback(done))")
    view.draws(computed(study, clusters=7)[0])

    view.type("Clusters", "9")
    view.settles_at(9)
    expect(page.locator("#curves")).to_contain_text("could not be drawn")
    expect(page.locator("#curves .textpoint")).to_have_count(0)
    assert all("ERR_FAILED" in problem for problem in page.problems)
    page.problems.clear()


def test_a_click_on_a_redrawn_curve_selects_its_cluster(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=2), 2)
    view.type("Clusters", "5")
    view.settles_at(5)
    cut = computed(study, clusters=5)[0]
    view.draws(cut)
    line = page.locator("#curves .js-line").first  # Those not selected are drawn first.
    x, y = line.evaluate(
        """(path) => {
          const { x, y } = path.getPointAtLength(0.8 * path.getTotalLength());
          const onScreen = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
          return [onScreen.x, onScreen.y];
        }"""
    )
    page.mouse.move(x, y)
    hovered = page.locator("#curves .hovertext tspan").first.text_content()
    assert hovered in [f"Cluster {node}" for node in cut.nodes[1:-1]]
    page.mouse.click(x, y)
    expect(view.detail.get_by_role("heading")).to_have_text(hovered)


def test_back_before_the_curves_arrive_restores_the_read_outs(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=5), 5)
    page.route(re.compile(r"curves\.json.*clusters=6"), lambda route: None)
    with page.expect_request(re.compile(r"curves\.json.*clusters=6")):
        view.line.press("ArrowDown")
    expect(page).to_have_url(re.compile("clusters=6"))
    page.go_back()
    view.settles_at(5)
    expect(view.concordance).to_have_text(computed(study, clusters=5)[1])
    view.draws(computed(study, clusters=5)[0])


def test_keys_and_typed_numbers_move_the_cut(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    view.line.press("ArrowDown")
    view.settles_at(4)
    view.type("Clusters", "26")
    view.settles_at(26)
    expect(page.locator("#curves")).to_contain_text("Lowest risk")
    view.type("SSR", "100")
    view.settles_at(computed(study, cut=100)[0].clusters)
    expect(view.line).to_have_attribute("aria-valuenow", "100")
    view.type("Horizon", "3")
    expect(page.locator("#headline")).to_contain_text("within 3 years")
    expect(view.concordance).to_have_text(computed(study, cut=100)[1])
    view.type("Horizon", "99")
    expect(page.get_by_role("alert")).to_contain_text("past the end of follow-up")
    page.reload()
    expect(page.locator("#headline")).to_contain_text("within 3 years")


def test_a_finger_drags_the_line_on_a_tablet(new_page, link):
    page = new_page(viewport={"width": 820, "height": 1180}, has_touch=True, is_mobile=True)
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 820
    (x, y), touch = view.handle(), page.context.new_cdp_session(page)
    for kind, down in (("touchStart", 0), ("touchMove", 50), ("touchMove", 100)):
        points = [{"x": x, "y": y + down}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(view.count).not_to_have_text("3")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page).to_have_url(re.compile("cut="))


def test_a_selection_shows_everywhere_and_the_table_sorts(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=6), 6)
    cut = computed(study, clusters=6)[0]
    node = int(cut.nodes[2])
    row = page.locator(f".ag-row[row-id='{node}']")
    row.get_by_role("gridcell").first.press("Enter")
    expect(view.detail.get_by_role("heading")).to_have_text(f"Cluster {node}")
    expect(page.locator("#at-risk")).to_contain_text(f"Cluster {node}")
    expect(row).to_have_class(re.compile("selected"))
    page.get_by_role("grid").get_by_role("columnheader", name="Patients", exact=True).click()
    largest = cut.nodes[cut.hierarchy.sizes[cut.nodes].argmax()]
    expect(page.locator(".ag-row[row-index='0']")).to_have_attribute("row-id", str(largest))
    view.press("All columns")
    expect(page.get_by_role("columnheader", name="Events per 1,000 person-years")).to_be_visible()
    view.press("LOGLOGS")
    expect(page.locator("#curves")).to_contain_text("Log cumulative cause-specific hazard")
    expect(page.locator("#curves-note")).to_contain_text("p ")
    with page.expect_download() as download:
        page.get_by_label("Download clusters as CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 7


def test_the_other_split_rule_is_on_offer(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=5, criterion="logrank"), 5)
    page.get_by_text("Log-rank rule").first.click()
    page.get_by_role("button", name="Martingale").click()
    expect(view.concordance).to_have_text(computed(study, clusters=5, criterion="martingale")[1])


def test_presenting_steps_one_split_at_a_time(page, link):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    view.press("Present")
    expect(page.locator(".presenting #byline")).to_contain_text("→")
    for key, clusters in (("ArrowRight", 4), ("PageDown", 5), ("ArrowLeft", 4)):
        page.keyboard.press(key)
        expect(page.locator("#headline")).to_contain_text(f"{clusters} clusters")
    page.keyboard.press("Escape")
    view.settles_at(4)


def test_named_views_and_clusters_are_kept_with_the_study(page, link, study, cutline):
    view = Hierarchy(page, link.to("hierarchy", clusters=7), 7)
    view.detail.get_by_text("Name", exact=True).click()
    view.type("A name for cluster", "<b>Older</b> men")
    expect(view.detail.get_by_role("heading")).to_contain_text("<b>Older</b> men")
    page.get_by_text("Views", exact=True).click()
    view.type("Save this view as", "Grand round")
    saved = page.locator(".saved-view a")
    expect(saved).to_be_attached()
    view.settles_at(7)
    view.type("Clusters", "2")
    view.settles_at(2)
    page.get_by_text("Views", exact=True).click()
    saved.click()
    view.settles_at(7)
    listed = cutline("clusters", study.path, "--view", "Grand round", "--format", "json").json
    assert [cluster["name"] for cluster in listed["clusters"]] == ["<b>Older</b> men"] + [""] * 6


def test_the_theme_is_switched_and_remembered(page, link):
    Hierarchy(page, link.to("hierarchy", clusters=3), 3).press("Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
