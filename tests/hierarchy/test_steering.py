from dataclasses import replace

import numpy as np
import pytest
from lifelines.statistics import logrank_test
from numpy.testing import assert_allclose, assert_equal

from analytics.cohort.model import Threshold
from analytics.errors import UserError
from analytics.hierarchy.choices import Choices
from analytics.hierarchy.grouping import clusters_of
from analytics.hierarchy.paths import path_text, paths
from analytics.hierarchy.settings import Criterion, HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.steering import regrown
from analytics.hierarchy.view import View
from tests.cohorts import random_cohort


@pytest.fixture(scope="module")
def cohort():
    cohort = random_cohort(2000)
    age = replace(cohort.factors[0], cutoffs=(Threshold(45.0), Threshold(65.0)))
    return replace(cohort, factors=(age, *cohort.factors[1:]))


@pytest.fixture(scope="module")
def stage(cohort):
    return fit_hierarchy(cohort, HierarchySettings())


def steer(stage, cohort, view, node, *on, name="mine"):
    choices = Choices(stage.settle(view), cohort, node)
    found = regrown(choices, choices.on(*on), cohort, name)
    return replace(stage, own=(*stage.own, found.hierarchy)), found


def members(hierarchy, node):
    return hierarchy.tree.owner([node])[hierarchy.leaf] == 0


def slow_gain(cohort, stage, rule, left, right):
    time, event = cohort.outcome.time, cohort.outcome.event
    if rule == "logrank":
        return logrank_test(time[left], time[right], event[left], event[right]).test_statistic

    def ssr(own):
        order = np.lexsort((~event[own], time[own]))
        return sum(1 - 1 / (own.sum() - place) for place in np.flatnonzero(event[own][order]))

    return ssr(left | right) - ssr(left) - ssr(right)


@pytest.mark.parametrize("rule", ["logrank", "martingale"])
@pytest.mark.parametrize("name", ["age", "glucose"])
def test_the_best_threshold_and_its_gain_are_those_of_trying_each(cohort, stage, rule, name):
    cut, values = stage.settle(View(rule)), cohort.values[name]
    node = 1 + int(cut.hierarchy.tree.patients[2] > cut.hierarchy.tree.patients[1])
    own, gains = members(cut.hierarchy, node) & ~cohort.held_out, {}
    for threshold in stage.candidates.thresholds[name == "glucose"]:
        for right in (own & (values >= threshold.edge), own & ~(values < threshold.edge)):
            if min(right.sum(), (own & ~right).sum()) >= stage.min_size:
                gain = slow_gain(cohort, stage, rule, own & ~right, right)
                gains[gain] = right.sum(), cohort.outcome.event[right].sum()
    choice = Choices(cut, cohort, node).on(name)
    assert choice.gain == pytest.approx(max(gains))
    assert (choice.right.patients, choice.right.events) == gains[max(gains)]


@pytest.mark.parametrize("rule", Criterion)
def test_the_fitted_split_leads_its_competitors_and_taking_it_changes_nothing(cohort, stage, rule):
    fitted = stage.rule(rule)
    for node in fitted.tree.splits[:6].tolist():
        first, *others = Choices(stage.settle(View(rule)), cohort, node).competing()
        assert first.is_current and others and not any(each.is_current for each in others)
    own = steer(stage, cohort, View(rule), node, cohort.factors[first.factor].name)[1].hierarchy
    for field in ("parent", "child", "factor", "patients", "events", "missing"):
        assert_equal(getattr(own.tree, field), getattr(fitted.tree, field))
    assert_equal(own.leaf, fitted.leaf)
    assert_allclose(own.predicted, fitted.predicted)


