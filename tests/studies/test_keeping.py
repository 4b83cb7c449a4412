"""Refitting over a study."""

import numpy as np
import pandas as pd
import pytest

from analytics.apply.second_cohort import keep_cohort, kept_keys, read_second_cohort
from analytics.errors import UserError
from analytics.hierarchy.view import View
from analytics.intake.formats import Table
from analytics.studies.fitting import fit_study
from analytics.studies.names import name_cluster, read_names, save_view
from analytics.studies.spec import make_spec
from analytics.studies.stages import run_stages
from analytics.studies.store import Study
from analytics.studies.views import settle
from tests.comparison import two_cohorts


def patients(seed=0, smokers=0.3, size=1200):
    """Smokers fare far worse, so they part first. Then the larger group is split first."""
    random = np.random.default_rng(seed)
    smoker, treated = (random.random((2, size)) < [[smokers], [0.5]]).astype(int)
    time = random.exponential(np.exp(0.5 - 3.0 * smoker - treated))
    days = (1e5 * np.minimum(time, 3)).round() + 1
    return pd.DataFrame({"smoker": smoker, "treated": treated, "days": days, "event": time < 3})


@pytest.fixture
def fit(tmp_path):
    def call(frame=None, **keys):
        call.notes = []
        spec = {"time": "days", "event": "event", "hierarchy": {"criterion": "logrank"}} | keys
        data, out = patients() if frame is None else frame, tmp_path / "study"
        return fit_study(data, out, make_spec(spec), only="hierarchy", note=call.notes.append)

    return call


def copies(study):
    return sorted(study.path.glob("earlier/*"))


def members(study, view):
    """For each cluster's id, the values of the two factors that it holds."""
    cut, values = settle(study, view), study.cohort().values
    cells = values["smoker"] + 2 * values["treated"]
    return {int(n): frozenset(cells[cut.membership() == i]) for i, n in enumerate(cut.nodes)}


def test_the_same_fit_again_keeps_everything_and_copies_nothing(fit):
    study = fit()
    save_view(study, "Two", View(clusters=2, horizon=500.0))
    name_cluster(study, "logrank", 2, "Second")
    names = read_names(study)
    for result in ("kmeans", "ward", "comparison", "external-0123abcd"):
        study.write(result, {"values": np.arange(3)})
    files = {file.name for file in study.path.iterdir()}
    study = fit()
    assert {file.name for file in study.path.iterdir()} == files
    assert (read_names(study), fit.notes) == (names, [])


def test_names_and_views_follow_their_conditions_to_new_ids(fit):
    study, leaves = fit(), View(clusters=4)
    before, three = members(study, leaves), members(study, View(clusters=3))
    for node in before:
        name_cluster(study, "logrank", node, f"Was {node}")
    save_view(study, "Three", View(clusters=3))
    study = fit(patients(smokers=0.7))
    after, names = members(study, leaves), read_names(study)
    assert after != before
    assert {name: after[node] for node, name in names.clusters["logrank"].items()} == {
        f"Was {node}": cells for node, cells in before.items()
    }
    assert set(members(study, names.view("Three")).values()) == set(three.values())
    assert copies(study) == []


def test_a_cluster_moved_by_hand_stays_in_its_class(fit):
    def classes(study):
        view = read_names(study).view("Edited")
        cells, groups = members(study, view), settle(study, view).grouping.groups
        return [{cells[node] for node in group.nodes} for group in groups]

    study = fit()
    ids = {min(cells): node for node, cells in members(study, View(clusters=4)).items()}
    save_view(study, "Edited", View(clusters=4, classes=2, moved=((ids[2], 2), (ids[1], 2))))
    save_view(study, "Named", View(clusters=4, classes=4, class_names=("a", "b", "c", "d")))
    before = classes(study)
    study = fit(patients(smokers=0.7))
    assert members(study, View(clusters=4))[ids[2]] != {2}
    assert classes(study) == before
    assert "Named" in read_names(study).views
    study = fit(patients(smokers=0.7).assign(treated=lambda f: 1 - f.treated))
    assert read_names(study).views == {} and '"Named"' in fit.notes[0]


