"""Pictures and PDF, from an installed browser that is started once and can reach no host.

Figures go to it through a pipe. Its temporary folder holds none, and is removed when it closes.
"""

import asyncio
from base64 import b64decode
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from choreographer.browsers import Chromium
from choreographer.errors import BrowserClosedError, BrowserFailedError, ChromeNotFoundError
from kaleido import Kaleido

from analytics.errors import UserError
from components.report.blocks import Document, Plot

Content = TypeVar("Content")
Result = TypeVar("Result")

_PRINT_SCALE = 4
"""Over 400 dots an inch, at the width of a page."""
_SECONDS = 240


class _Offline(Chromium):
    def get_cli(self) -> Sequence[str]:
        """Left alone, a browser asks its maker for updates and the time."""
        closed = ("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server")
        return [*super().get_cli(), *closed, "--disable-background-networking"]


def _in_browser(
    make: Callable[[], Content], draw: Callable[[Any, Content], Awaitable[Result]]
) -> tuple[Content, Result]:
    """The browser starts while the content is made."""
    made: Future[Content] = Future()

    async def run() -> Result:
        # By default MathJax is fetched from the web, and would read a user's "$...$" as TeX.
        browser = Kaleido(
            mathjax=False, browser_cls=_Offline, enable_extensions=False, timeout=None
        )
        try:
            await asyncio.wait_for(browser.open(), _SECONDS)
            content = await asyncio.wrap_future(made)
            return await asyncio.wait_for(draw(browser, content), _SECONDS)
        finally:
            await browser.close()

    # A thread of its own, since a notebook's already runs an event loop.
    with ThreadPoolExecutor(1) as thread:
        drawn = thread.submit(lambda: asyncio.run(run()))
        try:
            made.set_result(make())
        finally:
            made.cancel()
    try:
        return made.result(), drawn.result()
    except (ChromeNotFoundError, BrowserFailedError, BrowserClosedError, TimeoutError) as error:
        why = "none was found" if isinstance(error, ChromeNotFoundError) else "it did not work"
        raise UserError(
            "Word, PowerPoint and PDF files need Chrome, Chromium or Edge to draw their figures, "
            f"and {why} on the computer that runs Cutline. Install one, or set BROWSER_PATH to its "
            "program. The HTML report and card need none, and can be printed."
        ) from error


def with_pictures(make: Callable[[], Document]) -> tuple[Document, dict[int, bytes]]:
    """The document, and a PNG for each plot by its `id`."""
    options = {"format": "png", "scale": _PRINT_SCALE}

    async def draw(browser: Any, document: Document) -> dict[int, bytes]:
        plots = [block for block in document.blocks() if isinstance(block, Plot)]
        return {id(p): await browser.calc_fig(document.figure(p), opts=options) for p in plots}

    return _in_browser(make, draw)


def printed(make: Callable[[], str]) -> bytes:
    """A page of HTML as a PDF, on A4."""

    async def print_page(browser: Any, html: str) -> bytes:
        tab = await browser.create_tab("")
        await tab.send_command("Page.setDocumentContent", {"frameId": tab.target_id, "html": html})
        await tab.send_command("Runtime.evaluate", {"expression": "drawn", "awaitPromise": True})
        paper = {"paperWidth": 8.27, "paperHeight": 11.69, "printBackground": True}
        return b64decode((await tab.send_command("Page.printToPDF", paper))["result"]["data"])

    return _in_browser(make, print_page)[1]
