import os

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from analytics.jobs.runner import fit_job
from tests.cohorts import real_file
from tests.mistakes import EVENTS, MISTAKES
from tests.servers import wait_until
from tests.studies_on_disk import contents, has_ended, make_study, running_process, stalled

CASES = {case.name: case for case in MISTAKES}


@pytest.fixture(scope="module")
def link(module_serve):
    return module_serve(env={"CUTLINE_UPLOAD_MB": "8"})


def upload(page, content, name="cohort.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.get_by_label("Choose or drop a file of patients").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def serious_violations(page):
    found = Axe().run(page).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]


def test_nagala_goes_from_upload_to_dendrogram_and_is_renamed_and_deleted(page, link):
    page.goto(link)
    upload(page, real_file("nagala.csv").read_bytes(), "nagala.csv")
    counts = page.get_by_test_id("form-counts")
    expect(counts).to_contain_text("15,464")
    expect(counts).to_contain_text("373")
    assert "nagala" not in page.url
    press(page, "1 (8,430 rows)")
    expect(page.get_by_text("1 = Men")).to_be_visible()
    press(page, "Start")
    page.wait_for_url("**/hierarchy?study=*")
    page.reload()
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible(timeout=180_000)
    assert int(page.get_by_test_id("cluster-count").inner_text()) > 1

    page.get_by_role("link", name="Cutline").click()
    expect(page.get_by_text("15,464 patients, 373 events")).to_be_visible()
    press(page, "Rename")
    page.get_by_label("New name").fill("Gifu <b>2019</b>")
    page.get_by_label("New name").press("Enter")
    expect(page.get_by_role("link", name="Gifu <b>2019</b>")).to_be_visible()
    press(page, "Delete")
    expect(page.get_by_text("This cannot be undone")).to_be_visible()
    assert not serious_violations(page)
    press(page, "Delete the study")
    expect(page.get_by_role("heading", name="Find the subgroups")).to_be_visible()
    assert not [*(link.home / "studies").iterdir(), *(link.home / "uploads").iterdir()]


def test_events_coded_1_and_2_are_asked_about_and_the_answer_survives_a_reload(page, link):
    page.goto(link)
    upload(page, CASES["events as 1 and 2"].content)
    start, chosen = page.get_by_role("button", name="Start", exact=True), f"2 ({EVENTS} rows)"
    expect(page.get_by_text("Which is the event?")).to_be_visible()
    expect(start).to_be_disabled()
    page.get_by_role("checkbox", name=chosen).check()
    expect(start).to_be_enabled()
    page.reload()
    expect(page.get_by_role("checkbox", name=chosen)).to_be_checked()
    press(page, "Undo")
    expect(page.get_by_role("checkbox", name=chosen)).not_to_be_checked()
    press(page, "Discard")
    expect(page.get_by_role("heading", name="New study", exact=True)).to_be_visible()


def test_codes_that_may_be_values_are_asked_about_and_can_be_kept(page, link):
    rows = (f"{-1 if i % 9 == 0 else i % 7},{i + 1},{i % 2}\n" for i in range(200))
    page.goto(link)
    upload(page, f"nodes,days,event\n{''.join(rows)}".encode())
    expect(page.get_by_text('"nodes" holds -1 (23 rows)')).to_be_visible()
    press(page, "True values")
    expect(page.get_by_role("button", name="Start", exact=True)).to_be_enabled()
    press(page, "Discard")


def test_stray_words_are_asked_about_and_typing_outlasts_a_redraw(page, link):
    page.goto(link)
    upload(page, CASES["a limit and a word among numbers"].content)
    expect(page.get_by_role("status")).to_contain_text('"<15" and "clotted"')
    press(page, "Count them as missing")
    page.get_by_label("Name of the study").fill("Half typed")
    expect(page.get_by_test_id("form-counts")).to_be_visible()
    expect(page.get_by_label("Name of the study")).to_have_value("Half typed")
    for part in ("Edit bmi", "Exclusion rules", "Add a rule", "Remove this rule", "Settings"):
        press(page, part)
    page.get_by_label("Split rule").select_option(label="Log-rank")
    expect(page.locator("[aria-label='Split rule'][data-chosen='2']")).to_be_visible()
    assert not serious_violations(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download spec").click()
    assert download.value.suggested_filename == "Half-typed-spec.toml"
    spec = download.value.path().read_text()
    assert 'stray = "missing"' in spec and 'criterion = "logrank"' in spec
    press(page, "Discard")
    page.wait_for_url("**/studies")


def test_the_drop_zone_takes_the_keyboard_and_a_drop_and_refuses_what_it_must(page, link):
    page.on("filechooser", lambda _: None)  # Playwright starts to intercept only some time later.
    page.goto(link)
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Choose or drop a file of patients").press("Space")
    chooser.value.set_files({"name": "big.csv", "mimeType": "text/csv", "buffer": bytes(9 << 20)})
    expect(page.get_by_text("The file is larger than 8 MB")).to_be_visible()
    dropped = page.evaluate_handle(
        "() => { const d = new DataTransfer();"
        "d.items.add(new File(['%PDF-1.7'], 'a.pdf')); return d }"
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text('"a.pdf" is not a table')


@pytest.mark.skipif(os.name != "posix", reason="The job is held up with a named pipe")
def test_killing_the_job_or_the_server_leaves_a_study_to_restart(new_page, serve, tmp_path):
    earlier = make_study(tmp_path / "earlier")
    study, before = make_study(tmp_path / "unfinished", stages=()), contents(earlier.path)
    link, page = serve(earlier.path, study.path), new_page()
    with stalled(study):
        page.goto(link.to("hierarchy", study="unfinished"))
        press(page, "Run it now")
        press(page, "Cancel")
        expect(page.get_by_text("This was cancelled")).to_be_visible()
        press(page, "Restart")
        running_process(fit_job(study)).kill()
        expect(page.get_by_text("This stopped, perhaps")).to_be_visible()
        press(page, "Restart")
        process = running_process(fit_job(study))
        page.goto("about:blank")
        link.process.kill()
        wait_until(lambda: has_ended(process))
    assert contents(earlier.path) == before and not study.has("hierarchy")
    page.goto(serve(earlier.path, study.path).to("hierarchy", study="unfinished"))
    expect(page.get_by_text("This stopped when Cutline was closed")).to_be_visible()
    press(page, "Restart")
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible(timeout=180_000)


def test_a_public_server_builds_an_example_for_anybody(page, serve):
    link = serve(options=["--public"])
    assert "token" not in link
    page.goto(link)
    page.get_by_role("listitem", name="Pre-diabetes").get_by_role("link", name="Open").click()
    expect(page.get_by_role("slider", name="SSR cut")).to_be_visible(timeout=180_000)
    expect(page.locator("#study-title")).to_contain_text("simulated")
