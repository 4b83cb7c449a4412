import struct

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analytics.apply.scoring import score_table
from analytics.intake.reading.table import Table
from analytics.studies.names import name_cluster
from components.text.numbers import percent
from components.text.risks import in_100
from tests.clinics import MARKUP, clinic_frame, fitted, opened

REGION = f"Region {MARKUP}"
PATIENT = pd.DataFrame({"fpg": [6.21], "smoker": "Yes", REGION: MARKUP})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    frame = clinic_frame().rename(columns={"region": REGION})
    frame[REGION] = frame[REGION].replace("O'Neil", MARKUP)
    high = {"name": "Raised glucose", "column": "fpg", "operator": ">=", "value": 5.8}
    spec = {"factors": [high], "features": [high["name"], "smoker", REGION]}
    spec["hierarchy"] = {"min_size": 15}
    study = fitted(tmp_path_factory.mktemp("patient") / "clinic", frame, **spec)
    cluster = int(predicted(study, PATIENT)["cluster"][0])
    name_cluster(study, opened(study).stage.opens_on, cluster, MARKUP)
    return study


@pytest.fixture(scope="module")
def link(module_serve, study):
    return module_serve(study.path)


def predicted(study, frame):
    return score_table(opened(study, clusters=99), Table(frame)).frame


def test_a_patient_is_asked_step_by_step_and_lands_where_predict_says(page, link, study):
    page.goto(link.to("patient", clusters=99, classes="none"))
    heading, asked = page.locator("h1"), page.locator(".questions > div:visible")
    expect(heading).to_have_text("Not placed: FPG would decide the next step")
    expect(asked).to_have_count(1)
    address = page.url

    page.get_by_text("mg/dL", exact=True).click()
    glucose = page.get_by_role("textbox", name="FPG")
    glucose.fill("111,777")
    expect(asked.first).to_contain_text("could mark thousands")
    glucose.fill("111.7351")
    expect(asked.first).to_contain_text("= 6.21 mmol/L")
    expect(asked).to_have_count(2)
    expect(glucose).to_be_focused()
    expect(heading).to_contain_text("Smoker would decide")
    expect(page.locator(".branch")).to_have_count(2)

    page.get_by_text("Yes", exact=True).click()
    page.get_by_placeholder("Unknown").click()
    page.get_by_role("option", name=MARKUP).click()
    cluster, risk = predicted(study, PATIENT).loc[0, ["cluster", "predicted_risk"]]
    expect(heading).to_contain_text(f"Cluster {cluster} ({MARKUP}): {percent(risk)} risk of")
    expect(heading).to_contain_text(f"years, or {in_100(risk)}")
    expect(page.locator("#patient-details")).to_contain_text("held-out patients")
    way = len(opened(study).hierarchy.tree.lineage(cluster))
    page.wait_for_function(
        "way => document.querySelector('#patient-dendrogram .js-plotly-plot').data.at(-1).x.length"
        " == way",
        arg=way,
    )
    assert page.locator("main img, main b:not(svg b)").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.locator("main").inner_text().count("not a medical device") == 1

    stored = page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")
    assert page.url == address
    assert "7351" not in stored + link.log + str(page.context.storage_state(indexed_db=True))
    files = [file for file in link.home.rglob("*") if file.is_file()]
    assert files and not [file for file in files if b"111.7351" in file.read_bytes()]

    glucose.fill("250")
    expect(page.locator("#patient-details")).to_contain_text("Outside the cohort's range: FPG")
    glucose.fill("")
    expect(heading).to_have_text("Not placed: FPG would decide the next step")
    page.get_by_role("button", name="New patient").click()
    expect(page.get_by_role("radio", name="mmol/L")).to_be_checked()
    glucose.fill("6.2")
    expect(heading).to_contain_text("Smoker would decide")


def test_a_class_is_given_and_the_other_values_show_an_unusual_patient(page, link, study):
    view = opened(study, clusters=2, classes=2)
    expected = score_table(view, Table(PATIENT.assign(fpg=5.0))).frame.iloc[0]
    page.goto(link.to("patient", clusters=2, classes=2))
    page.get_by_role("textbox", name="FPG").fill("5.0")
    expect(page.locator("h1")).to_contain_text(f"Class I: {percent(expected['predicted_risk'])}")
    own, details = page.locator(".individual"), page.locator("#patient-details")
    expect(own).to_contain_text("Needs Smoker and Region")
    page.get_by_role("switch", name="Add more, for an individual risk").click()
    page.get_by_text("Yes", exact=True).click()
    expect(own).to_contain_text("Needs Region")
    page.get_by_placeholder("Unknown").click()
    page.get_by_role("option", name=MARKUP).click()
    expect(own.locator(".stat-value")).to_have_text(percent(expected["individual_risk"]))
    expect(details).to_contain_text("unusual for their class")
    page.get_by_text("No", exact=True).click()
    expect(details).not_to_contain_text("unusual")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_keyboard_alone_will_do_and_axe_finds_nothing_serious(new_page, link, scheme):
    page = new_page(color_scheme=scheme, viewport={"width": 1024, "height": 768})
    page.goto(link.to("patient", clusters=99, classes="none"))
    page.get_by_role("textbox", name="FPG").press_sequentially("9.9")
    expect(page.locator("h1")).to_contain_text("Smoker would decide")
    for key in ("Tab", "Tab", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("Region")
    page.keyboard.press("Tab")
    expect(page.get_by_role("option", name="North")).to_be_visible()
    # Opening the list queues a reset of its highlight, which a key must not overtake.
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    page.keyboard.press("ArrowDown")
    expect(page.locator("[data-combobox-selected]")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Cluster")
    violations = Axe().run(page).response["violations"]
    assert not [v for v in violations if v["impact"] in ("serious", "critical")]


def test_a_list_is_refused_with_the_reason_then_scored_and_removed(page, link, study, tmp_path):
    frame, file = clinic_frame(40, seed=5).rename(columns={"region": REGION}), tmp_path / "list.csv"
    page.goto(link.to("patient", clusters=99, classes="none"))
    frame.drop(columns="smoker").to_csv(file, index=False)
    page.set_input_files("input[type=file]", file)
    expect(page.locator("#patient-scored")).to_contain_text('no column "smoker"')
    frame.to_csv(file, index=False)
    page.set_input_files("input[type=file]", file)
    expect(page.locator("#patient-scored")).to_contain_text("40 rows scored")
    expect(page.locator("#patient-scored")).to_contain_text("their risk could be higher")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    scored = pd.read_csv(download.value.path())
    assert scored["id"].tolist() == frame["patient_id"].tolist()
    assert scored["cluster"].astype("Int64").equals(predicted(study, frame)["cluster"])
    expect(page.locator("#patient-scored")).to_contain_text("keeps no copy")
    assert not list((link.home / "uploads").iterdir())
    assert frame["patient_id"][0] not in link.log


def test_figures_download_as_svg_and_as_png_fit_for_print(page, link):
    page.goto(link.to("patient", clusters=1, classes="none"))
    expect(page.locator("h1")).to_contain_text("Cluster 0:")
    plot = page.locator("#patient-curve .js-plotly-plot")
    expect(plot).to_contain_text("Follow-up (years)")
    files = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"risk curve as {kind}").click()
        files[kind] = download.value.path().read_bytes()
    assert files["SVG"].startswith(b"<svg") and b"Follow-up (years)" in files["SVG"]
    assert files["PNG"].startswith(b"\x89PNG")
    assert struct.unpack(">I", files["PNG"][16:20])[0] >= 3.9 * plot.bounding_box()["width"]
