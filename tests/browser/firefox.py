"""An installed Firefox, driven by WebDriver BiDi: Playwright drives only a build of its own."""

import json
import re
import subprocess
from contextlib import closing, contextmanager

from websocket import create_connection

from tests.servers import PATIENCE, wait_until


class FirefoxPage:
    """The few methods of Playwright's page that checks of layout need."""

    def __init__(self, socket):
        self.socket = socket
        self._send("session.new", capabilities={})
        self.context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv())
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self.context, viewport=size)

    def evaluate(self, function):
        call = f"Promise.resolve((\n{function}\n)()).then((value) => JSON.stringify(value ?? null))"
        target = {"context": self.context}
        found = self._send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def wait_for_function(self, function):
        wait_until(lambda: self.evaluate(function))


@contextmanager
def firefox_page(program, folder):
    log = folder / "firefox.log"
    command = [program, "--headless", "--profile", folder, "--remote-debugging-port", "0"]
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        address = wait_until(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text()))[0]
        socket = create_connection(f"{address}/session", PATIENCE, suppress_origin=True)
        with closing(socket):
            yield FirefoxPage(socket)
    finally:
        process.terminate()
        process.wait(PATIENCE)
