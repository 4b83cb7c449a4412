import numpy as np
import pandas as pd
import pytest

from analytics.apply.scoring import cohort_clusters, score_table
from analytics.errors import UserError
from analytics.intake.reading.table import Table
from tests.clinics import AWKWARD, clinic_frame, fitted, opened


def scored(view, **columns):
    return score_table(view, Table(pd.DataFrame(columns))).frame


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("scoring") / "study", clinic_frame())


@pytest.fixture(scope="module")
def by_size(tmp_path_factory):
    """Its one factor has no clinical role, and runs from 10 to 80."""
    frame = clinic_frame().dropna()
    frame["ALT, IU/L"] = np.interp(frame["fpg"], [4.4, 6.4], [10, 80]).round()
    folder = tmp_path_factory.mktemp("size") / "study"
    return opened(fitted(folder, frame, features=["ALT, IU/L"]), clusters=2)


def test_a_missing_value_is_followed_only_where_min_size_of_the_nodes_patients_lacked_it(study):
    view, cohort = opened(study, clusters=500), study.cohort()
    tree, factors = view.hierarchy.tree, view.stage.candidates.factors
    lineages = [tree.lineage(leaf) for leaf in view.hierarchy.leaf]
    found = score_table(view, Table(clinic_frame())).frame
    followed = stopped = 0
    for row in np.flatnonzero(np.isnan(cohort.values["sbp"] + cohort.values["fpg"])):
        if cohort.held_out[row]:
            continue
        for node in lineages[row][:-1]:
            lacks = np.isnan(cohort.values[factors[tree.factor[node]].name]) & ~cohort.held_out
            if lacks[row] and sum(node in lineages[i] for i in np.flatnonzero(lacks)) < 50:
                assert found["cluster"][row] is pd.NA and found["unknown"][row]
                assert found["predicted_risk"][row] == view.risks[node]
                stopped += 1
                break
            followed += lacks[row]
        else:
            assert found["cluster"][row] == lineages[row][-1]
    assert followed > 10 and stopped > 10


def test_a_stopped_row_has_a_class_just_if_all_that_it_could_reach_share_one(study):
    view, frame = opened(study, clusters=40, classes=3), clinic_frame(300, seed=1).dropna()
    found, *either = (
        score_table(view, Table(frame.assign(**{AWKWARD: x}))).frame for x in (np.nan, -2, 0, 2)
    )
    either = [each["class"] for each in either]
    has_class, stopped = found["class"].notna(), found["cluster"].isna()
    assert (has_class & stopped).any() and not has_class.all()
    assert found["guessed"].tolist() == (~has_class).tolist()
    for classes in either:
        assert classes[has_class].tolist() == found["class"][has_class].tolist()
    risks = {group.id: group.risk for group in view.grouping.groups}
    assert found["predicted_risk"][has_class].tolist() == [risks[c] for c in either[0][has_class]]


def test_classes_need_only_the_columns_that_decide_them(study):
    view = opened(study, clusters=8, classes=1, class_names=("All",))
    found = scored(view, age=[50]).iloc[0]
    assert (found["class"], found["class_name"], found["guessed"]) == (1, "All", False)
    assert found["cluster"] is pd.NA


def test_the_studys_own_patients_are_exported_in_the_classes_that_count_them(study):
    view = opened(study, clusters=20, classes=4)
    counted = cohort_clusters(view).groupby(["class", "predicted_risk"]).size().to_dict()
    classes = view.record()["classes"]
    assert counted == {(c["class"], c["predicted_risk"]): c["patients"] for c in classes}


def test_an_unreadable_cell_stops_its_own_row_and_is_not_taken_for_missing(study):
    view = opened(study, clusters=2)
    result = score_table(view, Table(pd.DataFrame({"fpg": ["5.0", ">9", None, "0.5", "6.5"]})))
    assert result.frame["cluster"].isna().tolist() == [False, True, False, True, False]
    assert result.frame["predicted_risk"][1] == view.risks[0]
    assert '">9"' in result.notes[0] and "rows 2 and 4" in result.notes[0]


def test_values_outside_the_studys_range_are_flagged_and_far_ones_not_placed(by_size):
    found = scored(by_size, **{"ALT, IU/L": [30, 40, 50, 60, 85, 700, 3]})
    assert found["outside"].tolist() == [""] * 4 + ["ALT"] * 3
    assert found["cluster"].isna().tolist() == [False] * 5 + [True] * 2


@pytest.mark.parametrize("scale", [0.1, 10])
def test_four_rows_in_a_unit_ten_times_off_are_refused(by_size, scale):
    with pytest.raises(UserError, match="another unit"):
        scored(by_size, **{"ALT, IU/L": np.array([55, 60, 70, 78]) * scale})


@pytest.mark.parametrize("name", ["alt", "SGPT (U/L)", "Alanine aminotransferase"])
def test_a_test_is_found_under_its_other_names(by_size, name):
    assert scored(by_size, **{name: [75, 20]})["cluster"].tolist() == by_size.nodes.tolist()


@pytest.mark.parametrize("name", ["AST (U/L)", "ALT (mg/dL)"])
def test_another_test_or_unit_is_no_match(by_size, name):
    with pytest.raises(UserError, match="lacks"):
        scored(by_size, **{name: [75, 20]})


@pytest.mark.parametrize(
    ("name", "ids"), [("MRN", [7, 8, 9]), ("Fallnummer", [7, 8, 9]), ("Kürzel", ["a", "b", "a"])]
)
def test_a_list_keeps_its_own_id_column(study, name, ids):
    found = scored(opened(study, clusters=2), age=[50, 60, 70], fpg=[5, 6, 7], **{name: ids})
    assert found["id"].tolist() == [*map(str, ids)] and found["row"].tolist() == [1, 2, 3]


def test_a_path_of_many_levels_is_not_spelt_out_in_every_row(tmp_path):
    frame = clinic_frame().assign(ward=lambda f: [f"Ward number {i % 150}" for i in f.index])
    view = opened(fitted(tmp_path / "study", frame, features=["ward"]), clusters=2)
    assert scored(view, ward=["Ward number 7"])["path"][0].endswith("of 150 levels")
