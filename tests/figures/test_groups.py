from itertools import combinations

import numpy as np
import pytest

from analytics.hierarchy.model import Part
from analytics.hierarchy.view import View
from analytics.studies.views import settle
from components.figures.curves import Scale
from components.figures.dendrogram import dendrogram_figure, split_label
from components.figures.groups import groups_figure
from components.figures.style import dashes, group_colours, plain
from tests.cohorts import random_cohort
from tests.studies_on_disk import make_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("figures") / "study", cohort=random_cohort(6000))


def lightness(colour):
    """CIE L*."""
    channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)
    return 116 * (linear @ [0.2126, 0.7152, 0.0722]) ** (1 / 3) - 16


def test_eight_curves_differ_in_greyscale_even_at_nearly_equal_risks():
    for one, other in combinations(group_colours(np.linspace(1, 1.01, 8)), 2):
        assert dashes(one) != dashes(other) or abs(lightness(one) - lightness(other)) >= 10


def test_numbers_at_risk_are_those_of_the_patients_shown(study):
    grouping, cohort = settle(study, View(clusters=8, classes=3)).grouping, study.cohort()
    layout = groups_figure(grouping, part=Part.HELD_OUT)["layout"]
    ticks, texts = layout["xaxis"]["tickvals"], [note["text"] for note in layout["annotations"]]
    assert any(text.startswith(f"{cohort.held_out.sum():,} held-out patients") for text in texts)
    for tick, column in zip(ticks, texts[-len(ticks) :], strict=True):
        followed = grouping.membership()[cohort.held_out & (cohort.outcome.time >= tick)]
        assert column.split("<br>") == [f"{n:,}" for n in np.bincount(followed, minlength=3)]


@pytest.mark.parametrize("scale", Scale)
def test_each_label_is_led_to_a_point_on_its_own_curve(study, scale):
    drawn = groups_figure(settle(study, View(clusters=8)).grouping, scale, Part.HELD_OUT)
    low, high = drawn["layout"]["yaxis"]["range"]
    labels = [note for note in drawn["layout"]["annotations"] if "name" in note]
    assert len(labels) == 8
    for label in labels:
        own = [
            t for t in drawn["data"] if str(t["meta"][1]) == label["name"] and t["line"]["width"]
        ]
        colour = own[0]["line"]["color"]
        leader = next(s for s in drawn["layout"]["shapes"] if s["line"]["color"] == colour)
        start, _, end = (float(corner.split(",")[1]) for corner in leader["path"].split("L"))
        assert end == pytest.approx(label["y"], abs=1e-3)
        heights = np.array([y for trace in own for y in trace["y"]])
        assert np.abs((heights - low) / (high - low) - start).min() < 1e-3


def test_of_many_clusters_a_few_are_labelled_and_the_figure_says_what_it_leaves_out(study):
    cut = settle(study, View(clusters=500, criterion="logrank"))
    notes = groups_figure(cut.grouping, selected=[int(cut.nodes[1])])["layout"]["annotations"]
    labelled = {int(note["name"]) for note in notes if "name" in note}
    assert len(labelled) == 6 and labelled >= {*cut.nodes[[0, 1, -1]].tolist()}
    assert f"of {len(cut.nodes)} curves" in " ".join(n["text"].replace("<br>", " ") for n in notes)


def test_the_dendrogram_labels_the_splits_in_use_and_no_other(study):
    tree = study.hierarchies().rule(None).tree
    opened = next(int(n) for n in tree.splits[3:] if tree.parent[n] in tree.splits[:2])
    cut = settle(study, View(clusters=3, opened=(opened,)))
    labels = dendrogram_figure(cut.grouping)["data"][-2]["text"]
    assert sorted(label.replace("<br>", " ") for label in labels) == sorted(
        plain(split_label(cut, node)) for node in (*tree.splits[:2], opened)
    )
