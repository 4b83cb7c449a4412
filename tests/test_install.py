"""Cutline installed from its wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile

from tests.comparison.two_cohorts import fit_study, patients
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


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", ROOT / "app.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imports_of("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "dash", "flask", "sklearn", "pyarrow"}


def test_scoring_imports_nothing_that_only_a_fit_needs(tmp_path):
    study = fit_study(tmp_path / "study", patients(300, 0), ("hierarchy",), holdout=0.3)
    patients(100, 1).to_csv(tmp_path / "list.csv", index=False)
    imported = imports_of("predict", study.path, tmp_path / "list.csv")
    assert "analytics.apply.scoring" in imported
    fitting = {"analytics.intake.assembly", "analytics.studies.stages", "filelock"}
    assert not imported & {*fitting, "numba", "scipy", "sklearn", "dash"}
