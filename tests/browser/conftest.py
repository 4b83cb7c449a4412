"""Real Chromium against real servers.

`serve(*studies, options=["--read-only"], env={...})` starts `cutline serve` and gives its link;
`link.to("kmeans", clusters=4)` is a link to another page, and `link.log` what the server printed.
`module_serve` does the same for a server that a module's tests share.
"""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import Servers

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, names)), None)
        )
        yield chromium
        chromium.close()


def _watch(page):
    """Lists, in `page.problems`, whatever a clean page must not do."""
    problems = page.problems = []
    origins = set()

    def on_console(message):
        if message.type in ("error", "warning"):
            where = urlsplit(message.location["url"]).path
            problems.append(f"console {message.type}: {message.text} {where}")

    def on_request(request):
        url = urlsplit(request.url)
        if request.is_navigation_request() and not request.frame.parent_frame:
            origins.add(url.netloc)
        if url.scheme not in ("data", "blob", "file") and url.netloc not in origins:
            problems.append(f"outside request: {request.url}")
        if url.scheme.startswith("http") and url.hostname not in ("127.0.0.1", "localhost"):
            problems.append(f"outside request: {request.url}")

    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(f"page error: {error}"))
    page.on("request", on_request)


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own. Takes the options of `new_context`.

    The test fails on a console error or warning, a script error, or a request to another origin.
    A test that causes one on purpose checks `page.problems` and clears it.
    """
    pages = []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        context.set_default_timeout(60_000)
        pages.append(context.new_page())
        _watch(pages[-1])
        return pages[-1]

    yield open_page
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.context.close()
    assert not problems


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(autouse=True)
def serve(tmp_path):
    """Automatic, so that it is set up before any page, and its servers outlive the pages."""
    servers = Servers(tmp_path)
    yield servers
    servers.stop()


@pytest.fixture(scope="module")
def module_serve(tmp_path_factory):
    servers = Servers(tmp_path_factory.mktemp("server"))
    yield servers
    servers.stop()
