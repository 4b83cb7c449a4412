"""Cutline installed from its wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.servers import ROOT


def test_the_wheel_serves_its_page_and_assets_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "components/report/report.html" in wheel.namelist()
        assert not any(
            name.startswith(("tests", "docs", "benchmarks")) for name in wheel.namelist()
        )
    script = """
import app
client = app.create_server().test_client()
client.get("/?token=a-secret-for-the-tests")
print(app.__file__, *(client.get(url).status_code for url in ("/", "/assets/cutline.js")))
"""
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    env["CUTLINE_SECRET"] = "a-secret-for-the-tests"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout.split() == [str(tmp_path / "site" / "app.py"), "200", "200"], done.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", ROOT / "app.py", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "dash", "flask", "sklearn", "pyarrow"}
