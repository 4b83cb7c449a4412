"""Real server processes for tests."""

import os
import re
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

ROOT = Path(__file__).parents[1]
PATIENCE = 180
"""Seconds. The first fit on a machine compiles its kernels."""


def wait_until(condition):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


class Link(str):
    """The link that the server printed. `page.goto(link)` signs in and opens it."""

    process: subprocess.Popen
    home: Path
    log_file: Path

    @property
    def base(self):
        return self.partition("?")[0].rpartition("/")[0]

    def to(self, page, **parameters):
        """A link that signs in and opens a page. It keeps the printed link's study."""
        printed = dict(parse_qsl(self.partition("?")[2]))
        query = {k: v for k, v in {**printed, **parameters}.items() if v is not None}
        return f"{self.base}/{page}?{urlencode(query, safe=',')}"

    @property
    def log(self):
        return self.log_file.read_text()


@dataclass
class Servers:
    """Starts servers, and stops them all at the end. They share one workspace."""

    folder: Path

    def __post_init__(self):
        self.started = []

    def __call__(self, *studies, options=(), env=None, program=(ROOT / "app.py",)):
        """`cutline serve STUDY ... OPTIONS`."""
        command = [*program, "serve", *studies, "--port", 0, "--no-browser", *options]
        process, home, log = self._start(command, env)
        found = wait_until(lambda: _printed(process, log, r"^https?://\S+$"))
        return self._link(found[0], process, home, log)

    def gunicorn(self, *studies, env=None):
        """Two workers, with the access log on."""
        secret = "a-secret-for-the-tests"
        env = {
            "CUTLINE_SECRET": secret,
            "CUTLINE_STUDIES": os.pathsep.join(map(str, studies)),
            **(env or {}),
        }
        command = ["-m", "gunicorn", "--bind", "127.0.0.1:0", "--workers", 2, "--threads", 4]
        command += ["--no-control-socket", "--access-logfile", "-"]
        command += ["--access-logformat", "worker %(p)s %(r)s %(f)s", "app:create_server()"]
        process, home, log = self._start(command, env)
        found = wait_until(lambda: _printed(process, log, r"Listening at: (\S+)"))
        return self._link(f"{found[1]}/?token={secret}", process, home, log)

    def stop(self):
        for process in self.started:
            process.terminate()
        for process in self.started:
            process.wait(PATIENCE)

    def _start(self, command, env):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("CUTLINE_")}
        env = {**inherited, "CUTLINE_HOME": str(self.folder / "home"), **(env or {})}
        log = self.folder / f"server-{len(self.started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [sys.executable, *map(str, command)], cwd=ROOT, env=env, stdout=file, stderr=file
            )
        self.started.append(process)
        return process, Path(env["CUTLINE_HOME"]), log

    @staticmethod
    def _link(text, process, home, log):
        link = Link(text)
        link.process, link.home, link.log_file = process, home, log
        return link


def _printed(process, log, pattern):
    assert process.poll() is None, log.read_text()
    return re.search(pattern, log.read_text(), re.MULTILINE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
