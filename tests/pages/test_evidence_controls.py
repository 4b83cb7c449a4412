import json

import pytest

from analytics.apply.second_cohort import kept_keys
from analytics.hierarchy.view import View
from analytics.studies.views import settle
from components.pages.evidence import external
from components.server.address import Address
from tests.comparison.test_page import keep
from tests.comparison.two_cohorts import fit_study, patients
from tests.dashboards import Dashboard


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fit_study(tmp_path_factory.mktemp("controls") / "first", patients(1500, 0))


def button(page, label):
    return next(each for each in page.find("Button") if str(each["children"]).startswith(label))


def test_the_suggested_cut_leaves_behind_a_move_between_classes(study):
    lower = settle(study, View(clusters=99, classes=2)).grouping.groups[1]
    view = {"clusters": "99", "classes": "2", "move": f"{max(lower.nodes)}-2"}
    address, dashboard = Address("evidence", {"study": "first", **view}), Dashboard(study)
    changes = json.loads(button(dashboard.page(address.href()), "Suggested")["data-go"])
    after = dashboard.page(address.href(**changes))
    assert button(after, "Suggested")["aria-pressed"] == "true"


def test_a_double_click_removes_one_cohort(study):
    keep(study, patients(300, 1), View())
    older = kept_keys(study)
    keep(study, patients(300, 2), View())
    dashboard, address = Dashboard(study), "evidence?study=first&on=second"
    key = button(dashboard.page(address), "Remove this cohort")["value"]
    for clicks in (1, 2):
        assert not dashboard.call(external.remove, clicks, key, address).message
    assert kept_keys(study) == older
