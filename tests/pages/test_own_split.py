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
    panel = dashboard.call(own_split.draw, search, "/hierarchy")
    assert "(current)" in panel.text and "Take" not in panel.text
    form = (1, 1, "weight", "", False, "Next", search)
    saving = dashboard.call(own_split.split, *form, id={"take-split": "weight"})
    for reply in (saving, dashboard.call(own_split.undo, 1, search)):
        assert "read-only" in reply.message
    assert [each.name for each in study.own_hierarchies()] == ["Mine"]
