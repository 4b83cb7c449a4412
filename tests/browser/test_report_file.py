import shutil
import subprocess
from io import BytesIO

import docx
import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from analytics.studies.names import name_cluster
from tests.clinics import MARKUP, clinic_frame, fitted, opened


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    frame = clinic_frame().rename(columns={"region": '<a href="x">r</a>', "smoker": MARKUP})
    frame = frame.replace("O'Neil", MARKUP)
    folder = tmp_path_factory.mktemp("report") / "clinic"
    study = fitted(folder, frame, title=f"</title>{MARKUP}", name=MARKUP, simulated=True)
    cut = opened(study, clusters=6)
    name_cluster(study, cut.hierarchy.criterion, int(cut.nodes[0]), MARKUP)
    return study


@pytest.fixture(scope="module")
def link(module_serve, study):
    return module_serve(study.path)


@pytest.mark.parametrize(
    ("button", "figures"), [("Report (HTML)", 5), ("Report under disclosure rules", 3)]
)
def test_the_downloaded_report_opens_offline_and_markup_stays_text(
    new_page, link, tmp_path, button, figures
):
    page, file = new_page(), tmp_path / "report.html"
    page.goto(link.to("hierarchy", clusters=6, classes="none"))
    page.locator("details.menu:has([data-export]) summary").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=button, exact=True).click()
    download.value.save_as(file)

    reader, requests = new_page(offline=True), []
    reader.on("request", lambda request: requests.append(request.url))
    reader.goto(file.as_uri())
    expect(reader.locator(".js-plotly-plot .gtitle")).to_have_text(["Simulated data"] * figures)
    reader.locator(".plot").first.hover()
    assert reader.locator(".modebar-btn").count() == 0
    plots = reader.locator(".plot")
    assert not any(plots.evaluate_all("plots => plots.map(p => p._context.showSendToCloud)"))
    assert requests == [file.as_uri()]

    expect(reader.locator("h1")).to_contain_text(f"</title>{MARKUP}")
    expect(reader.locator(".summary")).to_contain_text("in 6 clusters")
    expect(reader.locator(".below").first).to_contain_text(MARKUP)
    expect(plots.nth(1)).to_contain_text("<img src=x")
    assert reader.locator("img, a, b").count() == 0 and reader.evaluate("window.ran") is None
    violations = Axe().run(reader).response["violations"]
    assert not [v for v in violations if v["impact"] in ("serious", "critical")]

    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with reader.expect_download() as download:
            reader.get_by_role("button", name=kind).first.click()
        assert download.value.path().read_bytes().startswith(start)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_report_prints_with_its_figures_and_no_buttons(page, cutline, study, tmp_path, paper):
    file, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    assert cutline("report", study.path, "--out", file, "--clusters", 6).code == 0
    page.goto(file.as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(5)
    page.emulate_media(media="print")
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.pdf(path=pdf, format=paper)
    text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True).stdout
    assert [sheet for sheet in text.split("\f") if "Risk over time" in sheet and "(years)" in sheet]
    assert "random seed" in " ".join(text.split()) and "SVG" not in text


def test_a_baseline_table_of_five_classes_fits_the_page(page, cutline, study, tmp_path):
    view = ("--clusters", 12, "--classes", 5, "--out", tmp_path / "report.html")
    assert cutline("report", study.path, *view).code == 0
    page.goto((tmp_path / "report.html").as_uri())
    table = page.locator("table").first
    expect(table.locator("thead th")).to_have_count(8)
    assert table.bounding_box()["width"] <= 680
    assert table.locator("th").first.bounding_box()["width"] > 100


def test_word_and_the_card_download_and_leave_no_browser_running(new_page, link, tmp_path):
    page = new_page()
    page.goto(link.to("hierarchy", clusters=6, classes=3))
    page.locator("details.menu:has([data-export]) summary").click()
    for name, file in (("Manuscript (Word)", "report.docx"), ("Pocket card (PDF)", "card.pdf")):
        with page.expect_download(timeout=120_000) as download:
            page.get_by_role("button", name=name, exact=True).click()
        assert download.value.suggested_filename.endswith(f"-x-b-{file}")
        download.value.save_as(tmp_path / file)
    word = docx.Document(tmp_path / "report.docx")
    assert len(word.inline_shapes) == 5
    for shape in word.inline_shapes:
        part = word.part.related_parts[shape._inline.graphic.graphicData.pic.blipFill.blip.embed]
        picture = Image.open(BytesIO(part.blob))
        assert picture.width / shape.width.inches >= 300
        assert picture.convert("L").getextrema()[0] < 80
    found = subprocess.run(
        ["pdftotext", tmp_path / "card.pdf", "-"], capture_output=True, text=True
    )
    assert found.stdout.count("\f") == 1
    for words in ("Class III: ", "research tool", "How it was validated", "<b>x</b>"):
        assert words in found.stdout
    started = psutil.Process().children(recursive=True)
    running = (each for each in started if each.status() != psutil.STATUS_ZOMBIE)
    assert not [each for each in running if "~NOTFOUND" in " ".join(each.cmdline())]


def test_a_document_that_is_refused_says_why_on_the_page(new_page, link):
    page = new_page()
    page.route("**/card.pdf?*", lambda route: route.fulfill(status=400, json={"error": MARKUP}))
    page.goto(link.to("hierarchy"))
    page.locator("details.menu:has([data-export]) summary").click()
    page.get_by_role("button", name="Pocket card (PDF)").click()
    expect(page.locator("#message")).to_contain_text(MARKUP)
    assert all("400" in problem for problem in page.problems)
    page.problems.clear()
