"""What is removed leaves no copy, and nothing passes through the system's temporary folder."""

from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from analytics.studies.uploads import sweep
from components.pages import new_study, studies
from components.widgets.upload import forget_uploads
from tests.dashboards import Dashboard
from tests.mistakes import BASE
from tests.servers import PATIENCE, Servers, wait_until
from tests.studies_on_disk import contents, make_study

FILE = BASE.assign(ward=[f"MARKER-{'AB'[row % 2]}" for row in BASE.index]).to_csv(index=False)


def send(dashboard, query="", sender=""):
    reply = dashboard.client.post(f"/upload{query}", data=FILE, headers={"X-Sender": sender})
    return reply.json["token"]


def start(dashboard, token):
    edits = {"tab": "tab", "edits": [{"do": "start"}]}
    return dashboard.call(new_study.edit, edits, f"?draft={token}")


def uploads(dashboard):
    return {path.name for path in dashboard.workspace.folder("uploads").iterdir()}


def test_deleting_a_study_removes_every_copy(monkeypatch):
    monkeypatch.setattr("components.server.library.start_stages", lambda study: None)
    dashboard = Dashboard()
    token = send(dashboard)
    dashboard.call(new_study.begin, token, "")
    key = start(dashboard, token).goes_to.partition("=")[2]
    form = dashboard.call(studies.act, 1, id={"study": key, "action": "refit"}).goes_to
    assert "MARKER" in dashboard.page(form).text
    for query in (f"?study={key}", f"?like={key}", form.removeprefix("new")):
        send(dashboard, query)
    dashboard.call(studies.act, 1, id={"study": key, "action": "delete"})
    # Locks are empty, and the cache keeps the number of its entries.
    left = {file for file, held in contents(dashboard.workspace.path).items() if len(held) > 8}
    assert left == {dashboard.workspace.path / "secret"}

    restarted = Dashboard()
    assert "no longer here" in restarted.page(form).text
    assert "no longer here" in start(restarted, form.partition("=")[2]).message
    assert not restarted.workspace.studies()


def test_deleting_a_study_keeps_the_uploads_of_others():
    dashboard = Dashboard()
    key = dashboard.workspace.adopt(make_study(dashboard.workspace.scratch(), stages=()).path).name
    others = {send(dashboard), send(dashboard, "?study=other")}
    dashboard.call(studies.act, 1, id={"study": key, "action": "delete"})
    assert uploads(dashboard) == others and not dashboard.workspace.studies()


def test_a_deletion_that_was_broken_off_is_finished():
    workspace = Dashboard().workspace
    make_study(workspace.folder("studies") / f"{'0' * 16}.deleted", stages=())
    assert not workspace.studies()
    sweep(workspace)
    assert not list(workspace.folder("studies").iterdir())


def test_removing_the_files_takes_earlier_ones_but_not_another_persons():
    dashboard = Dashboard()
    *_, patients, centres = (send(dashboard, "?study=a", "me") for _ in range(4))
    theirs = send(dashboard, "?study=a", "somebody else")
    with dashboard.server.app_context():
        forget_uploads(patients, centres, None)
    assert uploads(dashboard) == {theirs}


@pytest.mark.skipif(not psutil.LINUX, reason="Open files are read from /proc")
@pytest.mark.parametrize("kind", ["__call__", "gunicorn"])
def test_an_upload_on_its_way_is_held_in_the_workspace_alone(kind, tmp_path):
    servers, size = Servers(tmp_path), 8 << 20
    try:
        link = getattr(servers, kind)()
        connection = HTTPConnection(urlsplit(link).netloc, timeout=PATIENCE)
        connection.request("GET", f"/?{urlsplit(link).query}")
        (reply := connection.getresponse()).read()
        cookie = reply.getheader("Set-Cookie").partition(";")[0]
        headers = {"Cookie": cookie, "Content-Length": str(2 * size)}
        connection.request("POST", "/upload", b"MARKER--" * (size // 8), headers)
        holders = wait_until(lambda: files_that_hold(b"MARKER--", link.process.pid))
        connection.close()
    finally:
        servers.stop()
    assert all(file.is_relative_to(link.home) for file in holders)


def files_that_hold(start, pid):
    """Among the open files of a process and its children, with those that have no name."""
    found = []
    for process in (parent := psutil.Process(pid), *parent.children()):
        for file in Path(f"/proc/{process.pid}/fd").iterdir():
            with suppress(OSError):
                if file.is_file() and file.read_bytes().startswith(start):
                    found.append(file.readlink())
    return found
