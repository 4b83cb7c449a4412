"""Word and PowerPoint files. Their pictures are tested with the browser."""

import re
from io import BytesIO

import docx
import pytest
from PIL import Image
from pptx import Presentation

from analytics.studies.stages import STAGES
from components.report import render_report
from components.report.blocks import Plot
from tests.clinics import MARKUP, Report, clinic_frame, fitted, opened
from tests.report.test_second_cohorts import keep

TITLE = f"{MARKUP}\x07 & co"


@pytest.fixture(scope="module")
def view(tmp_path_factory):
    folder, spec = tmp_path_factory.mktemp("office"), {"comparison": {"bootstraps": 3}}
    spec |= {"features": ["fpg", "smoker", "region", "age"], "holdout": 0.4, "simulated": True}
    study = fitted(folder / "study", clinic_frame(1500), STAGES, TITLE, **spec)
    second = clinic_frame(800, seed=3).drop(columns="patient_id")
    keep(study, "Other clinic", second)
    return opened(study, clusters=8, classes=3)


@pytest.fixture
def no_browser(monkeypatch):
    Image.new("RGB", (4, 3)).save(png := BytesIO(), "png")

    def with_pictures(make):
        document = make()
        plots = (each for each in document.blocks() if isinstance(each, Plot))
        return document, dict.fromkeys(map(id, plots), png.getvalue())

    monkeypatch.setattr("components.report.browser.with_pictures", with_pictures)


@pytest.mark.parametrize("disclosure", [False, True])
def test_word_has_the_web_pages_tables_and_figures(view, no_browser, disclosure):
    page = Report(render_report(view, disclosure=disclosure).decode())
    file = docx.Document(BytesIO(render_report(view, "docx", disclosure=disclosure)))
    captions = [p.text for p in file.paragraphs if p.style.name == "Caption"]
    tables, figures = (
        [text.partition(". ")[2] for text in captions if text.startswith(kind)]
        for kind in ("Table", "Figure")
    )
    assert figures == list(page.figures) and len(figures) == len(file.inline_shapes)
    assert all(caption.endswith("(simulated data)") for caption in captions)
    for title, table in zip(tables, file.tables, strict=True):
        rows = [row for row in table.rows if "tblHeader" not in row._tr.xml]
        cells = [cell.text for row in rows for cell in {c._tc: c for c in row.cells}.values()]
        expected = [cell for row in page.rows(re.escape(title)) for cell in row]
        assert [" ".join(cell.removeprefix("● ").split()) for cell in cells] == expected
    assert f"{MARKUP}  & co" in file.paragraphs[0].text
    assert "research tool" in file.sections[0].footer.paragraphs[0].text
    always = ["Flow of", "baseline, by class", "way to each class", "Risk over time", "TRIPOD+AI"]
    exact = ["Hazard ratios", "Calibration", "Decision curve", "Calibration: Other clinic"]
    text = "\n".join(captions)
    assert all(part in text for part in [*always, ": Other clinic"])
    assert [part in text for part in exact] == [not disclosure] * len(exact)


@pytest.mark.parametrize("disclosure", [False, True])
def test_slides_have_editable_text_and_stay_on_the_slide(view, no_browser, disclosure):
    deck = Presentation(BytesIO(render_report(view, "pptx", disclosure=disclosure)))
    titles = [slide.shapes.title.text for slide in deck.slides]
    assert 9 <= len(titles) <= 14 and titles[-1] == "Limits"
    assert titles[1:4] == ["The question", "The cohort", "Split 1: FPG"]
    assert ("Is it worth acting on?" in titles) != disclosure
    assert titles[-2] == "A second cohort: Other clinic"
    for slide in deck.slides:
        assert slide.placeholders[1].text and "Simulated" in slide.shapes[-1].text
        for shape in slide.shapes:
            assert 0 <= shape.left <= deck.slide_width - shape.width
            assert 0 <= shape.top <= deck.slide_height - shape.height
    (table,) = (s.table for s in deck.slides[titles.index("The 3 classes")].shapes if s.has_table)
    sizes = [int(row.cells[2].text.replace(",", "")) for row in list(table.rows)[1:]]
    true = [int((view.grouping.membership() == index).sum()) for index in range(3)]
    assert sizes == ([5 * round(n / 5) for n in true] if disclosure else true)
    split = deck.slides[3].placeholders[1].text
    assert "FPG ≥ 5.8" in split and ("patients)" in split) != disclosure


@pytest.mark.parametrize(
    "arguments", [("report", "a.docx"), ("report", "a.pptx"), ("card", "a.pdf")]
)
def test_without_a_browser_it_says_so_and_writes_nothing(
    cutline, view, tmp_path, monkeypatch, arguments
):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-browser"))
    done = cutline(arguments[0], view.study.path, "--out", tmp_path / arguments[1])
    assert done.code == 1 and "need Chrome, Chromium or Edge" in done.err
    assert not (tmp_path / arguments[1]).exists()
