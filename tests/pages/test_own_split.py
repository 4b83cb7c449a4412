import pytest

from analytics.hierarchy.choices import Choices
from analytics.studies.own_splits import save_split
from components.pages.hierarchy import own_split
from tests.clinics import clinic_frame, fitted, opened
from tests.dashboards import Dashboard


def test_a_read_only_server_shows_splits_but_neither_saves_nor_undoes_one(tmp_path):
    study = fitted(tmp_path / "clinic", clinic_frame(800))
    choices = Choices(opened(study), study.cohort(), 0)
    save_split(study, choices, choices.on("age"), "Mine")
    dashboard, search = Dashboard(study, read_only=True), "?study=clinic&criterion=Mine&split=0"
    panel = dashboard.call(own_split.draw, f"hierarchy{search}")
    assert "(current)" in panel.text and "Take" not in panel.text
    form = (1, 1, "weight", "", False, "Next", search)
    saving = dashboard.call(own_split.split, *form, id={"take-split": "weight"})
    for reply in (saving, dashboard.call(own_split.undo, 1, search)):
        assert "read-only" in reply.message
    assert [each.name for each in study.own_hierarchies()] == ["Mine"]


def test_other_pages_follow_the_units_and_a_split_of_ones_own(tmp_path):
    frame = clinic_frame(800)
    study = fitted(
        tmp_path / "clinic",
        frame,
        ("hierarchy", "comparison"),
        comparison={"bootstraps": 2},
        holdout=None,
    )
    choices = Choices(opened(study), study.cohort(), 0)
    save_split(study, choices, choices.on("weight", 77.77), "Mine")
    dashboard, search = Dashboard(study), "?study=clinic&criterion=Mine&units=lb"
    median = frame["weight"].median() / 0.45359237
    assert f"Weight (lb) {median:.0f} (" in dashboard.page(f"cohort{search}").text
    evidence = dashboard.page(f"evidence{search}&clusters=2&classes=none").text
    assert "Exploratory" in evidence and "Suggested" not in evidence and "≥ 171.5 lb" in evidence
    found = opened(study, criterion="Mine", clusters=2, units=("lb",))
    judged = found.grouping.judged_on, opened(study).grouping.judged_on
    assert judged == ("apparent", "cross-validated")
    traits = found.hierarchy.profiles.traits(found.hierarchy.tree, 2)
    heavy = frame["weight"][frame["weight"] >= 77.77].mean() / 0.45359237
    first = traits[0].shown(found.stage.candidates)
    assert (first.label, first.cluster) == ("Weight (lb)", pytest.approx(heavy))
