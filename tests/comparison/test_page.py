import json
import re

import numpy as np
import pytest
from plotly.io.json import to_json_plotly

from analytics.apply import second_cohort as external
from analytics.errors import UserError
from analytics.hierarchy.view import View
from analytics.intake.reading.table import Table
from analytics.studies.spec import make_spec
from analytics.studies.views import settle
from app import create_app
from components.pages.evidence import PAGE
from components.server.address import Address
from components.server.settings import Settings
from tests.comparison.two_cohorts import fit_study, patients

ODD = {
    "too few to split": (patients(14, 0), {}),
    "no hold-out": (patients(500, 0), {"holdout": 0, "comparison": {"bootstraps": 0}}),
    "tiny clusters": (patients(400, 0), {"hierarchy": {"min_size": 1}, "holdout": 0.3}),
    "cross-validated": (patients(300, 0), {}),
    "one time": (patients(500, 0).assign(years=1.0), {"holdout": 0.3}),
    "events at time zero": (
        patients(500, 0).assign(years=lambda f: f.years.round()),
        {"holdout": 0.3},
    ),
    "a wild value": (
        patients(500, 0).assign(x=np.append(np.arange(499.0), 1e12)[::-1]),
        {"holdout": 0.3},
    ),
    "no held-out event": (
        patients(500, 0).assign(held=lambda f: ~f.diabetes & (f.index % 2 == 0)),
        {"validation_column": "held"},
    ),
}


def keep(study, frame, view):
    cut, table = settle(study, view), Table(frame)
    spec = make_spec(external.starting_values(study, table))
    external.keep_cohort(study, "elsewhere", external.read_second_cohort(cut, table, spec, {}))


def drawn(app, **parameters):
    with app.server.test_request_context():
        return json.dumps(json.loads(to_json_plotly(PAGE.layout(Address("evidence", parameters)))))


@pytest.mark.parametrize("case", ODD)
def test_an_odd_study_still_has_a_page_and_downloads(case, tmp_path):
    frame, settings = ODD[case]
    study = fit_study(tmp_path / "odd", frame, **settings)
    keep(study, frame.head(12).assign(age=frame.age + 0.5), View(clusters=1))
    app = create_app(Settings(home=tmp_path / "home", studies=[study.path]))
    for view in (
        {},
        {"clusters": "1"},
        {"clusters": "999", "criterion": "martingale", "classes": "none"},
    ):
        for on in ("", "second"):
            page = drawn(app, study="odd", on=on, **view)
            assert "Beside other models" in page
            assert not re.findall(r".{0,40}\b(?:nan|inf|None(?! of))\b.{0,20}", page)
        with app.server.test_request_context():
            address = Address("evidence", {"study": "odd", **view})
            tables = {name: table(address) for name, table in PAGE.tables.items()}
        assert tables["calibration"].patients.sum() == study.cohort().judged.sum()


def test_a_cut_that_needs_a_column_which_the_second_cohort_lacks_is_refused(tmp_path):
    study = fit_study(tmp_path / "first", patients(1500, 0))
    keep(study, patients(300, 1).drop(columns="age"), View(clusters=1))
    app = create_app(Settings(home=tmp_path / "home", studies=[study.path]))
    refused = drawn(app, study="first", on="second", clusters="99")
    most = re.search(r"need .*Age.* cut at (\d+) clusters or fewer", refused)[1]
    assert "Beside other models" in drawn(app, study="first", on="second", clusters=most)
    assert "cannot be tested" in drawn(app, study="first", on="second", clusters=f"{int(most) + 1}")


def test_a_second_cohort_kept_with_an_example_is_hidden_from_a_public_server(tmp_path):
    home = tmp_path / "home"
    stages = ("hierarchy", "kmeans", "comparison")
    keep(
        fit_study(home / "examples" / "prediabetes", patients(300, 0), stages),
        patients(300, 1),
        View(),
    )
    where = {"study": "example-prediabetes", "on": "second"}
    assert "elsewhere" in drawn(create_app(Settings(home=home)), **where).split("About ")[1]
    public = create_app(Settings(home=home, public=True))
    assert "have not been tested" in drawn(public, **where)
    with public.server.test_request_context(), pytest.raises(UserError):
        PAGE.tables["external-calibration"](Address("evidence", where))


def test_the_studys_own_patients_are_refused_as_a_second_cohort(tmp_path):
    frame = patients(300, 0)
    study = fit_study(tmp_path / "first", frame, ("hierarchy",))
    with pytest.raises(UserError, match="must be other people"):
        keep(study, frame.sort_values("age"), View())
    keep(study, patients(300, 1), View())
    assert len(external.kept_keys(study)) == 1
