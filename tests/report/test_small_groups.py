"""No group of fewer than 11 patients is described, or can be had by subtraction."""

import re
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.disclosure.flow import exact_flow
from analytics.errors import UserError
from analytics.intake.decisions import FlowStep
from components.report import render_report
from tests.clinics import Report, clinic_frame, fitted, number, opened


def report(study, **view):
    return Report(render_report(opened(study, **view)).decode())


@pytest.fixture(scope="module")
def fine(tmp_path_factory):
    """It has clusters of three patients."""
    folder = tmp_path_factory.mktemp("fine") / "study"
    return fitted(folder, clinic_frame(1500), hierarchy={"min_size": 3, "criterion": "logrank"})


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return fitted(
        tmp_path_factory.mktemp("usual") / "study",
        clinic_frame(1500),
        hierarchy={"criterion": "logrank", "min_size": 50},
    )


def members(study, node, **view):
    hierarchy = opened(study, **view).hierarchy
    return np.array([node in hierarchy.tree.lineage(leaf) for leaf in hierarchy.leaf])


def test_a_small_cluster_is_merged_back_and_the_rest_add_up(fine):
    cut = opened(fine, clusters=80)
    assert np.bincount(cut.membership()).min() < 11
    found = report(fine, clusters=80)
    sizes = {int(row[0]): number(row[2]) for row in found.rows("Risk within")}
    assert len(sizes) > 3 and sum(sizes.values()) == 1500
    for node, size in sizes.items():
        inside = members(fine, node)
        assert size == inside.sum() and (inside & ~fine.cohort().held_out).sum() >= 11
    assert "too small to describe" in found.text


def test_the_dendrogram_has_no_small_node_and_no_sibling_of_one(fine):
    tree = opened(fine).hierarchy.tree

    def branches(node):
        child = tree.child[node]
        if child < 0 or tree.patients[child : child + 2].min() < 11:
            return 0
        return 2 + branches(child) + branches(child + 1)

    figure = report(fine, clusters=2).figures["The hierarchy"]
    assert "SSR" in figure["layout"]["yaxis"]["title"]["text"]
    drawn = sum(shape.get("path", "").count("M") for shape in figure["layout"]["shapes"])
    assert 2 < drawn == branches(0) < len(tree.parent) - 1


def test_a_small_held_out_part_cannot_be_had_from_the_total_or_from_ssr(tmp_path):
    frame = clinic_frame(1500).fillna({"fpg": 5.0})
    frame["part"] = frame.index % 3 == 0
    small = (frame["fpg"] >= 5.8) & (frame["smoker"] == "Yes")
    frame["part"] &= ~small | ((small & frame["part"]).cumsum() <= 4)
    high = {"name": "High", "column": "fpg", "operator": ">=", "value": 5.8}
    spec = {"validation_column": "part", "factors": [high], "features": ["High", "smoker"]}
    found = report(fitted(tmp_path / "study", frame, **spec), clusters=4, criterion="logrank")
    rows = found.rows("Risk within")
    shown = [number(row[5]) for row in rows]
    assert rows[0][5:8] == ["–"] * 3 and shown.count(None) == 2
    assert f"{frame['part'].sum()} held out" in found.source
    assert frame["part"].sum() - sum(filter(None, shown)) >= 11
    assert "SSR" not in found.text and "The hierarchy" not in found.figures


