from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_equal

from analytics.cohort.follow_up import fitted_horizon
from analytics.cohort.model import Kind, RiskFactor, Split
from analytics.cohort.parts import hold_out
from analytics.errors import UserError
from analytics.hierarchy import folds
from analytics.hierarchy.clusters import describe_groups
from analytics.hierarchy.grouping import clusters_of, groups_of
from analytics.hierarchy.model import Part
from analytics.hierarchy.paths import rule_text
from analytics.hierarchy.prediction import learned_ways, reach
from analytics.hierarchy.settings import Criterion, HierarchySettings
from analytics.hierarchy.stage import fit_hierarchy
from analytics.hierarchy.view import View
from analytics.survival.concordance import concordance
from analytics.survival.curves import outcome_curves
from tests.cohorts import make_cohort, random_cohort

SETTINGS = HierarchySettings(min_size=25)


@pytest.fixture(scope="module")
def cohort():
    return random_cohort(3000, competing=True)


@pytest.fixture(scope="module")
def stage(cohort):
    return fit_hierarchy(cohort, SETTINGS)


def risk_of(outcome, horizon):
    return outcome_curves(outcome, grid=np.array([horizon])).risk_at(0)


@pytest.mark.parametrize("criterion", Criterion)
def test_concordance_built_split_by_split_equals_a_full_pass(cohort, stage, criterion):
    hierarchy = stage.rule(criterion)
    for clusters in range(1, hierarchy.tree.leaves + 1):
        cut = stage.settle(View(criterion, clusters))
        score = hierarchy.predicted[cut.nodes][cut.membership()]
        training, held_out = (
            concordance(cohort.outcome.take(rows), score[rows])
            for rows in (~cohort.held_out, cohort.held_out)
        )
        assert len(cut.nodes) == clusters
        assert hierarchy.training_concordance[clusters - 1] == pytest.approx(training.estimate)
        assert hierarchy.held_out_concordance[clusters - 1] == pytest.approx(held_out.estimate)
        assert vars(clusters_of(cut).concordance) == pytest.approx(vars(held_out))


@pytest.mark.parametrize(("patients", "at_high_risk"), [(60, 0), (500, 0), (2000, 60)])
def test_without_loss_to_follow_up_every_cut_expects_the_events_seen(patients, at_high_risk):
    rng = np.random.default_rng(1)
    marked = np.arange(patients) < at_high_risk
    event = rng.random(patients) < np.where(marked, 0.9, 0.05)
    columns = {"marker": marked, "noise": rng.random(patients)}
    time = np.where(event, rng.uniform(0, 5, patients), 6)
    stage = fit_hierarchy(make_cohort(time, event, columns, holdout=0), SETTINGS, 5.0)
    for clusters in (1, 2, 5, 1000):
        found = describe_groups(clusters_of(stage.settle(View(clusters=clusters))))
        expected = sum(cluster.predicted_risk * cluster.observed.patients for cluster in found)
        assert expected == pytest.approx(event.sum(), rel=0.03)


@pytest.mark.parametrize("criterion", Criterion)
def test_cross_validation_sees_a_group_just_above_the_minimum_size(criterion):
    rng = np.random.default_rng(1)
    marked = np.arange(2000) < 60
    event = rng.random(2000) < np.where(marked, 0.9, 0.03)
    columns = {"marker": marked, "noise": rng.random(2000)}
    cohort = make_cohort(np.where(event, rng.uniform(0, 5, 2000), 6), event, columns, holdout=0)
    stage = fit_hierarchy(cohort, HierarchySettings(), 5.0)
    top = describe_groups(clusters_of(stage.settle(View(criterion=criterion))))[0]
    assert top.observed.patients == 60
    assert top.predicted_risk > 0.6


@pytest.mark.parametrize("part", Part)
def test_the_table_from_counts_equals_one_from_patients(cohort, stage, part):
    cut = stage.settle(View(clusters=9, horizon=3.0))
    in_part = {Part.ALL: True, Part.TRAINING: ~cohort.held_out, Part.HELD_OUT: cohort.held_out}
    for index, cluster in enumerate(describe_groups(clusters_of(cut), part=part)):
        own = cut.membership() == index
        for seen, rows in ((cluster.observed, in_part[part]), (cluster.held_out, cohort.held_out)):
            outcome = cohort.outcome.take(own & rows)
            assert (seen.patients, seen.events) == (len(outcome.time), outcome.event.sum())
            assert seen.rate == pytest.approx(1000 * outcome.event.sum() / outcome.time.sum())
            assert vars(seen.risk) == pytest.approx(vars(risk_of(outcome, 3.0)))


