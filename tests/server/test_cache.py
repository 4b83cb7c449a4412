import pickle
import shutil
import subprocess
from base64 import b64encode
from itertools import count

import pytest

from analytics.studies.store import Study
from components.server import library
from components.server.cache import forget_views, memoised
from tests.dashboards import Dashboard
from tests.servers import wait_until
from tests.studies_on_disk import make_study


@pytest.fixture
def redis_server(tmp_path_factory):
    """Its own server, on a socket in a private folder."""
    redis = pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    socket = tmp_path_factory.mktemp("redis") / "s"
    command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
    with subprocess.Popen(command, cwd=socket.parent, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(socket.exists)
            process.url = f"unix://{socket}"
            process.client = redis.from_url(process.url)
            yield process
        finally:
            process.terminate()


@pytest.fixture(params=["files", "redis"])
def settings(request):
    uses_redis = request.param == "redis"
    return {"redis_url": request.getfixturevalue("redis_server").url} if uses_redis else {}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "trial", stages=())


@pytest.fixture
def view():
    """Gives a new number each time that it has to be worked out."""
    numbers = count(1)

    def remembered(dashboard, study, key="view"):
        with dashboard.server.app_context():
            return memoised(study, ("cohort",), key, lambda: next(numbers))

    return remembered


def test_workers_share_a_view_until_the_study_changes(settings, study, view, tmp_path, caplog):
    first, second = Dashboard(**settings), Dashboard(**settings)
    assert [view(first, study), view(second, study), view(second, study, "other")] == [1, 1, 2]
    assert view(first, make_study(tmp_path / "another", stages=())) == 3
    study.write("cohort", study.cohort().training())
    assert view(first, study) == 4
    assert not caplog.text


def test_deleting_a_study_empties_the_cache(settings, study, view):
    dashboard = Dashboard(**settings)
    doomed = Study(dashboard.workspace.adopt(make_study(dashboard.workspace.scratch()).path))
    assert view(dashboard, study) == 1
    with dashboard.server.app_context():
        library.delete_study(doomed.path.name)
    assert view(dashboard, study) == 2


def test_without_a_server_the_view_is_simply_computed(study):
    assert memoised(study, ("cohort",), "view", lambda: 7) == 7


def test_redis_holds_the_views_and_its_other_keys_are_left_alone(redis_server, study, view):
    dashboard, client = Dashboard(redis_url=redis_server.url), redis_server.client
    client.set("another-program", 1)
    view(dashboard, study)
    (key,) = client.keys("cutline:*")
    assert client.ttl(key) > 0
    with dashboard.server.app_context():
        forget_views()
    assert client.keys() == [b"another-program"]


class Touches:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


def test_what_cutline_did_not_put_into_its_files_is_never_unpickled(study, view, tmp_path):
    dashboard, planted = Dashboard(), pickle.dumps(Touches(tmp_path / "touched"))
    view(dashboard, study)
    for number, entry in enumerate((planted, b'"unsigned %s"' % b64encode(planted)), 2):
        for file in dashboard.workspace.folder("cutline-cache").iterdir():
            file.write_bytes(file.read_bytes()[:4] + entry)
        assert view(dashboard, study) == number
    assert not (tmp_path / "touched").exists()


def test_what_cutline_did_not_put_into_redis_is_never_unpickled(
    redis_server, study, view, tmp_path
):
    dashboard, client = Dashboard(redis_url=redis_server.url), redis_server.client
    view(dashboard, study)
    (key,) = client.keys()
    planted = pickle.dumps(Touches(tmp_path / "touched"))
    for number, entry in enumerate((b"!" + planted, b'"unsigned %s"' % b64encode(planted)), 2):
        client.set(key, entry)
        assert view(dashboard, study) == number
    assert not (tmp_path / "touched").exists()


def test_views_are_still_drawn_when_redis_is_down(redis_server, study, view):
    dashboard = Dashboard(redis_url=redis_server.url)
    redis_server.terminate()
    redis_server.wait()
    assert [view(dashboard, study), view(dashboard, study)] == [1, 2]