def test_what_no_longer_applies_is_in_a_copy_that_opens(fit):
    study = fit()
    save_view(study, "Four", View(clusters=4))
    name_cluster(study, "logrank", 1, "Kept")
    name_cluster(study, "logrank", 3, "Gone")
    study.write("novel", {"values": np.arange(3)})
    names = read_names(study)
    study = fit(exclude="treated")
    assert (read_names(study).views, read_names(study).clusters) == ({}, {"logrank": {1: "Kept"}})
    (copy,), (note,) = copies(study), fit.notes
    assert all(part in note for part in ('"Four"', '"Gone"', '"novel"', str(copy)))
    assert "Kept" not in note and not study.has("novel")
    earlier = Study.open(copy)
    assert read_names(earlier) == names and earlier.has("novel")
    assert len(settle(earlier, names.view("Four")).nodes) == 4
    assert copies(fit(seed=5, exclude="treated")) == [copy]


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"hierarchy": {"criterion": "logrank", "min_size": 60}}, {"kmeans", "ward"}),
        ({"kmeans": {"bootstraps": 20}}, {"comparison"}),
        ({"comparison": {"bootstraps": 3}}, {"kmeans", "ward"}),
        ({"horizon": 900}, set()),
        ({"frame": patients().assign(days=lambda f: f.days + (f.index == 7))}, set()),
    ],
)
def test_another_stage_stays_only_while_its_inputs_are_the_same(fit, change, kept):
    study, others = fit(), {"kmeans", "ward", "comparison"}
    for result in others:
        study.write(result, {"values": np.arange(3)})
    study = fit(**change)
    assert set(filter(study.has, others)) == kept
    assert all(map(Study.open(copies(study)[0]).has, others))


def test_a_damaged_stage_is_not_carried_over(fit):
    study = fit()
    study.write("kmeans", {"values": np.arange(3)})
    (study.path / "kmeans.json").write_bytes(bytes(80))
    assert not fit().has("kmeans") and "k-means" in fit.notes[0]


def test_a_refit_repairs_a_manifest_and_keeps_the_names(fit):
    study = fit()
    name_cluster(study, "logrank", 1, "Kept")
    (study.path / "manifest.json").write_bytes(bytes(900))
    assert read_names(Study.open(fit().path)).clusters == {"logrank": {1: "Kept"}}


def test_a_second_cohort_stays_until_its_patients_could_be_among_the_studys(fit):
    study, other = fit(), patients(seed=1, size=300)
    second = read_second_cohort(settle(study, View()), Table(other), study.spec, {})
    key = keep_cohort(study, "Other", second)
    assert kept_keys(fit(patients().head(1000), seed=2)) == [key]
    assert kept_keys(fit(pd.concat([patients().head(1000), other], ignore_index=True))) == []
    assert kept_keys(Study.open(copies(study)[0])) == [key]


def test_a_stage_of_the_earlier_patients_is_not_stored_in_a_study_fitted_meanwhile(fit):
    study, refitted = fit(), []

    def refit_once(doing, done):
        if not refitted:
            refitted.append(fit(patients(size=900)))

    with pytest.raises(UserError, match="fitted again meanwhile"):
        run_stages(study, ["hierarchy"], refit_once)
    assert study.hierarchies().patients == len(study.cohort()) == 900


def test_a_new_studys_later_stages_are_not_stored_once_it_is_fitted_again(tmp_path):
    out, spec, refitted = tmp_path / "new", {"time": "years", "event": "diabetes"}, []

    def refit_once(doing, done):
        if Study(out).has("hierarchy") and not refitted:
            refitted.append(
                fit_study(two_cohorts.patients(900, 1), out, spec, only="hierarchy", note=str)
            )

    with pytest.raises(UserError, match="fitted again meanwhile"):
        fit_study(two_cohorts.patients(1500, 0), out, spec, progress=refit_once)
    assert len(Study(out).cohort()) == 900
    assert not Study(out).has("comparison") and not Study(out).has("kmeans")