def test_a_profile_equals_the_clusters_own_means(cohort, stage):
    cut = stage.settle(View(clusters=4))
    traits = cut.hierarchy.profiles.traits(cut.hierarchy.tree, cut.nodes[0])
    means = {trait.label: trait.cluster for trait in traits}
    own = cohort.take(cut.membership() == 0).values
    assert means["glucose"] == pytest.approx(np.nanmean(own["glucose"]))
    assert means["Site: C"] == pytest.approx((own["site"] == 2).mean())


def test_held_out_patients_influence_nothing_that_is_fitted(cohort, stage):
    rng, held = np.random.default_rng(1), cohort.held_out
    outcome = cohort.outcome
    changed = replace(
        cohort,
        values={**cohort.values, "age": np.where(held, 200.0, cohort.values["age"])},
        outcomes=(
            replace(
                outcome,
                time=np.where(held, rng.uniform(0, 50, len(held)), outcome.time),
                status=np.where(held, rng.permutation(outcome.status), outcome.status),
            ),
        ),
    )
    other = fit_hierarchy(changed, SETTINGS)
    assert (other.candidates, other.horizon) == (stage.candidates, stage.horizon)
    assert other.opens_on == stage.opens_on
    for ours, theirs in zip(stage.by_rule, other.by_rule, strict=True):
        assert_equal(ours.tree.sides, theirs.tree.sides)
        for name in ("predicted", "classes", "validated_concordance", "best", "suggested"):
            assert_equal(getattr(ours, name), getattr(theirs, name))


def test_the_default_horizon_does_not_follow_the_seed():
    time = np.where(np.arange(400) < 81, 5.5, np.linspace(0.1, 4.5, 400))
    cohort = replace(make_cohort(time, time > 0, {"x": time}), split=Split.RANDOM)
    drawn = (replace(cohort, held_out=hold_out(cohort.outcome.status, 0.3, s)) for s in range(20))
    assert {fitted_horizon(each, None) for each in drawn} == {5}


def test_a_cut_gives_the_highest_nodes_at_or_below_it(stage):
    tree = stage.rule(None).tree
    for ssr in [0, 1e9, *tree.height[:30], *stage.rule(None).heights]:
        expected = [
            node
            for node in range(len(tree.height))
            if (tree.height[node] <= ssr or tree.child[node] < 0)
            and all(tree.height[above] > ssr for above in tree.lineage(node)[:-1])
        ]
        assert sorted(stage.settle(View(cut=ssr)).nodes) == expected


def test_each_number_of_clusters_rests_on_an_ssr_that_gives_it(stage):
    for clusters in range(1, 30):
        assert (
            stage.settle(View(cut=stage.settle(View(clusters=clusters)).height)).clusters
            == clusters
        )


def test_drilling_down_opens_and_closes_single_nodes(stage):
    tree = stage.rule(None).tree
    opened = stage.settle(View(clusters=2, opened=(1,)))
    assert sorted(opened.nodes) == [2, tree.child[1], tree.child[1] + 1]
    assert sorted(stage.settle(View(clusters=10**6, closed=(1, 2))).nodes) == [1, 2]
    assert stage.settle(View(clusters=10**6)).clusters == tree.leaves
    assert stage.settle(View()).standing == "suggested"
    assert stage.settle(View(clusters=1, opened=(0,))).standing == "exploratory"
    with pytest.raises(UserError, match="leaf"):
        stage.settle(View(opened=(int(np.argmin(tree.child)),)))
    with pytest.raises(UserError, match="no cluster 99999"):
        stage.settle(View(closed=(99999,)))


def test_another_horizon_changes_the_risks_only(stage):
    fitted, short = (stage.settle(View(clusters=12, horizon=h)) for h in (None, 1.0))
    assert sorted(fitted.nodes) == sorted(short.nodes)
    assert (np.diff(short.risks[short.nodes]) <= 0).all()
    assert clusters_of(fitted).concordance == clusters_of(short).concordance
    assert (
        describe_groups(clusters_of(short))[0].predicted_risk
        < describe_groups(clusters_of(fitted))[0].predicted_risk
    )


