import os
import re
import signal
import socket
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil
import pytest

from app import create_app
from components.commands import run
from tests.servers import PATIENCE, ROOT, Servers, free_port, wait_until
from tests.studies_on_disk import has_ended, make_study


def new_browser():
    return build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))


def test_the_link_opens_the_one_study_on_loopback_and_closing_removes_uploads(tmp_path):
    study = make_study(tmp_path / "my trial", stages=())
    servers, browser = Servers(tmp_path), new_browser()
    try:
        link = servers(study.path)
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/hierarchy\?study=my\+trial&token=\S+", link)
        with browser.open(link) as response:
            assert response.url == f"{link.base}/hierarchy?study=my+trial"
        sockets = psutil.Process(link.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        browser.open(Request(f"{link.base}/upload", b"name\nSmith\n")).close()
        assert list((link.home / "uploads").iterdir())
    finally:
        servers.stop()
    assert "Traceback" not in link.log
    assert os.name != "posix" or not list((link.home / "uploads").iterdir())


@pytest.mark.skipif(not psutil.LINUX, reason="gunicorn is used on Linux")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP"])
def test_a_shared_server_replaces_a_dead_worker_and_closing_removes_uploads(tmp_path, ending):
    servers, browser, port = Servers(tmp_path), new_browser(), free_port()
    try:
        link = servers(options=["--port", port], env={"CUTLINE_URL": f"http://127.0.0.1:{port}"})
        browser.open(link).close()
        browser.open(Request(f"{link.base}/upload", b"name\nSmith\n")).close()
        supervisor = psutil.Process(link.process.pid)
        wait_until(lambda: len(supervisor.children()) == 2)
        for worker in supervisor.children():
            worker.kill()
            wait_until(lambda worker=worker: has_ended(worker))
        browser.open(link).close()
        assert list((link.home / "uploads").iterdir())
        workers = supervisor.children()
        link.process.send_signal(signal.Signals[ending])
        assert link.process.wait(PATIENCE) == 0
    finally:
        servers.stop()
    assert all(map(has_ended, workers)) and "Traceback" not in link.log
    assert not list((link.home / "uploads").iterdir())


@pytest.mark.skipif(os.name != "posix", reason="The browser is a shell script")
def test_the_bare_command_opens_a_browser_without_showing_it_the_secret(tmp_path):
    opened, script = tmp_path / "opened", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part" && mv "{opened}.part" "{opened}"\n')
    script.chmod(0o700)
    environment = os.environ | {"BROWSER": str(script)}
    command = [sys.executable, ROOT / "app.py"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = server.stdout.readline().strip()
            wait_until(opened.exists)
            assert printed.partition("token=")[2] not in opened.read_text()
            with new_browser().open(opened.read_text().strip()) as response:
                assert response.url == printed.partition("?")[0]
        finally:
            server.terminate()
            server.wait(PATIENCE)


def refusal(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        run(["serve", "--no-browser", *map(str, arguments)], create_app)
    assert stop.value.code == 1
    return capsys.readouterr().err


@pytest.fixture(autouse=True)
def logging_left_alone(monkeypatch):
    monkeypatch.setattr("components.server.serving.keep_values_out_of_logs", lambda: None)


def test_a_port_in_use_is_explained(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --host or --port" in refusal(capsys, "--port", taken.getsockname()[1])


def test_a_folder_that_is_no_study_is_refused(capsys, tmp_path):
    assert "is not a study" in refusal(capsys, tmp_path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CUTLINE_SECRET", "hunter2"),
        ("CUTLINE_JOBS", "0"),
        ("CUTLINE_PUBLIC", "perhaps"),
        ("CUTLINE_URL", "clinic.test/cutline"),
        ("CUTLINE_REDIS_URL", "user:hunter2@cache"),
    ],
)
def test_a_wrong_setting_is_named_without_its_value(capsys, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    message = refusal(capsys)
    assert name in message and value not in message
