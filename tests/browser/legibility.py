"""One check of any page for text that overlaps, is cut off, or lies off the screen."""

from pathlib import Path

SCREENS = {
    "desktop": (1440, 900),
    "projector": (1024, 768),
    "tablet": (768, 1024),
    "phone": (390, 844),
}
_CHECK = Path(__file__).with_suffix(".js").read_text()
_FITTED = """() => !document.querySelector(".drawing[aria-busy=true]") &&
  [...document.querySelectorAll(".figure .js-plotly-plot")].every((plot) =>
    !plot.checkVisibility() ||
    Math.abs(plot._fullLayout?.width - plot.closest(".dash-graph").clientWidth) < 2)"""
_PAINTED = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def illegible(page):
    """What is wrong with the page at its present size, once its figures have been fitted to it."""
    page.evaluate(_PAINTED)
    page.wait_for_function(_FITTED)
    page.evaluate(_PAINTED)
    return page.evaluate(_CHECK)


def illegible_on_any_screen(page):
    found = []
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        found += [f"{screen}, {problem}" for problem in illegible(page)]
    return found