def test_predict_puts_the_cohort_back_in_its_clusters(cohort, stage):
    cut = stage.settle(View(clusters=15))
    reached = reach(cut, learned_ways(cut, cohort), cohort.values, len(cohort), {})
    complete = ~np.isnan(sum(cohort.values.values()))
    assert_equal(reached[complete], cut.nodes[cut.membership()][complete])


def test_the_default_horizon_is_the_longest_with_a_fifth_still_followed():
    time = np.linspace(0.1, 5.5, 200)  # a fifth are followed for 4.4 years
    assert fit_hierarchy(make_cohort(time, time > 0, {"x": time}), SETTINGS).horizon == 4
    days = make_cohort(time * 365.25, time > 0, {"x": time}, unit="days")
    assert fit_hierarchy(days, SETTINGS).horizon == 1461
    unknown = make_cohort(time * 200, time > 0, {"x": time}, unit="")
    assert fit_hierarchy(unknown, SETTINGS).horizon == 800


@pytest.mark.parametrize(("horizon", "reason"), [(1e-4, "no event before"), (99, "past the end")])
def test_an_impossible_horizon_is_refused(horizon, reason):
    time = np.arange(1, 21)
    with pytest.raises(UserError, match=reason):
        fit_hierarchy(make_cohort(time, time > 0, {"x": time}), SETTINGS, horizon)


@pytest.mark.parametrize("patients", [1, 3, 40])
def test_too_few_patients_give_one_cluster_with_the_reason(patients):
    time = np.arange(1, patients + 1)
    stage = fit_hierarchy(make_cohort(time, time > 0, {"x": time}), SETTINGS)
    assert [cluster.id for cluster in describe_groups(clusters_of(stage.settle(View())))] == [0]
    assert "Too few patients" in stage.why_unsplit


def test_without_a_hold_out_concordance_is_apparent():
    stage = fit_hierarchy(random_cohort(600, holdout=0), SETTINGS)
    cut = stage.settle(View(clusters=4))
    assert stage.judged_on == "apparent"
    assert clusters_of(cut).concordance.estimate == pytest.approx(
        cut.hierarchy.training_concordance[3]
    )
    assert describe_groups(clusters_of(cut))[0].held_out is None


@pytest.mark.parametrize(
    ("known", "lacking", "words"),
    [
        (60, 19, "Waist ≥ 100 cm"),
        (60, 20, "Waist ≥ 100 cm (or missing)"),
        (5, 19, "Waist ≥ 100 cm (mostly unknown)"),
        (5, 20, "Waist not measured (or ≥ 100 cm)"),
    ],
)
@pytest.mark.parametrize("classes", [None, 2])
def test_a_rule_offers_a_missing_value_a_way_only_where_it_has_one(known, lacking, words, classes):
    waist = np.repeat([80, 120, np.nan], [100, known, lacking])
    time, factor = np.where(waist < 100, 9, 1), RiskFactor("waist", "Waist", Kind.NUMBER, "cm")
    cohort = make_cohort(time, time < 9, {"waist": waist}, holdout=0, factors=[factor])
    stage = fit_hierarchy(cohort, HierarchySettings(min_size=20, criterion="logrank"))
    cut = stage.settle(View(clusters=2, classes=classes))
    assert rule_text(groups_of(cut).rules[0]) == words
    (reached,) = reach(cut, learned_ways(cut, cohort), {"waist": np.array([np.nan])}, 1, {})
    assert reached == (cut.nodes[0] if lacking >= 20 else 0)


def test_with_plenty_of_events_fewer_folds_choose_as_good_a_cut(monkeypatch):
    cohort, tried, plain = random_cohort(30_000), [], folds.plain
    monkeypatch.setattr(folds, "plain", lambda *given: tried.append(given[2]) or plain(*given))
    settings = HierarchySettings(min_size=200)
    fewer = fit_hierarchy(cohort, settings).rule(None)
    events = cohort.training().outcome.event.sum()
    assert (len(tried) - 1) * events / 5 < 5_000 <= len(tried) * events / 5 < events
    monkeypatch.setattr("analytics.hierarchy.stage._ENOUGH_EVENTS", 10**9)
    every = fit_hierarchy(cohort, settings).rule(None)
    found = [each.held_out_concordance[each.suggested - 1] for each in (fewer, every)]
    assert found[0] == pytest.approx(found[1], abs=0.002)