def test_curves_risks_and_numbers_at_risk_end_at_eleven_patients(usual):
    found, cohort = report(usual, clusters=10, horizon=9), usual.cohort()
    followed = {
        f"Cluster {row[0]}": cohort.outcome.time[members(usual, int(row[0]))]
        for row in found.rows("Risk within")
    }
    ends = {}
    for figure in (found.figures["Risk over time"], found.figures["LOGLOGS plot"]):
        for trace in figure["data"]:
            if "name" in trace and trace["x"]:
                ends[trace["name"]] = max(ends.get(trace["name"], 0), *trace["x"])
    for name, times in followed.items():
        assert (times >= ends[name] - 1e-4).sum() >= 11 > (times >= ends[name] + 1 / 6 + 1e-4).sum()
    left = [(times >= ends["All patients"] - 1e-4).sum() for times in followed.values()]
    assert not 0 < sum(count for count in left if count < 11) < 11
    layout = found.figures["Risk over time"]["layout"]
    years = layout["xaxis"]["tickvals"]
    tags, *columns = (
        unescape(n["text"]).split("<br>") for n in layout["annotations"][-len(years) - 1 :]
    )
    assert "<11" in columns[-1]
    for tag, *shown in zip(tags, *columns, strict=True):
        times = followed[f"Cluster {re.search('<b>(.*)</b>', tag)[1]}"]
        true = [(times >= year).sum() for year in years]
        assert shown == [f"{n:,}" if n >= 11 else "<11" for n in true]
    hidden = [row[4] == "–" for row in found.rows("Risk within")]
    assert any(hidden) and hidden == [(times >= 9).sum() < 11 for times in followed.values()]
    assert hidden == [row[2] == "–" for row in found.rows("Hazards")]


@given(st.lists(st.integers(0, 30), max_size=6))
def test_no_small_exclusion_is_shown_or_left_over(removed):
    steps = [FlowStep("File", 0, 500 + sum(removed))]
    steps += [FlowStep(f"Rule {i}", n, 0) for i, n in enumerate(removed)]
    flow = exact_flow(steps)
    shown = [each.patients for each in flow.exclusions if each.patients]
    assert all(count >= 11 for count in shown)
    assert (flow.in_file is None) == (0 < sum(removed) < 11)
    assert flow.in_file is None or flow.in_file - sum(shown) == 500
    assert sum(len(each.reasons) for each in flow.exclusions) == len(removed)


@pytest.mark.parametrize("disclosure", [False, True])
def test_a_few_left_out_and_rare_levels_stay_unknown(tmp_path, disclosure):
    frame = clinic_frame(1503)
    frame.loc[:2, "years"] = None
    frame.loc[3:8, ["region", "diabetes"]] = "Tiny island", 1
    frame["renal"] = frame.index.isin(range(10, 14)).astype(int)
    frame["insured"] = 1 - frame.index.isin(range(20, 23)).astype(int)
    frame.loc[30:36, "age"] = None
    spec = {"features": ["region", "renal", "insured", "age"], "holdout": 0}
    view = opened(fitted(tmp_path / "study", frame, **spec), clusters=4)
    found = Report(render_report(view, disclosure=disclosure).decode())
    assert "Tiny" not in found.source and "some rare levels" in found.text
    assert "1,503" not in found.source
    assert re.search("&lt;1[15] left out: Missing time", str(found.figures["Flow of patients"]))
    rows = {row[0]: row[1:] for row in found.rows("Patients at baseline")}
    assert set(rows["Renal disease"][:-1]) == set(rows["Insured"][:-1]) == {"–"}
    (pooled,) = (cells for name, cells in rows.items() if name.endswith("other or missing"))
    assert number(pooled[0].split()[0]) > 300
    assert disclosure or rows["Age (years)"][-1] == "–"


def test_a_few_held_out_patients_leave_nothing_of_the_training_part_to_subtract(tmp_path):
    found = report(
        fitted(tmp_path / "study", clinic_frame(24), holdout=0.3), criterion="martingale"
    )
    assert found.rows("Risk within")[0][4:7] == ["–"] * 3
    text = found.text.partition("Reporting checklist")[0] + str(found.figures)
    assert not re.search(r"Predicted risk|concordance is|17 for| 17 |7 held", text)
    assert "SSR (training)" not in found.text


def test_a_cohort_that_is_itself_too_small_is_refused(tmp_path):
    study = fitted(
        tmp_path / "study",
        clinic_frame(10).assign(diabetes=[1, 0] * 5),
        holdout=0,
        features=["age"],
    )
    with pytest.raises(UserError, match="at least 11"):
        report(study)
