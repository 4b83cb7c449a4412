import pytest

import analytics
from analytics.errors import UserError
from analytics.hierarchy.view import View
from analytics.studies.names import read_names
from analytics.studies.store import Study
from components.pages.hierarchy.naming import views_menu
from components.server.address import Address, view_parameters
from tests.comparison.two_cohorts import fit_study, patients
from tests.dashboards import Dashboard
from tests.studies.test_releases import unpacked
from tests.studies_on_disk import make_study


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("addresses")
    studies = make_study(folder / "new"), Study.open(unpacked("0.2.0", folder))
    return Dashboard(*studies, home=folder / "home")


@pytest.fixture(autouse=True)
def in_a_request(dashboard):
    with dashboard.server.test_request_context():
        yield


@pytest.mark.parametrize(
    ("query", "classes"),
    [
        ("study=new", "auto"),
        ("study=new&classes=none", None),
        ("study=new&classes=3", 3),
        ("study=study", None),
        ("study=study&classes=3", 3),
    ],
)
def test_only_a_study_that_chose_its_classes_opens_with_them(query, classes):
    assert Address.parse("hierarchy", query).view.classes == classes


@pytest.mark.parametrize(
    "view",
    [
        View(clusters=4),
        View(clusters=9, classes=3, moved=((12, 3), (14, 2)), class_names=("", "a, b & c|d")),
    ],
)
def test_a_view_comes_back_from_its_link_on_any_page(view):
    here = Address.parse("hierarchy", "study=new&classes=5&name5=Old&move=1-1")
    link = Address.parse(*here.href(**view_parameters(view)).split("?")).href("evidence")
    assert Address.parse(*link.split("?")).view == view


@pytest.mark.parametrize("query", ["classes=many", "move=3", "move=3-x"])
def test_a_garbled_link_is_refused(query):
    with pytest.raises(UserError, match="cannot be read"):
        _ = Address.parse("hierarchy", f"study=new&{query}").view


def test_an_examples_updated_risks_are_hidden_from_a_public_server(tmp_path):
    study = fit_study(tmp_path / "examples" / "prediabetes", patients(400, 0), ("hierarchy",))
    with pytest.warns(UserWarning):
        analytics.open_study(study.path).validate(patients(400, 1), update="Ours")
    query = f"study=example-prediabetes&risks={read_names(study).view('Ours').risks}"
    with Dashboard(home=tmp_path).server.test_request_context():
        address = Address.parse("hierarchy", query)
        assert address.cut.update and "Ours" in str(views_menu(address))
    public = Dashboard(home=tmp_path, public=True).server
    with public.test_request_context():
        assert "Ours" not in str(views_menu(address))
        with pytest.raises(UserError, match="not shown here"):
            _ = Address.parse("hierarchy", query).cut
