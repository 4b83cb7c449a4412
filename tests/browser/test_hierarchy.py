"""The hierarchy page, used as a clinician would."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from analytics.examples.listing import EXAMPLES
from analytics.hierarchy.view import View
from analytics.studies.stages import run_stages
from analytics.studies.views import settle
from components.figures.dendrogram import places, split_label
from components.text.numbers import percent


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
        rows = self.page.get_by_role("grid")
        expect(rows).to_have_attribute("aria-rowcount", str(clusters + 1))
        expect(self.page.locator(".moving, .previewing, [aria-busy=true]")).to_have_count(0)

    def draws(self, cut):
        """Every cluster has a curve."""
        self.page.wait_for_function(
            """(nodes) => String(nodes) === String(
              [...new Set(document.querySelector("#curves .js-plotly-plot").data
                .map((trace) => trace.meta[1]))].filter(Number.isInteger).sort((a, b) => a - b))""",
            arg=sorted(cut.nodes.tolist()),
        )

    def label(self, tag):
        return self.page.locator("#curves .annotation").filter(
            has_text=re.compile(rf"^{tag}\s[^■]")
        )

    def picture(self):
        """Of the curves, coarsely, so that the smoothing of edges does not count."""
        shot = self.page.screenshot(clip=self.page.locator("#curves").bounding_box())
        return np.asarray(Image.open(io.BytesIO(shot)).convert("L").reduce(6), dtype=float)

    def choose(self, group, name):
        self.page.get_by_role("group", name=group, exact=True).get_by_text(name, exact=True).click()

    def handle(self):
        box = self.line.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)
        self.page.keyboard.press("Enter")


def computed(study, **view):
    cut = settle(study, View(**view))
    return cut, f"{cut.by_cluster.concordance.estimate:.3f}"


def test_drag_drill_down_and_reload(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    for part in (view.line, view.concordance, page.get_by_test_id("curves")):
        expect(part).to_be_in_viewport(ratio=1)
    before, (x, y) = view.concordance.inner_text(), view.handle()
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 110, steps=1)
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

    lowest = int(min(cut.nodes, key=lambda node: places(cut.hierarchy).x[node]))
    page.locator("#dendrogram").click(position={"x": 74, "y": 380})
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
    view = Hierarchy(page, link.to("hierarchy", clusters=3, classes="none"), 3)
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
    expect(page.locator("#curves")).to_contain_text("could not be drawn")
    expect(page.locator("#curves .js-line")).to_have_count(0)
    assert all("ERR_FAILED" in problem for problem in page.problems)
    page.problems.clear()


@pytest.mark.parametrize("scale", ["risk", "loglogs"])
def test_curves_follow_a_drag_with_no_request_and_stay_put_on_release(page, link, scale):
    view = Hierarchy(page, link.to("hierarchy", clusters=3, curves=scale), 3)
    expect(page.locator("#curves[data-live]")).to_be_visible()
    before, (x, y), requests = view.picture(), view.handle(), []
    page.on("request", lambda request: requests.append(request.url))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 90)
    expect(page.locator("#curves.previewing")).to_be_visible()
    during = view.picture()
    assert requests == []
    page.mouse.up()
    view.settles_at(int(view.count.inner_text()))
    moved, jumped = ((abs(during - other) > 32).sum() for other in (before, view.picture()))
    assert moved > 100 and jumped < moved / 10


def test_a_curve_and_its_label_light_and_select_their_cluster(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=2, classes="none"), 2)
    view.type("Clusters", "5")
    view.settles_at(5)
    highest, second, *_ = computed(study, clusters=5)[0].nodes
    view.label(second).hover()
    expect(page.locator(".lit")).to_have_attribute("row-id", str(second))
    for name in ("dendrogram", "curves"):
        assert page.locator(f"#{name} canvas").evaluate(
            "(c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
        )
    view.label(second).click()
    expect(view.detail.get_by_role("heading")).to_have_text(f"Cluster {second}")
    view.settles_at(5)
    x, y = page.locator("#curves .js-line[style*='rgb(204, 38, 64)']").last.evaluate(
        """(path) => {
          const { x, y } = path.getPointAtLength(0.8 * path.getTotalLength());
          const onScreen = new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
          return [onScreen.x, onScreen.y];
        }"""
    )
    page.mouse.click(x, y)
    expect(page).to_have_url(re.compile(f"select={highest},{second}"))


def test_classes_open_the_page_and_can_be_changed_named_and_saved(page, link, study, cutline):
    chosen = settle(study, View(classes="auto")).grouping
    view = Hierarchy(page, link.to("hierarchy"), len(chosen.cut.nodes))
    highest = chosen.groups[0]
    expect(page.locator("#byline")).to_contain_text(f"Highest is class {highest.tag}")
    expect(page.locator("#byline")).to_contain_text(chosen.rules[0][0][0].short)
    own = page.get_by_test_id("class-concordance")
    expect(own).to_have_text(f"{chosen.concordance.estimate:.3f}")

    view.choose("Classes", "3")
    risks, three = page.locator("#classes td:nth-child(5)"), settle(study, View(classes=3)).grouping
    expect(risks).to_have_text([percent(group.risk) for group in three.groups])
    view.label("II").click()
    node = three.groups[1].nodes[0]
    view.label(node).click()
    expect(page).to_have_url(re.compile(f"select={node}"))
    expect(view.detail.get_by_role("heading")).to_have_text(f"Cluster {node}")
    view.choose("In class", "III")
    moved = settle(study, View(classes=3, moved=((node, 3),))).grouping
    expect(own).to_have_text(f"{moved.concordance.estimate:.3f}")
    expect(page.locator("#classes")).to_contain_text(f"{len(three.groups[0].nodes) + 1} clusters")

    page.get_by_text("Name the classes").click()
    view.type("Class III", "<i>Refer</i>")
    expect(view.label("III")).to_contain_text("<i>Refer</i>")
    page.get_by_text("Views", exact=True).click()
    view.type("Save this view as", "Triage")
    expect(page.locator(".saved-view a", has_text="Triage")).to_be_attached()
    saved = cutline("clusters", study.path, "--view", "Triage", "--format", "json").json["classes"]
    assert saved[0]["name"] == "<i>Refer</i>" and node in saved[0]["clusters"]


def test_downloads_hold_what_the_screen_shows(page, link, study):
    cut = computed(study, clusters=4)[0]
    node = int(cut.nodes[-1])
    Hierarchy(page, link.to("hierarchy", clusters=4, open=node), 5)
    for name, words in (("Dendrogram", split_label(cut, node)[:6]), ("Curves", "No. at risk")):
        with page.expect_download() as download:
            page.get_by_label(f"Download {name} as SVG").click()
        texts = ElementTree.parse(download.value.path()).iterfind(".//{*}text")
        saved = ["".join(text.itertext()) for text in texts]
        assert saved == page.locator(f"#{name.lower()} svg text").all_text_contents()
        assert words in " ".join(saved)


def test_back_before_the_curves_arrive_restores_the_read_outs(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=5, classes="none"), 5)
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
    expect(page.get_by_role("textbox", name="Clusters")).to_have_value("4")
    expect(view.line).to_be_focused()
    view.type("Clusters", "26")
    view.settles_at(26)
    view.draws(computed(study, clusters=26)[0])
    page.get_by_label("More about the cut").click()
    page.locator("#ssr-field").fill("100")
    page.keyboard.press("Enter")
    view.settles_at(computed(study, cut=100)[0].clusters)
    expect(view.line).to_have_attribute("aria-valuenow", "100")
    for years in ("2.7", "3"):
        view.type("Horizon", years)
        expect(page.locator("#headline")).to_contain_text(f"within {years} years")
    expect(view.concordance).to_have_text(computed(study, cut=100)[1])
    view.type("Horizon", "99")
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"to [\d.]+ years"))
    expect(page.get_by_role("textbox", name="Horizon")).to_have_value("3")
    view.type("Horizon", "3")
    expect(page.locator("#message")).to_be_empty()
    page.reload()
    expect(page.locator("#headline")).to_contain_text("within 3 years")


def test_a_click_on_suggested_counts_after_typing_a_number(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    suggested = study.hierarchies().rule(None).suggested
    page.get_by_role("textbox", name="Clusters").fill("7")
    view.press(f"Suggested {suggested}")
    view.settles_at(suggested)
    expect(page.get_by_role("textbox", name="Clusters")).to_have_value(str(suggested))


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
    expect(view.label(node)).to_be_visible()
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


def test_each_split_rule_is_one_click_away(page, link, study):
    view = Hierarchy(page, link.to("hierarchy", clusters=5, criterion="logrank"), 5)
    expect(page.locator("#dendrogram")).to_contain_text("SSR (square-root scale)")
    page.get_by_role("button", name="Martingale").click()
    expect(view.concordance).to_have_text(computed(study, clusters=5, criterion="martingale")[1])
    view.choose("Split rule", "Guided")
    expect(page.locator("#dendrogram")).to_contain_text("Deviance (log scale)")


def test_presenting_steps_one_split_at_a_time(page, link):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    view.press("Present")
    expect(page.locator(".presenting #byline")).to_contain_text("→")
    for key, clusters in (("ArrowRight", 4), ("PageDown", 5), ("ArrowLeft", 4)):
        page.keyboard.press(key)
        expect(page).to_have_url(re.compile(f"clusters={clusters}"))
    for button, clusters in (("← Merge", 3), ("Split →", 4)):
        view.press(button)
        expect(page).to_have_url(re.compile(f"clusters={clusters}"))
    page.keyboard.press("Escape")
    view.settles_at(4)


def test_no_step_is_lost_while_the_server_is_slow(page, link):
    view = Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    page.route(
        "**/_dash-update-component",
        lambda route: (
            None if "view-data" in route.request.post_data_json["output"] else route.continue_()
        ),
    )
    view.press("Present")
    expect(page.locator(".presenting")).to_be_visible()
    for clusters in (4, 5):
        page.keyboard.press("ArrowRight")
        expect(page).to_have_url(re.compile(f"clusters={clusters}"), timeout=20_000)


def test_curves_fetched_ahead_are_called_off_on_leaving(page, link):
    page.route(re.compile(r"frames\.json"), lambda route: None)
    with page.expect_request(re.compile(r"frames\.json")):
        Hierarchy(page, link.to("hierarchy", clusters=3), 3)
    with page.expect_event(
        "requestfailed", lambda request: "frames" in request.url, timeout=20_000
    ):
        page.get_by_role("link", name="Cutline").click()


def test_named_views_and_clusters_are_kept_with_the_study(page, link, study, cutline):
    look = {
        "curves": "hazard",
        "part": "held-out",
        "select": computed(study, clusters=7)[0].nodes[0],
    }
    view = Hierarchy(page, link.to("hierarchy", clusters=7, **look), 7)
    view.detail.get_by_text("Name", exact=True).click()
    view.type("A name for cluster", "<b>Older</b> men")
    expect(view.detail.get_by_role("heading")).to_contain_text("<b>Older</b> men")
    page.get_by_text("Views", exact=True).click()
    view.type("Save this view as", "Grand round")
    saved = page.locator(".saved-view a", has_text="Grand round")
    expect(saved).to_be_attached()
    Hierarchy(page, link.to("hierarchy", clusters=2), 2)
    page.get_by_text("Views", exact=True).click()
    saved.click()
    view.settles_at(7)
    assert all(f"{name}={value}" in page.url for name, value in look.items())
    listed = cutline("clusters", study.path, "--view", "Grand round", "--format", "json").json
    assert [cluster["name"] for cluster in listed["clusters"]] == ["<b>Older</b> men"] + [""] * 6


def test_the_theme_is_switched_and_remembered(page, link):
    Hierarchy(page, link.to("hierarchy", clusters=3), 3).press("Switch between light and dark")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
