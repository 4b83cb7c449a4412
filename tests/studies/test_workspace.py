import os
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

from analytics.errors import UserError
from analytics.studies.uploads import LIFETIME, Upload, sweep
from analytics.studies.workspace import Workspace, default_home


@pytest.fixture
def workspace():
    return Workspace.open(default_home())


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps a user's folder private itself")
def test_the_workspace_is_readable_by_its_owner_alone(tmp_path):
    (tmp_path / "open").mkdir(mode=0o755)
    workspace = Workspace.open(tmp_path / "open")
    workspace.secret()
    upload = Upload.receive(workspace, BytesIO(b"a,b\n1,2\n"), "a.csv")
    for path in (workspace.path, workspace.path / "secret", upload.path, upload.path.parent):
        assert path.stat().st_mode & 0o077 == 0


def test_workers_that_start_together_agree_on_the_secret(workspace):
    with ThreadPoolExecutor(8) as pool:
        secrets = set(pool.map(lambda _: workspace.secret(), range(8)))
    assert len(secrets) == 1 and len(secrets.pop()) >= 32


def test_a_workspace_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="CUTLINE_HOME"):
        Workspace.open(tmp_path / "file" / "home")


def test_an_upload_expires_unless_it_is_used(workspace):
    old, used = (Upload.receive(workspace, BytesIO(b"a,b\n1,2\n"), "a.csv") for _ in range(2))
    own_folder = workspace.folder("uploads") / "not-cutlines"
    own_folder.mkdir()
    for path in (old.path, used.path, own_folder):
        os.utime(path, (0, path.stat().st_mtime - LIFETIME - 1))
    Upload.find(workspace, used.token)
    sweep(workspace)
    assert used.table().columns == ["a", "b"] and own_folder.exists()
    assert not old.path.exists()
    with pytest.raises(UserError, match="Upload it again"):
        Upload.find(workspace, old.token)


def test_a_broken_off_upload_leaves_nothing(workspace):
    class BrokenOff(BytesIO):
        def read(self, size):
            if self.tell():
                raise ConnectionError
            return super().read(4)

    with pytest.raises(ConnectionError):
        Upload.receive(workspace, BrokenOff(b"name\nSmith\n"), "a.csv")
    assert not list(workspace.scratch().parent.iterdir())


@pytest.mark.parametrize("key", ["", "..", "../studies", "a/b", None])
def test_a_key_cannot_name_another_folder(workspace, key):
    with pytest.raises(UserError):
        Upload.find(workspace, key)
    assert workspace.study(key or ".") is None
