"""The Python interface, against the commands."""

import gc
import io
import json
import re
import stat
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import analytics
from analytics.intake.formats.parquet import write_parquet
from analytics.intake.reading.table import Table
from analytics.keywords import for_keywords
from analytics.studies.store import Study
from tests.clinics import clinic_frame
from tests.servers import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"time": "years", "event": "diabetes", "only": "hierarchy", "holdout": 0.3}


@pytest.fixture(scope="module")
def page():
    """The names that the code of docs/python.md leaves behind."""
    names, text = {}, (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), names)
    return names


def test_the_docs_page_finds_what_it_planted(page):
    assert "FPG" in page["study"].classes()["rule"][0]
    assert page["search"].best_params_ == {"clusters": 8}


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("clusters", {"clusters": 8, "horizon": 1000, "criterion": "logrank", "close": 1}),
        ("predict", {"classes": 3}),
        ("compare", {"classes": "auto"}),
        ("kmeans", {"k": 3}),
        ("validate", {"clusters": 4, "time": "days", "event": "diabetes"}),
    ],
)
def test_a_method_gives_what_its_command_prints(cutline, page, tmp_path, command, options):
    study, data = page["study"], [page["second"]] * (command in ("predict", "validate"))
    page["second"].to_csv(tmp_path / "second.csv", index=False)
    flags = [part for key, value in options.items() for part in (f"--{key}", value)]
    line = (command, study.path, *[tmp_path / "second.csv"] * len(data), *flags, "--format")
    frame = getattr(study, command)(*data, **options)
    texts = cutline(*line, "csv").out, frame.to_csv(index=False)
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(t)) for t in texts), check_exact=True)
    if command != "predict":
        printed, attrs = cutline(*line, "json").json, json.loads(json.dumps(frame.attrs))
        assert len(attrs) > 5 and attrs == {key: printed[key] for key in attrs}


def test_predictions_line_up_with_the_frame_and_leave_it_alone(page):
    frame = page["second"].sample(20, random_state=1)
    before, found = frame.copy(), page["study"].predict(frame, clusters=2)
    assert frame.equals(before)
    risks = frame.assign(risk=found["predicted_risk"]).sort_values("fpg")["risk"]
    assert risks.is_monotonic_increasing and risks.nunique() == 2


def test_assigned_clusters_line_up_with_the_frame(page):
    frame = page["second"].reset_index(drop=True)
    shuffled = frame.sample(frac=1, random_state=1)
    plain, mixed = (page["study"].kmeans(3, assign=each)["cluster"] for each in (frame, shuffled))
    assert shuffled.assign(cluster=mixed)["cluster"].sort_index().equals(plain)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    clinic_frame(300).to_csv("data.csv", index=False)
    (tmp_path / "spec.toml").write_text("seed = 7")
    analytics.fit("~/data.csv", **QUICK, spec="~/spec.toml", out="~/study")
    assert not (tmp_path / "~").exists() and Study.open(tmp_path / "study").spec.seed == 7
    assert analytics.open_study("~/study").path == tmp_path / "study"


@pytest.mark.parametrize("plot", ["plot_curves", "plot_dendrogram"])
def test_a_figure_shows_inline_labelled_simulated_and_offers_no_upload(page, monkeypatch, plot):
    monkeypatch.setattr("plotly.io.renderers.default", "plotly_mimetype")
    (shown,) = page[plot](page["study"], classes=3)._repr_mimebundle_().values()
    assert shown["data"] and "simulated" in shown["layout"]["title"]["text"]
    assert shown["config"]["showSendToCloud"] is False


def test_keywords_fit_the_study_that_flags_do(cutline, tmp_path):
    frame = clinic_frame(700)
    frame.to_csv(tmp_path / "data.csv", index=False)
    flags = ["--time", "years", "--event", "diabetes", "--only", "hierarchy", "--holdout", 0.3]
    flags += ["--where", "age>=30", "--min-size", 30, "--features", "fpg,smoker,age"]
    done = cutline(
        "fit", tmp_path / "data.csv", "--out", tmp_path / "a", *flags, "--missing", "age=84"
    )
    own = {"where": "age>=30", "min_size": np.int64(30), "missing": {"age": [84]}}
    study = analytics.fit(frame, **QUICK, **own, features=pd.Index(["fpg", "smoker", "age"]))
    assert study.clusters().equals(analytics.open_study(tmp_path / "a").clusters())
    assert study.clusters(clusters=1)["patients"][0] == frame["age"].between(30, 83).sum()
    assert f"{len(study.classes())} classes by the risk of diabetes" in done.err


def test_a_study_without_out_is_private_and_goes_with_its_object(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    with pytest.raises(analytics.UserError) as kept:
        analytics.fit(clinic_frame(300), time="yeras", event="diabetes")
    assert kept.traceback and not list(temporary.iterdir())
    study = analytics.fit(clinic_frame(300), **QUICK)
    assert stat.S_IMODE(study.path.parent.stat().st_mode) == 0o700
    assert study.path.is_relative_to(temporary)
    del study
    gc.collect()
    assert not list(temporary.iterdir())


def test_a_refit_keeps_the_title_and_sets_aside_only_its_own_copy_of_the_table(tmp_path):
    frame, out = clinic_frame(300), tmp_path / "study"
    analytics.fit(frame, **QUICK, out=out, name="Ward 7")
    write_parquet(out / "table.parquet", Table(frame))
    with pytest.warns(UserWarning, match="the copy of its table"):
        analytics.fit(frame, **QUICK, out=out)
    assert not (out / "table.parquet").exists() and list(out.glob("earlier/*/table.parquet"))
    frame.to_parquet(out / "table.parquet")
    analytics.fit(out / "table.parquet", **QUICK, out=out)
    assert (out / "table.parquet").exists() and Study.open(out).name == "Ward 7"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, f: analytics.fit(f), "time= and event="),
        (
            lambda s, f: analytics.fit(f.assign(e=f.diabetes + 1), time="days", event="e"),
            "event_value=",
        ),
        (lambda s, f: analytics.fit(f, min_sise=3), 'Did you mean "min_size"'),
        (lambda s, f: analytics.fit(f.to_numpy(), time="a", event="b"), "not a ndarray"),
        (lambda s, f: analytics.open_study("nowhere"), "analytics.fit"),
        (lambda s, f: s.clusters(cut=3, best=True), "only one of cut=, clusters="),
        (lambda s, f: s.clusters(clusters=2.5), "clusters= takes a valid integer"),
        (lambda s, f: s.predict(f, cluster=2), 'Did you mean "clusters"'),
        (lambda s, f: s.kmeans(centres=f), "go with assign="),
    ],
)
def test_a_mistake_is_worded_for_keywords(page, call, message):
    with pytest.raises(analytics.UserError, match=message) as raised:
        call(page["study"], page["frame"])
    assert "--" not in str(raised.value)


def test_flags_become_keywords_with_their_values_and_a_users_text_stays():
    said = 'Column "a --b": use --time "x" --time "y", --stray limit, or --id "" with --day-first.'
    expected = 'Column "a --b": use time=["x", "y"], stray="limit", or id="" with day_first=.'
    assert for_keywords(said) == expected


def test_importing_analytics_loads_no_library():
    code = "import analytics, sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "analytics" in loaded and not {"numpy", "pandas", "sklearn", "dash"} & set(loaded)
