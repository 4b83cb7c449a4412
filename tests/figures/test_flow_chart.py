import operator
import re
from dataclasses import replace

import numpy as np
import pytest

from analytics.hierarchy.grouping import groups_of
from analytics.hierarchy.prediction import learned_ways, reach
from analytics.hierarchy.settings import HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from components.figures.flow_chart import flow_boxes, flow_chart
from tests.cohorts import random_cohort

SIGNS = {"<": operator.lt, "≥": operator.ge}


@pytest.fixture(scope="module")
def cohort():
    return random_cohort(3000)


@pytest.fixture(scope="module")
def stage(cohort):
    return fit_hierarchy(cohort, HierarchySettings())


def fits(text, patient):
    """As a person reads the words on an arrow."""
    name = re.match(r"\w+", text)[0].lower()
    value = patient[name]
    if np.isnan(value):
        return "missing" in text or "not measured" in text
    if found := re.search(r"([<≥]) ([\d.]+)", text):
        return SIGNS[found[1]](value, float(found[2]))
    if name == "glucose":
        return "not" not in text
    words = re.findall(r"\w+", text.partition(":")[2])
    return ("ABCD" if name == "site" else ("no", "yes"))[int(value)] in words


@pytest.mark.parametrize("classes", [None, 3])
def test_following_the_arrows_by_hand_gives_the_predicted_group(cohort, stage, classes):
    grouping = groups_of(stage.settle(View("logrank", 28, classes=classes)))
    boxes, new = flow_boxes(grouping, cohort), random_cohort(600, seed=5).values
    new["age"][::15] = np.nan
    predicted = reach(grouping.cut, learned_ways(grouping.cut, cohort), new, 600, {})
    for row, node in enumerate(predicted):
        box, patient = boxes[0], {name: column[row] for name, column in new.items()}
        while on := [b for b in boxes if b.parent == box.node and fits(b.condition.text, patient)]:
            (box,) = on
        if grouping.of_node[node] < 0:
            assert (box.node, box.colour, box.risk) == (node, None, grouping.cut.risks[node])
        else:
            group = grouping.groups[grouping.of_node[node]]
            assert (box.title.split()[1], box.risk) == (group.tag, group.risk)
    assert 40 <= (grouping.of_node[predicted] < 0).sum() < 300


def test_a_box_counts_its_patients_and_a_branch_in_one_class_is_one_box(cohort, stage):
    grouping = groups_of(stage.settle(View(clusters=28, classes=2)))
    hierarchy, boxes = grouping.cut.hierarchy, flow_boxes(grouping, cohort)
    for box in boxes:
        own = np.array([box.node in hierarchy.tree.lineage(leaf) for leaf in hierarchy.leaf])
        assert (box.patients, box.events) == (own.sum(), cohort.outcome.event[own].sum())
        assert bool(box.colour) == (len(set(grouping.membership()[own])) == 1)
        assert bool(box.colour) == all(other.parent != box.node for other in boxes)


@pytest.mark.parametrize("rule", ["guided", "martingale"])
@pytest.mark.parametrize("clusters", [1, 30])
def test_boxes_stay_apart_and_within_the_width(cohort, stage, rule, clusters):
    boxes = flow_boxes(groups_of(stage.settle(View(rule, clusters))), cohort)
    layout = flow_chart(boxes, width=700)["layout"]
    drawn = [note for note in layout["annotations"] if "name" in note]
    x, y, width, height = (np.array([n[k] for n in drawn]) for k in ("x", "y", "width", "height"))
    meet = (abs(x - x[:, None]) < (width + width[:, None]) / 2) & (abs(y - y[:, None]) < height)
    assert meet.sum() == len(boxes)
    assert (x > width / 2).all() and (x + width / 2 < 700).all()
    assert layout["width"] == 700 and (y + height).max() < layout["height"]


def test_names_stay_text_and_a_withheld_number_is_left_out(cohort, stage):
    (box,) = flow_boxes(groups_of(stage.settle(View(clusters=1)), {0: "<a>"}), cohort)
    (note,) = flow_chart([replace(box, events=None, risk=None)])["layout"]["annotations"]
    assert re.sub("<.*?>", " ", note["text"]).split() == ["&lt;a&gt;", "3,000", "patients"]
