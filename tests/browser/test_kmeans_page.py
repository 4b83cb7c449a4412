import pandas as pd
from playwright.sync_api import expect

from tests.cohorts import make_cohort, random_cohort
from tests.kmeans_studies import small_register
from tests.studies_on_disk import make_study


def test_reading_the_verdict_choosing_k_and_assigning_a_later_visit(page, serve, tmp_path):
    study, frame = small_register(tmp_path / "register")
    page.goto(serve(study.path).to("kmeans"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("No well-separated clusters")
    columns = page.get_by_label("Characteristics of the clusters").get_by_role("columnheader")
    expect(columns).to_have_count(6)
    page.get_by_role("button", name="6", exact=True).click()
    expect(columns).to_have_count(8)
    page.go_back()
    expect(columns).to_have_count(6)

    frame["HbA1c (mmol/mol)"] += 12
    frame.to_csv(tmp_path / "later.csv", index=False)
    page.locator("[data-store=kmeans-file] input").set_input_files(tmp_path / "later.csv")
    expect(page.get_by_text("1,200 patients assigned to this study's 4 centres.")).to_be_visible()
    page.get_by_role("button", name="3", exact=True).click()
    expect(page.get_by_text("1,200 patients assigned to this study's 3 centres.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download each patient's cluster").click()
    changed = pd.read_csv(download.value.path())["changed"].sum()
    assert changed > 0
    expect(page.get_by_text(f"{changed} of 1,200 matched patients changed")).to_be_visible()
    page.get_by_role("button", name="Run Ward's method").click()
    expect(page.get_by_label("K-means against Ward")).to_be_visible()
    expect(page.get_by_text(f"{changed} of 1,200 matched patients changed")).to_be_visible()
    page.get_by_role("button", name="Remove the files").click()
    expect(page.get_by_label("Who changed cluster")).to_have_count(0)


def test_changing_the_variables_and_asking_for_ward(page, serve, tmp_path):
    study, _ = small_register(tmp_path / "register")
    page.goto(serve(study.path).to("kmeans"))
    page.get_by_text("Variables (9)").click()
    page.get_by_role("checkbox", name="Age (years)").uncheck()
    page.get_by_role("button", name="Cluster on these").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_text("Variables (8)")).to_be_visible()
    page.get_by_role("button", name="Run Ward's method").click()
    expect(page.get_by_label("K-means against Ward")).to_be_visible()


def test_the_page_says_when_there_are_too_few_numeric_variables(page, serve, tmp_path):
    whole = random_cohort(300)
    cohort = make_cohort(whole.outcome.time, whole.outcome.status, {"age": whole.values["age"]})
    page.goto(
        serve(make_study(tmp_path / "few", stages=["kmeans"], cohort=cohort).path).to("kmeans")
    )
    expect(page.get_by_text("needs two or more numeric variables")).to_be_visible()
