"""The hierarchy page in Chromium: frames during a drag, and the wait after a release."""

import shutil
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, ViewportSize, expect, sync_playwright

from analytics.hierarchy.model import Hierarchies
from analytics.studies.store import Study
from benchmarks.cohorts import DESIGN, cohort_file
from benchmarks.measuring import CUTLINE, Cost, compare, row, verdict, whole_process
from benchmarks.processes import ONLY_HIERARCHY
from benchmarks.registers import china_study
from tests.servers import Servers

_COUNT_FRAMES = """async (sweep) => {
  const line = document.getElementById("cut-line");
  const count = document.querySelector("[data-testid=cluster-count]");
  const seen = new Set();
  let frames = 0;
  for (const start = performance.now(); performance.now() - start < 4000; frames++) {
    if (sweep) {
      const clientY = sweep[0] + Math.abs(Math.sin(frames / 20)) * (sweep[1] - sweep[0]);
      line.dispatchEvent(new PointerEvent("pointermove", { clientY, bubbles: true }));
    }
    await new Promise(requestAnimationFrame);
    seen.add(Number(count.textContent));
  }
  return [frames, Math.min(...seen), Math.max(...seen)];
}"""
_TIME_RELEASE = """() => {
  const plot = document.querySelector("#curves .js-plotly-plot");
  window.painted = new Promise((resolve) => {
    const released = (event) => plot.once("plotly_afterplot", () =>
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp))));
    window.addEventListener("pointerup", released, { once: true, capture: true });
  });
}"""
_RELEASES = 15
_SCREEN: ViewportSize = {"width": 1440, "height": 900}


def _open(page: Page, address: str, clusters: int) -> tuple[float, float]:
    """Wait for the view, and give the place of its cut-line."""
    page.goto(address)
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", str(clusters + 1))
    expect(page.locator("#curves[data-live]")).to_be_visible()
    page.wait_for_timeout(1000)
    box = page.get_by_role("slider").bounding_box() or {}
    return box["x"] + 200, box["y"] + box["height"] / 2


def _release(page: Page, x: float, y: float) -> float:
    """Seconds from a release at 26 clusters to their curves, starting from a view of four."""
    page.bring_to_front()
    page.get_by_role("textbox", name="Clusters").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("grid")).to_have_attribute("aria-rowcount", "5")
    page.get_by_role("slider").hover()
    page.mouse.down()
    page.mouse.move(x, y)
    page.wait_for_timeout(500)
    page.evaluate(_TIME_RELEASE)
    page.mouse.up()
    seconds = page.evaluate("window.painted") / 1000
    expect(page.get_by_role("grid")).not_to_have_attribute("aria-rowcount", "5")
    assert abs(int(page.get_by_test_id("cluster-count").inner_text()) - 26) <= 1
    page.wait_for_timeout(300)
    return seconds


def _release_to_paint(browser: Browser, links: list[str]) -> list[Cost]:
    """The servers take turns, so that a slow spell of the machine falls on all alike."""
    pages = [browser.new_page(viewport=_SCREEN) for _ in links]
    places = [
        _open(page, f"{link}&clusters=26", 26) for page, link in zip(pages, links, strict=True)
    ]
    rounds = [
        [_release(page, *place) for page, place in zip(pages, places, strict=True)]
        for _ in range(_RELEASES + 1)
    ]
    return [Cost(median(times)) for times in zip(*rounds[1:], strict=True)]


def _drag(page: Page, link: str, name: str, fewest: int, most: int, target: float) -> None:
    """To and fro between two cuts, with the curves following."""
    lowest = _open(page, f"{link}&clusters={most}", most)[1]
    x, highest = _open(page, f"{link}&clusters={fewest}", fewest)
    page.mouse.move(x, highest)
    idle, *_ = page.evaluate(_COUNT_FRAMES, None)
    page.mouse.down()
    dragged, fewest, most = page.evaluate(_COUNT_FRAMES, [highest, lowest])
    expect(page.locator("#curves.previewing")).to_be_visible()
    page.mouse.up()
    share = dragged / idle
    work = f"Dragging with live curves, {name}, {fewest:,} to {most:,} clusters"
    frames = (f"{dragged / 4:.0f} frames/s", f"Idle: {idle / 4:.0f} frames/s")
    row(work, *frames, f"{share:.0%}", verdict(f"{target:.0%}", share >= target))


def _nagala_study(folder: Path) -> Path:
    study, outcome = folder / "nagala", DESIGN["NAGALA"]
    options = ("--time", outcome.time, "--event", outcome.event, *ONLY_HIERARCHY)
    whole_process(*CUTLINE, "fit", cohort_file("NAGALA"), "--out", study, *options)
    return study


def run(folder: Path) -> None:
    small, large = (china_study(folder, times, *ONLY_HIERARCHY) for times in (1, 10))
    leafy = china_study(folder, 3, *ONLY_HIERARCHY, "--min-size", 24)
    servers = Servers(folder)
    expect.set_options(timeout=120_000)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=_SCREEN)
            leaves = Study.open(leafy).read("hierarchy", Hierarchies).rule(None).tree.leaves
            big = servers(large)
            _drag(page, servers(_nagala_study(folder)), "15,464 patients", 20, 40, 0.95)
            _drag(page, big, "2.1 million rows", 20, 40, 0.95)
            _drag(page, servers(leafy), f"{leaves:,} leaves", 26, leaves, 0.85)
            page.close()
            peer = servers(small, program=["-m", "benchmarks.lifelines_page"])
            ours, grown, usual = _release_to_paint(browser, [servers(small), big, peer])
    finally:
        servers.stop()
    compare("Release to painted curves, 26 clusters", ours, "lifelines and go.Figure", usual, 3)
    ratio = grown.seconds / ours.seconds
    target = verdict("at most 1.5×", ratio <= 1.5)
    row("The same, 2.1 million rows", grown, f"211,833 rows: {ours}", f"{ratio:.2f}×", target)
