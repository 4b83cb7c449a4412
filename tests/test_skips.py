import os
import shutil
import subprocess
import sys

import pytest

from tests.servers import ROOT


@pytest.mark.parametrize(("ci", "ending"), [("", "3 skipped"), ("true", "1 failed, 2 errors")])
def test_in_ci_every_kind_of_skip_fails(tmp_path, ci, ending):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent_')")
    (tmp_path / "test_each.py").write_text(
        "import pytest\n"
        "def test_inside(): pytest.skip('no R')\n"
        "@pytest.mark.skipif(True, reason='no Poppler')\n"
        "def test_marked(): pass"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
    env = os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1].startswith(ending)
    assert bool(done.returncode) == bool(ci)