@pytest.mark.parametrize("rule", Criterion)
def test_a_new_threshold_splits_there_and_leaves_the_rest_alone(cohort, stage, rule):
    fitted = stage.rule(rule)
    node = 1 + int(fitted.tree.patients[2] > fitted.tree.patients[1])
    steered, found = steer(stage, cohort, View(rule, 6), node, "glucose", 101.5)
    own, glucose = found.hierarchy, cohort.values["glucose"]
    above, right = members(fitted, node), int(own.tree.child[found.ids[node]]) + 1
    assert_equal(members(own, right) & ~np.isnan(glucose), above & (glucose >= 101.5))
    kept = np.flatnonzero(found.ids >= 0)
    assert_equal(kept, np.union1d(np.flatnonzero(fitted.tree.owner([node]) < 0), node))
    cut = steered.settle(found.view)
    before, after = (
        [path_text(path) for path in paths(tree, candidates, nodes)]
        for tree, candidates, nodes in (
            (fitted.tree, cut.stage.settle(View(rule)).stage.candidates, kept),
            (own.tree, cut.stage.candidates, found.ids[kept]),
        )
    )
    assert before == after
    for each in kept:
        assert_equal(members(own, found.ids[each]), members(fitted, each))
    sizes = [(members(own, each) & ~cohort.held_out).sum() for each in range(len(own.predicted))]
    assert_equal(own.tree.patients, sizes)
    assert (np.diff(own.tree.height[own.tree.splits]) <= 0).all()
    assert own.tree.owner(cut.nodes)[found.ids[node]] < 0 and cut.standing == "exploratory"


def test_below_the_split_grows_what_those_patients_alone_would_give(cohort, stage):
    smokers = cohort.values["smoker"] == 1
    # Factors with levels, so that the thresholds do not depend on who is in the cohort.
    banded = {name: np.round(cohort.values[name] / 10) for name in ("age", "glucose")}
    cohort = replace(cohort, values=cohort.values | banded)
    settings = HierarchySettings(min_size=25)
    own = steer(fit_hierarchy(cohort, settings), cohort, View("logrank"), 0, "smoker")[1].hierarchy
    alone = fit_hierarchy(cohort.take(smokers), settings).rule("logrank")
    training = ~cohort.held_out[smokers]
    pairs = set(zip(own.leaf[smokers][training], alone.leaf[training], strict=True))
    assert len(pairs) == alone.tree.leaves == len(set(own.leaf[smokers])) > 5


@pytest.mark.parametrize("rule", Criterion)
def test_held_out_patients_have_no_influence(cohort, stage, rule):
    other, out = random_cohort(2000, seed=9), cohort.held_out
    time, status = (
        np.where(out, getattr(other.outcome, each), getattr(cohort.outcome, each))
        for each in ("time", "status")
    )
    changed = replace(
        cohort,
        values={name: np.where(out, other.values[name], v) for name, v in cohort.values.items()},
        outcomes=(replace(cohort.outcome, time=time, status=status),),
    )
    results = []
    for patients, fitted in (
        (cohort, stage),
        (changed, fit_hierarchy(changed, HierarchySettings())),
    ):
        gains = [c.gain for c in Choices(fitted.settle(View(rule)), patients, 1).competing()]
        own = steer(fitted, patients, View(rule), 0, "glucose")[1].hierarchy
        results.append((gains, own.leaf[~out], own.predicted))
    for one, another in zip(*results, strict=True):
        assert_allclose(one, another, rtol=1e-12)


def test_a_split_can_be_split_again_and_always_shows(cohort, stage):
    once, first = steer(stage, cohort, View(clusters=1), 0, "age", 55.5)
    twice, second = steer(once, cohort, first.view, 2, "glucose", 100.25, name="again")
    for view in (second.view, View("again")):
        rules = clusters_of(twice.settle(view)).rules
        assert sorted(path_text(rule[0]).replace(" (or missing)", "") for rule in rules) == [
            "age < 55.5",
            "age ≥ 55.5; glucose < 100.25",
            "age ≥ 55.5; glucose ≥ 100.25",
        ]


def test_clinical_cut_offs_and_refusals(cohort, stage):
    choices = Choices(stage.settle(View()), cohort, 0)
    best = max((choices.on("age", at) for at in (45, 65)), key=lambda choice: choice.gain)
    assert choices.on("AGE", clinical=True).right == best.right
    for asked, message in (
        (("age", 120), "into two groups of at least 28"),
        (("site", 2), "takes no threshold"),
        (("age", np.nan), "Give a number"),
        (("glucose", None, True), "no clinical cut-offs"),
        (("glucos",), 'Did you mean "glucose"'),
    ):
        with pytest.raises(UserError, match=message):
            choices.on(*asked)
