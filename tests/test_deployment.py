"""The Dockerfile's own commands, run without Docker, and the pages that document a deployment."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest

from components.server.settings import Settings, variable
from tests.servers import PATIENCE, ROOT, free_port, wait_until

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
posix = pytest.mark.skipif(os.name != "posix", reason="gunicorn does not run on Windows")


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def install_as_the_image_does(folder):
    """The first stage's COPY and RUN lines, with a folder in place of the image's root."""
    source, target = folder / "source", folder / "opt"
    source.mkdir()
    for *names, to in (line.split() for line in instructions("COPY") if "--from" not in line):
        for name in names:
            assert f"!{name}\n" in (ROOT / ".dockerignore").read_text()
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, source / to, ignore=shutil.ignore_patterns("__py*"))
            else:
                shutil.copy(ROOT / name, source / to)
    script = instructions("RUN")[0].replace("/opt/cutline", str(target))
    script = script.replace("python ", f"{shlex.quote(sys.executable)} ", 1)
    subprocess.run(["sh", "-c", script], cwd=source, check=True)
    shutil.rmtree(source)
    return target / "bin"


@pytest.fixture
def programs(tmp_path):
    """With CUTLINE_TEST_IMAGE set, a clean environment, which takes minutes to install."""
    if os.environ.get("CUTLINE_TEST_IMAGE"):
        return install_as_the_image_does(tmp_path)
    return Path(sys.executable).parent


def get(port, path, cookie=""):
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    connection.request("GET", path, headers={"Cookie": cookie})
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


@posix
def test_the_images_command_serves_and_passes_its_health_check(programs, tmp_path):
    port, home = free_port(), tmp_path / "data"
    pairs = (pair.split("=", 1) for pair in shlex.split(instructions("ENV")[0]))
    environment = {name: value.replace("/data", str(home)) for name, value in pairs}
    environment |= {"PATH": str(programs), "PORT": str(port)}
    command, check = json.loads(instructions("CMD")[0]), instructions("HEALTHCHECK")[0]

    def run(arguments):
        return subprocess.run(arguments, env=environment, cwd=tmp_path, capture_output=True)

    def is_healthy():
        return run(json.loads(check.partition("CMD")[2])).returncode == 0

    configuration = run([*command, "--print-config"]).stdout.decode()
    assert f"0.0.0.0:{port}" in configuration
    assert re.search(r"^workers +=\s2$", configuration, re.MULTILINE)
    assert not is_healthy()
    # Here, unlike in a container, every address would include the network's.
    on_loopback = environment | {"GUNICORN_CMD_ARGS": f"--bind 127.0.0.1:{port}"}
    with subprocess.Popen(command, env=on_loopback, cwd=tmp_path) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_healthy())
            assert get(port, "/").status == 401
            signed_in = get(port, f"/?token={(home / 'secret').read_text()}")
            cookie = signed_in.getheader("Set-Cookie").partition(";")[0]
            for path in ("/studies", "/_dash-layout", "/assets/icons/logo.svg"):
                assert get(port, path, cookie).status == 200
        finally:
            server.terminate()


def test_the_image_is_pinned_and_does_not_run_as_root():
    assert all(re.match(r"python:3\.\d+\.\d+-", base) for base in instructions("FROM"))
    assert "--constraint constraints.txt" in instructions("RUN")[0]
    assert instructions("USER") == ["10001"] and instructions("VOLUME") == ["/data"]


def test_every_setting_is_documented_and_no_other():
    documented = re.findall(
        r"^\| `(CUTLINE_\w+)`", (ROOT / "docs/deployment.md").read_text("utf-8"), re.M
    )
    assert sorted(documented) == sorted(map(variable, Settings.model_fields))


@pytest.mark.parametrize("name", ["security", "validation"])
def test_every_promise_names_a_test_that_exists(name):
    page = (ROOT / f"docs/{name}.md").read_text("utf-8")
    tests = "".join(file.read_text("utf-8") for file in (ROOT / "tests").rglob("test_*.py"))
    named = re.findall(r"`(?:[\w/.]+::)?(test_\w+)`", page)
    assert named and [test for test in named if f"def {test}(" not in tests] == []
