from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_equal

from analytics.errors import UserError
from analytics.hierarchy.classes import merge_into_classes
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import classes_of
from analytics.hierarchy.paths import rule_text
from analytics.hierarchy.settings import Criterion, HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from tests.cohorts import make_cohort, random_cohort


@pytest.fixture(scope="module")
def cohort():
    return random_cohort(4000)


@pytest.fixture(scope="module")
def stage(cohort):
    return fit_hierarchy(cohort, HierarchySettings())


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("classes", [2, 4])
def test_the_classes_are_the_best_of_every_way_to_cut_the_sorted_clusters(seed, classes):
    rng = np.random.default_rng(seed)
    hazard, patients = rng.lognormal(0, 0.8, 11), rng.integers(5, 300, 11)

    def expected_concordance(rank):
        """Over every pair of clusters: one gives the event, and the other who outlasts it."""
        size, mass = (w / w.sum() for w in (patients, patients * hazard))
        tiny = min(*np.bincount(rank, size), *np.bincount(rank, mass)) < 0.04
        return 0 if tiny else mass @ (np.sign(rank[:, None] - rank) + 1) @ size / 2

    place = np.argsort(np.argsort(hazard))
    ways = (np.searchsorted(at, place, "right") for at in combinations(range(1, 11), classes - 1))
    assert_equal(merge_into_classes(hazard, patients, classes), max(ways, key=expected_concordance))


@pytest.mark.parametrize("rule", Criterion)
@pytest.mark.parametrize("classes", [1, 3, 5])
def test_a_class_is_its_patients_and_its_rule_takes_in_nobody_else(cohort, stage, rule, classes):
    grouping = classes_of(stage.settle(View(rule, 25, classes=classes)))
    member, bins = grouping.membership(), stage.candidates.bins(cohort.values, len(cohort))
    training, cut = ~cohort.held_out, grouping.cut
    assert [group.id for group in grouping.groups] == list(range(classes, 0, -1))
    for index, row in enumerate(describe_groups(grouping)):
        own, meets = member == index, np.zeros(len(cohort), bool)
        for path in row.rule:
            meets |= np.all([training] + [c.allowed[bins[:, c.factor]] for c in path], axis=0)
        assert_equal(meets[training], own[training])
        assert (row.observed.patients, row.held_out.events) == (
            own.sum(),
            cohort.outcome.event[own & ~training].sum(),
        )
        by_cluster = cut.risks[cut.nodes][cut.membership()]
        assert row.predicted_risk == pytest.approx(by_cluster[own & training].mean())
    expected = concordance(cohort.outcome.take(~training), -1.0 * member[~training])
    assert vars(grouping.concordance) == pytest.approx(vars(expected))


def test_a_rule_is_as_short_as_the_truth():
    rng, n = np.random.default_rng(0), 8000
    age, a, noise = rng.integers(3, 9, n) * 10, rng.random(n) < 0.3, rng.random(n)
    onset = rng.exponential(np.where((age >= 70) | a, 3, 30))
    cohort = make_cohort(onset.clip(max=5), onset < 5, {"age": age, "a": a, "noise": noise})
    cut = fit_hierarchy(cohort, HierarchySettings()).settle(View("logrank", 12, classes=2))
    high, low = map(rule_text, classes_of(cut).rules)
    assert sorted(high.split(" OR ")) == ["[a: yes]", "[age ≥ 70]"]
    assert sorted(low.split("; ")) == ["a: no", "age < 70"]


def test_a_cluster_can_be_moved_and_the_classes_named(stage):
    top = classes_of(stage.settle(View(clusters=20, classes=3))).groups[0].nodes
    view = View(clusters=20, classes=3, moved=((top[-1], 2),), class_names=("Low", "", "High"))
    moved = classes_of(stage.settle(view))
    assert moved.groups[0].nodes == top[:-1] and top[-1] in moved.groups[1].nodes
    assert [group.name for group in moved.groups] == ["High", "", "Low"]
    assert moved.cut.standing == "exploratory"
    with pytest.raises(UserError, match="no patients"):
        classes_of(stage.settle(View(clusters=20, classes=3, moved=tuple((n, 2) for n in top))))


def test_auto_gives_several_classes_where_risks_differ_and_one_on_noise(stage):
    assert stage.settle(View(classes="auto")).classes >= 4
    noise = (
        fit_hierarchy(random_cohort(1500, s, effect=0), HierarchySettings()) for s in range(10)
    )
    assert sum(each.settle(View(classes="auto")).classes == 1 for each in noise) >= 9
